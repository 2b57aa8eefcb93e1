"""Each row's best candidate timeslots, and the record of how they were kept."""

from typing import NamedTuple

import numpy as np

from mobsim.engine.routines.calendars import Calendars
from mobsim.engine.routines.masks import Masks, after_last, count
from mobsim.engine.routines.periods import DUE, PERIOD
from mobsim.support.compiled import Flags, Floats, Ints


class TimeslotChoice(NamedTuple):
    """By weekday and row. Weekdays that are chosen and share a rhythm are one timeslot."""

    rhythm: Ints
    chosen: Flags
    hits: Ints  # due days with a visit, since the pattern began
    tries: Ints  # due days that count, since then
    misses: Ints  # due days without a visit, since the last with one


class Classification(NamedTuple):
    """Each row's timeslots, how sure it is that they are regular, and how well they are kept."""

    candidates: TimeslotChoice
    regularity: Floats  # by row; 0 without a candidate
    kept: Floats  # by weekday and row; the chance of a visit when its rhythm is due

    def regular_days(self, min_regularity: float) -> Flags:
        return self.candidates.chosen & (self.regularity >= min_regularity)


def count_due_days(
    calendars: Calendars, rhythm: Ints, chosen: Flags, span: Masks, min_occurrences: int
) -> TimeslotChoice:
    """Count the due days in each row's `span` of weeks, and drop the timeslots that occurred too seldom."""
    due = DUE[rhythm]
    kept, counted = due & calendars.visited, due & calendars.counted
    together = np.bitwise_or.reduce(kept * chosen * (rhythm[:, None] == rhythm), axis=1)
    chosen = chosen & (count(kept) >= 2) & (count(together) >= min_occurrences)
    return TimeslotChoice(rhythm, chosen, count(kept & span), count(counted & span), count(counted & after_last(kept)))


def longest_period(candidates: TimeslotChoice) -> Ints:
    return (PERIOD[candidates.rhythm] * candidates.chosen).max(axis=0)  # type: ignore[no-any-return]
