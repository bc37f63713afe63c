"""Writes astra-fanflat.npy, a fan-beam sinogram by ASTRA's CPU projector.

The tests only read the file, so they need no ASTRA.
"""

import astra
import numpy as np

row, column = np.mgrid[:64, :64]
image = np.zeros((64, 64), np.float32)
image[np.hypot(row - 20, column - 42) < 8] = 1
image[np.hypot(row - 44, column - 30) < 6] = 2

angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
geometry = astra.create_proj_geom("fanflat", 1.5, 64, angles, 100, 50)
projector = astra.create_projector("strip_fanflat", geometry, astra.create_vol_geom(64, 64))
np.save("astra-fanflat.npy", astra.create_sino(image, projector)[1])
