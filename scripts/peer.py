"""Reconstruct a scan with a peer, as a user's script would, on every core that the peer can use.

Usage: peer.py PEER SCAN OUTPUT [SOURCE_AXIS SOURCE_DETECTOR PIXEL_SIZE]

The axis is in the middle. A parallel scan is half a turn, and a cone, whose lengths
are in cm, a full one. It prints the seconds that the reconstruction alone took. Each
peer is imported only when it is asked for, so that the whole script can be timed too.
"""

import os
import sys
import time
from collections.abc import Callable

import numpy as np
import numpy.typing as npt
import tifffile

Stack = npt.NDArray[np.float32]
# A peer takes (view, row, column), and returns the work to be timed, which gives (slice, row, column).
Work = Callable[[], Stack]


def half_turn(views: int) -> npt.NDArray[np.float64]:
    """Return the views' angles in radians."""
    return np.arange(views) * np.pi / views


def with_astra(scan: Stack) -> Work:
    """ASTRA's CPU FBP of one slice, with its linear projector."""
    import astra

    views, _, columns = scan.shape
    beam = astra.create_proj_geom("parallel", 1.0, columns, half_turn(views))
    grid = astra.create_vol_geom(columns, columns)
    config = astra.astra_dict("FBP")
    config["ProjectorId"] = astra.create_projector("linear", beam, grid)
    config["ProjectionDataId"] = astra.data2d.create("-sino", beam, scan[:, 0])
    config["ReconstructionDataId"] = astra.data2d.create("-vol", grid)
    algorithm = astra.algorithm.create(config)

    def work() -> Stack:
        astra.algorithm.run(algorithm)
        return np.asarray([astra.data2d.get(config["ReconstructionDataId"])], np.float32)

    return work


def with_scikit_image(scan: Stack) -> Work:
    """iradon of one slice, after moving the axis to its centre."""
    from skimage.transform import iradon

    views, _, columns = scan.shape
    angles, k = half_turn(views), np.arange(columns)
    # At an even width its axis is on a pixel, half a pixel right of and below the slice's middle.
    shifts = (columns // 2 - (columns - 1) / 2) * (np.cos(angles) - np.sin(angles) - 1)

    def work() -> Stack:
        centred = np.array([np.interp(k + shift, k, row) for row, shift in zip(scan[:, 0], shifts, strict=True)])
        return np.asarray([iradon(centred.T, np.degrees(angles))], np.float32)

    return work


def with_finufft(scan: Stack) -> Work:
    """Gridding of half of each view's spectrum, in float32, with the least oversampling that keeps the values."""
    import finufft
    from scipy import fft

    views, rows, columns = scan.shape
    length, cores = 2 * columns, len(os.sched_getaffinity(0))
    batch = cores if rows % cores == 0 else 1  # a slice for each core is fastest

    def work() -> Stack:
        offsets, frequencies = fft.fftfreq(length) * length, fft.rfftfreq(length)
        taps = np.where(offsets % 2 == 1, -1 / (np.pi * np.maximum(abs(offsets), 1)) ** 2, (offsets == 0) / 4)
        # The square of sinc stands for linear interpolation. Each frequency but the ends counts for its negative too.
        response = np.fft.rfft(taps).real * np.sinc(frequencies) ** 2 * np.pi / (views * length)
        response[1:-1] *= 2
        across = 2 * np.pi * np.outer(np.cos(half_turn(views)), frequencies)
        down = -2 * np.pi * np.outer(np.sin(half_turn(views)), frequencies)
        phase = 2 * np.pi * frequencies * (columns - 1) / 2 + (columns // 2 - (columns - 1) / 2) * (across + down)
        gains = (response * np.exp(1j * phase)).astype(np.complex64)
        plan = finufft.Plan(1, (columns, columns), batch, eps=1e-3, dtype="complex64", upsampfac=1.25)
        plan.setpts(down.astype(np.float32).ravel(), across.astype(np.float32).ravel())
        slices = np.empty((rows, columns, columns), np.float32)
        for first in range(0, rows, batch):
            spectra = fft.rfft(scan[:, first : first + batch].swapaxes(0, 1), length, workers=cores)
            spectra *= gains
            slices[first : first + batch] = plan.execute(spectra.reshape(batch, -1)).real
        return slices

    return work


def with_tomopy(scan: Stack) -> Work:
    """TomoPy's gridrec, with its ramp filter and without padding."""
    import tomopy

    views, _, columns = scan.shape
    settings = {"center": (columns - 1) / 2, "algorithm": "gridrec", "filter_name": "ramlak"}
    return lambda: np.asarray(tomopy.recon(scan, half_turn(views), **settings), np.float32)


def with_rtk(scan: Stack, source_axis: float, source_detector: float, pixel: float) -> Work:
    """RTK's FDK on the CPU."""
    import itk
    from itk import RTK

    views, rows, columns = scan.shape
    geometry = RTK.ThreeDCircularProjectionGeometry.New()
    for view in range(views):
        geometry.AddProjection(source_axis, source_detector, view * 360 / views)
    frames = itk.image_view_from_array(scan)
    frames.SetSpacing([pixel, pixel, 1])
    frames.SetOrigin([-pixel * (columns - 1) / 2, -pixel * (rows - 1) / 2, 0])
    voxel, shape = pixel * source_axis / source_detector, (columns, rows, columns)
    volume = itk.image_from_array(np.zeros(shape, np.float32))
    volume.SetSpacing([voxel] * 3)
    volume.SetOrigin([-voxel * (n - 1) / 2 for n in shape])
    fdk = RTK.FDKConeBeamReconstructionFilter[type(volume)].New()
    fdk.SetInput(0, volume)
    fdk.SetInput(1, frames)
    fdk.SetGeometry(geometry)

    def work() -> Stack:
        fdk.Update()
        return np.asarray(itk.array_view_from_image(fdk.GetOutput()).swapaxes(0, 1), np.float32)

    return work


PEERS: dict[str, Callable[..., Work]] = {
    "astra": with_astra,
    "skimage": with_scikit_image,
    "finufft": with_finufft,
    "tomopy": with_tomopy,
    "itk": with_rtk,
}


def main() -> None:
    """Run the peer that the command line names by its module."""
    peer, source, target, *lengths = sys.argv[1:]
    scan = tifffile.imread(source)
    work = PEERS[peer](scan.reshape(len(scan), -1, scan.shape[-1]), *map(float, lengths))
    start = time.perf_counter()
    slices = work()
    seconds = time.perf_counter() - start
    tifffile.imwrite(target, slices, photometric="minisblack")
    print(seconds)


if __name__ == "__main__":
    main()
