"""Writes the scans that commands.txt reads, into the folder that is the argument.

A change to a scan changes its results: add new scans, and leave these as they are.
"""

import os
import sys
from collections.abc import Callable, Iterable

import h5py
import mrcfile
import numpy as np
import tifffile
import zarr
from astropy.io import fits
from fabio.edfimage import EdfImage

ROWS, COLUMNS, BEAM, DARK = 12, 48, 30000, 200
# Each ball's x, y, z and radius in pixels, and its attenuation per pixel.
BALLS = [(0, 0, 0, 16, 0.02), (7, -4, 1, 5, 0.04), (-6, 8, -2, 4, 0.06), (-3, -9, 0, 2.5, 0.08)]
HALF, FULL = np.arange(45) * 4.0, np.arange(60) * 6.0
RANDOM = np.random.RandomState(1)  # NumPy never changes this generator's stream
GAIN = 1 + 0.05 * RANDOM.standard_normal((ROWS, COLUMNS))


def project(degrees: np.ndarray, center: float = 24.25, lean: float = 0.0) -> np.ndarray:
    turn = np.radians(degrees)[:, None, None]
    row, column = np.mgrid[:ROWS, :COLUMNS]
    height = row - (ROWS - 1) / 2
    across = column - center - lean * height
    total = 0
    for x, y, z, radius, value in BALLS:
        distance2 = (across - x * np.cos(turn) - y * np.sin(turn)) ** 2 + (height - z) ** 2
        total = total + 2 * value * np.sqrt(np.maximum(0, radius**2 - distance2))
    return total


def expose(transmission: np.ndarray, beam: float = BEAM) -> np.ndarray:
    light = beam * GAIN * transmission
    return np.rint(DARK + light + np.sqrt(light + 9) * RANDOM.standard_normal(light.shape)).astype(np.uint16)


def hdf5(name: str, fields: dict[str, object], attributes: Iterable[tuple[str, str, str]] = ()) -> None:
    """Writes datasets, each a value or a pair of a value and its unit."""
    with h5py.File(name, "w") as file:
        for path, field in fields.items():
            value, unit = field if isinstance(field, tuple) else (field, None)
            chunks = {"chunks": (1, *value.shape[1:]), "compression": "gzip"} if np.ndim(value) == 3 else {}
            file.create_dataset(path, data=value, **chunks)
            if unit:
                file[path].attrs["units"] = unit
        for path, key, value in attributes:
            file[path].attrs[key] = value


def exchange(frames: np.ndarray, degrees: np.ndarray, group: str = "exchange") -> dict[str, object]:
    fields = {"data": frames, "data_white": FLATS, "data_dark": DARKS, "theta": (degrees, "deg")}
    return {f"{group}/{name}": value for name, value in fields.items()}


def nxtomo(entry: str, **extra: object) -> dict[str, object]:
    fields = {
        "definition": "NXtomo",
        "instrument/detector/data": KEYED,
        "instrument/detector/image_key": KEYS,
        "instrument/detector/x_pixel_size": (0.2, "mm"),
        "instrument/detector/distance": (30, "mm"),
        "instrument/beam/incident_energy": (25, "keV"),
        "sample/rotation_angle": (KEYED_ANGLES, "degree"),
    }
    fields.update({name.replace("__", "/"): value for name, value in extra.items()})
    return {f"{entry}/{name}": value for name, value in fields.items()}


def series(pattern: str, frames: np.ndarray, first: int = 0, write: Callable = tifffile.imwrite) -> None:
    os.makedirs(os.path.dirname(pattern), exist_ok=True)
    for i, frame in enumerate(frames):
        write(pattern % (first + i), frame)


def edf(name: str, frame: np.ndarray) -> None:
    EdfImage(data=frame).write(name)


def text(name: str, lines: Iterable, encoding: str = "utf-8") -> None:
    with open(name, "w", newline="\r\n", encoding=encoding) as file:
        file.writelines(f"{line}\n" for line in lines)


def write_hdf5_layouts() -> None:
    instrument = {
        "measurement/instrument/detector/pixel_size": (6.5, "um"),
        "measurement/instrument/objective/magnification": "10x",
        "measurement/instrument/monochromator/energy": (25, "keV"),
        "measurement/instrument/sample/detector_distance": (5, "mm"),
    }
    hdf5("half.h5", exchange(COUNTS, HALF))
    hdf5("instrument.h5", exchange(COUNTS, HALF) | instrument)
    hdf5("full.h5", exchange(FULL_COUNTS, FULL))
    hdf5("offset.h5", exchange(expose(np.exp(-project(FULL, center=38.5))), FULL))
    hdf5("leaning.h5", exchange(expose(np.exp(-project(HALF, lean=0.04))), HALF))
    hdf5("two.h5", exchange(COUNTS, HALF) | exchange(FULL_COUNTS, FULL, "exchange_2"))
    hdf5("sinograms.h5", {"exchange/data": ATTENUATION.swapaxes(0, 1)}, [("exchange/data", "axes", "y:theta:x")])
    hdf5("plain.h5", {"run/frames": KEYED, "run/keys": KEYS, "run/theta": np.radians(KEYED_ANGLES)})
    hdf5("entry.nxs", nxtomo("entry"))
    hdf5("at-sample.nxs", nxtomo("entry", sample__x_pixel_size=(50, "um")))
    hdf5("flipped.nxs", nxtomo("entry/tomo", instrument__detector__x_flipped=1, instrument__detector__y_flipped=1))

    flawed = COUNTS.copy()
    flawed[:, :, 17] = flawed[:, :, 17] * 0.9
    flawed[:, :, 30] = 9000
    flawed[[5, 20, 33], [3, 6, 9], [20, 25, 12]] = 65000
    flawed[7, 4, 22] = 0
    hdf5("flawed.h5", exchange(flawed, HALF))


