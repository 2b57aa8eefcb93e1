"""Sets of weeks as bit masks. A window is a week and the 25 before it, and bit `n` is the one `n` weeks ago."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mobsim.support.compiled import Flags, Floats, Ints

Masks = NDArray[np.uint32]

WINDOW_WEEKS = 26
AGES = np.arange(WINDOW_WEEKS)
WEEKDAYS = np.arange(7)[:, None]  # along the first axis
_HALF = WINDOW_WEEKS // 2


def latest(weeks: Any) -> Masks:
    """So many of the window's latest weeks."""
    return np.asarray((1 << np.minimum(weeks, WINDOW_WEEKS).astype(np.int64)) - 1, np.uint32)


def count(masks: NDArray[np.integer[Any]]) -> Ints:
    return np.asarray(np.bitwise_count(masks), np.int64)


def after_last(masks: Masks) -> Masks:
    """The weeks after the newest one in each mask; all if it is empty."""
    return ~masks & (masks - np.uint32(1))


def from_first(masks: Masks) -> Masks:
    """The weeks from the oldest one in each mask on."""
    return latest(np.frexp(masks)[1])


def on_any_weekday(masks: Masks) -> Masks:
    return np.bitwise_or.reduce(masks, axis=0)  # type: ignore[no-any-return]


def by_age(masks: Masks) -> Flags:
    """One more axis, with a flag for each week of the window."""
    return masks[..., None] >> AGES.astype(np.uint32) & 1 == 1  # type: ignore[no-any-return]


def faded(masks: Masks, half_life_weeks: float) -> Floats:
    """The count, in which a week counts less the older it is."""
    sums = _faded_halves(half_life_weeks)
    older: Floats = sums.take(masks >> _HALF) * 0.5 ** (_HALF / half_life_weeks)
    return sums.take(masks & latest(_HALF)) + older


@cache
def _faded_halves(half_life_weeks: float) -> Floats:
    sums = np.zeros(1)
    for age in range(_HALF):
        sums = np.append(sums, sums + 0.5 ** (age / half_life_weeks))
    return sums


def windows(days: Ints, earlier: Ints) -> Masks:
    """By weekday and week, the window that ends with that week.

    Args:
        days: Each week's weekdays as a mask, with Monday lowest.
        earlier: How many of the weeks just before each one belong to the same series.
    """
    masks = (days >> WEEKDAYS & 1).astype(np.uint32)
    for known in (1, 2, 4, 8, 16):
        masks[:, known:] |= masks[:, :-known] << known
    return masks & latest(earlier + 1)
