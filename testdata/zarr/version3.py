"""Writes version3.zip with zarr-python 3, which Debian 12 lacks.

Sample i of each array, in C order, is i * 37 % 251. Run it in this folder.
"""

import os
import shutil
import tempfile

import numpy as np
import zarr
from zarr.codecs import BloscCodec, BytesCodec, Crc32cCodec, GzipCodec, ShardingCodec, TransposeCodec, ZstdCodec
from zarr.codecs.numcodecs import LZ4, Delta, Zlib

SHAPE, CHUNK, SHARD = (3, 5, 7), (2, 2, 4), (2, 6, 8)
archive = os.path.abspath("version3")
os.chdir(tempfile.mkdtemp())


def samples(shape: tuple[int, ...], dtype: str) -> np.ndarray:
    return (np.arange(np.prod(shape)) * 37 % 251).astype(dtype).reshape(shape)


def save(
    name: str, shape: tuple = SHAPE, dtype: str = "u2", chunks: tuple = (2, 5, 4), **options: object
) -> zarr.Array:
    array = zarr.create_array(name, shape=shape, dtype=dtype, chunks=chunks, **options)
    array[...] = samples(shape, dtype)
    return array


save("default", dtype="f4")
save("plain", dtype="u1", compressors=None)
save("big-endian", dtype="f8", serializer=BytesCodec(endian="big"), compressors=GzipCodec())
save("blosc", dtype="i4", compressors=[BloscCodec(cname="lz4", shuffle="bitshuffle"), Crc32cCodec()])
save("lz4", dtype="f2", compressors=LZ4())
save("dots", chunk_key_encoding={"name": "default", "separator": "."}, compressors=Zlib())
save("old-keys", chunk_key_encoding={"name": "v2"})
save("transposed", filters=[TransposeCodec(order=(2, 0, 1))])
save("transposed-twice", filters=[TransposeCodec(order=(2, 0, 1)), TransposeCodec(order=(0, 2, 1))])
save("image", (15, 7), chunks=(8, 4), filters=[TransposeCodec(order=(1, 0))])
save("shards", chunks=CHUNK, shards=SHARD)
save("shards-transposed", chunks=CHUNK, shards=SHARD, filters=[TransposeCodec(order=(1, 2, 0))])
inner = ShardingCodec(
    chunk_shape=CHUNK, codecs=[BytesCodec(), ZstdCodec()], index_codecs=[BytesCodec()], index_location="start"
)
save("shards-index-first", chunks=SHARD, serializer=inner, compressors=None)

axes = [{"name": "t", "type": "time"}, {"name": "c", "type": "channel"}] + [{"name": n, "type": "space"} for n in "zyx"]
level = {"path": "s0", "coordinateTransformations": [{"type": "scale", "scale": [1] * 5}]}
zarr.create_group("ome", attributes={"ome": {"version": "0.5", "multiscales": [{"axes": axes, "datasets": [level]}]}})
save("ome/s0", (1, 1, *SHAPE), chunks=(1, 1, *CHUNK), shards=(1, 1, *SHARD), dimension_names=list("tczyx"))

save("gap", chunks=CHUNK, shards=SHARD, fill_value=9)[:2, :2, :4] = 9
save("delta", filters=[Delta(dtype="u2")])
save("complex", dtype="c8")
zarr.create_group("group")
shutil.make_archive(archive, "zip")
