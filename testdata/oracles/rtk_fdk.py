"""Holds tomogl against RTK: its simulator writes the frames and the geometry, and its FDK gives the volume.

Usage: rtk_fdk.py TOMOGL
"""

import contextlib
import subprocess
import sys
import tempfile
from collections.abc import Callable

import itk
import numpy as np
from itk import RTK
from poses import BALLS, VALUE, Scan

Image = itk.Image[itk.F, 3]
SIDE, VIEWS = 56, 144
# more has AddProjection's last arguments: the detector's offsets, two more angles, and the source's offsets.
CASES = {
    "circle": {},
    "offsets and turns": {"more": lambda view: (3 + np.sin(view), -2, 0.5, 1, 1.5, -1), "compressed": True},
    "frames upside down": {"direction": np.diag([1.0, -1, 1]), "spacing": (2, 2.5, 1)},
    "parallel": {"distance": 0, "spacing": (1, 1, 1), "more": lambda _: (1.5, -1)},
    "cylindrical": {"radius": 320, "more": lambda _: (2, 1)},
}


def zeros(size: tuple, spacing: tuple, direction: np.ndarray, aside: tuple = (0, 0, 0)) -> Image:
    image = itk.image_from_array(np.zeros(size[::-1], np.float32))
    image.SetSpacing([float(step) for step in spacing])
    image.SetDirection(itk.matrix_from_array(direction))
    image.SetOrigin((aside - direction @ ((np.array(size) - 1) / 2 * spacing)).tolist())
    return image


def simulate(
    distance: float = 320,
    spacing: tuple = (2, 2, 1),
    direction: np.ndarray | None = None,
    radius: float = 0,
    more: Callable[[int], tuple] = lambda _: (),
    compressed: bool = False,
) -> np.ndarray | None:
    """Writes frames.mha and geometry.xml, and returns FDK's volume, or None where RTK has none."""
    geometry = RTK.ThreeDCircularProjectionGeometry.New()
    geometry.SetRadiusCylindricalDetector(radius)
    for view in range(VIEWS):
        geometry.AddProjection(160, distance, view * 360 / VIEWS, *more(view))
    RTK.write_geometry(geometry, "geometry.xml")
    frames = zeros((72, 80, VIEWS), spacing, np.eye(3) if direction is None else direction, (0.6, -1.3, 0))
    for *place, size in BALLS.tolist():
        ball = RTK.RayEllipsoidIntersectionImageFilter[Image, Image].New()
        ball.SetInput(frames)
        ball.SetGeometry(geometry)
        ball.SetDensity(VALUE / 10)
        ball.SetCenter(place)
        ball.SetAxis([size] * 3)
        ball.Update()
        frames = ball.GetOutput()
        frames.DisconnectPipeline()
    itk.imwrite(frames, "frames.mha", compression=compressed)
    if radius:
        return None
    fdk = RTK.FDKConeBeamReconstructionFilter[Image].New()
    fdk.SetInput(0, zeros((SIDE,) * 3, (1, 1, 1), np.eye(3)))
    fdk.SetInput(1, frames)
    fdk.SetGeometry(geometry)
    fdk.GetRampFilter().SetTruncationCorrection(0)
    fdk.Update()
    return 10 * itk.array_from_image(fdk.GetOutput())[:, ::-1]  # per cm, with its rows reversed


def main(tomogl: str) -> bool:
    truth, good = Scan(size=SIDE, height=SIDE).truth(), True
    z, _, x = np.indices(truth.shape) - (SIDE - 1) / 2
    seen = np.hypot(x, z) < SIDE / 2

    def distance(a: np.ndarray, b: np.ndarray) -> float:
        return np.linalg.norm((a - b)[seen]) / np.linalg.norm(b[seen])

    for name, case in CASES.items():
        theirs = simulate(**case)
        grid = f"--size {SIDE} --height {SIDE} --voxel-size 1mm --origin 0,0,0"
        flags = (
            f"recon frames.mha --vectors geometry.xml -o volume.npy --overwrite --quiet --strict --backend cpu {grid}"
        )
        subprocess.run([tomogl, *flags.split()], check=True, stdout=subprocess.DEVNULL)
        ours = np.load("volume.npy")
        error, apart = distance(ours, truth), 0 if theirs is None else distance(ours, theirs)
        beside = "" if theirs is None else f", RTK {distance(theirs, truth):.3f}; {apart:.4f} from RTK's volume"
        print(f"{name}: the error is {error:.3f}{beside}")
        good &= error < 0.138 and apart < 0.005
    return good


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        sys.exit(not main(sys.argv[1]))
