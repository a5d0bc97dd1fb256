"""Progress of long work, on standard error. Quick work shows nothing."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Progress:
    """On a terminal, one line that is rewritten. Elsewhere, a new line every few seconds."""

    def __init__(self, title: str = "", enabled: bool = False) -> None:
        self._title, self._enabled = title, enabled
        self._terminal = sys.stderr.isatty()
        self._due = time.monotonic() + (0.5 if self._terminal else 2)
        self._shown = False

    def __call__(self, activity: str) -> None:
        now = time.monotonic()
        if not self._enabled or now < self._due:
            return
        self._due, self._shown = now + (0.1 if self._terminal else 3), True
        line = f"{self._title}: {activity}"
        sys.stderr.write(f"\r\x1b[K{line[:79]}" if self._terminal else line + "\n")
        sys.stderr.flush()

    def clear(self) -> None:
        if self._shown and self._terminal:
            sys.stderr.write("\r\x1b[K")


@contextmanager
def showing_progress(title: str) -> Iterator[Progress]:
    progress = Progress(title, enabled=True)
    try:
        yield progress
    finally:
        progress.clear()
