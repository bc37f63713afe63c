"""The formats of laboratories' viewers, as SimpleITK, nibabel, pydicom and dciodvfy read them."""

import json
import shutil
import subprocess
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from conftest import ROOT, command
from PIL import Image

import tomogl

# Balls of water and more, in mm: right, up and towards later slices. No turn makes them their mirror image.
BALLS = [(-4, -3, -2, 0.2), (5, -3, -2, 0.4), (-4, 4, -2, 0.6), (-4, -3, 3, 0.8)]
FLAGS = [
    "--pixel-size",
    "0.5mm",
    "--center",
    "middle",
    "--signal",
    "attenuation",
    "--angles",
    "0:180",
    "--mask",
    "none",
]
FORMATS = ["v.nii", "v.nrrd", "v.mha", "v.dcm/"]


@pytest.fixture
def balls():
    angle = np.radians(np.arange(90) * 2)[:, None, None]
    u, v = (np.arange(48) - 23.5) / 2, (np.arange(24)[:, None] - 11.5) / 2
    squares = [(4 - (u - x * np.cos(angle) - y * np.sin(angle)) ** 2 - (v - z) ** 2, mu) for x, y, z, mu in BALLS]
    np.save("Jane_Doe.npy", sum(0.2 * mu * np.sqrt(np.maximum(square, 0)) for square, mu in squares).astype("f4"))
    return ["recon", "Jane_Doe.npy", *FLAGS]


def image(name):
    if name.endswith("/"):
        return sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(name))
    return sitk.ReadImage(name)


def at(read, *point):
    x, y, z = read.TransformPhysicalPointToIndex([float(x) for x in point])
    return sitk.GetArrayFromImage(read)[z - 1 : z + 2, y - 1 : y + 2, x - 1 : x + 2].mean()


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    ("flags", "place"),
    [
        ("--roi 3,5,40,36 --slices 1:23:2", lambda x, y, z: (x, -y, z)),
        ("--voxel-size 0.6mm --size 30 --height 20 --origin 1,0.6,-0.3", lambda x, y, z: (x, -y, z)),
        ("--roi 3,5,40,36 --slices 2: --flip x,z", lambda x, y, z: (-x, -y, -z)),
        ("--roi 3,5,40,36 --slices 2: --planes specimen", lambda x, y, z: (x, z, y)),
    ],
)
def test_each_ball_has_its_place_and_its_hounsfield_units(balls, name, flags, place):
    command(*balls, *flags.split(), "--water", 0.2, "-o", name)
    read = image(name)
    assert np.linalg.det(np.reshape(read.GetDirection(), (3, 3))) > 0
    for *middle, mu in BALLS:
        assert at(read, *place(*middle)) == pytest.approx(5000 * mu - 1000, abs=150 * mu + 30)
    values = sitk.GetArrayFromImage(read)
    densest = np.argwhere(values > 2500).mean(0)[::-1]
    assert read.TransformContinuousIndexToPhysicalPoint(densest) == pytest.approx(place(*BALLS[3][:3]), abs=0.15)


def test_nibabel_and_pydicom_read_the_values(balls):
    for name, flags in {"v.npy": [], "v.nii": ["--dtype", "int16"], "v.dcm/": []}.items():
        command(*balls, "--slices", "2:", "-o", name, *flags)
    want, nifti = np.load("v.npy"), nibabel.load("v.nii")
    assert np.abs(nifti.get_fdata().T - want).max() < 1e-5 and nifti.header.get_xyzt_units()[0] == "mm"
    affine = [[-0.5, 0, 0, 11.75], [0, -0.5, 0, 11.75], [0, 0, 0.5, -4.75], [0, 0, 0, 1]]
    assert np.allclose(nifti.get_sform(), affine) and np.allclose(nifti.get_qform(), affine)
    for k, path in enumerate(sorted(Path("v.dcm").glob("*.dcm"))):
        one = pydicom.dcmread(path)
        assert np.abs(one.pixel_array * one.RescaleSlope + one.RescaleIntercept - want[k]).max() < 1e-5
        assert one.ImagePositionPatient == [-11.75, -11.75, k / 2 - 4.75] and one.PixelSpacing == [0.5, 0.5]


