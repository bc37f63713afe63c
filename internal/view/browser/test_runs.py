"""Runs and config files lose nothing that the user was not asked about."""

import json
import re

import numpy as np
from playwright.sync_api import expect


def test_a_volume_stands_over_its_own_command(viewer):
    folder = viewer.set("rings", "all").settled().folder
    viewer["output-path"].fill("a.npy")
    viewer.run()["tab-slice"].click()
    viewer.set("filter", "hann").settled()["output-path"].fill("b.npy")
    viewer["tab-volume"].click()
    command, volume = viewer["command"].text_content(), np.load(folder.path / "a.npy")
    assert "hann" not in command

    viewer.page.reload()
    expect(viewer.settled()["command"]).to_have_text(command)
    expect(viewer["run"]).to_be_enabled()
    viewer["save"].click()
    expect(viewer["outcome-text"]).to_have_text("wrote tomogl.yaml")
    folder.sh("tomogl recon scan.h5 --config tomogl.yaml -o saved.npy")
    folder.sh(command + " --overwrite")
    for name in "saved.npy", "a.npy":
        assert np.array_equal(np.load(folder.path / name), volume)

    folder.sh("tomogl recon scan.h5 --bin 2 -o a.npy --overwrite")
    expect(viewer["volume-about"]).to_contain_text("12 × 64 × 64")
    expect(viewer["command"]).to_contain_text("did not make this volume")


def test_the_question_names_all_that_would_be_replaced(folder):
    folder.sh("tomogl phantom -o scan.h5 --columns 128 --rows 400 --views 90")
    flags = "--center middle --backend cpu --threads 1 --memory 32MiB -o a.npy --report a.html --preview a.png"
    viewer = folder.view("scan.h5", *flags.split()).settled().run()
    before, said = np.load(folder.path / "a.npy"), viewer["outcome-text"]
    viewer["tab-slice"].click()
    viewer.set("method", "sirt").set("iterations", "15").settled()["run"].click()
    viewer.page.get_by_role("button", name="Replace").click()
    while not json.loads(folder.sh("tomogl info a.npy --json")).get("slices_done"):
        expect(said).to_contain_text(re.compile("^a.npy: "))
    viewer["cancel"].click()
    expect(said).to_contain_text("cancelled")
    expect(viewer["tab-slice"]).to_have_attribute("aria-pressed", "true")
    expect(viewer["tab-volume"]).to_be_enabled()

    viewer.settled()["run"].click()
    replaced = "a.npy and a.png and a.html would be replaced"
    expect(said).to_have_text(re.compile(rf"an earlier run left [1-9]\d* slices of a.npy; {replaced}"))
    expect(viewer["choices"]).to_have_text("ContinueKeep")
    viewer.set("method", "fbp").set("iterations", "").set("filter", "hann").settled()
    expect(viewer["choices"]).to_be_empty()
    viewer["run"].click()
    expect(said).to_contain_text(f"with other settings or another scan, which would be discarded; {replaced}")
    assert np.array_equal(np.load(folder.path / "a.npy"), before)
    shown = viewer.samples()
    viewer.page.get_by_role("button", name="Replace").click()
    expect(viewer["stage"]).to_contain_text("slice 200")
    assert np.array_equal(viewer.settled().samples(), shown)


def test_the_first_config_keeps_what_the_page_lacks(viewer):
    folder = viewer.folder
    kept = {"output": "night.zarr", "report": "night.html", "threads": "1", "partition": "long", "dtype": "uint16"}
    (folder.path / "start.json").write_text(json.dumps(kept | {"rings": "all", "filter": "cosine"}))
    viewer = folder.view("scan.h5", "--config", "start.json").set("rings", "").set("filter", "hann").settled()
    viewer["config-path"].fill("start.json")
    for which, more in ("for-slice", {"slices": "12"}), ("for-volume", {}):
        viewer[which].click()
        viewer["save"].click()
        viewer.page.get_by_role("button", name="Replace").click()
        expect(viewer["outcome-text"]).to_have_text("wrote start.json")
        assert json.loads((folder.path / "start.json").read_text()) == kept | {"filter": "hann"} | more
