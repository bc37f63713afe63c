import logging
import re

import h5py
import numpy as np
import pytest
import zarr
from conftest import ROOT, command, digest, read

import tomogl


def recon(scan, data=None, **settings):
    return tomogl.recon(scan.data if data is None else data, scan.theta, flats=scan.flats, darks=scan.darks, **settings)


def test_a_path_and_arrays_give_the_commands_digest(scan):
    want = command("recon", scan.path, "-o", "out.npy", "--rings", "all", "--pixel-size", "2um")["sha256"]
    volume = recon(scan, rings="all", pixel_size="2um")
    assert volume.dtype == np.float32 and volume.shape == (40, 72, 72) and digest(volume) == want
    assert digest(tomogl.recon(scan.path, rings="all", pixel_size="2um")) == want
    assert digest(tomogl.recon(scan.path, scan.theta, flats=scan.flats, rings="all", pixel_size="2um")) == want


def test_shifts_as_an_array_and_planes(scan):
    shifts = np.random.default_rng(1).normal(size=(90, 2))
    np.save("shifts.npy", shifts)
    flags = "--shifts shifts.npy --hardening 0.1,0.02 --rings all,wavelet --dose 0,0,3,40 --thickness 20"
    want = command("recon", scan.path, "-o", "out.npy", *flags.split(), "--planes", "specimen")["sha256"]
    settings = {"hardening": (0.1, 0.02), "rings": ["all", "wavelet"], "dose": (0, 0, 3, 40), "thickness": 20}
    volume = recon(scan, shifts=shifts, planes="specimen", **settings)
    assert volume.shape == (20, 40, 72) and digest(volume) == want


def test_the_measured_tooth():
    path = ROOT.parent / "shared/data/tooth.h5"
    if not path.exists():
        pytest.skip(f"{path} is absent")
    want = command("recon", path, "-o", "out.npy")["sha256"]
    assert digest(tomogl.recon(path)) == digest(recon(read(path))) == want


def test_any_type_and_order_gives_the_same_bits(scan):
    want = recon(scan)
    sinograms = np.ascontiguousarray(scan.data.swapaxes(0, 1))
    for data in (
        np.asfortranarray(scan.data),
        sinograms.swapaxes(0, 1),
        np.ascontiguousarray(scan.data.transpose(1, 2, 0)).transpose(2, 0, 1),
        scan.data[::-1, :, ::-1].copy()[::-1, :, ::-1],
        np.repeat(scan.data, 2, axis=2)[:, :, ::2],
        *(scan.data.astype(kind) for kind in (">u2", "i4", "u8", "f4", ">f8", np.longdouble)),
        scan.data.tolist(),
    ):
        assert np.array_equal(recon(scan, data), want)
    assert np.array_equal(recon(scan, sinograms, axes="row,angle,column"), want)
    one = tomogl.recon(scan.data[:, 20], scan.theta, flats=scan.flats[:, 20], darks=scan.darks[:, 20], center=36.8)
    assert np.array_equal(one, recon(scan, center=36.8, slices=20)[0])


def test_masked_samples_are_repaired(scan):
    masked = np.ma.masked_array(scan.data, np.zeros(scan.data.shape, bool))
    masked[3, 4, 30] = np.ma.masked
    with pytest.warns(tomogl.ScanWarning, match="repaired 1 "):
        recon(scan, masked)


def test_lazy_arrays_are_read_in_slabs(scan):
    class Counting:
        shape, dtype, largest = scan.data.shape, scan.data.dtype, 0

        def __getitem__(self, box):
            self.largest = max(self.largest, scan.data[box].size)
            return scan.data[box]

    want, counting = recon(scan), Counting()
    assert np.array_equal(recon(scan, counting, memory="3MiB"), want) and counting.largest < scan.data.size / 2
    with h5py.File("frames.h5", "w") as file:
        frames = file.create_dataset("data", data=scan.data, chunks=(1, 40, 72), compression="gzip")
        assert np.array_equal(recon(scan, frames, memory="3MiB"), want)
    assert np.array_equal(recon(scan, zarr.array(scan.data, chunks=(7, 9, 50))), want)


