"""What goes wrong, in Python's words."""

import re
import sys
import warnings

from ._keywords import TABLE


class Error(Exception):
    """Trouble with a scan, a setting, an output or the worker."""

    __module__ = "tomogl"


class ArgumentError(Error, TypeError, ValueError):
    """A keyword, or a value's type or shape, that the function cannot take."""

    __module__ = "tomogl"


class ScanWarning(UserWarning):
    """The result may be wrong. The code is one of those that the keyword accept takes."""

    __module__ = "tomogl"

    def __init__(self, text: str, code: str = "") -> None:
        super().__init__(text)
        self.code = code


def warn(text: str, code: str) -> None:
    """Warn at the line that called the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(ScanWarning(f"{text} [{code}]", code), stacklevel=level)


def abridged(message: str) -> str:
    """Return a message without most items of any long list."""
    return re.sub(r"((?:[-+.:\w]*,){4})(?:[-+.:\w]*,){12,}", r"\1...,", message)


# A flag, and what may be its value: the next word, without the punctuation that ends a clause.
_FLAG = re.compile(r"""(?<![^\s(])--([a-z][a-z-]*)(?:([ =])("[^"]*"|[^\s;()]*[^\s;(),.:]))?""")


def in_python(message: str) -> str:
    """Return a message of the command's, with its flags spelt as keywords."""

    def keyword(flag: re.Match[str]) -> str:
        name, sign, value = flag[1].replace("-", "_"), flag[2] or "", flag[3] or ""
        if name not in TABLE:
            return flag[0]
        _, _, words, _, is_switch = TABLE[name]
        if is_switch:
            return f"{name}={value.title()}" if sign == "=" else f"{name}=True{sign}{value}"
        if sign != "=" and value not in (*words, "auto", "none") and not re.match(r"[-.\d<]|[A-Z]{2}", value):
            return f"{name}={sign}{in_python(value)}"
        return f"{name}={value}" if re.fullmatch(r'-?\d+(\.\d+)?|".*"|<\w+>', value) else f'{name}="{value}"'

    return _FLAG.sub(keyword, message)
