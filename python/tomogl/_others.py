"""Functions that fit where those of TomoPy and scikit-image do."""

import itertools
import threading
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from ._call import call
from ._errors import ArgumentError
from ._keywords import TABLE
from ._request import request
from ._types import Volume

# TomoPy calls from a thread for each core, and one run already uses them all.
_ONE_AT_A_TIME = threading.Lock()


def algorithm(
    tomo: npt.NDArray[Any],
    center: npt.ArrayLike,
    recon: Volume,
    theta: npt.ArrayLike,
    *,
    num_gridx: int | None = None,
    num_gridy: int | None = None,
    options: Mapping[str, Any] | None = None,
    filter_name: str | None = None,
    **settings: Any,
) -> None:
    """Reconstruct for TomoPy, as in tomopy.recon(projections, theta, center, algorithm=tomogl.algorithm).

    TomoPy passes sinograms of attenuation and a center for each, and this fills recon, whose shape is the grid's.
    options and any further keywords are settings of tomogl.recon. filter_name takes TomoPy's names too.
    """
    del num_gridx, num_gridy
    try:
        rows, columns = recon.shape[1:]
        size = max(rows, columns)
        keywords = {
            "axes": "row,angle,column",
            "signal": "attenuation",
            "angles": theta,
            "angle_unit": "rad",
            "filter": {"ramlak": "ramp", "shepp": "shepp-logan"}.get(filter_name or "", filter_name),
            "size": size,
            "roi": ((size - columns) // 2, (size - rows) // 2, columns, rows),
            "quiet": True,
            **(options or {}),
            **settings,
        }
        centers = np.broadcast_to(center, len(tomo))
        starts = np.flatnonzero(np.diff(centers, prepend=-np.inf))
        with _ONE_AT_A_TIME:
            for start, stop in itertools.pairwise([*starts, len(tomo)]):
                # A float32 prints as the decimals that the user gave.
                _, volume = call(request("recon", tomo[start:stop], keywords | {"center": str(centers[start])}))
                recon[start:stop] = volume
    except Exception as error:
        # TomoPy drops the exceptions of its threads, and would return what looks like empty slices.
        recon[...] = np.nan
        warnings.warn(f"tomogl failed, so these slices are NaN: {error}", RuntimeWarning, stacklevel=2)
        raise


def iradon(
    radon_image: npt.ArrayLike,
    theta: npt.ArrayLike | None = None,
    output_size: int | None = None,
    filter_name: str | None = "ramp",
    interpolation: str = "linear",
    circle: bool = True,
    preserve_range: bool = True,
) -> npt.NDArray[Any]:
    """Return what skimage.transform.iradon does, for a sinogram (column, angle) with its angles in degrees.

    Like that, it gives every view the same weight whatever the angles are, and warns of nothing.
    The interpolation can only be linear.
    """
    sinogram = np.asarray(radon_image)
    result_type = np.float32 if sinogram.dtype in (np.float16, np.float32) else np.float64
    if sinogram.ndim != 2:
        raise ArgumentError(f"radon_image has the shape {sinogram.shape}: it must have the axes (column, angle)")
    if interpolation != "linear":
        raise ArgumentError(f'interpolation={interpolation!r} is not supported: only "linear" is')
    if filter_name not in (filters := ("ramp", "shepp-logan", "cosine", "hamming", "hann", None)):
        raise ArgumentError(f"filter_name={filter_name!r} is unknown: use one of {filters}")
    columns, views = sinogram.shape
    theta = np.arange(views) * 180 / views if theta is None else np.asarray(theta, float)
    if theta.shape != (views,):
        raise ArgumentError(f"theta has the shape {theta.shape}, but radon_image has {views} angles")
    size = int(output_size or (columns if circle else np.sqrt(columns**2 / 2)))
    if not preserve_range and sinogram.dtype.kind in "ui":
        sinogram = sinogram / np.iinfo(sinogram.dtype).max
    # With the circle, its detector reaches to the slice's corners.
    width = int(np.ceil(np.sqrt(2) * columns)) if circle else columns
    lines = np.zeros((views, width), np.float32)
    lines[:, width // 2 - columns // 2 :][:, :columns] = sinogram.T
    keywords = {
        "signal": "attenuation",
        "angles": theta,
        "angle_unit": "deg",
        "center": width // 2,
        "filter": "none",
        "pad": "zero",
        "mask": "none",
        # Its axis is on a pixel, also where the side is even.
        "size": size | 1,
        "roi": (0, 0, size, size),
        "accept": TABLE["accept"][2],
    }
    shares, _ = call(request("recon:weights", lines, keywords))
    lines = _filtered(lines, filter_name) / np.float32(views)
    _, volume = call(request("recon", lines / np.array(shares, np.float32)[:, None], keywords))
    assert volume is not None
    image, offsets = np.asarray(volume[0], result_type), np.arange(size) - size // 2
    squares = offsets**2 + offsets[:, None] ** 2
    masked = squares > (size // 2) ** 2 if circle else np.zeros(image.shape, bool)
    image[masked] = 0
    # Its lines end abruptly, and ours fade out over a column. Usually only a few corner pixels reach that far.
    outer = (squares > ((width - 1) // 2) ** 2) & ~masked
    down, right = (offsets[index] for index in np.nonzero(outer))
    places = np.arange(width) - width // 2
    rays = (right * np.cos(angle) - down * np.sin(angle) for angle in np.radians(theta))
    if outer.any():
        image[outer] = np.pi * sum(np.interp(ray, places, line, 0, 0) for ray, line in zip(rays, lines, strict=True))
    return image


def _filtered(lines: Volume, name: str | None) -> Volume:
    """Filter lines as iradon does. Its windows of Hann and Hamming lie half a frequency aside."""
    width = lines.shape[1]
    length = max(64, 1 << (2 * width - 1).bit_length())
    offsets, f = np.abs(np.fft.fftfreq(length) * length), np.fft.rfftfreq(length)
    taps = np.where(offsets % 2 == 1, -1 / (np.pi * np.maximum(offsets, 1)) ** 2, (offsets == 0) / 4)
    # The mean of a frequency's and its negative's place in a symmetric window of that length.
    bell = np.cos(2 * np.pi * f * length / (length - 1)) * np.cos(np.pi / (length - 1))
    windows = {"shepp-logan": np.sinc(f), "cosine": np.cos(np.pi * f), "hamming": 0.54 + 0.46 * bell}
    window = {**windows, "hann": 0.5 + 0.5 * bell}.get(name or "", 1)
    response = np.fft.rfft(taps).real * window if name else np.full(len(f), 0.5)
    filtered = np.fft.irfft(np.fft.rfft(lines, length) * response.astype(np.float32), length)[:, :width]
    return filtered.astype(np.float32)
