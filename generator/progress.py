"""Progress of long work, on standard error. Quick work shows nothing."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Progress:
    """Call it with what is going on now. That costs nothing; `showing_progress` prints it."""

    def __init__(self) -> None:
        self.activity = "reading the spec"
        self.notices: list[str] = []

    def __call__(self, activity: str) -> None:
        self.activity = activity


@contextmanager
def showing_progress(title: str) -> Iterator[Progress]:
    """Shows progress: on a terminal in one line, and elsewhere in a new one every few seconds.

    The notices follow when the work has ended.
    """
    progress, done, start = Progress(), threading.Event(), time.monotonic()
    terminal = sys.stderr.isatty()

    def show() -> None:
        while not done.wait(0.3 if terminal else 3):
            line = f"{title}: {progress.activity} ({time.monotonic() - start:.0f} s)"
            sys.stderr.write(f"\r\x1b[K{line[:79]}" if terminal else line + "\n")
            sys.stderr.flush()

    printer = threading.Thread(target=show, daemon=True)
    printer.start()
    try:
        yield progress
    finally:
        done.set()
        printer.join()
        sys.stderr.write("\r\x1b[K" * terminal)
        sys.stderr.writelines(f"{notice}\n" for notice in dict.fromkeys(progress.notices))