def write_arrays() -> None:
    tifffile.imwrite("sinogram.tif", ATTENUATION[:, 6])
    tifffile.imwrite("stack.tif", COUNTS, compression="zlib", predictor=2)
    tifffile.imwrite("flats.tif", FLATS, photometric="minisblack")
    tifffile.imwrite("dark.tif", DARKS[0])
    np.save("transmission.npy", np.exp(-project(HALF)).astype(np.float32))
    np.save("rows-first.npy", np.asfortranarray(ATTENUATION.swapaxes(0, 1)))
    ATTENUATION.astype(">f4").tofile("big-endian.raw")
    fits.writeto("stack.fits", ATTENUATION)
    zarr.save_array("stack.zarr", ATTENUATION, chunks=(16, 5, 48))
    mrcfile.write("tilts.mrc", ATTENUATION, voxel_size=12.5)
    text("tilts.tlt", HALF - 88)
    text("keys.txt", KEYS)
    np.save("keyed.npy", KEYED)
    np.save("radians.npy", np.radians(HALF))
    for encoding in "utf-16", "utf-8-sig", "latin-1":
        lines = [f"{i};{angle + 0.5:.1f}".replace(".", ",") for i, angle in enumerate(HALF)]
        text(f"{encoding}.csv", ["n;angle (°)", *lines], encoding)


def write_folders() -> None:
    series("frames/proj_%d.tif", COUNTS)
    series("frames/flat_%d.tif", FLATS)
    series("frames/flat_after_%d.tif", LATE_FLATS)
    series("frames/dark/dark_%d.tif", DARKS)
    text("frames/angles.txt", HALF)
    series("esrf/scan%04d.edf", COUNTS, write=edf)
    series("esrf/ref%04d_0000.edf", FLATS, write=edf)
    series("esrf/ref%04d_0045.edf", LATE_FLATS, write=edf)
    edf("esrf/dark.edf", DARKS[0])

    corrected = np.rint(60000 * np.exp(-project(FULL))).astype(np.uint16)
    nikon = {
        "Name": "part",
        "SrcToObject": 100,
        "SrcToDetector": 400,
        "DetectorPixelsX": COLUMNS,
        "DetectorPixelsY": ROWS,
        "DetectorPixelSizeX": 0.2,
        "DetectorPixelSizeY": 0.2,
        "DetectorOffsetY": 0.1,
        "WhiteLevel": 60000,
        "Projections": 60,
        "InitialAngle": 20,
        "AngularStep": 6,
        "ObjectRoll": 0.5,
    }
    series("nikon/part_%04d.tif", corrected, first=1)
    text("nikon/part.xtekct", ["[XTekCT]", *(f"{key}={value}" for key, value in nikon.items())])
    skyscan = {
        "Filename Prefix": "bone_",
        "Number Of Files": 60,
        "Number Of Rows": ROWS,
        "Number Of Columns": COLUMNS,
        "Optical Axis (line)": 5,
        "Object to Source (mm)": 100,
        "Camera to Source (mm)": 400,
        "Image Pixel Size (um)": 50,
        "Reference Intensity": 60000,
        "Rotation Step (deg)": 6,
        "Rotation Direction": "CC",
    }
    series("skyscan/bone_%04d.tif", corrected)
    head = ["[System]", "Scanner=SkyScan1272", "[Acquisition]"]
    text("skyscan/bone_.log", [*head, *(f"{key}={value}" for key, value in skyscan.items())])


ATTENUATION = project(HALF).astype(np.float32)
COUNTS, FULL_COUNTS = expose(np.exp(-project(HALF))), expose(np.exp(-project(FULL)))
FLATS, LATE_FLATS = expose(np.ones((5, 1, 1))), expose(np.ones((5, 1, 1)), beam=0.98 * BEAM)
DARKS = expose(np.zeros((2, 1, 1)))
KEYED = np.concatenate([DARKS, FLATS, FULL_COUNTS, LATE_FLATS, FULL_COUNTS[:1]])
KEYS = np.repeat([2, 1, 0, 1, 3], [2, 5, 60, 5, 1])
KEYED_ANGLES = np.concatenate([np.zeros(7), FULL, np.zeros(6)])

os.makedirs(sys.argv[1])
os.chdir(sys.argv[1])
write_hdf5_layouts()
write_arrays()
write_folders()
