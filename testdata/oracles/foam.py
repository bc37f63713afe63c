"""Noisy scans of a rod with round pores, from its exact line integrals. Lengths are in pixels at the axis."""

import h5py
import numpy as np


class Foam:
    def __init__(self, radius, length, seed=0, pores=150, largest=5.0):
        random, self.radius, self.value = np.random.default_rng(seed), radius, 0.6 / radius
        self.pores = np.empty((0, 4))
        for _ in range(20 * pores):
            pore = np.array([*random.uniform(-1, 1, 3) * [radius, radius, length / 2], random.uniform(1.5, largest)])
            apart = np.linalg.norm(self.pores[:, :3] - pore[:3], axis=1) > self.pores[:, 3] + pore[3]
            if len(self.pores) < pores and np.hypot(*pore[:2]) + pore[3] < radius and apart.all():
                self.pores = np.vstack([self.pores, pore])

    def project(self, degrees, rows, columns, center, z=0.0, source=None):
        """Return the attenuation on a detector at the axis, whose middle row and source are at a height z."""
        frames = np.empty((len(degrees), rows, columns))
        u, v = np.meshgrid(np.arange(columns) - center, np.arange(rows) - (rows - 1) / 2)
        slope = 1 / source if source else 0.0
        flat, length = 1 + (u * slope) ** 2, 1 + (u * slope) ** 2 + (v * slope) ** 2
        for frame, angle in zip(frames, np.radians(degrees), strict=True):
            frame[:] = 2 * np.sqrt(np.maximum(self.radius**2 - u**2 / flat, 0) * length / flat)
            for x, y, height, size in self.pores:
                across, depth = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
                scale = 1 / (1 + depth * slope)
                places = ((height - z) * scale + (rows - 1) / 2, across * scale + center)
                box = tuple(slice(max(0, int(p - 2 * size)), max(0, int(p + 2 * size + 2))) for p in places)
                a, b = across - u[box], height - z - v[box]
                along = (a * u[box] + b * v[box]) * slope + depth
                frame[box] -= 2 * np.sqrt(np.maximum(size**2 - (a * a + b * b + depth**2 - along**2 / length[box]), 0))
        return frames * self.value

    def truth(self, heights, size):
        y, x = (np.mgrid[: 2 * size, : 2 * size] - (size - 0.5)) / 2 * np.array([-1, 1])[:, None, None]
        slices = np.tile(1.0 * (np.hypot(x, y) < self.radius), (len(heights), 1, 1))
        for image, z in zip(slices, heights, strict=True):
            for px, py, pz, r in self.pores[np.abs(self.pores[:, 2] - z) < self.pores[:, 3]]:
                image -= (x - px) ** 2 + (y - py) ** 2 + (z - pz) ** 2 < r * r
        return self.value * slices.reshape(-1, size, 2, size, 2).mean((2, 4))


def expose(attenuation, seed, photons=10000, flats=20, beam=None):
    """Return counts, flats and darks of a detector with uneven gains. Beam gives the intensity of so many frames."""
    random, shape = np.random.default_rng(seed), attenuation.shape[1:]
    gain, beam = photons * random.normal(1, 0.05, shape), beam or (lambda frames: np.ones((frames, 1, 1)))

    def count(light):
        return np.rint(random.normal(gain * light, np.sqrt(gain * light)) + 100).astype("u2")

    return count(np.exp(-attenuation) * beam(len(attenuation))), count(beam(flats)), count(np.zeros((2, *shape)))


def save(name, counts, flats, darks, degrees):
    with h5py.File(name, "w") as f:
        f["exchange/data"], f["exchange/data_white"], f["exchange/data_dark"] = counts, flats, darks
        f["exchange/theta"] = degrees
        f["exchange/theta"].attrs["units"] = "deg"


def save_nxtomo(name, counts, flats, darks, degrees, entry="entry", **sample):
    """Add an entry with pixels of 1 mm, and with some translations in mm."""
    with h5py.File(name, "a") as f:
        e, fields = f.create_group(entry), len(flats) + len(darks)
        e["definition"], e["instrument/detector/data"] = "NXtomo", np.concatenate([darks, flats, counts])
        e["instrument/detector/image_key"] = np.repeat([2, 1, 0], [len(darks), len(flats), len(counts)])
        e["instrument/detector/x_pixel_size"], e["sample/rotation_angle"] = 1.0, np.pad(degrees, (fields, 0))
        e["instrument/detector/x_pixel_size"].attrs["units"], e["sample/rotation_angle"].attrs["units"] = "mm", "degree"
        for axis, place in sample.items():
            e[f"sample/{axis}_translation"] = np.full(fields + len(counts), float(place))
            e[f"sample/{axis}_translation"].attrs["units"] = "mm"
