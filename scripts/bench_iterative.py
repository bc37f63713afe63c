"""Hold the projector and the iterative methods against ASTRA and svMBIR in one run, and print the tables.

tomogl is timed as a whole command, from file to file, and the peers without their start and their files.
"""

import json
import os
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import astra
import numpy as np
import numpy.typing as npt
from bench import TOMOGL, digits, run

Image = npt.NDArray[np.float32]
FAN = ["--geometry=fan", "--source-axis=512cm", "--source-detector=1024cm", "--pixel-size=2cm"]  # voxels of 1 cm


def tomogl(*words: object) -> dict[str, Any]:
    """Run a command, and return its JSON with the seconds that it took, on the clock and of the processor."""
    cost = run(TOMOGL, *words, "--overwrite", "--quiet", "--json")
    return dict(json.loads(cost.output), seconds=cost.seconds, processor=cost.processor)


def distance(got: Image, want: Image) -> float:
    """Return the relative L2 difference."""
    return float(np.linalg.norm(got - want) / np.linalg.norm(want))


def timed(work: Callable[[], Any], clock: Callable[[], float] = time.perf_counter) -> tuple[float, Any]:
    """Return the seconds that some work takes, and its result."""
    start = clock()
    result = work()
    return clock() - start, result


def astra_projector(side: int, views: int, fan: bool = False) -> int:
    """Return ASTRA's Joseph projector or, since it has none for a fan, that of strips."""
    turn, grid = np.arange(views) / views, astra.create_vol_geom(side, side)
    if fan:
        beam = astra.create_proj_geom("fanflat", 2.0, side, 2 * np.pi * turn, 512, 512)
        return int(astra.create_projector("strip_fanflat", beam, grid))
    return int(astra.create_projector("linear", astra.create_proj_geom("parallel", 1.0, side, np.pi * turn), grid))


def astra_sirt(sinogram: Image) -> Callable[[int], Image]:
    """Return the function that runs more of ASTRA's SIRT, not below zero."""
    projector = astra_projector(sinogram.shape[1], len(sinogram))
    config = astra.astra_dict("SIRT") | {"ProjectorId": projector, "option": {"MinConstraint": 0}}
    config["ProjectionDataId"] = astra.data2d.create("-sino", astra.projector.projection_geometry(projector), sinogram)
    config["ReconstructionDataId"] = astra.data2d.create("-vol", astra.projector.volume_geometry(projector))
    algorithm = astra.algorithm.create(config)

    def iterate(count: int) -> Image:
        astra.algorithm.run(algorithm, count)
        return np.asarray(astra.data2d.get(config["ReconstructionDataId"]), np.float32)

    return iterate


def projections() -> None:
    """Print how far the projections of a head are from the analytic ones and from ASTRA's."""
    print("\n| Projection of a head of 256 | tomogl from analytic | ASTRA from analytic | tomogl from ASTRA |")
    print("|---|--:|--:|--:|")
    for beam in ([], FAN):
        tomogl("phantom", "-o", "exact.npy", "--truth", "truth.npy", "--rows", 1, "--views", 180, *beam)
        tomogl("project", "truth.npy", "-o", "ours.npy", "--views", 180, *beam)
        exact, ours = np.load("exact.npy"), np.load("ours.npy")
        _, theirs = astra.create_sino(np.load("truth.npy"), astra_projector(256, 180, fan=bool(beam)))
        cells = [f"{distance(*pair):.2%}" for pair in ((ours, exact), (theirs, exact), (ours, theirs))]
        print(f"| {'fan' if beam else 'parallel'} | {' | '.join(cells)} |", flush=True)


