import io
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import tomogl
from tomogl._worker import POOL

# A run of hours, from an array that takes no memory.
ENDLESS = """
import signal, sys, numpy as np, tomogl
from tomogl._worker import POOL
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
signal.alarm(120)  # so that a failing test ends
def endless():
    scan = np.broadcast_to(np.hanning(4096).astype("f4"), (4096, 9999, 4096))
    tomogl.recon(scan, center="middle", signal="attenuation", backend="reference", roi=(0, 0, 999, 9), verbose=True)
"""


def python(script):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen([sys.executable, "-u", "-c", script], env=environment, **pipes)


def await_line(process, start):
    line = next(line for line in process.stdout if line.startswith(start))
    return line.split()


def gone(pid):
    """Wait until a process has ended. In a container it may stay a zombie."""
    for _ in range(1000):
        try:
            if ") Z " in Path(f"/proc/{pid}/stat").read_text():
                return True
        except OSError:
            return True
        time.sleep(0.01)
    return False


def test_ctrl_c_ends_the_call_and_the_next_works(scan):
    script = f"""
try:
    endless()
except KeyboardInterrupt:
    print("workers", len(POOL.all))
    print("center", tomogl.center({str(scan.path)!r}))
"""
    with python(ENDLESS + script) as process:
        await_line(process, "backend:")
        process.send_signal(signal.SIGINT)
        assert await_line(process, "workers")[1] == "0"
        assert float(await_line(process, "center 3")[1]) == tomogl.center(scan.path)
    assert process.returncode == 0


def test_nothing_is_left_after_kill_9():
    script = """
import os, time
tomogl.devices()
print("worker", POOL.idle[0].process.pid)
if (child := os.fork()) == 0:  # it must not keep the worker's pipes open
    time.sleep(60)
    os._exit(0)
print("child", child)
endless()
"""
    shared = set(os.listdir("/dev/shm"))
    with python(ENDLESS + script) as process:
        worker, child = (int(await_line(process, name)[1]) for name in ("worker", "child"))
        await_line(process, "backend:")
        process.kill()
        ended = gone(worker)
        os.kill(child, signal.SIGKILL)
    assert ended and set(os.listdir("/dev/shm")) == shared and os.listdir() == []


def test_a_crashed_worker_is_an_exception(scan):
    class Fatal:
        shape, dtype = scan.data.shape, scan.data.dtype

        def __getitem__(self, box):
            for worker in POOL.all:
                worker.process.kill()
            return scan.data[box]

    with pytest.raises(tomogl.Error, match="worker was killed"):
        tomogl.recon(Fatal(), scan.theta, flats=scan.flats)
    want = tomogl.center(scan.path)
    POOL.idle[0].process.kill()
    POOL.idle[0].process.wait()
    assert tomogl.center(scan.path) == want


def test_an_arrays_own_exception_reaches_the_caller(scan):
    class Unreadable:
        shape, dtype = scan.data.shape, scan.data.dtype

        def __getitem__(self, box):
            raise OSError("the disk has gone")

    with pytest.raises(OSError, match="the disk has gone"):
        tomogl.recon(Unreadable(), scan.theta)
    assert tomogl.devices()[-1]["id"] == "cpu"


def test_the_pipes_serve_where_memory_cannot_be_copied(scan, monkeypatch):
    def both():
        return [f(scan.data, scan.theta, flats=scan.flats, memory="4MiB") for f in (tomogl.recon, tomogl.prepare)]

    want = both()
    monkeypatch.setattr("tomogl._worker._LIBC", None)
    monkeypatch.setattr("tomogl._arrays.Loan._place", lambda _: {"address": 8, "owner": os.getpid()})  # unreadable
    assert all(map(np.array_equal, both(), want))


def test_one_worker_serves_call_after_call(scan):
    tomogl.devices()
    first = POOL.idle[0]
    with pytest.raises(tomogl.Error):
        tomogl.recon(scan.path, slices=99)
    tomogl.recon(scan.path, slices=0)
    assert POOL.all == {first}


def slice_of(path, row):
    return tomogl.recon(path, slices=row)[0]


@pytest.mark.filterwarnings("ignore:This process.*is multi-threaded")
def test_threads_and_forks(scan):
    want, arguments = tomogl.recon(scan.path)[:6], [(scan.path, row) for row in range(6)]
    with ThreadPoolExecutor(3) as threads:
        assert np.array_equal(list(threads.map(slice_of, *zip(*arguments, strict=True))), want)
    with multiprocessing.get_context("fork").Pool(2) as forks:
        assert np.array_equal(forks.starmap(slice_of, arguments), want)
    assert np.array_equal(slice_of(scan.path, 1), want[1]) and len(POOL.all) == 1


def test_progress_shows_on_a_terminal_and_goes(scan, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    clock = iter(range(10**6))
    monkeypatch.setattr("tomogl._call.monotonic", lambda: next(clock))
    for stream, quiet, shown in ((Terminal(), False, True), (Terminal(), True, False), (io.StringIO(), False, False)):
        monkeypatch.setattr(sys, "stderr", stream)
        tomogl.recon(scan.path, quiet=quiet)
        assert ("40/40" in stream.getvalue() and stream.getvalue().endswith(" \r")) == shown
