"""Lazy results for Dask arrays.

The guesses are made once, here. Each task is then a run with them spelt out, on some slices of what seems the whole
scan. So it reads the very samples that a single run would: its own rows, and a few lines from all over the scan.
"""

from collections.abc import Mapping
from typing import Any

import dask.array
import numpy as np
import numpy.typing as npt
from dask.delayed import delayed

from ._arrays import Box
from ._call import call, decided
from ._errors import ArgumentError, Error
from ._request import ARRAYS, request, with_arguments
from ._types import Details, Volume

Piece = tuple[Box, npt.NDArray[Any]]

# Fewer slices to a task would leave vector lanes idle, and more would take gigabytes.
_FEWEST, _MOST = 16, 64


class Sampled:
    """A lazy array that remembers what was read from it."""

    def __init__(self, array: Any) -> None:
        self.array, self.shape, self.dtype = array, array.shape, array.dtype
        self.pieces: list[Piece] = []

    def __getitem__(self, box: Box) -> npt.NDArray[Any]:
        self.pieces.append((box, np.asarray(self.array[box])))
        return self.pieces[-1][1]


class Patched:
    """An array of which only some pieces are at hand."""

    def __init__(self, shape: tuple[int, ...], pieces: list[Piece]) -> None:
        self.shape, self.dtype, self.pieces = shape, pieces[0][1].dtype, pieces

    def __getitem__(self, box: Box) -> npt.NDArray[Any]:
        for held, samples in self.pieces:
            within = tuple(slice(b.start - h.start, b.stop - h.start) for b, h in zip(box, held, strict=True))
            if all(w.start >= 0 and w.stop <= length for w, length in zip(within, samples.shape, strict=True)):
                return samples[within]
        raise Error(f"a task needs the part {box} of data, which it was not given: is tomogl's version the same there?")


class Shared:
    """What all tasks have in common. Dask does not look inside it."""

    def __init__(self, command: str, shape: tuple[int, ...], pieces: list[Piece], keywords: dict[str, Any]) -> None:
        self.command, self.shape, self.pieces, self.keywords = command, shape, pieces, keywords

    def run(self, rows: npt.NDArray[Any], corner: list[int], part: dict[str, str], shape: tuple[int, ...]) -> Volume:
        """Return some slices, given the rows that they are made from."""
        box = tuple(slice(start, start + length) for start, length in zip(corner, rows.shape, strict=True))
        data = Patched(self.shape, [(box, rows), *self.pieces])
        _, volume = call(request(self.command, data, self.keywords | part))
        assert volume is not None
        return volume.reshape(shape)


def deferred(command: str, data: Any, given: Mapping[str, Any]) -> tuple[Any, Details]:
    """Return the lazy result of recon or prepare, and its decisions."""
    for keyword in ("preview", "report"):
        if given.get(keyword):
            raise ArgumentError(f"{keyword}= needs a single run: add output=, or leave it out")
    given = with_arguments(given)
    # Flats, darks and lists are small beside the scan, and every task needs them.
    loaded = {keyword: np.asarray(given[keyword]) for keyword in ARRAYS if hasattr(given.get(keyword), "shape")}
    plan, details, keywords = decided(command, data, given | loaded)
    sampled = Sampled(data)
    call(request(command + ":plan", sampled, keywords))
    shared = delayed(Shared(command, data.shape, sampled.pieces, keywords), traverse=False)

    rows, row_axis, shape = plan["rows"], plan["row_axis"], details["shape"]
    axis, height = int(command == "prepare" or bool(plan["steps"])), 1
    if row_axis >= 0:
        # A slab must be tall beside the rows that it shares with its neighbours.
        height = max(min(data.chunksize[row_axis], _MOST), _FEWEST, *(stop - start for _, start, stop in rows))
    volumes = []
    for step in plan["steps"] or [None]:
        blocks = []
        for first in range(0, len(rows), height):
            firsts, starts, stops = zip(*rows[first : first + height], strict=True)
            box, block = [slice(0, length) for length in data.shape], list(shape)
            if row_axis >= 0:
                box[row_axis], block[axis] = slice(min(starts), max(stops)), len(firsts)
            part = {"slices": f"{firsts[0]}:{firsts[-1] + 1}:{firsts[1] - firsts[0] if len(firsts) > 1 else 1}"}
            if step:  # its number, and where it lies along the axis of time
                box[plan["time_axis"]], block[0], part["steps"] = slice(*step[1:]), 1, str(step[0])
            task = delayed(Shared.run)(shared, data[tuple(box)], [side.start for side in box], part, tuple(block))
            blocks.append(dask.array.from_delayed(task, tuple(block), np.float32))
        volumes.append(dask.array.concatenate(blocks, axis))
    return dask.array.concatenate(volumes), details
