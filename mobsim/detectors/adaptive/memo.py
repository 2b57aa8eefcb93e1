"""Remembering what was read from a week: it is immutable, and is read again for as long as it is in the history."""

from collections.abc import Callable
from typing import TypeVar

from mobsim.detectors.protocol import HISTORY_WEEKS
from mobsim.model.frames.week import Week

_Value = TypeVar("_Value")


def once_per_week(read: Callable[[Week], _Value]) -> Callable[[Week], _Value]:
    """`read`, with its latest results kept by the week's identity: a week is too large to hash."""
    known: dict[int, tuple[_Value, Week]] = {}  # holding the week keeps its id from being used again

    def remembered(week: Week) -> _Value:
        if (entry := known.get(id(week))) is None:
            if len(known) > 8 * HISTORY_WEEKS:
                known.clear()
            entry = known[id(week)] = read(week), week
        return entry[0]

    return remembered
