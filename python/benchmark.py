"""Time the package beside the command, and print the best of some runs of each.

Usage: benchmark.py [SINOGRAM]
"""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

import tomogl

PROGRAM = Path(__file__).resolve().parent.parent / "bin" / "tomogl"


def command(*words: object) -> None:
    """Run the command."""
    subprocess.run([PROGRAM, *map(str, words), "--overwrite", "--quiet"], check=True, stdout=subprocess.DEVNULL)


def race(work: str, rounds: int, *ways: Callable[[], object]) -> None:
    """Print a row, with the ways taking turns."""
    seconds = [[timeit.timeit(way, number=1) for way in ways] for _ in range(rounds)]
    print(f"| {work} | " + " | ".join(f"{1000 * best:.0f}" for best in np.min(seconds, axis=0)) + " |")


def main() -> None:
    """Print the table."""
    print("| Work | From an array, ms | The command, ms |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        scan, out = Path(folder, "scan.npy"), Path(folder, "out.npy")
        command("phantom", "-o", scan, "--columns", 1024, "--views", 1024, "--rows", 64)
        data = np.load(scan)
        race("64 slices of 1024", 7, lambda: tomogl.recon(data), lambda: command("recon", scan, "-o", out))
        race(
            "the same by the Fourier method",
            7,
            lambda: tomogl.recon(data, method="fourier"),
            lambda: command("recon", scan, "-o", out, "--method", "fourier"),
        )
        if len(sys.argv) > 1:
            scan = Path(sys.argv[1])
        else:
            command("phantom", "-o", scan, "--columns", 640, "--views", 181, "--rows", 1)
        data = tomogl.prepare(scan)
        race("a sinogram of 181 x 640", 50, lambda: tomogl.recon(data), lambda: command("recon", scan, "-o", out))


if __name__ == "__main__":
    main()
