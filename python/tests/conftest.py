import hashlib
import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import h5py
import pytest

ROOT = Path(__file__).resolve().parents[2]


def command(*words):
    """Return the JSON of the command."""
    done = subprocess.run([ROOT / "bin/tomogl", *map(str, words), "--json"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def digest(volume):
    slices = volume.reshape(-1, *volume.shape[-2:])
    return hashlib.sha256(b"".join(hashlib.sha256(one.tobytes()).digest() for one in slices)).hexdigest()


def read(path):
    with h5py.File(path) as file:
        names = {"data": "data", "theta": "theta", "flats": "data_white", "darks": "data_dark"}
        return SimpleNamespace(path=path, **{name: file["exchange"][key][:] for name, key in names.items()})


@pytest.fixture(scope="session")
def scan(tmp_path_factory):
    """A noisy full turn, as a file and as arrays."""
    path = tmp_path_factory.mktemp("scan") / "scan.h5"
    shape = "--columns 72 --rows 40 --views 90 --angles 0:360 --center 36.8 --radius 30 --noise 0.01"
    command("phantom", "-o", path, *shape.split())
    return read(path)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
