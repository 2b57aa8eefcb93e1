"""Keeping the garbage collector away from work that it only slows."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_YOUNG_OBJECTS = 50_000  # at Python's own 700, searching the libraries' objects takes a third of a short command


def collect_rarely() -> None:
    """For a process of our own: search for cycles seldom, and not at all when it ends."""
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)


@contextmanager
def without_cycle_search() -> Iterator[None]:
    """Pause the garbage collector. Frames have no cycles, and searching them costs as much as making them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
