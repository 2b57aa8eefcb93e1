"""Visit calendars as arrays: one row for each place and week, which sees only the window that ends with that week."""

from typing import NamedTuple

import numpy as np

from mobsim.engine.routines.masks import WINDOW_WEEKS, Masks, count, from_first, latest, on_any_weekday, windows
from mobsim.engine.routines.visits import Sightings, VisitLog
from mobsim.support.compiled import Flags, Floats, Ints
from mobsim.support.scans import offsets_of, ranges

_DORMANT_WEEKS = 10  # a place that has not been visited for this long has no row
_TIMING_WEEKS = 12


class Sheet(NamedTuple):
    """A log as windows. It has a cell for each place and week that may have two visits in its window.

    A place's cells follow each other in order of time.
    """

    log: VisitLog
    is_wanted: Flags  # by week; the others get no rows
    observed: Masks  # by weekday and week
    away: Masks  # likewise, the observed days without any familiar place
    week: Ints  # by cell
    place_id: Ints
    earlier: Ints  # how many of the cells just before are the same place in the weeks just before
    days: Ints  # how many in the window have a visit
    seen: Masks  # by weekday and cell
    cell_of_visit: Ints  # -1 for a visit that shares no window with another

    @property
    def is_revisited(self) -> Flags:
        """By cell."""
        return (self.days >= 2) & self.is_wanted[self.week]

    def next_week(self, cells: Ints) -> tuple[Flags, Flags, Flags]:
        """Which of some recently visited cells have a next week; and for those, its visits and its observed days."""
        has_next = self.log.weeks.later[self.week[cells]] > 0
        following = cells[has_next] + 1
        return has_next, self.seen[:, following] & 1 == 1, self.observed[:, self.week[following]] & 1 == 1


class Calendars(NamedTuple):
    """By weekday and row."""

    week: Ints  # by row
    seen: Masks  # every visit, on poorly observed days too
    evidence: Masks  # days that can show an absence
    counted: Masks  # those from the week of the first visit on
    visited: Masks  # those with a visit
    arrival_s: Floats  # also by age in weeks; NaN where there is none
    dwell_s: Floats  # likewise
    usual_s: Floats  # the median arrival
    spread_s: Floats  # the range of the middle arrivals; NaN with fewer than two


def sheet_of(log: VisitLog, sightings: Sightings, away: Ints, is_wanted: Flags) -> Sheet:
    """The windows of a log. `away` has each week's days without a familiar place."""
    later, until_next = log.weeks.later[sightings.week], sightings.weeks_until_next
    shares_window = (np.minimum(sightings.weeks_since(1), until_next) < WINDOW_WEEKS) | (count(sightings.days) > 1)
    reach = np.minimum(later + 1, WINDOW_WEEKS)
    is_needed = shares_window & is_wanted[sightings.week + reach - 1]
    cells = np.minimum(reach, until_next).astype(np.int64) * is_needed
    key = ranges(sightings.key, sightings.key + cells)
    first_cell, cell = offsets_of(cells)[:-1], np.arange(len(key))
    place_id, week = np.divmod(key, len(is_wanted))
    begins = (np.diff(key, prepend=-2) > 1) | (log.weeks.earlier[week] == 0)
    earlier = cell - np.maximum.accumulate(cell * begins)
    days = np.zeros(len(cell), np.int64)
    days[first_cell[is_needed]] = sightings.days[is_needed]
    seen = windows(days, earlier)
    observed, away_masks = (windows(each, log.weeks.earlier) for each in (log.weeks.observed, away))
    cell_of_visit = np.where(is_needed, first_cell, -1)[sightings.of_visit]
    return Sheet(
        log, is_wanted, observed, away_masks, week, place_id, earlier, count(seen).sum(axis=0), seen, cell_of_visit
    )


def revisited_calendars(sheet: Sheet) -> tuple[Ints, Calendars]:
    """Rows for the places visited on two days or more, and the cell of each."""
    cells = np.flatnonzero(sheet.is_revisited & (on_any_weekday(sheet.seen) & latest(_DORMANT_WEEKS) > 0))
    earlier, visits = sheet.earlier[cells, None], sheet.log.visits
    ages = np.arange(min(_TIMING_WEEKS, earlier.max(initial=0) + 1))
    past = np.where(ages <= earlier, cells[:, None] - ages, -1)
    times = np.full((2, 7, len(sheet.week) + 1), np.nan)
    times[:, visits.weekday, sheet.cell_of_visit] = visits.arrival_s, visits.dwell_s
    times[..., -1] = np.nan
    arrival_s, dwell_s = times.take(past, axis=-1)
    return cells, calendars_of(sheet, sheet.week[cells], sheet.seen[:, cells], arrival_s, dwell_s)


def calendars_of(sheet: Sheet, week: Ints, seen: Masks, arrival_s: Floats, dwell_s: Floats) -> Calendars:
    """Rows from the visits `seen` as of each `week`, with the days that can show an absence."""
    # A holiday says nothing about the routines at home.
    evidence = sheet.observed[:, week] & (seen | ~sheet.away[:, week])
    counted = evidence & from_first(on_any_weekday(seen))
    early_s, usual_s, late_s = quantiles(arrival_s, 0.2, 0.5, 0.8)
    spread_s = np.where(late_s > early_s, late_s - early_s, np.nan)
    return Calendars(week, seen, evidence, counted, evidence & seen, arrival_s, dwell_s, usual_s, spread_s)


def known(values: Floats) -> Ints:
    """How many along the last axis are not NaN."""
    return np.einsum("...w->...", (values == values).view(np.uint8)).astype(np.int64)  # type: ignore[no-any-return]


def quantiles(values: Floats, *shares: float) -> list[Floats]:
    """Along the last axis, ignoring NaN. Each is one of the values, so two usual times do not blur into a third."""
    ordered, last = np.sort(values, axis=-1).ravel(), np.maximum(known(values) - 1, 0)
    start = np.arange(0, values.size, values.shape[-1]).reshape(last.shape)
    return [ordered[start + (last * share + 0.49).astype(np.int64)] for share in shares]


def pooled_median(values: Floats) -> Floats:
    """By row, over all weekdays and weeks."""
    return quantiles(values.transpose(1, 0, 2).reshape(-1, 7 * values.shape[2]), 0.5)[0]
