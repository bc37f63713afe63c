"""Put the program into the wheel, from where pip installs it on the PATH.

It is built here, unless TOMOGL_WHEEL_PROGRAM names one, and TOMOGL_WHEEL_PLATFORM the systems that it runs on.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

ROOT = Path(__file__).resolve().parent.parent


def stamp(*flags: str) -> str:
    """Return what scripts/version.sh prints, or nothing where there is no shell for it."""
    bash = shutil.which("bash") if os.name == "posix" else None
    return subprocess.check_output([bash, ROOT / "scripts/version.sh", *flags], text=True).strip() if bash else ""


def version() -> str:
    """Return the package's version, which is the program's."""
    return stamp() or "0.0.0"


def build(folder: Path) -> Path:
    """Build the program, with the GPU backend if this machine has what that takes."""
    go = shutil.which("go", path=os.pathsep.join([str(ROOT / ".tools/go/bin"), os.environ.get("PATH", "")]))
    if not go:
        raise RuntimeError("building tomogl needs Go: install it, or install one of tomogl's wheels, which need none")
    command = [go, "build", "-trimpath", "-ldflags", f"-s -w {stamp('--ldflags')}", "-o", f"{folder}/", "./cmd/tomogl"]
    # go-gl asks pkg-config for libGL, of which tomogl uses only the headers.
    environment = os.environ | ({"PKG_CONFIG": "true"} if os.name == "posix" else {})
    if subprocess.run(command, cwd=ROOT, env=environment).returncode != 0:
        raise RuntimeError("Go could not build tomogl. Without the GL headers, set CGO_ENABLED=0 for the CPU alone")
    return next(folder.iterdir())


class Hook(BuildHookInterface[Any]):
    """Hatch runs this before it writes the wheel."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Add the program, and the licences that go with it."""
        self.folder = tempfile.TemporaryDirectory()
        program = Path(os.environ.get("TOMOGL_WHEEL_PROGRAM") or build(Path(self.folder.name)))
        build_data["shared_scripts"] = {str(program): program.name}
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + (os.environ.get("TOMOGL_WHEEL_PLATFORM") or next(platform_tags()))
        if licences := os.environ.get("TOMOGL_WHEEL_LICENSES"):
            build_data["extra_metadata"] = {licences: "THIRD-PARTY-LICENSES"}
