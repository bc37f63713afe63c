"""What the page says of bad values, and that its command and its slice belong together."""

import h5py
import numpy as np
from playwright.sync_api import expect


def test_a_replaced_scan_is_shown(folder):
    make = "tomogl phantom -o scan.npy --overwrite --columns 64 --rows 1 --views 90 --object "
    folder.sh(make + "porous")
    viewer = folder.view("scan.npy", "--center", "middle").settled()
    before = viewer.samples()
    with viewer.page.expect_request("**/slice"):
        folder.sh(make + "disc")
    viewer.check_command()
    assert not np.array_equal(viewer.samples(), before)


def test_each_bad_setting_has_its_own_reason(viewer):
    viewer.type("row", "5").settled()
    bad = {
        "size": ("100000", "memory"),
        "center": ("900", "900"),
        "tilt": ("steep", "steep"),
        "zingers": ("-1", "-1"),
        "hardening": ("-2", "rises only"),
        "slices": ("50:60", "50:60"),
    }
    for name, (text, reason) in bad.items():
        expect(viewer.set(name, text)[f"about-{name}"]).to_contain_text(reason)
    with viewer.page.expect_response("**/slice"):
        viewer.set("filter", "hann")
    while bad:
        expect(viewer["fields"].locator(".refusal")).to_have_count(len(bad))
        for name, (_, reason) in bad.items():
            expect(viewer[f"about-{name}"]).to_contain_text(reason)
        viewer.set(bad.popitem()[0], "")
    viewer.check_command()


def test_a_bad_row_or_grey_has_a_reason_that_stays(viewer):
    viewer.type("row", "24").type("black", "dark").type("white", "1e999")
    viewer.set("filter", "hann").check_command()
    for name, text, reason in (
        ("row", "24", "from 0 to 23"),
        ("black", "dark", "a number"),
        ("white", "1e999", "a number"),
    ):
        expect(viewer[name]).to_have_value(text)
        expect(viewer[f"about-{name}"]).to_contain_text(reason)
    viewer.type("black", "500").type("white", "400")
    expect(viewer["about-white"]).to_contain_text("above black")
    viewer.type("white", "600").type("row", "3").settled()
    expect(viewer.page.locator(".refusal")).to_have_count(0)
    expect(viewer["black"]).to_have_value("500")
    expect(viewer["stage"]).to_contain_text("Row 3")


def test_a_setting_that_is_missing_is_asked_for_in_its_own_place(viewer):
    viewer.set("phase", "paganin").set("delta-beta", "many")
    expect(viewer["about-delta-beta"]).to_contain_text("many")
    expect(viewer["about-phase"]).not_to_contain_text("delta-beta")


def test_the_last_row_survives_binning(folder):
    folder.sh("tomogl phantom -o scan.h5 --columns 64 --rows 33 --views 90")
    viewer = folder.view("scan.h5").settled().type("row", "32").settled()
    viewer.set("bin", "2").check_command()
    expect(viewer["row"]).to_have_value("30")
    expect(viewer.set("bin", "").settled()["row"]).to_have_value("32")


def test_the_command_undoes_the_viewers_variables(viewer):
    folder = viewer.folder
    (folder.path / "start.yaml").write_text("filter: hann\n")
    folder.environment |= {"TOMOGL_RINGS": "all", "TOMOGL_ROI": "4,8,40,30", "TOMOGL_CONFIG": "start.yaml"}
    plain, viewer = viewer.set("pixel-size", "").settled().samples(), folder.view("scan.h5").settled()
    viewer.check_command()
    viewer.set("rings", "").set("roi", "").set("filter", "ramp").check_command()
    assert np.array_equal(viewer.samples(), plain)
    viewer["save"].click()
    expect(viewer["outcome-text"]).to_contain_text("unset TOMOGL_RINGS")


def test_what_stops_a_run_is_shown_and_can_be_accepted(folder):
    folder.sh("tomogl phantom -o scan.h5 --object porous --columns 96 --rows 2 --views 90")
    with h5py.File(folder.path / "scan.h5", "r+") as f:
        f["exchange/theta"][:] = 2 * f["exchange/theta"][:]
    viewer = folder.view("scan.h5", "--center", "middle").settled()
    expect(viewer["about-angles"].locator(".stop")).to_contain_text("give --angles 0:180")
    viewer["run"].click()
    expect(viewer["outcome-text"]).to_contain_text("would be wrong")
    assert not (folder.path / "slices").exists()
    viewer.page.get_by_role("button", name="Accept wrong-span").click()
    viewer.check_command()
    viewer.run()


def test_the_row_counts_the_slices_of_a_helix(folder):
    bench = "--geometry cone --source-axis 60mm --source-detector 120mm --pixel-size 1mm --pitch 6mm"
    folder.sh(f"tomogl phantom -o scan.h5 --columns 40 --rows 16 --views 200 --angles 0:1440 {bench}")
    viewer = folder.view("scan.h5", *bench.split(), "--height", "36").settled().type("row", "30").settled()
    viewer.check_command()
    assert "--slices=30" in viewer["command"].text_content()
    expect(viewer["row-slider"]).to_have_attribute("max", "35")