def test_natural_values_are_the_flags_text(scan):
    natural = recon(
        scan, slices=slice(2, 30, 4), roi=(1, 2, 30, 40), air=[slice(0, 3), range(69, 72)], center=np.float32(36.75),
        views=np.arange(90) != 7, bin=np.int64(1), offset_axis=False, rings=None, memory=1 << 26,
    )  # fmt: skip
    flags = {"slices": "2:30:4", "roi": "1,2,30,40", "air": "0:3,69:", "center": "36.75", "views": "0:7,8:"}
    assert natural.shape == (7, 40, 30) and np.array_equal(natural, recon(scan, **flags))


def test_the_details_repeat_the_run(scan):
    volume, details = recon(scan, details=True, filter="hann")
    assert details["sha256"] == digest(volume) and details["center"] == pytest.approx(36.8, abs=0.1)
    again, second = recon(scan, details=True, **details["settings"])
    assert second["axis"] is None and np.array_equal(again, volume)


def test_an_output_and_a_config_file(scan, tmp_path):
    (tmp_path / "a.yaml").write_text("filter: hann\nbin: 2\noutput: other.npy\n")
    details = recon(scan, output=tmp_path / "out.npy", config="a.yaml", bin=1, dtype=np.float32)
    assert details["filter"] == "hann" and np.array_equal(np.load("out.npy"), recon(scan, config="a.yaml", bin=1))
    assert details["sha256"] == digest(np.load("out.npy")) and not (tmp_path / "other.npy").exists()
    with pytest.raises(tomogl.Error, match="overwrite=True"):
        recon(scan, output="out.npy")


def test_prepare_is_numpys_attenuation(scan):
    got, details = tomogl.prepare(scan.path, details=True)
    dark = scan.darks.mean(0)
    assert np.allclose(got, -np.log((scan.data - dark) / (scan.flats.mean(0) - dark)), atol=1e-5)
    assert np.allclose(details["scan"]["angles_rad"], np.radians(scan.theta))
    clean, details = tomogl.prepare(scan.path, rings="all", columns="2:70", details=True)
    again = tomogl.recon(clean, details["scan"]["angles_rad"], angle_unit="rad", **details["scan"]["settings"])
    assert np.array_equal(again, tomogl.recon(scan.path, rings="all", columns="2:70"))
    assert tomogl.prepare(got[:, 0], scan.theta, signal="attenuation").shape == (90, 72)


def test_center_info_compare_and_devices(scan):
    assert tomogl.center(scan.path) == command("center", scan.path)["center"]
    assert tomogl.center(scan.data, scan.theta, flats=scan.flats, darks=scan.darks) == tomogl.center(scan.path)
    assert tomogl.info(scan.path, bin=2) == command("info", scan.path, "--bin", 2)
    assert tomogl.devices() == command("devices")["devices"]
    compared = tomogl.compare(scan.data, scan.theta, flats=scan.flats, slices="0:2")
    assert compared["equal"] and compared["samples"] == 2 * 72 * 72


def test_warnings_have_codes_and_point_at_the_caller(scan):
    with pytest.warns(tomogl.ScanWarning, match="wedge") as caught:
        tomogl.recon(scan.path, views="0:30", center=36.8)
    assert [(w.message.code, w.filename) for w in caught] == [("missing-angles", __file__)]
    tomogl.recon(scan.path, views="0:30", center=36.8, accept=["missing-angles"])
    with pytest.raises(tomogl.Error, match='accept="missing-angles"'), pytest.warns(tomogl.ScanWarning):
        tomogl.recon(scan.path, views="0:30", center=36.8, strict=True)


