"""Time tomogl beside its peers in one run, and print one table.

tomogl is timed as a whole command, from file to file. So is scikit-image on the
small sinogram. Elsewhere a peer is timed on one slice, without its start and its
files, and its time for a volume is that times the slices.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tifffile

ROOT = Path(__file__).resolve().parent.parent
TOMOGL = ROOT / "bin" / "tomogl"

# A child's peak memory starts at its parent's, so a bare interpreter starts and measures each command.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


@dataclass
class Run:
    """What one command cost, and what it printed."""

    seconds: float
    mebibytes: float
    output: str


def run(*command: object, repeats: int = 1) -> Run:
    """Return the fastest of some runs of a command."""
    runs = []
    for _ in range(repeats):
        words = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
        *output, cost = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
        seconds, mebibytes = map(float, cost.split())
        runs.append(Run(seconds, mebibytes, "\n".join(output)))
    return min(runs, key=lambda one: one.seconds)


def rmse(path: Path, truth: Path) -> float:
    """Return the middle slice's error inside the circle that every view sees."""
    with tifffile.TiffFile(path) as stack:
        middle = len(stack.pages) // 2
    got, want = (tifffile.imread(file, key=middle) for file in (path, truth))
    y, x = np.indices(want.shape) - (len(want) - 1) / 2
    inside = np.hypot(x, y) < len(want) / 2 - 1
    return float(np.sqrt(np.mean((got - want)[inside].astype(float) ** 2)))


@dataclass
class Scan:
    """A phantom's files."""

    folder: Path
    side: int
    views: int
    slices: int

    def path(self, name: str) -> Path:
        """Return the path of one of the scan's files."""
        return self.folder / f"{name}.tif"

    def make(self) -> None:
        """Write the scan and its true slices, over those of any earlier one."""
        shape = ["--columns", self.side, "--views", self.views, "--rows", self.slices]
        run(TOMOGL, "phantom", "-o", self.path("scan"), "--truth", self.path("truth"), *shape, "--overwrite")

    def tomogl(self, *flags: str, repeats: int) -> Run:
        """Time the whole command."""
        center = ["--center", (self.side - 1) / 2]
        files = [self.path("scan"), "-o", self.path("slices"), "--overwrite", "--quiet"]
        return run(TOMOGL, "recon", *files, *center, *flags, repeats=repeats)

    def peer(self, name: str, repeats: int = 1) -> Run:
        """Time a peer's script on a scan of one slice."""
        files = [self.path("scan"), self.path("slices")]
        return run(sys.executable, ROOT / "scripts" / "peer.py", name, *files, (self.side - 1) / 2, repeats=repeats)

    def report(self, program: str, cost: Run, baseline: float) -> None:
        """Print the row of the slices that were made last. The baseline is seconds for each slice."""
        rate = self.side**2 * self.views * self.slices / cost.seconds / 1e9
        ratio = baseline * self.slices / cost.seconds
        error = rmse(self.path("slices"), self.path("truth"))
        work = f"{self.slices} x {self.views} x {self.side}"
        cells = [f"{cost.seconds:.3g}", f"{rate:.3g}", f"{ratio:.3g}", f"{error:.5f}", f"{cost.mebibytes:.0f}"]
        print(f"| {work} | {program} | {' | '.join(cells)} |", flush=True)


def beside_astra(folder: Path, side: int, slices: int, variants: list[list[str]]) -> None:
    """Print the rows for as many views as columns."""
    one = Scan(folder, side, side, 1)
    one.make()
    baseline = 0.0
    for name in ("astra", "scikit-image") if side <= 1024 else ("astra",):
        cost = one.peer(name)
        cost.seconds = float(cost.output)
        baseline = baseline or cost.seconds
        one.report({"astra": "ASTRA CPU FBP"}.get(name, name), cost, baseline)
    for scan in (one, Scan(folder, side, side, slices)):
        scan.make()
        for flags in variants:
            scan.report(" ".join(["tomogl", *flags]), scan.tomogl(*flags, repeats=3), baseline)


def start_to_finish(folder: Path) -> None:
    """Print the rows for a small sinogram, on which starting is much of the time."""
    small = Scan(folder, 640, 181, 1)
    small.make()
    script = small.peer("scikit-image", repeats=3)
    small.report("scikit-image, whole script", script, script.seconds)
    small.report("tomogl", small.tomogl(repeats=10), script.seconds)


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sides", type=int, nargs="*", default=[1024, 2048], help="the numbers of columns and views")
    parser.add_argument("--slices", type=int, default=64)
    parser.add_argument("--scratch", help="the folder for the files; by default the system's temporary one")
    options = parser.parse_args()

    devices = run(TOMOGL, "devices").output
    variants: list[list[str]] = [[]]
    if any(line.startswith("gpu") and "software" not in line for line in devices.splitlines()):
        variants.append(["--backend", "cpu"])
    if "avx512" in devices:
        variants.append(["--kernel", "avx2"])
    print(devices, end="\n\n")
    print("| Slices x views x columns | Program | Seconds | GU/s | Times the first peer | RMSE | Peak MiB |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        for side in options.sides:
            beside_astra(Path(folder), side, options.slices, variants)
        start_to_finish(Path(folder))


if __name__ == "__main__":
    main()
