"""One line on a terminal that says how far long work has come. Only the command line turns it on."""

import os
import sys
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager, suppress
from time import monotonic
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 1.0
"""A command that ends sooner shows nothing."""
_REDRAW_SECONDS = 0.1
_ERASE = "\r\x1b[K"


class _Line:
    def __init__(self) -> None:
        self._quiet_until = monotonic() + QUIET_SECONDS
        self._is_drawn = False

    def follow(self, items: Iterable[T], label: str, total: int | None) -> Iterator[T]:
        due = max(self._quiet_until, monotonic() + _REDRAW_SECONDS)
        of_total = "" if total is None else f" of {total:,}"
        has_drawn = False
        try:
            for done, item in enumerate(items):
                if monotonic() >= due:
                    self._draw(f"{label}: {done:,}{of_total}")
                    has_drawn = True
                    due = monotonic() + _REDRAW_SECONDS
                yield item
        finally:
            # A short loop inside a long one leaves the long one's line alone.
            if has_drawn:
                self.erase()

    def erase(self) -> None:
        if self._is_drawn:
            self._draw("")

    def _draw(self, text: str) -> None:
        self._is_drawn = bool(text)
        # A terminal that was closed must not stop the work.
        with suppress(OSError):
            print(_ERASE + text, end="", file=sys.stderr, flush=True)


_line: _Line | None = None


@contextmanager
def show_progress() -> Iterator[None]:
    """Let `track` draw on stderr, if that is a terminal."""
    global _line
    if sys.stderr and sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        _line = _Line()
    try:
        yield
    finally:
        if _line:
            _line.erase()
        _line = None


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """The same items. While they are worked through, a terminal reads "Label: 120 of 4,000"."""
    if _line is None:
        return items
    if isinstance(items, Sized):
        total = len(items)
    return _line.follow(items, label, total)