def iteration() -> None:
    """Print the time of one iteration of SIRT. The programs take turns of like length, and the median counts."""
    side, views, slices, count = 512, 360, 32, 40
    tomogl("phantom", "-o", "scan.npy", "--columns", side, "--views", views, "--rows", slices)
    iterate = astra_sirt(np.load("scan.npy")[:, slices // 2])
    iterate(1)  # which finds its weights
    flags = ["recon", "scan.npy", "-o", "out.npy", "--center=middle", "--method=sirt", f"--iterations={count}"]
    flags.append("--bounds=0:")  # which spares the trials
    ways: dict[str, Callable[[], float]] = {
        "ASTRA CPU, one slice": lambda: timed(lambda: iterate(6))[0] / 6,
        f"tomogl, {slices} slices": lambda: tomogl(*flags, "--backend=cpu")["seconds"] / count / slices,
        "tomogl, one slice": lambda: tomogl(*flags, "--backend=cpu", "--slices=16")["seconds"] / count,
    }
    usual = np.median([[way() for way in ways.values()] for _ in range(5)], axis=0)
    print(f"\n| SIRT, {side} columns from {views} views | ms for a slice's iteration | Times ASTRA |\n|---|--:|--:|")
    for name, seconds in zip(ways, usual, strict=True):
        print(f"| {name} | {digits(1000 * seconds)} | {digits(usual[0] / seconds)} |", flush=True)


def few_views() -> None:
    """Print each method's processor time and error on a head of 45 views, with 20,000 photons in air."""
    views, photons = 45, 20000
    tomogl("phantom", "-o", "exact.npy", "--truth", "truth.npy", "--rows", 1, "--views", views, "--value", 0.02)
    counts = np.random.default_rng(1).poisson(photons * np.exp(-np.load("exact.npy")))
    sinogram, truth = -np.log(counts / photons).astype(np.float32), np.load("truth.npy")
    np.save("few.npy", sinogram)
    print(f"\n| A head of 256 from {views} noisy views | Processor seconds | Relative RMSE |\n|---|--:|--:|")

    def row(name: str, seconds: float, image: Image) -> None:
        print(f"| {name} | {digits(seconds)} | {distance(image, truth):.3f} |", flush=True)

    for method in ("fbp", "cgls", "sirt", "tv"):
        runs = [tomogl("recon", "few.npy", "-o", "out.npy", "--center=middle", "--method", method) for _ in range(3)]
        row(f"tomogl --method {method}", min(one["processor"] for one in runs), np.load("out.npy"))
    row("ASTRA CPU SIRT, 200 iterations", *timed(lambda: astra_sirt(sinogram)(200), time.process_time))
    if not find_spec("svmbir"):
        print("\nNot installed, so not timed: svMBIR")
        return
    import svmbir

    def mbir() -> Image:
        # Its angles start a quarter turn on and run the other way. It keeps the system matrix in a folder.
        angles = -np.pi / 2 - np.arange(views) * np.pi / views
        made = svmbir.recon(sinogram[:, None], angles, weight_type="transmission", verbose=0, svmbir_lib_path="mbir")
        return np.asarray(made[0], np.float32)

    row("svMBIR, first run", *timed(mbir, time.process_time))
    row("svMBIR, with its matrix cached", *timed(mbir, time.process_time))


def large_scans() -> None:
    """Print the processor time and the error of the defaults on a wide slice and on a cone, trials included."""
    cone = ["--geometry=cone", "--source-axis=100mm", "--source-detector=250mm", "--pixel-size=0.2mm"]
    print("\n| Slices x views x columns | Method | Iterations | Processor seconds | Relative RMSE |")
    print("|---|---|--:|--:|--:|")
    for slices, views, side, beam, method in ((1, 1024, 2048, [], "tv"), (256, 360, 256, cone, "sirt")):
        shape = ["--columns", side, "--views", views, "--rows", slices, "--noise=0.02", *beam]
        tomogl("phantom", "-o", "scan.h5", "--truth", "truth.npy", *shape)
        for name in ("fbp", method):
            made = tomogl("recon", "scan.h5", "-o", "out.npy", "--center=middle", "--method", name, *beam)
            error = distance(np.load("out.npy"), np.load("truth.npy"))
            cells = [name, str(made.get("iterations") or ""), digits(made["processor"]), f"{error:.3f}"]
            print(f"| {slices} x {views} x {side}{', cone' if beam else ''} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    """Print the tables."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        projections()
        iteration()
        few_views()
        large_scans()
        os.chdir(Path(folder).parent)


if __name__ == "__main__":
    main()
