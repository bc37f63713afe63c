import re
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import ROOT, command
from test_others import as_tomopy_calls


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/migrating.md"])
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
