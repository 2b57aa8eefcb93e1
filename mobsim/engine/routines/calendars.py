"""Visit calendars as arrays: one row for each place and week, which sees only the window that ends with that week."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mobsim.engine.routines.state import WINDOW_WEEKS, WeekRecord
from mobsim.support.compiled import Flags, Floats, Ints

AGE = np.arange(WINDOW_WEEKS)[::-1]  # in weeks, along a window
_DORMANT_WEEKS = 10  # a place that has not been visited for this long has no row
_TIMING_WEEKS = 12


class Sheet(NamedTuple):
    """A run of weeks and the window before it, by weekday, place and week."""

    place_ids: Ints
    visited: Flags
    arrival_s: Floats  # NaN where there is none
    dwell_s: Floats
    observed: Flags  # by weekday and week
    away: Flags

    def days_in_window(self, weeks: int = WINDOW_WEEKS) -> Ints:
        """By place and week of the run, the days with a visit in the `weeks` up to it."""
        counts: Ints = windows(self.visited.sum(axis=0))[..., -weeks:].sum(axis=-1)
        return counts


class Calendars(NamedTuple):
    """By weekday, row and week of the window, oldest first."""

    place: Ints  # by row; an index into the sheet
    week: Ints  # by row; counted from the start of the run
    seen: Flags  # every visit, on poorly observed days too
    evidence: Flags  # days that can show an absence
    counted: Flags  # those from the week of the first visit on
    visited: Flags  # those with a visit
    arrival_s: Floats  # of the latest weeks only
    dwell_s: Floats


def windows(values: NDArray[Any]) -> NDArray[Any]:
    """A view with one more axis: the window that ends with each week of the run."""
    return np.lib.stride_tricks.sliding_window_view(values, WINDOW_WEEKS, axis=-1)


def sheet_of(earlier: Sequence[WeekRecord], run: Sequence[WeekRecord]) -> Sheet:
    records = [*[WeekRecord(0, 0, ())] * WINDOW_WEEKS, *earlier][1 - WINDOW_WEEKS :] + list(run)
    columns = list(zip(*(visit for record in records for visit in record.visits), strict=True)) or [()] * 4
    week = np.repeat(np.arange(len(records)), [len(record.visits) for record in records])
    place_ids, place = np.unique(np.array(columns[0], np.int64), return_inverse=True)
    shape, at = (7, len(place_ids), len(records)), (np.array(columns[1], np.int64), place, week)
    visited, arrival_s, dwell_s = np.zeros(shape, bool), np.full(shape, np.nan), np.full(shape, np.nan)
    visited[at], arrival_s[at], dwell_s[at] = True, np.array(columns[2], float), np.array(columns[3], float)
    masks = np.array([(record.observed, record.away) for record in records]).T
    observed, away = masks[:, None] >> np.arange(7)[:, None] & 1 == 1
    return Sheet(place_ids, visited, arrival_s, dwell_s, observed, away)


def revisited_calendars(sheet: Sheet) -> Calendars:
    """Rows for the places visited on two days or more, by week and then place."""
    week, place = np.nonzero(((sheet.days_in_window() >= 2) & (sheet.days_in_window(_DORMANT_WEEKS) > 0)).T)
    seen, arrival_s, dwell_s = (windows(values) for values in (sheet.visited, sheet.arrival_s, sheet.dwell_s))
    latest = (slice(None), place, week, slice(-_TIMING_WEEKS, None))
    return calendars_of(sheet, place, week, seen[:, place, week], arrival_s[latest], dwell_s[latest])


def calendars_of(sheet: Sheet, place: Ints, week: Ints, seen: Flags, arrival_s: Floats, dwell_s: Floats) -> Calendars:
    # A holiday says nothing about the routines at home.
    evidence = windows(sheet.observed)[:, week] & (seen | ~windows(sheet.away)[:, week])
    is_known = np.logical_or.accumulate(seen.any(axis=0), axis=-1)
    return Calendars(place, week, seen, evidence, evidence & is_known, evidence & seen, arrival_s, dwell_s)


def quantiles(values: Floats, *shares: float) -> list[Floats]:
    """Along the last axis, ignoring NaN. Each is one of the values, so two usual times do not blur into a third."""
    ordered = np.sort(values, axis=-1).ravel()
    last = np.maximum(np.count_nonzero(values == values, axis=-1) - 1, 0)
    start = np.arange(0, values.size, values.shape[-1]).reshape(last.shape)
    return [ordered[start + (last * share + 0.49).astype(np.int64)] for share in shares]


def pooled(values: Floats) -> Floats:
    """By row, the values of all weekdays and weeks."""
    return values.transpose(1, 0, 2).reshape(-1, 7 * values.shape[2])
