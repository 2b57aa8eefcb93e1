"""Each row's best candidate timeslots, and the record of how they were kept."""

from typing import NamedTuple

import numpy as np

from mobsim.engine.routines.calendars import AGE, Calendars
from mobsim.engine.routines.periods import DUE, PERIOD
from mobsim.engine.routines.records import WINDOW_WEEKS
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
    calendars: Calendars, rhythm: Ints, chosen: Flags, span: Flags, min_occurrences: int
) -> TimeslotChoice:
    """Count the due days in each row's `span` of weeks, and drop the timeslots that occurred too seldom."""
    due = DUE[rhythm]
    kept, counted = due & calendars.visited, due & calendars.counted
    since_kept = np.where(kept.any(axis=-1), kept[..., ::-1].argmax(axis=-1), WINDOW_WEEKS)
    misses = (counted & (since_kept[..., None] > AGE)).sum(axis=-1)
    weeks_kept = kept @ (1 << AGE) * chosen
    together = np.bitwise_or.reduce(weeks_kept * (rhythm[:, None] == rhythm), axis=1)
    chosen = chosen & (np.bitwise_count(weeks_kept) >= 2) & (np.bitwise_count(together) >= min_occurrences)
    return TimeslotChoice(rhythm, chosen, (kept & span).sum(axis=-1), (counted & span).sum(axis=-1), misses)


def longest_period(candidates: TimeslotChoice) -> Ints:
    return (PERIOD[candidates.rhythm] * candidates.chosen).max(axis=0)  # type: ignore[no-any-return]
