"""Reconstruct a sinogram file with a peer, as a user's script would.

Usage: peer.py astra|scikit-image SINOGRAM OUTPUT CENTER

It prints the seconds that the reconstruction alone took. Each peer is imported
only when it is asked for, so that the whole script can be timed too.
"""

import sys
import time

import numpy as np
import numpy.typing as npt
import tifffile

Image = npt.NDArray[np.float32]


def with_astra(sinogram: Image, center: float) -> tuple[Image, float]:
    """Return ASTRA's CPU FBP, with its linear projector, and its seconds."""
    import astra

    views, columns = sinogram.shape
    if center != (columns - 1) / 2:
        raise ValueError("this comparison is for a centred axis")
    angles = np.linspace(0, np.pi, views, endpoint=False)
    beam = astra.create_proj_geom("parallel", 1.0, columns, angles)
    grid = astra.create_vol_geom(columns, columns)
    config = astra.astra_dict("FBP")
    config["ProjectorId"] = astra.create_projector("linear", beam, grid)
    config["ProjectionDataId"] = astra.data2d.create("-sino", beam, sinogram)
    config["ReconstructionDataId"] = astra.data2d.create("-vol", grid)
    algorithm = astra.algorithm.create(config)
    start = time.perf_counter()
    astra.algorithm.run(algorithm)
    seconds = time.perf_counter() - start
    return astra.data2d.get(config["ReconstructionDataId"]), seconds


def with_scikit_image(sinogram: Image, center: float) -> tuple[Image, float]:
    """Return iradon's slice, after moving the axis to its centre, and its seconds."""
    from skimage.transform import iradon

    start = time.perf_counter()
    views, columns = sinogram.shape
    angles = np.linspace(0, 180, views, endpoint=False)
    # At an even width its axis is on a pixel, half a pixel right of and below the slice's middle.
    aside = (columns // 2 - (columns - 1) / 2) * (np.cos(np.radians(angles)) - np.sin(np.radians(angles)))
    k = np.arange(columns)
    shifts = center - columns // 2 + aside
    centred = np.array([np.interp(k + shift, k, row) for row, shift in zip(sinogram, shifts, strict=True)])
    return iradon(centred.T, angles).astype(np.float32), time.perf_counter() - start


def main() -> None:
    """Run the peer that the command line names."""
    peer, source, target, center = sys.argv[1:]
    reconstruct = {"astra": with_astra, "scikit-image": with_scikit_image}[peer]
    image, seconds = reconstruct(tifffile.imread(source), float(center))
    tifffile.imwrite(target, image)
    print(seconds)


if __name__ == "__main__":
    main()
