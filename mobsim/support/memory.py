"""Keeping the garbage collector and the allocators from slowing work down."""

import atexit
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

_YOUNG_OBJECTS = 50_000  # at Python's own 700, searching the libraries' objects takes a third of a short command
_LARGE_BLOCK = 32_000_000


def tune_memory() -> None:
    """For a process of our own, before it imports polars: search for cycles seldom, and reuse freed memory."""
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)
    # Pages that go back to the system between two batches must be faulted in again, which is a tenth of a run.
    arenas = max(1, (os.cpu_count() or 1) // 2)  # each keeps pages of its own, and polars' allocator has four a core
    os.environ.setdefault("_RJEM_MALLOC_CONF", f"dirty_decay_ms:3000,muzzy_decay_ms:3000,narenas:{arenas}")
    bytes(_LARGE_BLOCK)  # once glibc has freed a block of this size, it keeps smaller ones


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