@pytest.mark.parametrize("flags", [[], ["--water", 0.2], ["--dtype", "uint16", "--range", "0:1"]])
def test_dicom_is_valid_anonymous_and_repeatable(balls, flags):
    command(*balls, "-o", "a.dcm/", *flags)
    for shard in "0/2", "1/2":
        command(*balls, "-o", "b.dcm/", "--shard", shard, *flags)
    command(*balls, "-o", "other.dcm/", "--filter", "hann", *flags)
    files = sorted(Path("a.dcm").iterdir())
    for path in files:
        assert path.read_bytes() == Path("b.dcm", path.name).read_bytes() and b"Doe" not in path.read_bytes()
    for check in ["dciodvfy", files[0]], ["dcentvfy", *files[:-1], *Path("other.dcm").glob("*.dcm")]:
        assert "Error" not in subprocess.run(check, capture_output=True, text=True).stderr
    one, other = (pydicom.dcmread(f"{name}.dcm/slice_00000.dcm") for name in ("a", "other"))
    assert one.SOPInstanceUID != other.SOPInstanceUID
    assert not one.PatientName and not one.PatientID and not one.StudyDate
    assert "already finished" in str(command(*balls, "-o", "a.dcm/", "--resume", *flags)["notes"])


def test_water_and_air_have_their_hounsfield_units():
    chords = 2 * np.sqrt(np.maximum(40**2 - (np.arange(128) - 63.5) ** 2, 0))
    scan = np.tile(0.02 * 0.19 * chords, (180, 2, 1))
    tomogl.recon(scan, pixel_size="0.2mm", center="middle", water=0.19, dtype="int16", output="w.nrrd")
    stored, radius = sitk.GetArrayFromImage(image("w.nrrd"))[0], np.hypot(*np.mgrid[:128, :128] - 63.5)
    assert stored.dtype == np.int16 and abs(stored[radius < 35].mean()) < 3
    assert abs(stored[(radius > 45) & (radius < 60)].mean() + 1000) < 3
    assert np.abs(tomogl.project("w.nrrd", views=4, columns=128)[:, 0] - scan[:4, 0]).mean() < 0.002


def test_a_nikon_volume_is_not_mirrored(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "testdata/oracles")
    __import__("labscan").nikon("part", 3, 120)
    # The bench's frame is right-handed, with its z up.
    for name, flags in [*((name, []) for name in FORMATS), ("z.nii", ["--flip", "z"])]:
        voxel = 10 * command("recon", "part", "-o", name, *flags)["voxel_size_cm"]
        read = image(name)
        values = sitk.GetArrayFromImage(read)
        ball = read.TransformContinuousIndexToPhysicalPoint(np.argwhere(values > values.max() / 2).mean(0)[::-1])
        assert np.divide(ball, voxel) == pytest.approx((20, -10, 8), abs=0.3)
    command("recon", "part", "-o", "v.vgi")
    assert np.array_equal(np.fromfile("v.vol", "f4"), values.ravel())
    assert "--flip z" in str(command("recon", "part", "-o", "v.npy")["notes"])
    assert np.array_equal(np.load("v.npy")[::-1], values)


