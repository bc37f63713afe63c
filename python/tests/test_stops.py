"""A result that is known to be wrong is an error, until its code is accepted."""

import numpy as np
import pytest

import tomogl


def test_a_wrong_span_raises_until_it_is_accepted():
    angles, places = np.deg2rad(np.arange(90) * 4.0)[:, None], np.arange(128) - 63.5
    turn = sum(
        np.sqrt(np.maximum(radius**2 - (places - reach * np.cos(angles + phase)) ** 2, 0))
        for radius, reach, phase in ((12, 27, 0.4), (6, 21, 2.0))
    )
    keywords = {"angles": "0:180", "center": "middle", "signal": "attenuation", "backend": "cpu"}
    with pytest.warns(tomogl.ScanWarning), pytest.raises(tomogl.Error, match='accept="wrong-span"'):
        tomogl.recon(turn, **keywords)
    image, details = tomogl.recon(turn, accept="wrong-span", details=True, **keywords)
    assert np.array_equal(tomogl.recon(turn, backend="cpu", **details["settings"]), image)
