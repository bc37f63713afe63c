"""Time tomogl beside its peers in one run, and print one table.

tomogl is timed as a whole command, from file to file. So is scikit-image on the
small sinogram. Elsewhere a peer is timed without its start and its files.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import tifffile

ROOT = Path(__file__).resolve().parent.parent
TOMOGL = ROOT / "bin" / "tomogl"
# The peers, by their modules.
PEERS = {
    "astra": "ASTRA CPU FBP",
    "skimage": "scikit-image",
    "finufft": "gridding with FINUFFT",
    "tomopy": "TomoPy gridrec",
    "itk": "RTK CPU FDK",
}
CONE = {"source-axis": 20, "source-detector": 50, "pixel-size": 0.02}  # cm

# A child's peak memory starts at its parent's, so a bare interpreter starts and measures each command.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


@dataclass
class Run:
    """What one command cost, and what it printed."""

    seconds: float
    processor: float  # seconds, of all its threads
    mebibytes: float
    output: str


def run(*command: object, repeats: int = 1) -> Run:
    """Return the fastest of some runs of a command."""
    runs = []
    for _ in range(repeats):
        words = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
        *output, cost = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
        seconds, processor, mebibytes = map(float, cost.split())
        runs.append(Run(seconds, processor, mebibytes, "\n".join(output)))
    return min(runs, key=lambda one: one.seconds)


def errors(path: Path, truth: Path) -> tuple[float, float]:
    """Return the middle slice's RMSE inside the circle, as a share of the skull, and the error of a region's mean."""
    with tifffile.TiffFile(truth) as stack:
        middle = len(stack.pages) // 2
    got, want = (tifffile.imread(file, key=middle).astype(float) for file in (path, truth))
    y, x = (np.indices(want.shape) - (len(want) - 1) / 2) / len(want)
    inside, brain = np.hypot(x, y) < 0.5 - 1 / len(want), np.hypot(x - 0.17, y - 0.2) < 0.03
    rmse = np.sqrt(np.mean((got - want)[inside] ** 2)) / want.max()
    return float(rmse), float(got[brain].mean() / want[brain].mean() - 1)


@dataclass
class Scan:
    """A phantom's files."""

    folder: Path
    side: int
    views: int
    slices: int
    cone: bool = False
    # The seconds for each slice that ratios refer to: those of the first row.
    baseline: float = 0

    def path(self, name: str) -> Path:
        """Return the path of one of the scan's files."""
        return self.folder / f"{name}.tif"

    def beam(self) -> list[str]:
        """Return the flags for the scan's geometry."""
        lengths = [f"--{name}={length}cm" for name, length in CONE.items()]
        return ["--geometry=cone", "--angles=0:360", *lengths] if self.cone else []

    def make(self) -> None:
        """Write the scan and its true slices, over those of any earlier one."""
        shape = ["--columns", self.side, "--views", self.views, "--rows", self.slices, *self.beam()]
        run(TOMOGL, "phantom", "-o", self.path("scan"), "--truth", self.path("truth"), *shape, "--overwrite")

    def tomogl(self, flags: str, repeats: int = 3) -> None:
        """Time the whole command."""
        files = [self.path("scan"), "-o", self.path("slices"), "--overwrite", "--quiet"]
        cost = run(TOMOGL, "recon", *files, "--center=middle", *self.beam(), *flags.split(), repeats=repeats)
        self.report(f"tomogl {flags}".strip(), cost)

    def through_vectors(self, flags: str) -> None:
        """Time the general kernel, which takes the same circle as a pose for each view."""
        poses, files = (
            self.folder / "poses.npy",
            [self.path("scan"), "-o", self.path("slices"), "--overwrite", "--quiet"],
        )
        run(TOMOGL, "recon", *files, "--center=middle", *self.beam(), "--slices=0", "--save-vectors", poses)
        grid = [f"--size={self.side}", f"--height={self.slices}"]
        cost = run(TOMOGL, "recon", *files, "--vectors", poses, *grid, *flags.split(), repeats=3)
        self.report(f"tomogl --vectors {flags}".strip(), cost)

    def peer(self, module: str, whole_script: bool = False) -> None:
        """Time a peer, if it is installed."""
        if not find_spec(module):
            return
        words = [module, self.path("scan"), self.path("slices"), *(CONE.values() if self.cone else [])]
        quick = whole_script or module in ("finufft", "tomopy")
        runs = [run(sys.executable, ROOT / "scripts" / "peer.py", *words) for _ in range(3 if quick else 1)]
        for cost in runs:
            cost.seconds = cost.seconds if whole_script else float(cost.output)
        self.report(PEERS[module] + ", whole script" * whole_script, min(runs, key=lambda one: one.seconds))

    def report(self, program: str, cost: Run) -> None:
        """Print the row of the slices that were made last."""
        self.baseline = self.baseline or cost.seconds / self.slices
        rate = self.side**2 * self.views * self.slices / cost.seconds / 1e9
        ratio = self.baseline * self.slices / cost.seconds
        rmse, value = errors(self.path("slices"), self.path("truth"))
        work = f"{self.slices} x {self.views} x {self.side}" + ", cone" * self.cone
        cells = [digits(cost.seconds), digits(rate), digits(ratio), f"{rmse:.4f}", f"{value:+.2%}"]
        print(f"| {work} | {program} | {' | '.join(cells)} | {cost.mebibytes:.0f} |", flush=True)


