"""Filtered backprojection in NumPy, as the witness for the command's tests."""

import numpy as np
from numpy.typing import ArrayLike


def attenuation(counts: ArrayLike, flat: ArrayLike = 1.0, dark: ArrayLike = 0.0) -> np.ndarray:
    """Return -log of the transmission, with invalid samples filled along their line."""
    with np.errstate(all="ignore"):
        result = np.log(flat - dark) - np.log(np.asarray(counts, float) - dark)
    columns = np.arange(result.shape[-1])
    for index in np.argwhere(~np.isfinite(result).all(axis=-1)):
        line = result[tuple(index)]
        valid = np.isfinite(line)
        line[:] = np.interp(columns, columns[valid], line[valid])
    return result


def level(lines: np.ndarray, columns: ArrayLike | slice) -> np.ndarray:
    """Divide each line's transmission by its mean in some columns."""
    return lines + np.log(np.exp(-lines[..., columns]).mean(axis=-1, keepdims=True))


def weights(angles: ArrayLike) -> np.ndarray:
    """Give each view half the gap on either side, modulo a half turn."""
    folded = np.round(np.mod(np.round(angles, 7), 180), 7) % 180
    distinct, which, shared = np.unique(folded, return_inverse=True, return_counts=True)
    gaps = np.diff(distinct, append=distinct[0] + 180)
    return np.radians((gaps + np.roll(gaps, 1)) / 2 / shared)[which]


def slice_of(sinogram: np.ndarray, angles: ArrayLike, center: float, pixel: float = 1.0) -> np.ndarray:
    """Reconstruct (view, column) samples whose angles are in degrees."""
    n = sinogram.shape[1]
    padded = 1 << int(np.ceil(np.log2(2 * n)))
    left = (padded - n) // 2
    distance = np.minimum(np.arange(padded), padded - np.arange(padded))
    kernel = np.where(distance % 2 == 1, -1 / (np.pi * np.maximum(distance, 1)) ** 2, 0)
    kernel[0] = 0.25
    lines = np.pad(sinogram, ((0, 0), (left, padded - n - left)), mode="edge")
    lines = np.fft.irfft(np.fft.rfft(lines) * np.fft.rfft(kernel), padded)
    y, x = np.mgrid[:n, :n] - (n - 1) / 2
    inside = x * x + y * y <= (n / 2) ** 2
    x, y, total = x[inside], y[inside], 0
    for line, angle, weight in zip(lines, np.radians(angles), weights(angles), strict=True):
        position = left + center + x * np.cos(angle) - y * np.sin(angle)
        total = total + weight * np.interp(position, np.arange(padded), line, left=0, right=0)
    result = np.zeros((n, n))
    result[inside] = total / pixel
    return result


def error(path: str, lines: np.ndarray, angles: ArrayLike, center: float, pixel: float = 1.0) -> float:
    """Return the relative L2 error of an NPY volume made from (view, row, column) lines."""
    want = np.array([slice_of(lines[:, row], angles, center, pixel) for row in range(lines.shape[1])])
    got = np.load(path).reshape(want.shape)
    return np.linalg.norm(got - want) / np.linalg.norm(want)
