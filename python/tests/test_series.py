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
