import dask.array
import numpy as np
import pytest
from conftest import command, digest

import tomogl


def test_project_gives_the_commands_samples_and_the_keywords_to_go_back():
    y, x = np.mgrid[:48, :48] - 23.5
    volume = np.array([np.hypot(x - 4, y + shift) < 12 for shift in range(5)])
    beam = {"geometry": "cone", "source_axis": "30mm", "source_detector": "50mm", "center": 25}
    np.save("volume.npy", volume)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in beam.items()]
    command("project", "volume.npy", "-o", "scan.npy", "--views", 40, "--columns", 52, *flags)
    scan, details = tomogl.project(volume, views=40, columns=52, details=True, **beam)
    assert np.array_equal(scan, np.load("scan.npy"))
    back = tomogl.recon(scan, details["scan"]["angles_rad"], size=48, method="sirt", **details["settings"])
    assert back[2, 18:26, 24:32].mean() == pytest.approx(1, abs=0.03)

    sinogram = tomogl.project(volume[0], [0, 90])
    assert np.allclose(sinogram.sum(1), volume[0].sum())
    assert np.allclose(sinogram @ np.arange(48) / sinogram.sum(1), [27.5, 23.5])
    with pytest.raises(tomogl.ArgumentError, match="views="):
        tomogl.project(volume, views="0:10")


def test_a_support_may_be_an_array_and_a_bound_none(scan):
    support = np.hypot(*(np.mgrid[:72, :72] - 35.5)) < 31
    np.save("support.npy", support)
    flags = "--method tv --iterations 4 --slices 3:6 --support support.npy --bounds :0.02 -o out.npy"
    want = command("recon", scan.path, *flags.split())
    got = tomogl.recon(scan.path, method="tv", iterations=4, slices="3:6", support=support, bounds=(None, 0.02))
    assert digest(got) == want["sha256"]


def test_dask_tasks_share_one_strength(scan):
    keywords = {"flats": scan.flats, "darks": scan.darks, "method": "tv", "iterations": 3}
    lazy = tomogl.recon(dask.array.from_array(scan.data, (90, 8, 72)), scan.theta, **keywords)
    assert lazy.npartitions > 1
    assert np.array_equal(lazy.compute(), tomogl.recon(scan.data, scan.theta, **keywords))


def test_project_takes_poses_and_an_oblong_volume():
    angles = np.radians(np.arange(30) * 12)
    cos, sin, zero = np.cos(angles), np.sin(angles), 0 * angles
    source = np.c_[100 * sin, -100 * cos, zero]
    vectors = np.c_[source, -source, 2 * cos, 2 * sin, zero, zero, zero, zero + 2]
    scan, details = tomogl.project(np.ones((5, 8, 12), "f4"), rows=9, columns=21, vectors=vectors, details=True)
    assert scan.shape == (30, 9, 21) and scan[0, 4, 10] == pytest.approx(0.8, rel=1e-5)
    assert tomogl.recon(scan, vectors=vectors, **details["settings"]).shape == (5, 12, 12)