def digits(number: float) -> str:
    """Return three significant digits, without an exponent."""
    return f"{float(f'{number:.3g}'):g}"


def parallel(folder: Path, side: int, slices: int, variants: list[str]) -> None:
    """Print the rows for as many views as columns. Wider scans than 2048 have fewer slices, and no slow programs."""
    baseline, wide = 0.0, side > 2048
    for count in (max(1, slices // 4),) if wide else (1, slices):
        scan = Scan(folder, side, side, count, baseline=baseline)
        scan.make()
        for module in (["astra"] if count == 1 and not wide else []) + ["finufft", "tomopy"]:
            scan.peer(module)
        for flags in ["", "--method fourier"] + (variants if count > 1 and not wide else []):
            scan.tomogl(flags)
        baseline = scan.baseline


def cone(folder: Path, side: int, variants: list[str]) -> None:
    """Print the rows for a cone, and for the parallel scan of its shape."""
    scan = Scan(folder, side, side * 720 // 512, side, cone=True)
    scan.make()
    scan.peer("itk")
    for flags in ["", *variants]:
        scan.tomogl(flags)
        scan.through_vectors(flags)
    scan.cone = False
    scan.make()
    scan.tomogl("")


def wide_cones(folder: Path) -> None:
    """Print the rows for thin cones from many views, by both methods that take them."""
    for side, views, slices in ((1024, 1600, 64), (2048, 3000, 32)):
        scan = Scan(folder, side, views, slices, cone=True)
        scan.make()
        scan.tomogl("", repeats=1)
        scan.tomogl("--method hierarchical")


def start_to_finish(folder: Path) -> None:
    """Print the rows for a small sinogram, on which starting is much of the time."""
    small = Scan(folder, 640, 181, 1)
    small.make()
    small.peer("skimage", whole_script=True)
    small.tomogl("", repeats=10)


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sides", type=int, nargs="*", default=[2048, 4096], help="the numbers of columns and views")
    parser.add_argument("--slices", type=int, default=64)
    parser.add_argument("--cones", type=int, nargs="*", default=[512], help="the sides of the cones' volumes")
    parser.add_argument("--scratch", help="the folder for the files; by default the system's temporary one")
    options = parser.parse_args()

    devices = run(TOMOGL, "devices").output
    variants = ["--kernel avx2"] if "avx512" in devices else []
    if any(line.startswith("gpu") and "software" not in line for line in devices.splitlines()):
        variants.append("--backend cpu")
    print(devices, end="\n\n")
    print("| Slices x views x columns | Program | Seconds | GU/s | Times the first | RMSE | Value | Peak MiB |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        for side in options.sides:
            both = [method + flags for flags in variants for method in ("", "--method fourier ")]
            parallel(Path(folder), side, options.slices, ["--memory 256MiB", *both])
        for side in options.cones:
            cone(Path(folder), side, variants)
        if options.cones:
            wide_cones(Path(folder))
        start_to_finish(Path(folder))
    if absent := [name for module, name in PEERS.items() if not find_spec(module)]:
        print(f"\nNot installed, so not timed: {', '.join(absent)}")


if __name__ == "__main__":
    main()
