"""One call of a worker, from the request to the result."""

import logging
import os
import sys
from collections.abc import Mapping
from time import monotonic
from typing import Any

import numpy as np

from ._errors import Error, abridged, in_python, warn
from ._request import Request, repeating, request
from ._types import Details, Volume
from ._worker import POOL, Worker

_LOG = logging.getLogger("tomogl")


class Progress:
    """A line on a terminal or in a notebook, once a call has taken a while."""

    def __init__(self, quiet: bool) -> None:
        self.shown = ""
        watched = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self.next = monotonic() + 0.5 if watched and not quiet else float("inf")

    def show(self, task: str, done: int, total: int) -> None:
        """Draw the line, at most ten times a second."""
        if monotonic() >= self.next:
            self.next = monotonic() + 0.1
            self._draw(f"{task} |{'#' * (30 * done // max(total, 1)):<30}| {done}/{total}")

    def clear(self) -> None:
        """Take the line away."""
        if self.shown:
            self._draw("")

    def _draw(self, line: str) -> None:
        print(f"\r{line:<{len(self.shown)}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self.shown = line


def call(request: Request) -> tuple[Any, Volume | None]:
    """Return a request's result, and its samples if it has any."""
    progress, volume = Progress(request.quiet), None
    try:
        with POOL.worker() as worker:
            if request.loans:
                worker.admit()
            worker.send(
                {
                    "command": request.command,
                    "dir": os.getcwd(),
                    "input": request.input,
                    "config": request.config,
                    "settings": request.settings,
                    "arrays": {name: loan.describe() for name, loan in request.loans.items()},
                }
            )
            while "result" not in (event := worker.receive()) and "error" not in event:
                if "volume" in event:
                    volume = np.empty(event["volume"], np.float32)
                elif "slab" in event and volume is not None:
                    _store(worker, volume, event, request.command != "recon")
                elif "read" in event:
                    worker.send({"reply": "follow"})
                    for piece in request.loans[event["read"]].read(event["origin"], event["shape"]):
                        worker.write(piece.reshape(-1).view(np.uint8))
                else:
                    _tell(event, progress, request.verbose)
    finally:
        progress.clear()
    if "error" in event:
        raise Error(abridged(in_python(event["error"])))
    return event["result"], volume


def decided(command: str, data: Any, keywords: Mapping[str, Any]) -> tuple[Any, Details, dict[str, Any]]:
    """Make a run's guesses. Return its plan, its details, and the keywords that make a part of it without a word."""
    keywords = dict(keywords, details=False)
    plan, _ = call(request(command + ":plan", data, keywords))
    details = plan["summary"] | plan["said"] | {"settings": repeating(plan["settings"], keywords)}
    accepted = request(command, data, keywords).settings.get("accept", "").split(",") + details["warning_codes"]
    silent = {"accept": list(filter(None, accepted)) or None, "quiet": True, "verbose": False}
    return plan, details, keywords | details["settings"] | silent


def _store(worker: Worker, volume: Volume, event: dict[str, Any], sinograms: bool) -> None:
    """Take a slab of slices, or of the sinograms of some rows."""
    images = volume.swapaxes(0, 1) if sinograms else volume
    place = images[event["slab"] :][: event["samples"] // images[0].size]
    slab = place if place.flags.c_contiguous else np.empty(place.shape, np.float32)
    if "address" not in event:
        worker.fill(slab)
    elif worker.copy(slab, event["address"]):
        worker.send({"reply": "copied"})
    else:
        worker.send({"reply": "through"})
        return
    if slab is not place:
        place[...] = slab


def _tell(event: dict[str, Any], progress: Progress, verbose: bool) -> None:
    if "progress" in event:
        progress.show(event["progress"], event["done"], event["total"])
    elif "warning" in event:
        progress.clear()
        warn(in_python(event["warning"]), event["code"])
    elif "note" in event and (verbose or _LOG.isEnabledFor(logging.INFO)):
        progress.clear()
        _LOG.info("%s", note := in_python(event["note"]))
        if verbose:
            print(note, file=sys.stderr)
