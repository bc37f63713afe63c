"""The functions that stand for the commands."""

from __future__ import annotations

import functools
import numbers
import pathlib
import reprlib
import sys
import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from . import _keywords
from ._call import call
from ._errors import ArgumentError, in_python
from ._request import Request, repeating, request
from ._several import batch, by_center, is_batch
from ._types import Deferred, Details, Path, Source, Volume

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _make(command: str, data: Any, keywords: Mapping[str, Any]) -> Any:
    """Do the work of recon, prepare or project."""
    dask = sys.modules.get("dask.array")
    if is_batch(data, keywords):
        return batch(functools.partial(_make, command), data, keywords)
    if command == "recon" and np.ndim(keywords.get("center", 0)):
        samples, details = by_center(data, keywords)
    elif dask and isinstance(data, dask.Array) and keywords["output"] is None and command != "project":
        from ._dask import deferred

        samples, details = deferred(command, data, keywords)
    else:
        result, volume = call(request(command, data, keywords))
        details = result["summary"] | {"settings": repeating(result["settings"], keywords)}
        if volume is None:
            return details
        samples = volume.reshape(details["shape"])
    return (samples, details) if keywords["details"] else samples


@overload
def recon(
    data: list[str] | list[pathlib.Path],
    angles: Source | None = None,
    *,
    flats: Source | None = None,
    darks: Source | None = None,
    output: Path | None = None,
    details: bool = False,
    **settings: Unpack[_keywords.Recon],
) -> Any: ...
@overload
def recon(
    data: Source,
    angles: Source | None = None,
    *,
    flats: Source | None = None,
    darks: Source | None = None,
    output: Path,
    details: bool = False,
    **settings: Unpack[_keywords.Recon],
) -> Details: ...
@overload
def recon(
    data: Deferred,
    angles: Source | None = None,
    *,
    flats: Source | None = None,
    darks: Source | None = None,
    output: None = None,
    details: bool = False,
    **settings: Unpack[_keywords.Recon],
) -> Any: ...
@overload
def recon(
    data: Source,
    angles: Source | None = None,
    *,
    flats: Source | None = None,
    darks: Source | None = None,
    output: None = None,
    details: Literal[False] = False,
    **settings: Unpack[_keywords.Recon],
) -> Volume: ...
@overload
def recon(
    data: Source,
    angles: Source | None = None,
    *,
    flats: Source | None = None,
    darks: Source | None = None,
    output: None = None,
    details: Literal[True],
    **settings: Unpack[_keywords.Recon],
) -> tuple[Volume, Details]: ...
def recon(
    data: Source | Deferred | list[str] | list[pathlib.Path],
    angles: Source | None = None,
    *,
    flats: Source | None = None,
    darks: Source | None = None,
    output: Path | None = None,
    details: bool = False,
    **settings: Unpack[_keywords.Recon],
) -> Any:
    """Reconstruct a scan, with the bits that the command tomogl recon gives.

    data is a path, or an array with the axes (angle, row, column) or (angle, column). It may have any type and
    memory order, or be lazy, as those of h5py and Zarr are. angles is a list in degrees or radians, a range such as
    "0:360", or a path. flats and darks are arrays or paths. All three default to the file's own.

    The result is a float32 array (slice, row, column), or a lazy one for a Dask array. A time series has the axes
    (time, slice, row, column), and its data may have four too. With details=True the result comes
    with a dictionary of the decisions, which has the command's JSON, and under "settings" the keywords that repeat
    the run without a search. With output= the volume goes to that file, and the result is only the dictionary.

    A list of scans gives a list of results, and angles, flats and darks may then list an array for each.
    center may have a value for each slice.
    """
    return _make("recon", data, dict(settings, angles=angles, flats=flats, darks=darks, output=output, details=details))


@overload
def prepare(
    data: Source,
    angles: Source | None = None,
    *,
    flats: Source | None = None,
    darks: Source | None = None,
    output: Path,
    details: bool = False,
    **settings: Unpack[_keywords.Prepare],
) -> Details: ...
@overload
def prepare(
    data: Deferred,
    angles: Source | None = None,
    *,
    flats: Source | None = None,
    darks: Source | None = None,
    output: None = None,
    details: bool = False,
    **settings: Unpack[_keywords.Prepare],
) -> Any: ...
@overload
def prepare(
    data: Source,
    angles: Source | None = None,
    *,
    flats: Source | None = None,
    darks: Source | None = None,
    output: None = None,
    details: Literal[False] = False,
    **settings: Unpack[_keywords.Prepare],
) -> Volume: ...
@overload
def prepare(
    data: Source,
    angles: Source | None = None,
    *,
    flats: Source | None = None,
    darks: Source | None = None,
    output: None = None,
    details: Literal[True],
    **settings: Unpack[_keywords.Prepare],
) -> tuple[Volume, Details]: ...
def prepare(
    data: Source | Deferred,
    angles: Source | None = None,
    *,
    flats: Source | None = None,
    darks: Source | None = None,
    output: Path | None = None,
    details: bool = False,
    **settings: Unpack[_keywords.Prepare],
) -> Any:
    """Return a scan's corrected attenuation, as float32 with the axes (angle, row, column).

    The arguments and results are those of recon. The details have the angles and the center of the result under
    "scan". A file that output= names carries those itself, so recon makes the same bits from it as from the scan.
    """
    return _make(
        "prepare", data, dict(settings, angles=angles, flats=flats, darks=darks, output=output, details=details)
    )


