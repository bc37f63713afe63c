"""Tomographic reconstruction, with the same bits on the GPU and on the CPU.

    volume = tomogl.recon(projections, theta, flats=flats, darks=darks, rings="all")

Each function takes a path or arrays, and the flags of the command of its name as keywords, with _ for -.
"""

from ._api import center, compare, devices, info, prepare, project, recon
from ._errors import ArgumentError, Error, ScanWarning
from ._others import algorithm, iradon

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
