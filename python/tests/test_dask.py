import dask.array as da
import numpy as np
import pytest
from conftest import command, digest, read
from distributed import Client, LocalCluster

import tomogl

CONE = {"geometry": "cone", "source_axis": "100mm", "source_detector": "200mm", "pixel_size": "1mm"}
PHASE = {"phase": "paganin", "delta_beta": 50, "energy": "25keV", "propagation_distance": "50mm", "pixel_size": "2um"}


def test_a_cluster_of_two_gives_the_digest_of_one_run(scan):
    want = command("recon", scan.path, "-o", "out.npy", "--rings", "all", "--pixel-size", "none")["sha256"]
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        data = client.persist(da.from_array(scan.data, chunks=(30, 8, -1)))
        volume = tomogl.recon(data, scan.theta, flats=da.from_array(scan.flats), darks=scan.darks, rings="all")
        assert isinstance(volume, da.Array) and volume.numblocks == (3, 1, 1)
        assert digest(volume.compute()) == want


@pytest.mark.parametrize(
    "settings",
    [
        {"tilt": 2, "zingers": "auto"},
        {"bin": 2, "slices": "3:"},
        {"slices": "1::2", "views": "2:", "columns": "1:70", "air": "1:4", "method": "fourier"},
        PHASE,
        {**CONE, "accept": "calibration", "center": 36.8},
        {"pixel_size": ("1mm", "1.5mm"), "lamino_angle": 3, "center": 36.8, "slices": "2:", "accept": "missing-angles"},
    ],
)
@pytest.mark.parametrize("function", [tomogl.recon, tomogl.prepare])
def test_tasks_get_the_rows_that_they_need(scan, function, settings):
    if function is tomogl.prepare:
        settings = {key: value for key, value in settings.items() if key != "method"}
    arguments = {"angles": scan.theta, "flats": scan.flats, "darks": scan.darks, **settings}
    lazy, details = function(da.from_array(scan.data, chunks=(-1, 4, -1)), details=True, **arguments)
    want, single = function(scan.data, details=True, **arguments)
    assert details["center"] == single["center"] and np.array_equal(lazy.compute(), want)


def test_other_axes_and_a_lone_sinogram(scan):
    attenuation = tomogl.prepare(scan.path)
    want = tomogl.recon(attenuation, scan.theta)
    for axes, order in {"row,angle,column": (1, 0, 2), "angle,column,row": (0, 2, 1)}.items():
        lazy = tomogl.recon(da.from_array(attenuation.transpose(order), chunks=16), scan.theta, axes=axes)
        assert np.array_equal(lazy.compute(), want)
    lone = tomogl.recon(da.from_array(attenuation[:, 20]), scan.theta)
    assert np.array_equal(lone.compute(), tomogl.recon(attenuation[:, 20], scan.theta))


def test_the_guesses_are_made_and_told_once():
    command(
        "phantom",
        "-o",
        "tall.h5",
        *["--columns", "48", "--rows", "100", "--views", "60", "--radius", "18", "--noise", "0.01"],
    )
    scan, made = read("tall.h5"), []
    scan.flats[2] = 0
    data = da.from_array(scan.data, chunks=(-1, 1, -1)).map_blocks(lambda rows: made.append(1) or rows, dtype="u2")
    with pytest.warns(tomogl.ScanWarning, match="the flats differ") as caught:
        lazy = tomogl.recon(data, scan.theta, flats=scan.flats, darks=scan.darks)
    made.clear()
    first = lazy[:16].compute()  # a warning from a task would be an error
    want = tomogl.recon(scan.data, scan.theta, flats=scan.flats, darks=scan.darks, accept="unlike-fields")
    assert len(caught) == 1 and len(made) == 16 and np.array_equal(first, want[:16])


def test_a_file_is_written_at_once(scan):
    details = tomogl.recon(da.from_array(scan.data), scan.theta, flats=scan.flats, darks=scan.darks, output="a.npy")
    assert details["sha256"] == digest(tomogl.recon(scan.path, pixel_size="none"))


@pytest.mark.parametrize(
    "settings", [{"planes": "specimen"}, {"tilt": 180}, {"shifts": "auto", "save_shifts": "a.csv"}]
)
def test_what_needs_a_single_run_is_refused(scan, settings):
    with pytest.raises(tomogl.Error, match="need a single run: add output="):
        tomogl.recon(da.from_array(scan.data), scan.theta, flats=scan.flats, darks=scan.darks, **settings)