@overload
def project(
    volume: Source,
    angles: Source | None = None,
    *,
    views: int | None = None,
    rows: int | None = None,
    columns: int | None = None,
    output: Path,
    details: bool = False,
    **settings: Unpack[_keywords.Project],
) -> Details: ...
@overload
def project(
    volume: Source,
    angles: Source | None = None,
    *,
    views: int | None = None,
    rows: int | None = None,
    columns: int | None = None,
    output: None = None,
    details: Literal[False] = False,
    **settings: Unpack[_keywords.Project],
) -> Volume: ...
@overload
def project(
    volume: Source,
    angles: Source | None = None,
    *,
    views: int | None = None,
    rows: int | None = None,
    columns: int | None = None,
    output: None = None,
    details: Literal[True],
    **settings: Unpack[_keywords.Project],
) -> tuple[Volume, Details]: ...
def project(
    volume: Source,
    angles: Source | None = None,
    *,
    views: int | None = None,
    rows: int | None = None,
    columns: int | None = None,
    output: Path | None = None,
    details: bool = False,
    **settings: Unpack[_keywords.Project],
) -> Any:
    """Return the attenuation that a scan of a volume would measure, with the axes (angle, row, column).

    The axis runs through the volume's middle, and a lone slice gives a sinogram. angles is as for recon, and views
    divides a range: by default 360 of them over 0:180, or for a fan or cone over 0:360. By default the detector has a
    row for each slice and as many columns as a slice, or more if some view would lose part of the object. Under
    "settings", the details have the keywords that recon needs besides the angles or vectors.
    """
    for keyword, count in (("views", views), ("rows", rows), ("columns", columns)):
        if count is not None and not (isinstance(count, numbers.Integral) and count > 0):
            raise ArgumentError(f"{keyword}= takes a whole number from 1 up, not {reprlib.repr(count)}")
    counts = {"views": views, "rows": rows, "columns": columns}
    return _make("project", volume, dict(settings, **counts, angles=angles, output=output, details=details))


def center(
    data: Source,
    angles: Source | None = None,
    *,
    flats: Source | None = None,
    darks: Source | None = None,
    **settings: Unpack[_keywords.Center],
) -> float:
    """Return the column of the rotation axis, as recon finds it. info has its error, and its tilt."""
    return float(_ask("center", data, dict(settings, angles=angles, flats=flats, darks=darks))["center"])


def info(
    data: Source,
    angles: Source | None = None,
    *,
    flats: Source | None = None,
    darks: Source | None = None,
    **settings: Unpack[_keywords.Info],
) -> Details:
    """Describe a scan, and what recon would decide, as tomogl info --json does. It reads only a few lines."""
    return _ask("info", data, dict(settings, angles=angles, flats=flats, darks=darks))


def compare(
    data: Source,
    angles: Source | None = None,
    *,
    flats: Source | None = None,
    darks: Source | None = None,
    **settings: Unpack[_keywords.Compare],
) -> Details:
    """Reconstruct on the GPU and on the CPU, and return what tomogl compare --json prints: see its key "equal"."""
    return _ask("compare", data, dict(settings, angles=angles, flats=flats, darks=darks))


def devices() -> list[Details]:
    """List the GPUs and the CPU. The keyword device takes their "id"."""
    return list(call(Request("devices"))[0]["devices"])


def _ask(command: str, data: Any, keywords: Mapping[str, Any]) -> Details:
    result: Details = call(request(command, data, keywords))[0]
    return result


def _document_keywords() -> None:
    """Add each function's keywords to its docstring."""
    own = {
        "config": "a YAML, TOML or JSON file of settings, which keywords beat",
        "verbose": 'print each decision; they also go to the logger "tomogl"',
    }
    for function in (recon, prepare, project, center, info, compare):
        lines = [function.__doc__ or "", "    Settings take their flags' text, or numbers, slices and lists:", ""]
        for keyword in getattr(_keywords, function.__name__.title()).__annotations__:
            default, _, _, meaning, _ = _keywords.TABLE.get(keyword) or ("", "", [], own[keyword], False)
            line = f"{keyword}: {in_python(meaning)}" + (f"; default {default}" if default else "")
            lines += textwrap.wrap(line, 100, initial_indent="    ", subsequent_indent="        ")
        function.__doc__, function.__module__ = "\n".join(lines), "tomogl"


_document_keywords()