def test_volumes_of_other_programs_are_read(balls):
    command(*balls, "-o", "v.npy", "--water", 0.2, "--dtype", "int16")
    volume = sitk.GetImageFromArray(np.load("v.npy"))
    volume.SetSpacing((0.5, 0.5, 0.75))
    for name in "v.nii", "v.nii.gz", "v.nrrd", "v.nhdr", "v.mha", "v.mhd":
        sitk.WriteImage(volume, "other_" + name, name in ("v.nrrd", "v.mha"))
    # A series whose names have neither an ending nor an order.
    command(*balls, "-o", "v.dcm/", "--water", 0.2)
    Path("other_series").mkdir()
    for k, path in enumerate(sorted(Path("v.dcm").glob("*.dcm"))):
        one = pydicom.dcmread(path)
        one.ImagePositionPatient[2], one.RescaleIntercept = 0.75 * k, -1024
        one.PixelData = (one.pixel_array + 1024).tobytes()
        one.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
        one.save_as(f"other_series/IM{k * 7 % 24}")
    want = tomogl.project(np.load("v.npy"), views=3, columns=80, pixel_size="0.5mm", water=0.2)
    for name in "v.nii", "v.nii.gz", "v.nrrd", "v.nhdr", "v.mha", "v.mhd", "series":
        command("diff", "other_" + name, "v.npy")
        got, details = tomogl.project("other_" + name, views=3, columns=80, pixel_size="0.5mm", water=0.2, details=True)
        assert np.allclose(got, want, atol=1e-5) and details["settings"]["pixel_size"] == "0.05cm,0.075cm", name
    Path("other_series/IM7").unlink()
    with pytest.raises(tomogl.Error, match="gap"):
        tomogl.project("other_series")


@pytest.mark.parametrize("name", [*FORMATS, "v.vgi", "v.tif", "v.mrc", "v.zarr", "v.h5"])
def test_our_own_int16_is_read_back(balls, name):
    command(*balls, "-o", "want.npy", "--dtype", "uint16")
    command(*balls, "-o", name, "--dtype", "int16")
    got, want = (tomogl.project(volume, views=3, columns=80) for volume in (name, "want.npy"))
    assert np.allclose(got, want, atol=1e-5)


def test_vgi_describes_its_samples(balls):
    command(*balls, "-o", "v.npy", "--roi", "0,0,40,30")
    command(*balls, "-o", "v.vgi", "--roi", "0,0,40,30")
    lines = Path("v.vgi").read_text().splitlines()
    assert {"Size = 40 30 24", "Name = v.vol", "Datatype = float", "resolution = 0.5 0.5 0.5"} <= set(lines)
    assert "position = -2 -4.5 0" in lines and np.array_equal(np.fromfile("v.vol", "f4"), np.load("v.npy").ravel())
    assert json.loads(Path("v.vgi.json").read_text())["shape"] == [24, 30, 40]
    for kept in "v.vol", "v.vgi":
        shutil.copy(kept, "w" + kept[1:])
        with pytest.raises(tomogl.Error, match="overwrite"):
            tomogl.recon("Jane_Doe.npy", center="middle", output="w.vgi")
        Path("w" + kept[1:]).unlink()


@pytest.mark.parametrize("ending", ["png", "mha", "dcm"])
def test_frames_in_these_formats_give_the_bits_of_an_array(scan, ending):
    Path("frames").mkdir()
    for name, frames in ("proj", scan.data), ("flat", scan.flats), ("dark", scan.darks):
        for i, frame in enumerate(frames):
            path = f"frames/{name}_{i:03}.{ending}"
            if ending == "png":
                Image.fromarray(frame).save(path)
            else:
                sitk.WriteImage(sitk.GetImageFromArray(frame), path)
    want = tomogl.recon(scan.data, "0:360", flats=scan.flats, darks=scan.darks)
    assert np.array_equal(tomogl.recon("frames", "0:360"), want)


def test_a_series_is_one_nifti_file():
    command("phantom", "-o", "film.h5", "--columns", 32, "--rows", 4, "--views", 120, "--angles", "0:540")
    keywords = {"series": "auto", "times": 0.5, "flip": "y,z"}
    tomogl.recon("film.h5", output="film.nii", **keywords)
    nifti, plain = nibabel.load("film.nii"), tomogl.recon("film.h5", series="auto")
    assert np.array_equal(nifti.get_fdata().T, plain[:, ::-1, ::-1]) and nifti.header.get_zooms()[3] == 20


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [({}, "pixel_size"), ({"pixel_size": "1mm", "dtype": "uint8"}, "int16"), ({"flip": "x,x"}, "once")],
)
def test_what_dicom_cannot_state_is_refused(scan, keywords, cause):
    with pytest.raises(tomogl.Error, match=cause):
        tomogl.recon(scan.data, "0:360", flats=scan.flats, output="v.dcm/", **keywords)
    assert not list(Path().iterdir())
