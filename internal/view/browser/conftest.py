"""The built command, and the headless browsers that drive its viewer."""

import base64
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from playwright.sync_api import expect, sync_playwright

BIN = Path(__file__).parents[3] / "bin"
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith("TOMOGL_")} | {
    "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"
}
expect.set_options(timeout=60_000)


class Folder:
    """Where a test's commands run."""

    def __init__(self, path, browser):
        self.path, self.browser, self.viewers = path, browser, []
        self.environment = dict(ENVIRONMENT)

    def sh(self, command):
        done = subprocess.run(
            command, shell=True, cwd=self.path, env=self.environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def view(self, *arguments):
        self.viewers.append(Viewer(self, arguments))
        return self.viewers[-1]


class Viewer:
    def __init__(self, folder, arguments):
        self.folder, self.errors, self.requests = folder, [], []
        self.server = subprocess.Popen(
            [BIN / "tomogl", "view", "--no-browser", *arguments],
            cwd=folder.path,
            env=folder.environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address = self.server.stdout.readline().strip()
        self.page = folder.browser.new_page(viewport={"width": 1280, "height": 720})
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(self.address)

    def __getitem__(self, name):
        return self.page.locator(f"#{name}")

    def settled(self):
        """Waits until what is shown is what was asked for."""
        expect(self["stage"].locator("figcaption").first).not_to_be_empty()
        expect(self["stale"]).to_be_hidden()
        return self

    def set(self, name, text):
        field = self[f"set-{name}"]
        field.evaluate("field => field.closest('details')?.setAttribute('open', '')")
        if field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(text)
            return self
        return self.type(f"set-{name}", text)

    def type(self, name, text):
        """Replaces a field's text by keys, without which Firefox would tell of no change."""
        self[name].press("Control+a")
        self.page.keyboard.press("Delete")
        self.page.keyboard.type(text)
        self.page.keyboard.press("Enter")
        return self

    def drawn(self, pane=0):
        """Returns the blue of each pixel of a large pane."""
        width, data = self.page.evaluate(
            """async (pane) => {
                await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
                const canvas = document.querySelectorAll("#stage canvas")[pane];
                const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
                const blue = data.filter((_, i) => i % 4 === 2);
                return [canvas.width, btoa(Array.from(blue, (byte) => String.fromCharCode(byte)).join(""))];
            }""",
            pane,
        )
        return np.frombuffer(base64.b64decode(data), "u1").reshape(-1, width).astype(int)

    def run(self):
        """Makes the volume, and waits until it is on show."""
        self["run"].click()
        expect(self["tab-volume"]).to_have_attribute("aria-pressed", "true")
        return self.settled()

    def samples(self, pane=0):
        """Returns those that a large pane shows."""
        height, data = self.page.evaluate(
            """async (pane) => {
                const { height, samples } = (await import(document.baseURI + "stage.js")).panes[pane].scene.picture;
                const bytes = new Uint8Array(samples.buffer, samples.byteOffset, samples.byteLength);
                return [height, btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))];
            }""",
            pane,
        )
        return np.frombuffer(base64.b64decode(data), "<f4").reshape(height, -1)

    def check_command(self):
        """Checks that the command on show writes the slice on show."""
        self.settled().folder.sh(self["command"].text_content() + " --overwrite")
        assert tifffile.imread(self.folder.path / "slice.tif").tobytes() == self.samples().tobytes()

    def stop(self):
        self.server.send_signal(signal.SIGINT)
        assert self.server.wait(60) == 0
        self.server.stdout.close()


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request):
    """Each of the system's own browsers. No name resolves in them, so they reach nothing but this machine."""
    name, variable = request.param, f"TOMOGL_TEST_{request.param.upper()}"
    program = os.environ.get(variable) or shutil.which(f"{name}-esr") or shutil.which(name)
    assert program, f"install {name}, or name it in {variable}"
    rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    options = {
        "chromium": {"args": [rules, "--disable-gpu", "--disable-quic"]},
        # This channel drives an unpatched Firefox, by WebDriver BiDi.
        "firefox": {
            "channel": "moz-firefox",
            "firefox_user_prefs": {"network.dns.disabled": True, "network.proxy.type": 0},
        },
    }[name]
    with sync_playwright() as playwright:
        yield getattr(playwright, name).launch(executable_path=program, **options)


@pytest.fixture
def folder(tmp_path, browser):
    made = Folder(tmp_path, browser)
    yield made
    for viewer in made.viewers:
        viewer.page.close()
        if viewer.server.poll() is None:
            viewer.stop()
    for viewer in made.viewers:
        assert not viewer.errors
        assert all(url.startswith(("http://127.0.0.1:", "http://localhost:")) for url in viewer.requests)


@pytest.fixture
def viewer(folder):
    """A viewer on a scan with faults, whose axis is at column 66."""
    folder.sh(
        "tomogl phantom -o scan.h5 --object porous --columns 128 --rows 24 --views 180 --center 66 --noise 0.005"
        " --faults rings=0.005,zingers=0.001,hardening"
    )
    return folder.view("scan.h5", "--pixel-size", "2um").settled()
