"""Calls that take several runs: a list of scans, and a center for each slice."""

import os
import pathlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ._call import call, decided
from ._errors import ArgumentError
from ._request import one_for_each, request
from ._types import Details, Volume

_WRITTEN = ("output", "preview", "report", "save_shifts", "save_vectors")


def _is_path(data: Any) -> bool:
    return isinstance(data, str | bytes | os.PathLike)


def is_batch(data: Any, keywords: Mapping[str, Any]) -> bool:
    """Tell a list of scans from a list of frames, of parts, or of the steps of a series."""
    if not isinstance(data, list | tuple) or not data or keywords.get("join"):
        return False
    steps = keywords.get("series") or "time" in str(keywords.get("axes"))
    return any(map(_is_path, data)) or not steps and all(len(getattr(scan, "shape", ())) == 3 for scan in data)


def batch(run: Callable[[Any, Mapping[str, Any]], Any], scans: Sequence[Any], keywords: Mapping[str, Any]) -> list[Any]:
    """Return the result for each scan. {name} and {index} tell their files apart."""
    lists = one_for_each(scans, keywords)
    each = [{**keywords, **{name: arrays[i] for name, arrays in lists.items()}} for i in range(len(scans))]
    for keyword in filter(keywords.get, _WRITTEN):
        for index, (scan, own) in enumerate(zip(scans, each, strict=True)):
            name = pathlib.Path(os.fsdecode(scan)).stem if _is_path(scan) else str(index)
            own[keyword] = os.fsdecode(keywords[keyword]).replace("{name}", name).replace("{index}", str(index))
        if len({own[keyword] for own in each}) < len(each):
            raise ArgumentError(f"{keyword}= names one file for several scans: put {{name}} or {{index}} in it")
    integers = "int" in str(keywords.get("dtype") or "") or ".dcm" in str(keywords.get("output"))
    if integers and keywords.get("range") is None and len(scans) > 1:
        raise ArgumentError("the integers of several scans need one grey scale: add range=(low, high)")
    return [run(scan, own) for scan, own in zip(scans, each, strict=True)]


def by_center(data: Any, keywords: Mapping[str, Any]) -> tuple[Volume, Details]:
    """Reconstruct each run of slices that share a center, with the decisions that were made once for all."""
    centers = np.asarray(keywords["center"])
    if any(map(keywords.get, _WRITTEN)) or "z" in str(keywords.get("flip")):
        raise ArgumentError("a center for each slice gives an array and no file: for a leaning axis, give tilt=")
    if centers.ndim != 1 or centers.dtype.kind not in "iuf" or not centers.size:
        raise ArgumentError(f"center= takes a number, or one for each slice, and not {centers.shape} {centers.dtype}")
    # The centers already follow any tilt. A float32 prints as the decimals that the user gave.
    given = {**keywords, "center": str(centers[len(centers) // 2]), "tilt": keywords.get("tilt") or 0}
    plan, details, settings = decided("recon", data, given)
    numbers = [number for number, _, _ in plan["rows"]]
    if len(centers) != len(numbers):
        raise ArgumentError(f"center= has {len(centers)} values for {len(numbers)} slices: give one, or one for each")
    volume = np.empty(details["shape"], np.float32)
    slices = volume.reshape(-1, len(numbers), *volume.shape[-2:])
    starts = np.flatnonzero(np.diff(centers.astype(float), prepend=np.nan) != 0)
    for start, stop in zip(starts, [*starts[1:], len(numbers)], strict=True):
        step = numbers[1] - numbers[0] if len(numbers) > 1 else 1
        part = {"center": str(centers[start]), "slices": f"{numbers[start]}:{numbers[stop - 1] + 1}:{step}"}
        _, made = call(request("recon", data, settings | part))
        assert made is not None
        slices[:, start:stop] = made.reshape(-1, stop - start, *volume.shape[-2:])
    return volume, details | {"center": centers.tolist(), "settings": details["settings"] | {"center": centers}}
