"""Runs the engine so that Ctrl-C stops it, and shows how far it has come."""

import json
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from . import _native
from ._request import Buffers, Settings, Subject, Values

T = TypeVar("T")
Json = dict[str, Any]
Check = tuple[str, list[str] | None, Callable[[Buffers], object]]
SECONDS_BETWEEN_LINES = 0.1


def interruptible(work: Callable[[_native.Cancel], T]) -> T:
    """Python handles a signal only on its main thread, so that thread just waits."""
    cancel = _native.Cancel()
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(work, cancel).result()
        finally:
            cancel.request()


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook's cell."""
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


class ProgressLine:
    """One line of standard error, which is written over."""

    def __init__(self) -> None:
        self.start = time.monotonic()
        self.last = 0.0
        self.width = 0

    def show(self, progress: Json) -> None:
        now = time.monotonic()
        if now - self.last < SECONDS_BETWEEN_LINES:
            return
        self.last = now
        text = f"cltune: {now - self.start:.0f} s, {progress['tried']:,} of {progress['planned']:,}"
        text += " rewritten configs" if progress["is_rewritten"] else " configs"
        if progress["best_ns"] is not None:
            text += f", best {progress['best_ns'] / 1e6:.3g} ms"
        print(f"\r{text:{self.width}}", end="", file=sys.stderr, flush=True)
        self.width = len(text)

    def clear(self) -> None:
        if self.width:
            print(f"\r{'':{self.width}}\r", end="", file=sys.stderr, flush=True)


def run_sweep(
    request: tuple[Subject, Settings, Values],
    check: Check | None,
    shows_progress: bool,
    on_trial: Callable[[Json], None] | None = None,
) -> tuple[Json, _native.Profile]:
    line = ProgressLine()

    def on_progress(text: str) -> None:
        progress = json.loads(text)
        if on_trial and progress["trial"]:
            on_trial(progress["trial"])
        if shows_progress:
            line.show(progress)

    try:
        found, profile = interruptible(
            lambda cancel: _native.sweep(request, cancel, on_progress, check)
        )
    finally:
        line.clear()
    return json.loads(found), profile
