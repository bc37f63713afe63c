"""One slice and its settings."""

import re

import h5py
import numpy as np
import pytest
from playwright.sync_api import expect


def greys(viewer):
    """Returns the middle line of the large pane, as it is drawn."""
    drawn = viewer.drawn()
    return drawn[len(drawn) // 2 + 1]


def test_the_slice_has_the_samples_of_its_command(viewer):
    viewer.check_command()
    expect(viewer["set-center"].locator("xpath=../small")).to_have_text(
        re.compile(r"6(6(\.0\d)?|5\.9\d?), from the frames")
    )
    for changes in (
        {"rings": "all", "zingers": "auto", "hardening": "auto"},
        {"phase": "paganin", "delta-beta": "20", "energy": "25keV", "propagation-distance": "50mm"},
        {"center": "65"},
        {"tilt": "1", "shifts": "auto"},
        {"center": "67"},
        {"bin": "2", "roi": "4,8,40,30", "method": "fourier"},
        {"method": "sirt", "iterations": "3", "pixel-size": "3um", "angles": "0:-180"},
    ):
        for name, text in changes.items():
            viewer.set(name, text)
        viewer.check_command()
        assert all(f"--{name}={text}" in viewer["command"].text_content() for name, text in changes.items())


def test_the_picture_follows_the_grey_scale_and_the_pointer(viewer):
    samples = viewer.samples()
    for name, value in ("black", "0"), ("white", "100"):
        viewer.type(name, value)
    box = viewer["stage"].bounding_box()
    side = min(box["width"], box["height"])
    left = (box["width"] - side) / 2
    drawn = greys(viewer)[(left + (np.arange(128) + 0.5) * side / 128).astype(int)]
    np.testing.assert_allclose(drawn, np.clip(samples[64] * 2.55, 0, 255), atol=0.51)

    def point(x, y):
        top = box["y"] + (box["height"] - side) / 2
        viewer.page.mouse.move(box["x"] + left + (x + 0.5) * side / 128, top + (y + 0.5) * side / 128)

    point(40, 70)
    reading = re.fullmatch(r"x 40, y 70: (\S+) 1/cm", viewer["readout"].text_content())
    assert float(reading[1]) == pytest.approx(samples[70, 40], rel=1e-5)
    viewer.page.keyboard.down("Shift")
    viewer.page.mouse.down()
    point(70, 30)
    viewer.page.mouse.up()
    viewer.page.keyboard.up("Shift")
    expect(viewer["profile-title"]).to_have_text("Profile from 40, 70 to 70, 30: 100 µm")

    before = greys(viewer)
    viewer.page.mouse.wheel(0, -200)
    point(70.01, 30)
    expect(viewer["readout"]).to_contain_text("x 70, y 30:")
    assert (greys(viewer) != before).any()
    viewer["histogram"].click(position={"x": 250, "y": 20})
    assert viewer["white"].input_value() != "100"


def test_the_keyboard_does_it_all(viewer):
    keys = viewer.page.keyboard
    found = float(viewer["set-center"].locator("xpath=../small").text_content().split(",")[0])
    while viewer.page.evaluate("document.activeElement.id") != "set-center":
        keys.press("Tab")
    for key in "ArrowUp", "ArrowUp", "Shift+ArrowDown", "PageDown":
        keys.press(key)
    assert float(viewer["set-center"].input_value()) == pytest.approx(found - 4)
    for key in "Tab", "Tab", "ArrowDown", "Tab", "Tab", "ArrowDown":
        keys.press(key)
    expect(viewer.settled()["command"]).to_contain_text(
        re.compile(r"--slices=13 .*--filter=shepp-logan.*--rings=\w", re.DOTALL)
    )
    while viewer.page.evaluate("document.activeElement.tagName") != "CANVAS":
        keys.press("Tab")
    for key in "ArrowRight", "l", "+", "ArrowDown", "ArrowDown", "l", "p", "f":
        keys.press(key)
    expect(viewer["readout"]).to_contain_text("x 65, y 66:")
    expect(viewer["profile-title"]).to_contain_text("from 65, 64 to 65, 66")
    expect(viewer["stage"]).to_contain_text("Pinned: Row 13")


def test_a_pinned_slice_is_flipped_split_and_subtracted(viewer):
    pinned = viewer.samples()
    viewer["pin"].click()
    present = viewer.set("center", "70").settled().samples()
    drawn = greys(viewer)
    viewer["flip"].click()
    assert np.array_equal(viewer.samples(), pinned)
    flipped = greys(viewer)
    viewer["split"].click()
    expect(viewer["stage"]).to_contain_text("Pinned: Row 12, center auto ◂ ▸ Row 12, center 70")
    split, half = greys(viewer), len(drawn) // 2
    assert (drawn != flipped).any()
    assert np.array_equal(split[: half - 2], flipped[: half - 2])
    assert np.array_equal(split[half + 2 :], drawn[half + 2 :])
    viewer["subtract"].click()
    assert np.array_equal(viewer.samples(), present - pinned)


def test_the_fit_shows_what_is_unexplained(viewer):
    viewer["unexplained"].click()
    expect(viewer["frames"]).to_contain_text("Coarse sinogram")
    share = re.search(r"Unexplained: ([\d.]+)%", viewer["frames"].text_content())
    assert 0 < float(share[1]) < 20


def test_frames_are_shown_raw_and_corrected(viewer):
    with h5py.File(viewer.folder.path / "scan.h5") as f:
        data, flat, dark = (f["exchange/" + name][:].astype(float) for name in ("data", "data_white", "data_dark"))
    attenuation = -np.log((data - dark.mean(0)) / (flat.mean(0) - dark.mean(0)))
    viewer["view"].fill("30")
    for kind, want in ("Raw", data), ("Corrected", attenuation):
        viewer[kind.lower()].click()
        expect(viewer["frames"]).to_contain_text(f"{kind} view 30, 30°")
        for pane, value in enumerate((want[30, 12, 65], want[90, 12, 65])):
            viewer["frames"].locator("canvas").nth(pane).focus()
            viewer.page.keyboard.press("ArrowRight")
            assert float(viewer["readout"].text_content().split(": ")[1]) == pytest.approx(value, rel=1e-4)
            viewer.page.keyboard.press("ArrowLeft")
    projection = viewer["frames"].locator("canvas").first
    box = projection.bounding_box()
    projection.click(position={"x": 100, "y": box["height"] / 2 - 7.5 * box["width"] / 128})
    expect(viewer.settled()["row"]).to_have_value("4")


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("center", "left", "a column such as"),
        ("center", "900", "900"),
        ("hardening", "-2", "rises only"),
        ("size", "100000", "memory"),
        ("flats", "/etc/hostname", "only the files on its command line"),
    ],
)
def test_a_refused_value_keeps_the_last_slice(viewer, name, text, reason):
    before = viewer.samples()
    expect(viewer.set(name, text)[f"about-{name}"]).to_contain_text(reason)
    expect(viewer["stale"]).to_contain_text("Refused")
    expect(viewer["run"]).to_be_disabled()
    assert np.array_equal(viewer.samples(), before)
    expect(viewer.set(name, "").settled()[f"about-{name}"]).to_be_empty()


