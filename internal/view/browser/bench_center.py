"""Times a change of center, from the key to the drawn slice: pytest -s internal/view/browser/bench_center.py"""

import statistics
from pathlib import Path

import pytest

TOOTH = Path(__file__).parents[4] / "shared/data/tooth.h5"

STEP = """async () => {
    const [stale, frame] = [document.getElementById("stale"), () => new Promise(requestAnimationFrame)];
    const start = performance.now();
    document.getElementById("set-center").dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowUp" }));
    await new Promise((shown) => {
        new MutationObserver(() => stale.hidden && shown()).observe(stale, { attributes: true });
    });
    await frame();
    await new Promise((drawn) => setTimeout(drawn));
    return performance.now() - start;
}"""


@pytest.mark.parametrize("scan", ["tooth", "2048", "2048 --method fourier", "2048 --rings all --zingers auto"])
@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_center(folder, scan):
    name, *flags = scan.split()
    if name == "2048":
        folder.sh("tomogl phantom -o scan.h5 --columns 2048 --views 2048 --rows 8 --noise 0.01")
    elif not TOOTH.exists():
        pytest.skip("the measured scans are absent")
    viewer = folder.view("scan.h5" if name == "2048" else TOOTH, "--backend", "cpu", *flags).settled()
    times = []
    for _ in range(15):
        viewer.page.wait_for_timeout(300)
        times.append(viewer.page.evaluate(STEP))
    print(f"\n{scan}: median {statistics.median(times):.0f} ms, from {min(times):.0f} to {max(times):.0f}")
    viewer.check_command()
