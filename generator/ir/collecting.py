"""Programs are millions of small tuples that form no cycles.

At its usual pace Python's cycle collector walks them again and again, for a seventh of the time.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Also a decorator. The pace is put back afterwards, since the process may be a user's."""
    usual = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
