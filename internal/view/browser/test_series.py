"""The steps of a time series."""

import numpy as np
from playwright.sync_api import expect


def test_sliders_choose_the_step(folder):
    shape = "--columns 48 --rows 6 --views 120 --angles 0:540"
    folder.sh(f"tomogl phantom -o scan.h5 --object porous {shape} --faults growth")
    viewer = folder.view("scan.h5", "--series", "auto", "--times", "0.1").settled()
    expect(viewer["step-time"]).to_have_text("1, at 5.95 s")
    viewer["step-slider"].press("End")
    expect(viewer["step-time"]).to_have_text("2, at 9.95 s")
    shown = viewer.settled().samples()
    viewer.check_command()
    viewer["output-path"].fill("series.npy")
    viewer.run()
    volumes = np.load(folder.path / "series.npy")
    assert np.array_equal(volumes[2, 3], shown) and np.array_equal(volumes[0, 3], viewer.samples())
    viewer["time-slider"].press("End")
    expect(viewer["time"]).to_have_text("2, at 9.95 s")
    assert np.array_equal(viewer.settled().samples(), shown)
