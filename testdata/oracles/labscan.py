"""Writes the folders of laboratory scanners, from a model of the bench in 3-D.

The object is one ball. Lengths are in mm: the source is at -y and z is up. Frames
have their top row first, and their columns run along -x, as in CIL's Nikon reader.
"""

import os

import numpy as np
import tifffile

ROWS, COLUMNS, PIXEL, SOURCE, DETECTOR = 72, 96, 0.5, 100.0, 400.0
BALL, RADIUS, MU = np.array([2.5, -1.25, 1.0]), 1.5, 0.4


def about(axis: str, degrees: float) -> np.ndarray:
    i, j = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[axis]
    turn, a = np.eye(3), np.radians(degrees)
    turn[[i, i, j, j], [i, j, i, j]] = np.cos(a), -np.sin(a), np.sin(a), np.cos(a)
    return turn


def save(
    pattern: str,
    first: int,
    turns: np.ndarray,
    white: int,
    axis_x: float = 0.0,
    roll: float = 0.0,
    detector: tuple[float, float] = (0.0, 0.0),
    tilt: float = 0.0,
) -> None:
    """Saves a frame for each turn of the object, anticlockwise from above."""
    os.makedirs(os.path.dirname(pattern), exist_ok=True)
    row, column = np.mgrid[:ROWS, :COLUMNS]
    x = detector[0] - (column - (COLUMNS - 1) / 2) * PIXEL
    z = detector[1] - (row - (ROWS - 1) / 2) * PIXEL
    rays = np.stack([x, np.full(x.shape, DETECTOR), z], -1)
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    for i, turn in enumerate(turns):
        ball = about("x", -tilt) @ about("y", roll) @ about("z", turn) @ BALL + [axis_x, SOURCE, 0]
        chord = 2 * np.sqrt(np.maximum(0, RADIUS**2 - ball @ ball + (rays @ ball) ** 2))
        tifffile.imwrite(pattern % (first + i), np.rint(white * np.exp(-MU * chord)).astype(np.uint16))


def describe(path: str, head: str, keys: dict[str, object]) -> None:
    with open(path, "w", newline="\r\n") as file:
        file.write(head + "\n" + "".join(f"{key}={value}\n" for key, value in keys.items()))


def nikon(
    folder: str, step: float, views: int, offset: float = 0.0, roll: float = 0.0, stated: bool = True, tilt: float = 0.0
) -> None:
    turns = 180 - 20 - step * np.arange(views + 1)
    save(folder + "/part_%04d.tif", 1, turns, 60000, axis_x=-offset, roll=roll, detector=(-1.0, 1.5), tilt=tilt)
    keys = {
        "Name": "part",
        "SrcToObject": SOURCE,
        "SrcToDetector": DETECTOR,
        "DetectorPixelsX": COLUMNS,
        "DetectorPixelsY": ROWS,
        "DetectorPixelSizeX": PIXEL,
        "DetectorPixelSizeY": PIXEL,
        "DetectorOffsetX": 1.0,
        "DetectorOffsetY": 1.5,
        "WhiteLevel": 60000,
        "Projections": views,
        "InitialAngle": 20,
        "AngularStep": step,
        "ObjectOffsetX": offset if stated else 0,
        "ObjectRoll": roll,
        "ObjectTilt": tilt,
    }
    describe(folder + "/part.xtekct", "[XTekCT]", keys)


def skyscan(folder: str, step: float, views: int) -> None:
    save(folder + "/bone_%04d.tif", 0, 180 + step * np.arange(views), 57000, axis_x=-0.2, detector=(0, 1.25))
    keys = {
        "Filename Prefix": "bone_",
        "Number Of Files": views,
        "Number Of Rows": ROWS,
        "Number Of Columns": COLUMNS,
        "Optical Axis (line)": 33,
        "Object to Source (mm)": SOURCE,
        "Camera to Source (mm)": DETECTOR,
        "Image Pixel Size (um)": 1000 * PIXEL * SOURCE / DETECTOR,
        "Reference Intensity": 57000,
        "Rotation Step (deg)": abs(step),
        "Rotation Direction": "CC" if step > 0 else "CW",
    }
    describe(folder + "/bone_.log", "[System]\nScanner=SkyScan1272\n[Acquisition]", keys)
