"""Draws docs/pictures/viewer.png. scripts/pictures.sh runs it."""

from pathlib import Path

import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_picture(folder):
    folder.sh(
        "tomogl phantom -o scan.h5 --object porous --columns 512 --rows 160 --views 720 --center 259.5 --radius 235"
        " --noise 0.003 --faults rings=0.004,zingers=0.0004,hardening=0.6"
    )
    viewer = folder.view("scan.h5", "--pixel-size", "2um").settled()
    viewer["pin"].click()
    viewer.set("rings", "all").set("zingers", "auto").set("hardening", "auto").settled()["split"].click()
    for name, value in ("black", "8"), ("white", "28"):
        viewer.type(name, value)
    viewer["view"].fill("200")
    expect(viewer["frames"]).to_contain_text("view 200")
    # The temporary folder's name would differ in every picture.
    viewer["command"].evaluate("command => command.textContent = command.textContent.replace(/.*/, 'cd /data &&')")
    viewer["title"].click()
    viewer.page.mouse.move(760, 300)
    viewer.page.screenshot(path=Path(__file__).parents[3] / "docs/pictures/viewer.png")