def test_decisions_are_logged_or_printed(scan, caplog, capsys):
    with caplog.at_level(logging.INFO, "tomogl"):
        tomogl.recon(scan.path, slices=0)
    assert "center: 36.8" in caplog.text and capsys.readouterr().err == ""
    tomogl.recon(scan.path, slices=0, verbose=True)
    assert "center: 36.8" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("keywords", "phrase"),
    [
        ({"centre": 3}, "no keyword 'centre'; did you mean 'center'?"),
        ({"pixelsize": "1um"}, "did you mean 'pixel_size'?"),
        ({"theta": [1]}, "did you mean 'angles'?"),
        ({"filter": "han"}, 'filter="han": use one of ramp'),
        ({"ring_size": 4, "rings": "all"}, "ring_size="),
        ({"pixel_size": 0.65}, "give a length above 0 with its unit"),
        ({"slices": (3, 9)}, "slice(start, stop)"),
        ({"slices": slice(0, 99)}, 'slices="0:99": the input has 40 rows'),
        ({"center": object()}, "center= cannot take a object"),
        ({"dtype": "uint16"}, "dtype= is for a file"),
        ({"angles": np.arange(5)}, "<angles> has 5 angles, but <data> has 90 views"),
        ({"flats": np.ones((2, 5, 5))}, "<flats>"),
        ({"flats": np.ones((2, 40, 72), complex)}, "flats has the type array of complex128"),
        ({"data": np.ones((2, 2, 2, 2))}, "for a time series give axes="),
        ({"data": np.ones((2, 2, 2, 2, 2))}, "data has the shape (2, 2, 2, 2, 2)"),
        ({"data": np.ones((0, 5))}, "data has the shape (0, 5)"),
        ({"data": np.ones(5)}, "<data> is a list of 5 numbers"),
        ({"data": None}, "data has the type NoneType"),
        ({"data": [[1, 2], [3]]}, "data is neither a path nor an array"),
        ({"data": "absent.h5"}, "absent.h5: file does not exist"),
        ({"geometry": "cone"}, 'source_axis="400mm"'),
        ({"output": "a.zarr", "resume": True}, "resume=True and shard= need a scan in files"),
    ],
)
def test_errors_are_in_pythons_spelling(scan, keywords, phrase):
    with pytest.raises(tomogl.Error, match=re.escape(phrase)) as caught:
        tomogl.recon(**{"data": scan.data, "angles": scan.theta, "flats": scan.flats, **keywords})
    assert "--" not in str(caught.value)


def test_a_keyword_of_another_function(scan):
    with pytest.raises(TypeError, match="prepare.. takes no keyword 'filter', which is for recon"):
        tomogl.prepare(scan.path, filter="hann")
    assert "ring_large_size: " in tomogl.prepare.__doc__ and "filter: " not in tomogl.prepare.__doc__


def test_a_file_opens_that_only_h5pys_own_library_reads(tmp_path):
    frames = np.tile(np.sqrt(np.maximum(25 - (np.arange(16, dtype=np.float32) - 7.5) ** 2, 0)), (12, 3, 1))
    with h5py.File(tmp_path / "new.h5", "w", libver="latest") as file:
        file.create_dataset("exchange/data", data=frames, chunks=(1, 3, 16), compression="gzip")
    settings = {"angles": "0:180", "center": "middle", "signal": "attenuation"}
    assert np.array_equal(tomogl.recon(tmp_path / "new.h5", **settings), tomogl.recon(frames, **settings))


def test_poses_may_be_an_array_and_the_grid_has_tuples(scan):
    grid = {"size": 24, "height": 3, "origin": (1, 0, -0.5), "geometry": "parallel"}
    want, details = tomogl.recon(scan.path, pixel_size=("1mm", "2mm"), save_vectors="poses.npy", details=True, **grid)
    assert details["pixel_size_cm"] == [0.1, 0.2] and details["origin_mm"] == [1, 0, -0.5]
    got, details = tomogl.recon(scan.path, vectors=np.load("poses.npy"), details=True, **grid)
    assert details["trajectory"] == "circle" and np.linalg.norm(got - want) < 0.05 * np.linalg.norm(want)
    assert np.array_equal(tomogl.recon(scan.path, **details["settings"]), got)
