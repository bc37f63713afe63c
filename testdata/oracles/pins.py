"""Scans of a body with three steel pins, in a beam of three energies, from exact line integrals.

Lengths are in pixels at the axis, which are 1 mm. The detector is at the axis.
"""

import numpy as np

# Each part is an upright ellipsoid: x, y and z as shares of the body's radius, its radius, its height, and its value.
INSERTS = [(0.5, 0.45, 0, 0.17, 99, 0.1), (-0.05, -0.1, 0, 0.14, 0.2, -0.08), (-0.5, 0.4, 0, 0.15, 99, 1.0)]
INSERTS += [(0.1, -0.7, 0, 0.12, 99, -1.0)]
PINS = [(-0.45, -0.25, 0, 0.06, 99, 1), (0.45, -0.3, 0, 0.06, 99, 1), (0.05, 0.45, 0, 0.05, 0.25, 1)]


def pores() -> list[tuple[float, ...]]:
    random, taken = np.random.default_rng(3), list(PINS)
    for x, y, z, r in random.uniform([-0.9, -0.9, -0.1, 0.03], [0.9, 0.9, 0.1, 0.09], (400, 4)):
        if np.hypot(x, y) + r < 0.97 and all(np.hypot(x - p[0], y - p[1]) > r + p[3] + 0.02 for p in taken):
            taken.append((x, y, z, r, 0.2, -1.0))
    return taken[len(PINS) : 60]


def save(
    columns: int = 128,
    rows: int = 4,
    degrees: np.ndarray | None = None,
    source: float = 1e7,
    pitch: float = 0.0,
    lamino: float = 0.0,
    fan: bool = False,
    foam: bool = False,
    steel: float = 20.0,
    photons: float = 1e5,
    hardening: float = 1.0,
) -> None:
    """Write pins.npy and free.npy, which has no pins, as counts, and their flat."""
    degrees = np.arange(360) / 2 if degrees is None else degrees
    radius, lean = 0.42 * columns, np.radians(lamino)
    u, v = np.meshgrid(np.arange(columns) - (columns - 1) / 2, np.arange(rows) - (rows - 1) / 2)
    scans = np.empty((2, len(degrees), rows, columns))
    for view, angle in enumerate(np.radians(degrees)):
        across, level, up = np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
        beam, down = level * np.cos(lean) + up * np.sin(lean), up * np.cos(lean) - level * np.sin(lean)
        rise = pitch * (degrees[view] - (degrees[0] + degrees[-1]) / 2) / 360
        end = u[..., None] * across + v[..., None] * down
        ray = source * beam + (u[..., None] * across if fan else end)
        ray /= np.linalg.norm(ray, axis=-1, keepdims=True)
        paths = []
        for parts in [(0, 0, 0, 1, 99, 1.0), *(pores() if foam else INSERTS)], PINS:
            paths.append(np.zeros(u.shape))
            for *middle, wide, high, value in parts:
                size = radius * np.array([wide, wide, min(high, 0.2) if lamino else high])
                o, d = (end + rise * up - radius * np.array(middle)) / size, ray / size
                a, b = (d * d).sum(-1), (o * d).sum(-1)
                paths[-1] += value * 2 * np.sqrt(np.maximum(b * b - a * ((o * o).sum(-1) - 1), 0)) / a / radius
        for scan, density in zip(scans, (steel, 0), strict=True):
            spectrum = [(0.3, 1 + 1.2 * hardening), (0.4, 1), (0.3, 1 - 0.6 * hardening)]
            scan[view] = sum(share * np.exp(-paths[0] - density * factor * paths[1]) for share, factor in spectrum)
    for name, scan in zip(("pins", "free"), scans, strict=True):
        np.save(name, np.random.default_rng(1).poisson(photons * scan).astype("f4"))
    np.save("flat", np.full((1, rows, columns), photons, "f4"))


def streaks(name: str, slices: slice = slice(None)) -> float:
    """Return the error of a volume against want.npy, away from the pins of raw.npy, as a share of the body's value."""
    from scipy import ndimage

    want, raw, got = (np.load(file)[slices] for file in ("want.npy", "raw.npy", name))
    body = np.median(want[want > 0.3 * np.percentile(want, 90)])
    away = ~ndimage.binary_dilation(raw > 4 * body, np.ones((1, 3, 3)), 2)
    # Noise differs between the scans, and is no streak.
    return float(np.sqrt(np.mean(ndimage.gaussian_filter((got - want) * away, (0, 1, 1))[away] ** 2)) / body)