def test_warnings_stand_beside_their_settings(folder):
    folder.sh("tomogl phantom -o scan.h5 --columns 96 --rows 2 --angles 0:100 --views 100")
    viewer = folder.view("scan.h5").settled()
    expect(viewer["about-center"]).to_contain_text("doubtful")
    expect(viewer["about-angles"].get_by_text("wedge")).to_be_visible()
    expect(viewer["status"]).to_contain_text("2 warnings")


def test_a_scan_without_angles_opens_and_asks(folder):
    folder.sh("tomogl phantom -o scan.npy --geometry cone --columns 64 --rows 16 --views 90")
    viewer = folder.view("scan.npy", "--geometry", "cone")
    expect(viewer["stale"]).to_contain_text("No slice")
    expect(viewer.page.locator(".refusal")).to_be_visible()
    for name, text in (
        ("source-axis", "400mm"),
        ("source-detector", "900mm"),
        ("pixel-size", "0.2mm"),
        ("angles", "0:360"),
    ):
        viewer.set(name, text)
    viewer.check_command()

    folder.sh("tomogl phantom -o scan.h5 --columns 64 --rows 16 --views 90")
    with h5py.File(folder.path / "scan.h5", "r+") as f:
        del f["exchange/theta"]
        f["exchange/theta"], f["good"] = np.arange(7.0), np.arange(90) * 2.0
    viewer = folder.view("scan.h5")
    expect(viewer["about-angles"].locator(".question")).to_be_visible()
    expect(viewer["frames"]).to_contain_text("Raw sinogram")
    viewer.set("angles", "scan.h5:/good").check_command()
    folder.sh("tomogl phantom -o plain.npy --columns 64 --rows 1 --views 90")
    expect(folder.view("plain.npy").settled()["about-angles"]).to_contain_text("assumed")


