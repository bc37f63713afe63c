"""Writes plugins.h5 with the real filter plugins, which Debian's hdf5plugin lacks.

Run it in this folder, with h5py and hdf5plugin from conda-forge or PyPI.
"""

import h5py
import hdf5plugin
import numpy as np

FILTERS = {
    "bitshuffle": hdf5plugin.Bitshuffle(cname="none"),
    "bitshuffle-lz4": hdf5plugin.Bitshuffle(cname="lz4"),
    "bitshuffle-lz4-blocks": hdf5plugin.Bitshuffle(nelems=136, cname="lz4"),
    "bitshuffle-zstd": hdf5plugin.Bitshuffle(cname="zstd"),
    "lz4": hdf5plugin.LZ4(),
    "lz4-blocks": hdf5plugin.LZ4(nbytes=500),
    "zstd": hdf5plugin.Zstd(),
    "bzip2": hdf5plugin.BZip2(),
    "blosc": hdf5plugin.Blosc(),
    "blosc-bits": hdf5plugin.Blosc(cname="zstd", shuffle=2),
}

index = np.arange(2 * 37 * 61).reshape(2, 37, 61)
values = index // 5 % 13 * 2311 + index // 400
with h5py.File("plugins.h5", "w", libver=("v110", "v110")) as file:
    for dtype in "u2", "f4":
        group = file.create_group(dtype)
        for name, options in FILTERS.items():
            group.create_dataset(name, data=values.astype(dtype), chunks=(1, 37, 61), **options)
