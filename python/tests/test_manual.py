import os
import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import ROOT, command
from test_others import as_tomopy_calls


@pytest.mark.parametrize("page", ["README.md", "docs/guide/python.md", "docs/reference/migrating.md"])
def test_the_examples_run(page, monkeypatch):
    def recon(tomo, theta, center, algorithm, **keywords):
        return as_tomopy_calls(tomo, theta, center, **keywords)

    # TomoPy is not on PyPI, so this stands in for the one function that is used.
    monkeypatch.setitem(sys.modules, "tomopy", SimpleNamespace(recon=recon))
    command("phantom", "-o", "scan.h5", "--rows", 40, "--noise", 0.01)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    names = {}
    for block in filter(re.compile(r"\btomogl\b").search, blocks):
        exec(block, names)
    made = [value for value in names.values() if isinstance(value, np.ndarray)]
    assert made and all(np.isfinite(array).all() and array.any() for array in made)


def test_every_link_resolves():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    linked = set()
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = (page.parent / name).resolve() if name else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {name}#{anchor}"
            linked.add(target)
    assert {path for path in ROOT.glob("docs/**/*") if path.is_file()} <= linked


def test_guide_and_reference_stay_short():
    pages = [*ROOT.glob("docs/guide/*.md"), *ROOT.glob("docs/reference/*.md")]
    assert pages and sum(len(page.read_text().split()) for page in pages) < 22_000


# A viewer is ended once it has printed its address. The other machine is this one, and Slurm only takes its scripts.
STAND_INS = r"""
tomogl() {
    [[ $1 == view ]] || { command tomogl "$@"; return; }
    exec {viewer}< <(exec tomogl "$@" --no-browser --port 0)
    read -r -u "$viewer" address && kill -INT $! && [[ $address == *http://127.0.0.1* ]]
}
ssh() { eval "${*: -1}"; }
printf '#!/bin/sh\ncat >/dev/null; echo 1\n' >sbatch && chmod +x sbatch
"""


@pytest.mark.guide
@pytest.mark.parametrize("page", sorted(page.name for page in ROOT.glob("docs/guide/*.md") if page.stem != "python"))
def test_the_commands_of_the_guide_run(page, monkeypatch):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/guide" / page).read_text(), re.DOTALL)
    if "part/" in "".join(blocks):
        monkeypatch.syspath_prepend(ROOT / "testdata/oracles")
        __import__("labscan").nikon("part", 3, 120)
    monkeypatch.setenv("PATH", os.pathsep.join([str(ROOT / "bin"), os.getcwd(), os.environ["PATH"]]))
    done = subprocess.run(["bash", "-exc", STAND_INS + "".join(blocks)], capture_output=True, text=True, timeout=600)
    assert blocks and done.returncode == 0, done.stderr[-3000:]
    print(done.stderr)
