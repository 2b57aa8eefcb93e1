"""Collecting garbage between keys. Python's own schedule would stop one key in a few for 20 to 200 ms."""

import gc

_FEW_OBJECTS, _MANY_OBJECTS = 1_000, 20_000  # a picture leaves a few thousand
_SEARCHES_PER_FULL_ONE = 20


def collect_new() -> None:
    """Search the objects made since the last call. Very many are libraries or frames, and are set aside unsearched."""
    count = gc.get_count()[0]  # `get_objects` would hold another thread's half-built tuple, which then cannot grow
    if count > _MANY_OBJECTS:
        gc.freeze()
    elif count > _FEW_OBJECTS:
        gc.collect(1)


def collect_in_pause() -> None:
    """Now and then, also search what earlier pictures had in use. What survives is set aside, to keep that short."""
    collect_new()
    if gc.get_count()[2] > _SEARCHES_PER_FULL_ONE:
        gc.collect()
        gc.freeze()
