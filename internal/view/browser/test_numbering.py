"""A volume's voxels have the numbers of the slice and of the files, and their true size."""

import json
import struct

import h5py
import numpy as np
import tifffile
from playwright.sync_api import expect


def test_a_part_keeps_the_numbers_of_the_whole(folder):
    folder.sh("tomogl phantom -o scan.h5 --object porous --columns 64 --rows 44 --views 90")
    recon = "tomogl recon scan.h5 --pixel-size 1um "
    folder.sh(f"{recon} -o whole.npy && {recon} --slices 8:40:4 --roi 10,20,30,16 -o part/")
    whole, viewer = np.load(folder.path / "whole.npy"), folder.view("part/").settled()
    expect(viewer["volume-about"]).to_contain_text("8 × 16 × 30 voxels of 4 µm × 1 µm × 1 µm")
    viewer.type("place-slice", "12").type("place-y", "25").type("place-x", "31").settled()
    assert np.array_equal(viewer.samples(0), tifffile.imread(folder.path / "part/slice_00012.tif"))
    assert np.array_equal(viewer.samples(1), whole[8:40:4, 25, 10:40])
    viewer["stage"].locator("canvas").nth(2).press("ArrowDown")
    expect(viewer["readout"]).to_contain_text(f"y 28, slice 28: {whole[28, 28, 31]:.6g}")
    viewer.page.keyboard.press("Enter")
    expect(viewer["place-slice"]).to_have_value("28")
    viewer.page.keyboard.press("PageDown")
    expect(viewer.settled()["stage"]).to_contain_text("slice 32")
    expect(folder.view("part/slice_00016.tif").settled()["stage"]).to_contain_text("slice 16")

    folder.sh(f"{recon} --slices 20:40 --roi 10,20,30,16 --planes specimen -o planes.npy")
    viewer = folder.view("planes.npy").settled().type("place-y", "23").type("place-x", "31").settled()
    assert np.array_equal(viewer.samples(1)[::-1], whole[23, 20:36, 10:40])


def write_mrc(path, volume):
    header = bytearray(1024)
    struct.pack_into(
        "<10i6f3i", header, 0, 6, 5, 4, 2, 0, 0, 0, 6, 5, 4, 6 * 5e3, 5 * 5e3, 4 * 2e4, 90, 90, 90, 1, 2, 3
    )
    header[208:214] = b"MAP DD"
    path.write_bytes(header + volume.tobytes())


def write_hdf5(path, volume):
    with h5py.File(path, "w") as f:
        f.create_dataset("t0/channel0", data=volume).attrs["element_size_um"] = [2, 0.5, 0.5]


def write_zarr(path, volume):
    (path / "0").mkdir(parents=True)
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [2000, 500, 500]}]}
    image = {"axes": [{"name": name, "unit": "nanometer"} for name in "zyx"], "datasets": [level]}
    array = {"zarr_format": 2, "shape": volume.shape, "chunks": volume.shape, "dtype": "<f4", "order": "C"}
    for name, value in (".zgroup", {"zarr_format": 2}), (".zattrs", {"multiscales": [image]}), ("0/.zarray", array):
        (path / name).write_text(json.dumps(value))
    (path / "0/0.0.0").write_bytes(volume.tobytes())


def test_another_programs_volume_has_its_voxel_size(folder):
    volume, at = np.random.default_rng(1).random((4, 5, 6), "f4"), folder.path
    imagej = {"axes": "ZYX", "spacing": 2, "unit": "\\u00B5m"}
    tifffile.imwrite(at / "fiji.tif", volume, imagej=True, resolution=(2, 2), metadata=imagej)
    ome = {"axes": "ZYX", "PhysicalSizeZ": 2, "PhysicalSizeY": 0.5, "PhysicalSizeX": 500, "PhysicalSizeXUnit": "nm"}
    tifffile.imwrite(at / "a.ome.tif", volume, photometric="minisblack", metadata=ome)
    write_mrc(at / "a.mrc", volume)
    write_hdf5(at / "a.h5", volume)
    write_zarr(at / "a.zarr", volume)
    (at / "rec").mkdir()
    for number, image in enumerate(volume, 100):
        tifffile.imwrite(at / f"rec/rec{number}.tif", image, resolution=(2e4, 2e4), resolutionunit="CENTIMETER")
    tifffile.imwrite(at / "printed.tif", volume, photometric="minisblack", resolution=(72, 72), resolutionunit="INCH")

    for pair in ("fiji.tif", "a.ome.tif"), ("a.mrc", "a.h5"), ("a.zarr", "a.mrc"):
        about = folder.view(*pair).settled()["volume-about"].text_content()
        assert about.count("4 × 5 × 6 voxels of 2 µm × 500 nm × 500 nm") == 2, about
    viewer = folder.view("rec", "printed.tif").settled()
    expect(viewer["volume-about"]).to_have_text(
        "A: rec 4 × 5 × 6 voxels of ? × 500 nm × 500 nm B: printed.tif 4 × 5 × 6 voxels"
    )
    expect(viewer["stage"]).to_contain_text("A, slice 102")