def test_dragging_builds_no_queue_and_old_slices_are_marked(viewer):
    viewer.set("method", "sirt").set("iterations", "300").settled()
    viewer.requests.clear()
    marked = viewer.page.evaluate(
        """async () => {
            const slider = document.getElementById("center-slider");
            const marked = [];
            for (let i = 0; i <= 100; i++) {
                slider.value = 60 + i / 10;
                slider.dispatchEvent(new Event("input"));
                await new Promise((wake) => setTimeout(wake, 2));
                const command = document.getElementById("command").textContent;
                marked.push(!document.getElementById("stale").hidden || command.includes(`--center=${slider.value} `));
            }
            return marked;
        }"""
    )
    assert all(marked)
    viewer.check_command()
    assert "--center=70 " in viewer["command"].text_content()
    assert sum(url.endswith("/slice") for url in viewer.requests) < 50


def test_a_reload_keeps_the_settings(viewer):
    viewer.type("row", "5")
    before = viewer.set("rings", "all").set("pixel-size", "").settled().samples()
    viewer.page.reload()
    assert np.array_equal(viewer.settled().samples(), before)
    expect(viewer["set-rings"]).to_have_value("all")
    assert "pixel-size" not in viewer["command"].text_content()


def test_a_stopped_server_is_said_to_be_stopped(viewer):
    expect(viewer["stopped"]).to_be_hidden()
    viewer.stop()
    expect(viewer["stopped"]).to_be_visible()
    expect(viewer.set("center", "60")["stale"]).to_be_visible()


def test_names_stay_text(folder):
    name = "<img src=x onerror=alert(1)>'$(touch made)'.h5"
    folder.sh("tomogl phantom -o scan.h5 --columns 48 --rows 2 --views 60")
    (folder.path / "scan.h5").rename(folder.path / name)
    viewer = folder.view(name)
    viewer.check_command()
    expect(viewer["title"]).to_have_text(name)
    expect(viewer.set("center", name)["about-center"]).to_contain_text(name)
    assert viewer.page.locator("img").count() == 0
    assert not (folder.path / "made").exists()


def test_both_backends_give_the_same_slice(viewer):
    want = viewer.samples()
    viewer["tab-backends"].click()
    expect(viewer["stage"]).to_contain_text("GPU less CPU: 0 of 16,384 samples differ")
    expect(viewer["stage"]).to_contain_text(re.compile("GPU, row 12: .*kernel (texture|alu|hybrid)"))
    assert np.array_equal(viewer.samples(0), want)
    assert np.array_equal(viewer.samples(1), want)
