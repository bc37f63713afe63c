"""Writes astra-vectors.npy: for a fanflat_vec and a parallel_vec geometry, each view's 6 vectors and its projection.

The projections are those of ASTRA's CPU projector. The tests only read the file, so they need no ASTRA.
"""

import astra
import numpy as np

row, column = np.mgrid[:64, :64]
image = np.zeros((64, 64), np.float32)
image[np.hypot(row - 20, column - 42) < 8] = 1
image[np.hypot(row - 44, column - 30) < 6] = 2

random, both = np.random.default_rng(1), []
for kind, lengths, turn, projector in (("fanflat", (100, 50), 2, "line_fanflat"), ("parallel", (), 1, "linear")):
    angles = np.linspace(0, turn * np.pi, 60, endpoint=False)
    vectors = astra.geom_2vec(astra.create_proj_geom(kind, 1.5 if lengths else 1, 72, angles, *lengths))["Vectors"]
    vectors[:, 2:4] += random.normal(size=(60, 2)) + 2 * vectors[:, 4:]  # the detector shakes, and stands aside
    vectors[:, 4:] = vectors[:, 4:] @ [[1, 0.07], [-0.07, 1]]  # and is slanted
    vectors = vectors.astype(np.float32)
    geometry = astra.create_proj_geom(kind + "_vec", 72, vectors)
    sinogram = astra.create_sino(image, astra.create_projector(projector, geometry, astra.create_vol_geom(64, 64)))[1]
    both.append(np.c_[vectors, sinogram])
np.save("astra-vectors.npy", both)
