from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from skimage.data import shepp_logan_phantom
from skimage.transform import iradon, radon, resize

import tomogl


def sinogram(side, theta, circle=True):
    return radon(resize(shepp_logan_phantom(), (side, side)), theta, circle=circle)


def assert_drop_in(*arguments, **keywords):
    got, want = tomogl.iradon(*arguments, **keywords), iradon(*arguments, **keywords)
    assert got.shape == want.shape and got.dtype == want.dtype
    assert np.linalg.norm(got - want) < 1e-3 * np.linalg.norm(want)
    assert np.abs(got - want).max() < 2e-3 * np.abs(want).max()


@pytest.mark.parametrize("side", [64, 127, 128, 200])
@pytest.mark.parametrize("filter_name", ["ramp", "shepp-logan", "cosine", "hamming", "hann", None])
def test_iradon_with_each_filter(side, filter_name):
    assert_drop_in(sinogram(side, np.arange(180)), filter_name=filter_name)


@pytest.mark.parametrize("side", [100, 101])
def test_iradon_with_other_arguments(side):
    for theta in (np.linspace(0, 180, 150), np.arange(120), np.arange(0, 360, 2.5), np.arange(170) * 137.5 % 180):
        assert_drop_in(sinogram(side, theta), theta)
    theta = np.arange(180.0)
    image = sinogram(side, theta)
    for size in (50, 51, 120, 161):
        assert_drop_in(image, theta, size)
        assert_drop_in(image, theta, size, circle=False)
    assert_drop_in(sinogram(side, theta, circle=False), theta, circle=False)
    assert_drop_in(image.astype(np.float32), theta)
    for preserve_range in (True, False):
        assert_drop_in((image * 1000).astype(np.uint16), theta, preserve_range=preserve_range)


def test_iradon_refuses_what_it_cannot_do():
    for keywords in ({"interpolation": "cubic"}, {"filter_name": "ram-lak"}, {"theta": [0, 1]}):
        with pytest.raises(ValueError, match=next(iter(keywords))):
            tomogl.iradon(np.ones((8, 5)), **keywords)


def as_tomopy_calls(tomo, theta, center, grid=None, **keywords):
    """TomoPy's recon gives each of its threads some float32 sinograms, and ignores what those raise."""
    sinograms = np.ascontiguousarray(tomo.swapaxes(0, 1), np.float32)
    x, y = grid or [tomo.shape[2]] * 2
    recon = np.full((len(sinograms), x, y), 1e-6, np.float32)
    centers = np.broadcast_to(np.float32(center), len(recon))
    keywords = {"num_gridx": x, "num_gridy": y, "options": {}, **keywords}
    with ThreadPoolExecutor(3) as threads:
        for part in (slice(0, 13), slice(13, 26), slice(26, None)):
            threads.submit(tomogl.algorithm, sinograms[part], centers[part], recon[part], np.float32(theta), **keywords)
    return recon


def test_the_algorithm_for_tomopy(scan):
    tomo, theta = tomogl.prepare(scan.path), np.radians(scan.theta).astype(np.float32)
    want = tomogl.recon(tomo, theta, center=36.8, filter="shepp-logan", method="fourier")
    assert np.array_equal(as_tomopy_calls(tomo, theta, 36.8, filter_name="shepp", options={"method": "fourier"}), want)
    centers = np.where(np.arange(40) < 20, 36.8, 36.5)
    got = as_tomopy_calls(tomo, theta, centers, grid=(40, 60))
    for row in (19, 20):
        assert np.array_equal(got[row], tomogl.recon(tomo, theta, center=centers[row], size=60, slices=row)[0, 10:50])


@pytest.mark.filterwarnings("always")
def test_a_failure_under_tomopy_cannot_pass_for_slices(scan):
    with pytest.warns(RuntimeWarning, match="did you mean 'method'"):
        assert np.isnan(as_tomopy_calls(scan.data, scan.theta, 36.8, options={"methd": "fourier"})).all()
