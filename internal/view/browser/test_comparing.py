"""Two slices, or two volumes, are compared at the same place and in one unit."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect


def test_a_pinned_slice_is_compared_at_the_same_place(viewer):
    whole = viewer.set("center", "66").settled().samples()
    viewer["pin"].click()
    viewer["subtract"].click()
    viewer.set("roi", "10,20,40,30").settled()
    expect(viewer["stage"]).to_contain_text("0 of 1,200 samples differ")
    viewer["pin"].click()
    viewer["flip"].click()
    shown = viewer.set("roi", "30,10,40,30").settled().samples()
    assert np.array_equal(shown[10:, :20], whole[20:40, 30:50])
    assert np.isnan(shown).sum() == 1200 - 400
    viewer["subtract"].click()
    expect(viewer["stage"]).to_contain_text("0 of 400 samples differ")
    expect(viewer.set("roi", "80,80,40,30").settled()["stage"]).to_contain_text("no place in common")

    viewer.set("roi", "").settled()["pin"].click()
    viewer["flip"].click()
    assert np.array_equal(viewer.set("size", "64").settled().samples(), whole[32:96, 32:96])
    binned = viewer.set("size", "").set("bin", "2").settled().samples()
    np.testing.assert_allclose(binned, whole.reshape(64, 2, 64, 2).mean((1, 3)), atol=1e-4)
    expect(viewer["stage"]).to_contain_text("resampled")


@pytest.mark.parametrize(("size", "factor"), [("4um", 0.5), ("", 2e-4)])
def test_a_pinned_slice_is_compared_in_one_unit(viewer, size, factor):
    pinned = viewer.samples()
    viewer["pin"].click()
    present = viewer.set("pixel-size", size).settled().samples()
    viewer["flip"].click()
    expect(viewer["stage"]).to_contain_text(f"times {factor:g} for the present pixel size")
    np.testing.assert_allclose(viewer.samples(), pinned * factor, rtol=1e-6)
    viewer["subtract"].click()
    assert abs(viewer.samples()).max() < 1e-3 * present.max()


def test_a_line_from_outside_is_clipped(viewer):
    box, mouse = viewer["stage"].bounding_box(), viewer.page.mouse
    viewer.set("roi", "0,0,64,128").settled()["line"].click()
    each = box["height"] / 128

    def draw(*ends):
        for (x, y), then in zip(ends, (mouse.down, mouse.up), strict=True):
            mouse.move(box["x"] + box["width"] / 2 + (x - 31.5) * each, box["y"] + (y + 0.5) * each)
            then()

    draw((-20.5, 20), (39.5, 80))
    expect(viewer["profile-title"]).to_contain_text(re.compile(r"from 0, 40 to (39|40), 80"))
    draw((-20, 20), (-5, 80))
    expect(viewer["profile-title"]).to_contain_text("misses the picture")


def test_the_grey_fields_set_the_difference_on_show(viewer):
    viewer.type("black", "0").type("white", "100")["pin"].click()
    viewer.set("center", "67").settled()["subtract"].click()
    viewer.type("black", "-1000").type("white", "3000")
    expect(viewer["stage"]).to_contain_text("black to white is -1000 to 3000")
    drawn = viewer.drawn()
    assert np.median(drawn[:, 200:-200]) == 64
    viewer["subtract"].click()
    expect(viewer["white"]).to_have_value("100")


def test_the_readout_fits_a_small_window(viewer):
    viewer.page.set_viewport_size({"width": 1024, "height": 640})
    viewer["pin"].click()
    viewer.set("center", "67").settled()["split"].click()
    viewer["stage"].hover()
    expect(viewer["readout"]).to_contain_text("1/cm")
    for name in "readout", "tools":
        assert viewer[name].evaluate("part => part.scrollWidth <= part.clientWidth")


def test_each_volume_has_its_own_unit(folder):
    folder.sh("tomogl phantom -o scan.h5 --columns 64 --rows 4 --views 90 && tomogl recon scan.h5 -o plain.npy")
    folder.sh("tomogl recon scan.h5 -o metric.tif --pixel-size 1um --dtype uint16")
    plain = np.load(folder.path / "plain.npy")
    np.save(folder.path / "counts.npy", np.full(plain.shape, 7, "u2"))
    for other, unit, value in ("plain.npy", "1/pixel", plain[2, 32, 33]), ("counts.npy", "stored uint16", 7):
        viewer = folder.view("metric.tif", other).settled()
        expect(viewer["volume-warnings"]).to_contain_text(f"A is in 1/cm and B in {unit}")
        expect(viewer["stage"]).not_to_contain_text("A less B")
        for pane, (want, text) in enumerate(((plain[2, 32, 33] * 1e4, "1/cm"), (value, unit))):
            viewer["stage"].locator("canvas").nth(pane).press("ArrowRight")
            reading = re.fullmatch(rf"x 33, y 32: (\S+) {text}", viewer["readout"].text_content())
            assert float(reading[1]) == pytest.approx(want, rel=1e-3)
            assert float(viewer["white"].input_value()) == pytest.approx(np.max(viewer.samples(pane)), rel=0.2)


@pytest.mark.parametrize("memory", ["1GiB", "32MiB"])
def test_one_differing_voxel_is_seen(folder, memory):
    a = np.ones((1, 1500, 1500), "f4")
    np.save(folder.path / "a.npy", a)
    a[0, 1001, 373] = 0.75
    np.save(folder.path / "b.npy", a)
    viewer = folder.view("a.npy", "b.npy", "--memory", memory).settled()
    expect(viewer["stage"]).to_contain_text("1 of 2,250,000 samples differ, by up to 0.25 at x 373, y 1001")
    assert ("1 sample in" in viewer["stage"].text_content()) == (memory == "32MiB")
    drawn = viewer.drawn(2)
    (height, width), side = drawn.shape, min(drawn.shape)
    white = np.argwhere(drawn == 255).mean(0)
    np.testing.assert_allclose((white - [(height - side) / 2, (width - side) / 2]) / side * 1500, [1001, 373], atol=15)
