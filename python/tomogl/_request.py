"""Keywords and their natural values, as the worker takes them."""

import difflib
import numbers
import os
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _keywords
from ._arrays import Loan
from ._errors import ArgumentError

# The settings whose value may be an array in place of a file.
ARRAYS = ("angles", "flats", "darks", "keys", "times", "support", "shifts", "vectors", "offsets")
# Those of them that are arguments of the functions, beside the settings.
ARGUMENTS = ("angles", "flats", "darks")
# Those that mean nothing without a file to write.
OF_FILES = ("dtype", "range", "resume", "shard", "sync")


@dataclass
class Request:
    """One call of a command."""

    command: str
    input: str = ""
    config: str = ""
    settings: dict[str, str] = field(default_factory=dict)
    loans: dict[str, Loan] = field(default_factory=dict)
    verbose: bool = False
    quiet: bool = False

    def name(self, keyword: str, source: Any) -> str:
        """Return the path of a file, or the name under which an array is lent."""
        if isinstance(source, str | bytes | os.PathLike):
            return os.fsdecode(source)
        self.loans[f"<{keyword}>"] = Loan(keyword, source)
        return f"<{keyword}>"


def request(command: str, data: Any, keywords: Mapping[str, Any]) -> Request:
    """Return the request for a command. A keyword whose value is None is not given."""
    function, keywords = command.partition(":")[0], with_arguments(keywords)
    known = [*getattr(_keywords, function.title()).__annotations__, "angles"]
    known += ["views", "rows", "columns"] if function == "project" else ["flats", "darks"]
    if function in ("recon", "prepare", "project"):
        known += ["output", "details"]
    for keyword in keywords:
        if keyword not in known:
            raise ArgumentError(_unknown(function, keyword, known))
    given = {keyword: value for keyword, value in keywords.items() if value is not None}
    r = Request(command, verbose=bool(given.pop("verbose", False)), quiet=bool(given.pop("quiet", False)))
    if given.get("join") and isinstance(data, list | tuple):  # no name has a zero byte, so that stands between them
        r.input = "\0".join(r.name(f"data[{i}]", part) for i, part in enumerate(data))
        for keyword, arrays in one_for_each(data, given).items():
            r.loans |= {f"<{keyword}>[{i}]": Loan(keyword, array) for i, array in enumerate(arrays)}
            given[keyword] = arrays[0]
    else:
        r.input = r.name("data", data)
    r.config = _text("config", given.pop("config", ""))
    given["json"] = bool(given.pop("details", False) or "output" in given)  # which asks for the digest
    for keyword, value in given.items():
        if keyword in OF_FILES and "output" not in given and value is not False and str(value) != "float32":
            raise ArgumentError(f"{keyword}= is for a file: add output=, or leave it out and get float32 samples")
        lent = keyword in ARRAYS and not (keyword == "times" and isinstance(value, numbers.Real))
        r.settings[keyword.replace("_", "-")] = r.name(keyword, value) if lent else _text(keyword, value)
    return r


def one_for_each(scans: Sequence[Any], keywords: Mapping[str, Any]) -> dict[str, Sequence[Any]]:
    """Return those of the angles, flats and darks that are a list with an array for each of some scans."""
    lists = {name: keywords[name] for name in ARGUMENTS if isinstance(keywords.get(name), list | tuple)}
    return {name: own for name, own in lists.items() if len(own) == len(scans) and all(map(np.ndim, own))}


def _unknown(function: str, keyword: str, known: list[str]) -> str:
    problem = f"{function}() takes no keyword {keyword!r}"
    if keyword in _keywords.TABLE:
        return f"{problem}, which is for recon()"
    others = {"theta": "angles", "algorithm": "method", "ncore": "threads"}  # as other programs call them
    near = difflib.get_close_matches(others.get(keyword, keyword.lower()), known, 1)
    return f"{problem}; did you mean {near[0]!r}?" if near else f"{problem}: help(tomogl.{function}) lists them"


def _text(keyword: str, value: Any) -> str:
    """Return a value as its flag takes it."""
    if isinstance(value, np.ndarray) and value.dtype == bool and value.ndim == 1:
        value = np.flatnonzero(value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    joiner = _keywords.TABLE[keyword][1] if keyword in _keywords.TABLE else ""
    match value:
        case str() | os.PathLike():
            return os.fsdecode(value)
        case bool():
            return str(value).lower()
        case numbers.Integral():
            return f"{value}B" if keyword == "memory" else str(value)
        case numbers.Real():
            return repr(float(value))
        case slice() | range():
            return ":".join("" if end is None else str(end) for end in (value.start, value.stop, value.step))
        case list() | tuple() if joiner:
            return joiner.join("" if item is None else _text(keyword, item) for item in value)
        case list() | tuple():
            shown = reprlib.repr(value)
            raise ArgumentError(f"{keyword}= takes one value, not {shown}: write a range as slice(start, stop)")
        case np.dtype() | type() if keyword.endswith("dtype"):
            dtype = np.dtype(value)
            return dtype.name if dtype.isnative else dtype.str
    raise ArgumentError(f"{keyword}= cannot take a {type(value).__name__}: give a text or a number")


class Arguments(str):
    """The names of the arguments that were arrays, as a text that also holds them. Saved as JSON, it loses them."""

    arrays: Mapping[str, Any]


def repeating(flags: Mapping[str, str], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return settings as keywords, with the arrays that were given among them.

    Angles, flats and darks go under one keyword of their own, so that a caller may still pass them again.
    """
    given = with_arguments(given)
    arrays = {name: given[name] for name, value in flags.items() if value == f"<{name}>"}
    settings = {name.replace("-", "_"): arrays.get(name, value) for name, value in flags.items()}
    if arguments := {name: settings.pop(name) for name in ARGUMENTS if name in arrays}:
        settings["arrays"] = Arguments(",".join(arguments))
        settings["arrays"].arrays = arguments
    return settings


def with_arguments(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keywords, in which the arrays of an earlier call's settings stand for those that are not given."""
    keywords = dict(keywords)
    earlier = keywords.pop("arrays", None) or ""
    for name in ARGUMENTS:
        if name in str(earlier).split(",") and keywords.get(name) is None:
            if not isinstance(earlier, Arguments):
                raise ArgumentError(f"these settings are for {name} that were an array: give {name}= again")
            keywords[name] = earlier.arrays[name]
    return keywords
