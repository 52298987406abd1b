"""A progress bar for long calls."""

import multiprocessing
import sys
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Any

QUIET_SECONDS = 3.0
_LAYOUT = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left"


class Progress:
    """A context that gives the core's `on_progress`, which the core calls only in long runs.

    The bar appears after `QUIET_SECONDS` if a person is watching, and is erased at the end. A
    forced one appears at once, wherever the output goes, and stays.
    """

    def __init__(self, label: str, is_forced: bool) -> None:
        self._label = label
        self._is_forced = is_forced
        self._due = time.monotonic() + QUIET_SECONDS
        self._bar: Any = None

    def __enter__(self) -> Callable[[float], None]:
        if self._is_forced:
            self._open(0.0)
        return self._update

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._bar is not None:
            if failure is None:
                self._bar.n = 1.0
            self._bar.close()

    def _update(self, share: float) -> None:
        if self._bar is not None:
            self._bar.update(share - self._bar.n)
        elif time.monotonic() >= self._due and _is_watched():
            self._open(share)

    def _open(self, share: float) -> None:
        self._bar = _bar_class()(
            desc=self._label,
            total=1.0,
            initial=share,
            leave=self._is_forced,
            bar_format=_LAYOUT,
            miniters=0,
            smoothing=0,
        )


@cache
def _bar_class() -> Any:
    from tqdm import tqdm  # Most runs never show a bar, and need not import it.
    from tqdm.std import TqdmDefaultWriteLock

    class Bar(tqdm):
        monitor_interval = 0  # The core calls often enough, so no thread need watch the bar.

    # tqdm's default is this lock and one of multiprocessing, whose making fixes the start method.
    Bar.set_lock(TqdmDefaultWriteLock.th_lock)
    return Bar


def _is_watched() -> bool:
    """Tell whether this is no worker, and its errors go to a terminal or a notebook."""
    if multiprocessing.parent_process() or threading.current_thread() != threading.main_thread():
        return False
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return is_notebook or bool(getattr(sys.stderr, "isatty", bool)())
