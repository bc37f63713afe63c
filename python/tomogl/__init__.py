"""Tomographic reconstruction, with the same bits on the GPU and on the CPU.

    volume = tomogl.recon(projections, theta, flats=flats, darks=darks, rings="all")

Each function takes a path or arrays, and the flags of the command of its name as keywords, with _ for -.
"""

from ._api import center, compare, devices, info, prepare, project, recon
from ._errors import ArgumentError, Error, ScanWarning
from ._others import algorithm, iradon
from ._worker import version as _version

__all__ = [
    "ArgumentError",
    "Error",
    "ScanWarning",
    "algorithm",
    "center",
    "compare",
    "devices",
    "info",
    "iradon",
    "prepare",
    "project",
    "recon",
]


def __getattr__(name: str) -> str:
    """Give __version__, which is the program's, only to those who ask."""
    if name != "__version__":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _version()
