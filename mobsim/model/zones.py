"""Time zone rules for arrays of times. They are those of the tzdata package, which are newer than polars' own."""

from bisect import bisect_left
from datetime import UTC, datetime
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from mobsim.model.weeks import DAY_S
from mobsim.support.compiled import Ints


class _Transitions(NamedTuple):
    changes_us: Ints
    offsets_us: Ints  # before the first change, and after each


def utc_offsets(instants_us: Ints, zone: str) -> Ints:
    """What to add to each instant, in microseconds since 1970, to get the time on the zone's clocks."""
    rules = _rules_around(instants_us, zone)
    return rules.offsets_us[np.searchsorted(rules.changes_us, instants_us, "right")]


def instants_of(clock_us: Ints, zone: str) -> tuple[Ints, Ints]:
    """The first and the last instant at which the zone's clocks show each time.

    They differ in the hour that autumn repeats. A time that spring skips is read on the clock from before.
    """
    changes, offsets = _rules_around(clock_us, zone)
    first, last = (
        clock_us - offsets[np.searchsorted(changes + pick(offsets[:-1], offsets[1:]), clock_us, "right")]
        for pick in (np.maximum, np.minimum)
    )
    return first, np.maximum(first, last)


def _rules_around(times_us: Ints, zone: str) -> _Transitions:
    ends = (times_us.min() // 10**6 - DAY_S, times_us.max() // 10**6 + DAY_S) if len(times_us) else (0, 0)
    return _rules(zone, *(datetime.fromtimestamp(int(end), UTC).year for end in ends))


@lru_cache(maxsize=1024)
def _rules(zone: str, first_year: int, last_year: int) -> _Transitions:
    rules = ZoneInfo(zone)

    def offset_s(instant_s: int) -> int:
        offset = datetime.fromtimestamp(instant_s, rules).utcoffset()
        return int(offset.total_seconds()) if offset else 0

    def change_after(day_s: int) -> int:
        before = offset_s(day_s)
        return day_s + bisect_left(range(day_s, day_s + DAY_S), True, key=lambda at: offset_s(at) != before)

    start, end = (int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) for year in (first_year, last_year + 1))
    days = ((day, offset_s(day)) for day in range(start, end + 1, DAY_S))
    changes = [change_after(day) for (day, before), (_, after) in pairwise(days) if before != after]
    offsets = [offset_s(instant) for instant in (start, *changes)]
    return _Transitions(np.array(changes, np.int64) * 10**6, np.array(offsets, np.int64) * 10**6)
