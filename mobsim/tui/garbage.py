"""Collecting garbage between keys. Python's own schedule would stop one key in a few for 20 to 200 ms."""

import gc

_MOST_SEARCHED = 20_000  # objects; a picture leaves a few thousand
_PICTURES_PER_FULL_SEARCH = 20


def after_picture() -> None:
    """Search what is new. If that is much, it is libraries or frames, which have no cycles: they are set aside."""
    if len(gc.get_objects(0)) > _MOST_SEARCHED:
        gc.freeze()
    else:
        gc.collect(1)


def in_pause() -> None:
    """Now and then, also search what earlier pictures had in use. What survives is set aside, to keep that short."""
    if gc.get_count()[2] > _PICTURES_PER_FULL_SEARCH:
        after_picture()
        gc.collect()
        gc.freeze()
