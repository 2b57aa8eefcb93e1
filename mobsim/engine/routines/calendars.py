"""Visit calendars as arrays: one row for each place and week, which sees only the window that ends with that week."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mobsim.engine.routines.records import WINDOW_WEEKS, WeekRecord
from mobsim.support.compiled import Flags, Floats, Ints

AGE = np.arange(WINDOW_WEEKS)[::-1]  # in weeks, along a window
_DORMANT_WEEKS = 10  # a place that has not been visited for this long has no row
_TIMING_WEEKS = 12


class WeekRun(NamedTuple):
    """Some successive weeks of one person, and all their weeks before."""

    earlier: Sequence[WeekRecord]
    records: Sequence[WeekRecord]


class Sheet(NamedTuple):
    """Runs of equal length, of any people. The sheet's weeks are those of the first run, then of the second, and so on.

    Each run has places of its own, and a column for each of its weeks and for the window before them.
    """

    run_weeks: int
    week_indexes: Ints  # by week of the sheet; see `week_index`
    place_ids: Ints
    place_runs: Ints
    visited: Flags  # by weekday, place and column
    arrival_s: Floats  # likewise; NaN where there is none
    dwell_s: Floats
    observed: Flags  # by weekday, week of the sheet and week of its window
    away: Flags

    @property
    def place_weeks(self) -> Ints:
        """By place and week of its run, the week of the sheet."""
        return self.run_weeks * self.place_runs[:, None] + np.arange(self.run_weeks)

    def days_in_window(self, weeks: int = WINDOW_WEEKS) -> Ints:
        """By place and week of its run, the days with a visit in the `weeks` up to it."""
        counts: Ints = windows(self.visited.sum(axis=0))[..., -weeks:].sum(axis=-1)
        return counts


class Calendars(NamedTuple):
    """By weekday, row and week of the window, oldest first."""

    place: Ints  # by row; an index into the sheet
    week: Ints  # by row; of the sheet
    seen: Flags  # every visit, on poorly observed days too
    evidence: Flags  # days that can show an absence
    counted: Flags  # those from the week of the first visit on
    visited: Flags  # those with a visit
    arrival_s: Floats  # of the latest weeks only
    dwell_s: Floats


def windows(values: NDArray[Any]) -> NDArray[Any]:
    """A view with one more axis: the window that ends with each week of the run."""
    return np.lib.stride_tricks.sliding_window_view(values, WINDOW_WEEKS, axis=-1)


def sheet_of(runs: Sequence[WeekRun]) -> Sheet:
    """The visits of some runs of equal length as arrays."""
    blank = [WeekRecord(0, 0, ())] * WINDOW_WEEKS
    records = [
        one for run in runs for one in (*[*blank, *run.earlier[-WINDOW_WEEKS:]][1 - WINDOW_WEEKS :], *run.records)
    ]
    run_weeks, width = len(runs[0].records), len(records) // len(runs)
    visits = list(zip(*(visit for record in records for visit in record.visits), strict=True)) or [()] * 4
    place_id, weekday, arrivals_s, dwells_s = visits
    run, column = np.divmod(np.repeat(np.arange(len(records)), [len(record.visits) for record in records]), width)
    keys, place = np.unique(run << 32 | np.array(place_id, np.int64), return_inverse=True)
    shape, at = (7, len(keys), width), (np.array(weekday, np.int64), place, column)
    visited, arrival_s, dwell_s = np.zeros(shape, bool), np.full(shape, np.nan), np.full(shape, np.nan)
    visited[at], arrival_s[at], dwell_s[at] = True, np.array(arrivals_s, float), np.array(dwells_s, float)
    masks = np.array([(record.observed, record.away) for record in records]).T
    flags = (masks[:, None] >> np.arange(7)[:, None] & 1 == 1).reshape(2, 7, len(runs), width)
    observed, away = windows(flags).reshape(2, 7, -1, WINDOW_WEEKS)
    week_indexes = np.array([record.week for run in runs for record in run.records])
    return Sheet(run_weeks, week_indexes, keys & 2**32 - 1, keys >> 32, visited, arrival_s, dwell_s, observed, away)


def revisited_calendars(sheet: Sheet) -> Calendars:
    """Rows for the places visited on two days or more, by week of the sheet and then place."""
    place, week = np.nonzero((sheet.days_in_window() >= 2) & (sheet.days_in_window(_DORMANT_WEEKS) > 0))
    order = np.argsort(sheet.place_weeks[place, week], kind="stable")
    place, week = place[order], week[order]
    seen, arrival_s, dwell_s = (windows(values) for values in (sheet.visited, sheet.arrival_s, sheet.dwell_s))
    latest = (slice(None), place, week, slice(-_TIMING_WEEKS, None))
    weeks = sheet.place_weeks[place, week]
    return calendars_of(sheet, place, weeks, seen[:, place, week], arrival_s[latest], dwell_s[latest])


def calendars_of(sheet: Sheet, place: Ints, week: Ints, seen: Flags, arrival_s: Floats, dwell_s: Floats) -> Calendars:
    """Rows from the visits `seen` at each `place` and `week` of the sheet, with the days that can show an absence."""
    # A holiday says nothing about the routines at home.
    evidence = sheet.observed[:, week] & (seen | ~sheet.away[:, week])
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
