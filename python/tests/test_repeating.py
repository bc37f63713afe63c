"""The details' settings repeat a run that was given arrays."""

import json

import dask.array as da
import numpy as np
import pytest

import tomogl


def test_the_settings_hold_the_arrays(scan):
    moves = np.random.default_rng(1).uniform(-1, 1, (len(scan.data), 2))
    support = np.hypot(*(np.mgrid[:72, :72] - 35.5)) < 30
    arguments = {"angles": scan.theta + 30, "flats": scan.flats, "darks": scan.darks}
    for more in ({"shifts": moves}, {"method": "sirt", "iterations": 3, "support": support}):
        volume, details = tomogl.recon(scan.data, slices="18:21", details=True, **arguments, **more)
        again, second = tomogl.recon(scan.data, details=True, **details["settings"])
        assert np.array_equal(again, volume)
        assert np.array_equal(tomogl.recon(scan.data, **second["settings"]), volume)
        assert np.array_equal(tomogl.recon(scan.data, **arguments, **details["settings"]), volume)
    assert np.array_equal(tomogl.recon(da.from_array(scan.data), **details["settings"]).compute(), volume)


def test_saved_settings_ask_for_the_arrays_that_they_lost(scan):
    arguments = {"angles": scan.theta, "flats": scan.flats}
    volume, details = tomogl.recon(scan.data, slices=20, details=True, **arguments)
    saved = json.loads(json.dumps(details))["settings"]
    assert np.array_equal(tomogl.recon(scan.data, **arguments, **saved), volume)
    with pytest.raises(tomogl.Error, match="give flats= again"):
        tomogl.recon(scan.data, scan.theta, **saved)
