"""The processes that do the work. internal/tools/worker/session.go is the other end of their pipes.

A Go runtime loaded into Python would not survive a fork, would share libhdf5 with h5py, and would
let a driver's crash end the notebook. Samples are copied straight between the two processes, or else go through
the pipes. There is no shared memory, so nothing can be left behind.
"""

import atexit
import contextlib
import ctypes
import functools
import importlib.metadata
import importlib.util
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy.typing as npt

from ._errors import Error

# A worker reads these when it starts, so a change of them takes a new one.
_VARIABLES = re.compile(r"TOMOGL_HDF5|HDF5_|TMPDIR$|.*_(VISIBLE_DEVICES|DEVICE_ORDER|DEVICE_ORDINAL|AFFINITY_MASK)$")
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None


@functools.cache
def _program() -> str:
    """Return the command that was installed with the package, or built in its checkout."""
    name = "tomogl.exe" if os.name == "nt" else "tomogl"
    home = Path(__file__).resolve().parent.parent
    # The second is where pip's --target puts it.
    places = [home.parent / "bin" / name] if (home.parent / "go.mod").exists() else [home / "bin" / name]
    for distribution in importlib.metadata.distributions(name="tomogl", path=[str(home)]):
        places += [Path(str(file.locate())) for file in distribution.files or [] if file.name == name]
    found = next((str(place) for place in places if place.is_file()), None) or shutil.which(name)
    if not found:
        raise Error("the program tomogl is missing: install the package again, or in a checkout run make")
    return found


@functools.cache
def version() -> str:
    """Return the program's, which is the package's too."""
    return subprocess.check_output([_program(), "--version"], text=True).split()[1]


def _environment() -> dict[str, str]:
    """Return the process's own, and where this Python's packages keep libhdf5."""
    folders = [Path(sys.prefix, "lib"), Path(sys.prefix, "Library", "bin")]
    with contextlib.suppress(ValueError):  # a stand-in for the module has no spec
        if (h5py := importlib.util.find_spec("h5py")) and h5py.origin:
            home = Path(h5py.origin).parent
            folders += [home.parent / "h5py.libs", home / ".dylibs", home]
    return os.environ | {"TOMOGL_HDF5_FOLDERS": os.pathsep.join(map(str, folders))}


def _variables() -> dict[str, str]:
    return {name: os.environ[name] for name in os.environ if _VARIABLES.match(name)}


class Worker:
    """One process, which serves one call at a time."""

    def __init__(self) -> None:
        self.variables = _variables()
        self.log = tempfile.TemporaryFile()  # noqa: SIM115 - stop closes it
        try:
            # In a session of its own it misses the terminal's Ctrl-C, which is for Python to handle.
            self.process = subprocess.Popen(
                [_program(), "worker"],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self.log,
                env=_environment(),
                start_new_session=True,
            )
        except OSError as error:
            raise Error(f"the program tomogl cannot be started: {error}") from error
        assert isinstance(self.process.stdin, io.FileIO) and isinstance(self.process.stdout, io.FileIO)
        self.pipes = self.process.stdin, self.process.stdout
        self.answers = io.BufferedReader(self.process.stdout)
        if sys.platform == "linux":
            import fcntl

            for pipe in self.pipes:
                with contextlib.suppress(OSError):  # small pipes are only slower
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)

    def send(self, message: dict[str, Any]) -> None:
        """Write a line."""
        self.write(json.dumps(message).encode() + b"\n")

    def write(self, samples: Any) -> None:
        """Write the bytes of something contiguous."""
        rest = memoryview(samples).cast("B")
        try:
            while rest:
                rest = rest[self.pipes[0].write(rest) :]
        except BrokenPipeError:
            raise self._crash() from None

    def receive(self) -> dict[str, Any]:
        """Read a line."""
        line = self.answers.readline()
        if not line.endswith(b"\n"):
            raise self._crash()
        event: dict[str, Any] = json.loads(line)
        return event

    def fill(self, samples: Any) -> None:
        """Read the bytes of something contiguous."""
        place = memoryview(samples).cast("B")
        if self.answers.readinto(place) < len(place):
            raise self._crash()

    def admit(self) -> None:
        """Let the worker read this process's arrays, where the system allows that only to those that it is told of."""
        set_ptracer = 0x59616D61
        if _LIBC:
            _LIBC.prctl(set_ptracer, *map(ctypes.c_ulong, (self.process.pid, 0, 0, 0)))

    def copy(self, samples: npt.NDArray[Any], address: int) -> bool:
        """Fill something contiguous from the worker's memory, and report whether the system allowed that."""
        if not _LIBC:
            return False
        one, done, span = ctypes.c_ulong(1), 0, ctypes.c_size_t * 2
        while done < samples.nbytes:
            length = min(samples.nbytes - done, 1 << 26)  # so that Ctrl-C is seen in between
            ours, theirs = span(samples.ctypes.data + done, length), span(address + done, length)
            if _LIBC.process_vm_readv(self.process.pid, ours, one, theirs, one, ctypes.c_ulong(0)) != length:
                return False
            done += length
        return True

    def _crash(self) -> Error:
        status = self.process.wait()
        self.log.seek(0)
        said = self.log.read(2000).decode(errors="replace").strip()
        cause = {-9: "was killed, as by a lack of memory"}.get(status, f"ended with the status {status}")
        return Error(f"tomogl's worker {cause}; the next call starts another" + (f". It said: {said}" if said else ""))

    def stop(self) -> None:
        """End the process: in order if that is quick, which leaves an output for resume."""
        for pipe in self.pipes:
            pipe.close()
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(0.4)
        finally:
            self.process.kill()
            self.process.wait()
            self.log.close()

    def disown(self) -> None:
        """Let go of the parent's worker, in a forked child. Its files stay open, on nothing."""
        nothing = os.open(os.devnull, os.O_RDWR)
        for pipe in self.pipes:
            if not pipe.closed:
                os.dup2(nothing, pipe.fileno(), inheritable=False)
        os.close(nothing)
        self.process.returncode = 0


class Pool:
    """The workers: one for each call that is under way, and one that waits for the next."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.idle: list[Worker] = []
        self.all: set[Worker] = set()
        self.inherited: list[Worker] = []

    @contextlib.contextmanager
    def worker(self) -> Iterator[Worker]:
        """Lend a worker. An exception ends it, since it may be in the middle of an answer."""
        with self.lock:
            worker = self.idle.pop() if self.idle else None
        if worker and (worker.process.poll() is not None or worker.variables != _variables()):
            self._stop(worker)
            worker = None
        if not worker:
            with self.lock:  # a fork waits, so that it knows of every pipe
                worker = Worker()
                self.all.add(worker)
        try:
            yield worker
        except BaseException:
            self._stop(worker)
            raise
        with self.lock:
            spare, self.idle = self.idle, [worker]
        for other in spare:
            self._stop(other)

    def _stop(self, worker: Worker) -> None:
        worker.stop()
        self.all.discard(worker)

    def close(self) -> None:
        """End the worker that waits."""
        with self.lock:
            spare, self.idle = self.idle, []
        for worker in spare:
            self._stop(worker)

    def after_fork(self) -> None:
        """Start afresh in a child."""
        for worker in self.all:
            worker.disown()
        self.inherited += self.all
        self.idle, self.all, self.lock = [], set(), threading.Lock()


POOL = Pool()
atexit.register(POOL.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lambda: POOL.lock.acquire(), after_in_parent=lambda: POOL.lock.release(), after_in_child=POOL.after_fork
    )
