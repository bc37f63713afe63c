import dask.array as da
import h5py
import numpy as np
import pytest
from conftest import command

import tomogl


@pytest.fixture
def growing():
    size = ["--columns", 32, "--rows", 20, "--views", 90, "--angles", "0:540"]
    command("phantom", "-o", "growing.h5", "--object", "porous", *size, "--noise", 0.01, "--faults", "growth")
    with h5py.File("growing.h5") as f:
        data, flats, darks, angles = (f["exchange"][key][:] for key in ("data", "data_white", "data_dark", "theta"))
    return data, {"angles": angles, "flats": flats, "darks": darks}


def test_a_series_has_four_axes(growing):
    data, parts = growing
    volumes, details = tomogl.recon("growing.h5", series="auto", times=0.5, details=True)
    assert volumes.shape == (3, 20, 32, 32) and details["times"] == [7.25, 22.25, 37.25]
    assert np.array_equal(volumes[2], tomogl.recon("growing.h5", views="60:", center=details["center"]))
    steps = data.reshape(3, 30, 20, 32)
    assert np.array_equal(volumes, tomogl.recon(steps, series="auto", **parts))
    assert np.array_equal(volumes, tomogl.recon(steps.transpose(1, 0, 2, 3), axes="angle,time,row,column", **parts))
    for lazy in (da.from_array(data, chunks=(30, 8, -1)), da.from_array(steps, chunks=(1, -1, 8, -1))):
        result = tomogl.recon(lazy, series="auto", **parts)
        assert result.numblocks == (3, 2, 1, 1) and np.array_equal(result.compute(), volumes)


def test_parts_may_be_arrays():
    command("phantom", "-o", "tall.npy", "--object", "porous", "--columns", 48, "--rows", 40, "--views", 40)
    tall = np.load("tall.npy")
    volume, details = tomogl.recon([tall[:, 16:], tall[:, :28]], join=True, center="middle", details=True)
    assert abs(details["parts"][1]["row"] + 16) < 0.05
    given = tomogl.recon([tall[:, :28], tall[:, 16:]], join=True, offsets=[(0, 0), (0, 16)], center="middle")
    assert volume.shape == given.shape and np.allclose(given, tomogl.recon(tall, center="middle"), atol=1e-3)
