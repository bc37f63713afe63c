"""Opens outputs in the readers that their users have, and checks them against NumPy.

The argument is a JSON file that lists the outputs. The expected voxel size,
range and settings are those of testSpec in helpers_test.go.
"""

import glob
import hashlib
import itertools
import json
import os
import sys
import warnings

import h5py
import mrcfile
import numpy as np
import tifffile
import zarr
from numpy.testing import assert_allclose, assert_array_equal

LOW, HIGH = -0.5, 1.0
VOXEL_UM = [1.3, 0.65, 0.65]

Volume = tuple[np.ndarray, dict]  # the samples and their metadata


def load_json(path: str) -> dict:
    with open(path, encoding="ascii") as file:
        return json.load(file)


def read_tiff(path: str) -> Volume:
    with tifffile.TiffFile(path) as tiff:
        (series,) = tiff.series
        data, imagej = series.asarray(), tiff.imagej_metadata
        pages = [page.asarray() for page in tiff.pages]
        assert_array_equal(np.ravel(pages), data.ravel())
        pixels, length = tiff.pages[0].tags["XResolution"].value
    assert set(series.axes) <= set("ZYX"), series.axes
    assert imagej["unit"] == "micron" and imagej["vunit"] == "1/cm"
    assert [imagej["spacing"], length / pixels] == VOXEL_UM[:2]
    meta = json.loads(imagej["tomogl"])
    assert (imagej.get("c1", 1), imagej.get("c0", 0)) == (meta["scale"], meta["offset"])
    return data, meta


def read_stack(path: str) -> Volume:
    data, meta = read_tiff(path)
    # tifffile drops a slice axis of length 1.
    return (data[None] if meta["shape"] == [1, *data.shape] else data), meta


def read_folder(path: str) -> Volume:
    meta = load_json(path + "tomogl.json")
    files = sorted(glob.glob(path + "*.tif"))
    numbers = range(7, 7 + 2 * len(files), 2)
    assert files == [f"{path}slice_{row:05d}.tif" for row in numbers]
    data = np.stack([read_tiff(file)[0] for file in files])
    return (data[0] if len(meta["shape"]) == 2 else data), meta


def read_npy(path: str) -> Volume:
    return np.load(path, mmap_mode="r"), load_json(path + ".json")


def read_raw(path: str) -> Volume:
    meta = load_json(path + ".json")
    return np.fromfile(path, meta["dtype"]).reshape(meta["shape"]), meta


def read_h5(path: str) -> Volume:
    with h5py.File(path, "r") as file:
        plot = file[file.attrs["default"]]
        data, meta = plot[plot.attrs["signal"]], json.loads(file["process/tomogl"][()])
        assert data.name == "/exchange/data" and data.attrs["units"] == "1/cm"
        assert list(data.attrs["element_size_um"]) == VOXEL_UM[-data.ndim :]
        assert data.attrs.get("scale_factor", 1) == meta["scale"]
        assert data.attrs.get("add_offset", 0) == meta["offset"]
        return data[()], meta


def read_mrc(path: str) -> Volume:
    assert mrcfile.validate(path, print_file=sys.stderr)
    with mrcfile.open(path) as file:
        data, header = file.data.copy(), file.header
        assert_allclose(file.voxel_size.tolist(), np.flip(VOXEL_UM) * 1e4, rtol=1e-6)
        assert (header.dmin, header.dmax) == (data.min(), data.max())
        exact = data.astype(float)
        assert_allclose([header.dmean, header.rms], [exact.mean(), exact.std()], 1e-6)
    return data, load_json(path + ".json")


def halve(data: np.ndarray) -> np.ndarray:
    padded = np.pad(data, [(0, side % 2) for side in data.shape], "edge").astype(float)
    blocks = padded.reshape([n for side in padded.shape for n in (side // 2, 2)])
    return blocks.mean(tuple(range(1, blocks.ndim, 2)))


def read_zarr(path: str) -> Volume:
    group = zarr.open_group(path, mode="r")
    (scales,) = group.attrs["multiscales"]
    levels = [group[dataset["path"]][...] for dataset in scales["datasets"]]
    dims = levels[0].ndim
    assert scales["version"] == "0.4" and max(levels[-1].shape) <= 64
    assert [axis["name"] for axis in scales["axes"]] == list("zyx")[-dims:]
    assert all(axis["unit"] == "micrometer" for axis in scales["axes"])
    voxel = factor = np.array(VOXEL_UM[-dims:])
    for level, dataset in zip(levels, scales["datasets"], strict=True):
        scale, shift = dataset["coordinateTransformations"]
        assert_allclose(scale["scale"], factor)
        assert_allclose(shift["translation"], (factor - voxel) / 2)
        factor = factor * np.where(np.array(level.shape) > 1, 2, 1)
    for fine, coarse in itertools.pairwise(levels):
        if fine.dtype == np.float32:
            assert_allclose(coarse, halve(fine), atol=2e-7, rtol=0)
        else:
            assert_array_equal(coarse, np.floor(halve(fine) + 0.5))
    return levels[0], group.attrs["tomogl"]


READERS = {
    ".tif": read_stack,
    "": read_folder,
    ".npy": read_npy,
    ".raw": read_raw,
    ".h5": read_h5,
    ".mrc": read_mrc,
    ".zarr": read_zarr,
}


def check(case: dict) -> None:
    data, meta = READERS[os.path.splitext(case["Path"])[1]](case["Path"])
    samples = np.fromfile(case["Samples"], "<f4").reshape(case["Shape"])
    assert data.shape == samples.shape == tuple(meta["shape"]), data.shape
    assert data.dtype == meta["dtype"] and meta["unit"] == "1/cm"
    assert data.itemsize == np.dtype(case["Type"]).itemsize
    assert_allclose(meta["voxel_size_cm"], np.array(VOXEL_UM[-data.ndim :]) / 1e4)
    assert meta["settings"] == case["Settings"]

    planes = samples.reshape(-1, *samples.shape[-2:])
    digests = b"".join(hashlib.sha256(plane.tobytes()).digest() for plane in planes)
    assert case["Summary"]["SHA256"] == hashlib.sha256(digests).hexdigest()
    if case["Type"] == "float32":
        assert data.tobytes() == samples.tobytes()
        return
    step = (HIGH - LOW) / np.iinfo(case["Type"]).max
    values = data.astype(float) * meta["scale"] + meta["offset"]
    assert_allclose(values, samples.clip(LOW, HIGH), atol=step / 2 + 1e-12, rtol=0)
    clipped = np.count_nonzero((samples < LOW) | (samples > HIGH))
    assert case["Summary"]["Clipped"] == meta.get("clipped", 0) == clipped


warnings.simplefilter("error", RuntimeWarning)
with open(sys.argv[1], encoding="utf-8") as listing:
    cases = json.load(listing)
for case in cases:
    try:
        check(case)
    except Exception:
        print(case["Path"], case["Shape"], case["Type"], file=sys.stderr)
        raise
print(len(cases))
