"""Arrays that the worker reads, part by part."""

import math
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import numpy.typing as npt

from ._errors import ArgumentError

Box = tuple[slice, ...]


class Loan:
    """An array of any type and memory order, or a lazy one, which stays where it is."""

    def __init__(self, name: str, array: Any) -> None:
        if not isinstance(getattr(array, "dtype", None), np.dtype) or not hasattr(array, "__getitem__"):
            try:
                array = np.asarray(array)
            except (TypeError, ValueError) as error:
                raise ArgumentError(f"{name} is neither a path nor an array: {error}") from None
        self.dtype = _sample_type(name, array)
        shape = tuple(array.shape)
        if not 1 <= len(shape) <= 4 or not all(length >= 1 for length in shape):
            raise ArgumentError(f"{name} has the shape {shape}: it needs 1 to 4 axes, each of a known length above 0")
        self.axes = list(range(min(len(shape), 3)))  # the worker sees the first two of four as one
        if isinstance(array, np.ndarray) and len(shape) < 4:  # its parts are sent as they lie in memory
            self.axes.sort(key=lambda axis: -abs(array.strides[axis]) if array.strides[axis] else -np.inf)
            array = array.transpose(self.axes)
        self.array = array

    def describe(self) -> dict[str, Any]:
        """Return what the worker must know."""
        lacking = 3 - len(self.axes)
        # Dask lists every chunk's length, and the others give one.
        chunks = [int(np.max(length)) for length in getattr(self.array, "chunks", None) or [1] * len(self.axes)][-3:]
        lengths = [int(length) for length in self.array.shape]
        return self._place() | {
            "type": self.dtype.name,
            "dims": len(self.axes),
            "shape": [math.prod(lengths[:-2]), *[1, *lengths][-2:]],
            "lengths": lengths,
            "chunk": [1] * lacking + chunks,
            "order": [*range(lacking), *(lacking + self.axes.index(axis) for axis in range(len(self.axes)))],
        }

    def _place(self) -> dict[str, Any]:
        """Return where the samples lie, if the worker can take them as they are."""
        a = self.array
        if type(a) not in (np.ndarray, np.memmap) or a.dtype != self.dtype or a.strides[-1] != a.itemsize:
            return {}
        if a.ndim == 4 and a.strides[0] != a.shape[1] * a.strides[1]:
            return {}
        return {"address": a.ctypes.data, "owner": os.getpid(), "strides": [0, 0, *a.strides[:-1]][-2:]}

    def read(self, origin: list[int], shape: list[int]) -> Iterator[npt.NDArray[Any]]:
        """Yield the samples of a part, in pieces that are contiguous."""
        box = tuple(slice(start, start + length) for start, length in zip(origin, shape, strict=True))
        if len(self.array.shape) < 4:
            yield from self._pieces(self.array[box[-len(self.axes) :]], shape)
            return
        inner = self.array.shape[1]
        for outer in range(box[0].start // inner, (box[0].stop - 1) // inner + 1):
            start, stop = max(box[0].start - outer * inner, 0), min(box[0].stop - outer * inner, inner)
            part = self.array[(slice(outer, outer + 1), slice(start, stop), *box[1:])]
            yield from self._pieces(part, [stop - start, *shape[1:]])

    def _pieces(self, part: Any, shape: list[int]) -> Iterator[npt.NDArray[Any]]:
        if isinstance(part, np.ma.MaskedArray):  # what is masked is invalid, and so is repaired
            part = np.ma.filled(part.astype(self.dtype), np.nan)
        part = np.asarray(part).reshape(shape)
        large = 1 << 15  # bytes of a plane that are worth a call of their own, in place of a copy
        for piece in part if part[0].nbytes >= large and not part.flags.c_contiguous else [part]:
            yield np.ascontiguousarray(piece, self.dtype)


def _sample_type(name: str, array: Any) -> np.dtype[Any]:
    """Return the type in which an array's samples are sent."""
    dtype: np.dtype[Any] = array.dtype
    if dtype.kind not in "buif":
        what = type(array.item()).__name__ if dtype.kind == "O" and not array.shape else f"array of {dtype}"
        raise ArgumentError(f"{name} has the type {what}: give a path, or an array of integers or real numbers")
    if isinstance(array, np.ma.MaskedArray) or dtype.itemsize > 8:
        return np.dtype(np.float64)
    return np.dtype(np.uint8) if dtype.kind == "b" else dtype.newbyteorder("=")
