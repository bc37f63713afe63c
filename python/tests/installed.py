"""Run by make test-dist, outside the checkout: a scan as a path and as arrays gives the digest of the command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import h5py

import tomogl

scan = sys.argv[1]
assert Path(tomogl.__file__).is_relative_to(sys.prefix)
words = ["tomogl", "recon", scan, "-o", f"{sys.prefix}/slices.npy", "--overwrite", "--json", "--quiet"]
want = json.loads(subprocess.check_output(words))["sha256"]
with h5py.File(scan) as file:
    data, theta, flats, darks = (file["exchange"][name] for name in ("data", "theta", "data_white", "data_dark"))
    for arguments in ({"data": scan}, {"data": data[:], "angles": theta[:], "flats": flats, "darks": darks}):
        _, details = tomogl.recon(**arguments, details=True)
        assert details["sha256"] == want, (details["sha256"], want)

# Files that cannot be loaded hide each of the system's libraries, so that only h5py's is left.
hidden = Path(sys.prefix, "hidden")
hidden.mkdir()
for name in ("libhdf5_serial.so", "libhdf5.so"):
    for suffix in (".320", ".310", ".200", ".103", ""):
        (hidden / (name + suffix)).touch()
os.environ |= {"LD_LIBRARY_PATH": str(hidden), "HDF5_PLUGIN_PATH": str(hidden)}
os.environ.pop("CONDA_PREFIX", None)
assert json.loads(subprocess.check_output(words))["sha256"] == want
assert tomogl.recon(scan, details=True)[1]["sha256"] == want
next(Path(h5py.__file__).parent.parent.glob("h5py.libs")).rename(hidden / "away")
assert "need the HDF5 library" in subprocess.run(words, capture_output=True, text=True).stderr
print("all give", want)
