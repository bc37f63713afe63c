"""Time a corrected scan beside the bare one and beside Algotom's filters in one run, and print the table.

tomogl is timed as a whole command, from counts in HDF5 to a folder of slices. Algotom is timed without its start, its
files and any reconstruction, on as many samples as a few slices have.
"""

import argparse
import math
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from bench import TOMOGL, digits, run

PHASE = "--phase paganin --delta-beta 100 --energy 25keV --propagation-distance 100mm"
PIXEL = "--pixel-size=0.65um"
LENGTH = 9.66  # pixels over which those settings smooth


def algotom(scan: Path, side: int, rows: int) -> dict[str, float]:
    """Return the processor seconds that each of Algotom's filters takes for the samples of one slice."""
    import h5py
    from algotom.prep import filtering, removal

    with h5py.File(scan) as file:
        data, dark = file["exchange/data"], file["exchange/data_dark"][:].mean(0, dtype="f4")
        beam = file["exchange/data_white"][:].mean(0, dtype="f4") - dark
        sinogram = (data[:, rows // 2] - dark[rows // 2]) / beam[rows // 2]
        frames = (data[: max(1, side // rows)] - dark) / beam

    def least(work: Callable[[], Any]) -> float:
        def once() -> float:
            start = time.process_time()
            work()
            return time.process_time() - start

        return min(once() for _ in range(3))

    ratio = (2 * math.pi * LENGTH) ** 2  # its frequencies are in cycles a pixel
    return {
        "remove_all_stripe": least(lambda: removal.remove_all_stripe(-np.log(sinogram), 3, 61, 21)),
        "remove_zinger": least(lambda: removal.remove_zinger(sinogram, 0.08)),
        "fresnel_filter": least(lambda: [filtering.fresnel_filter(frame, ratio, dim=2) for frame in frames]),
    }


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=2048, help="the number of columns and of views")
    parser.add_argument("--slices", type=int, default=128)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    side, rows = options.side, options.slices
    with tempfile.TemporaryDirectory() as folder:
        scan, slices = Path(folder) / "scan.h5", f"{folder}/slices/"
        shape = ["--columns", side, "--views", side, "--rows", rows, PIXEL]
        run(TOMOGL, "phantom", "-o", scan, *shape, "--noise=0.01", "--faults=rings,zingers", "--quiet")
        bare = [TOMOGL, "recon", scan, "-o", slices, "--overwrite", "--quiet", "--center=middle", PIXEL]
        bare += ["--method=fourier", "--backend=cpu", "--memory=1GiB"]
        ways = {
            "tomogl, bare": "",
            "with rings and zingers": "--rings all --zingers auto",
            "with rings, zingers and phase": f"--rings all --zingers auto {PHASE}",
        }
        turns = [[run(*bare, *flags.split()) for flags in ways.values()] for _ in range(options.repeats)]
        costs = [min(runs, key=lambda one: one.processor) for runs in zip(*turns, strict=True)]
        print(f"\n| {rows} slices of {side} from {side} views | Processor ms a slice | Times bare | Peak MiB |")
        print("|---|--:|--:|--:|")

        def row(name: str, seconds: float, peak: str = "") -> None:
            ratio = seconds * rows / costs[0].processor
            print(f"| {name} | {digits(1000 * seconds)} | {digits(ratio)} | {peak} |", flush=True)

        for name, cost in zip(ways, costs, strict=True):
            row(name, cost.processor / rows, f"{cost.mebibytes:.0f}")
        if not find_spec("algotom"):
            print("\nNot installed, so not timed: Algotom")
            return
        for name, seconds in algotom(scan, side, rows).items():
            row(f"Algotom's `{name}` alone", seconds)
        print()


if __name__ == "__main__":
    main()
