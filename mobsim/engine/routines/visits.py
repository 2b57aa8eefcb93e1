"""What routines see of the diary: visits and observed days. Sets of weekdays are bit masks, with Monday lowest."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.model.frames.routines import week_index
from mobsim.model.measures import Measures
from mobsim.settings.routines import RoutineSettings
from mobsim.support.compiled import Floats, Ints

_USUAL_DAY_SHARE = 0.9
_SHORTEST_USUAL_DAY_S = 8 * 3600


class Weeks(NamedTuple):
    """The weeks of some people, one person after another. A row of it is what this package calls a `week`."""

    earlier: Ints  # how many weeks the person has before it
    calendar_week: Ints  # see `week_index`
    observed: Ints  # the days that can show an absence

    @property
    def first_rows(self) -> Ints:
        return np.flatnonzero(self.earlier == 0)

    @property
    def later(self) -> Ints:
        """How many weeks the person has after each."""
        lengths = np.diff(self.first_rows, append=len(self.earlier))
        return np.repeat(lengths - 1, lengths) - self.earlier  # type: ignore[no-any-return]


class Visits(NamedTuple):
    """A row for all of one day's activities at a place."""

    week: Ints
    place_id: Ints
    weekday: Ints
    arrival_s: Floats  # NaN if the arrival was not seen
    dwell_s: Floats  # likewise


class VisitLog(NamedTuple):
    weeks: Weeks
    visits: Visits

    def in_parts(self, weeks: int) -> Iterator["VisitLog"]:
        """Logs of whole people, with about so many weeks each."""
        firsts = self.weeks.first_rows
        starts = firsts[np.diff(firsts // weeks, prepend=-1) > 0].tolist()
        for start, stop in pairwise([*starts, len(self.weeks.earlier)]):
            inside = (self.visits.week >= start) & (self.visits.week < stop)
            visits = Visits._make(column[inside] for column in self.visits)
            own_weeks = Weeks._make(column[start:stop] for column in self.weeks)
            yield VisitLog(own_weeks, visits._replace(week=visits.week - start))


class Sightings(NamedTuple):
    """A row for each week in which a place is visited, by place and then week."""

    key: Ints  # rises by 1 from a week to the next at one place
    week: Ints
    place_id: Ints
    days: Ints
    earlier: Ints  # as in `Weeks`
    of_visit: Ints  # by visit: its row here

    def weeks_since(self, back: int) -> Floats:
        """Since the place's sighting that is so many before this one. Infinite if there is none."""
        weeks = np.full(len(self.key), np.inf)
        weeks[back:] = self.key[back:] - self.key[:-back]
        return np.where(weeks <= self.earlier, weeks, np.inf)

    @property
    def weeks_until_next(self) -> Floats:
        return np.roll(self.weeks_since(1), -1)


def sightings_of(log: VisitLog) -> Sightings:
    weeks, visits = len(log.weeks.earlier), log.visits
    key, of_visit = np.unique(visits.place_id * weeks + visits.week, return_inverse=True)
    place_id, week = np.divmod(key, weeks)
    days = np.bincount(of_visit, 1 << visits.weekday).astype(np.int64)
    return Sightings(key, week, place_id, days, log.weeks.earlier[week], of_visit)


def visit_log(measures: Measures, rules: RoutineSettings) -> VisitLog:
    """A batch's visits, at most one for each place and day, and which of its days were observed."""
    keys, week_row = ["day_row", "place_id"], pl.col("day_row") // 7
    arrivals = (
        measures.arrivals.group_by(keys)
        .agg(pl.first("after_gap", "clock_s"), pl.sum("duration_s"))
        .select(*keys, pl.when(~pl.col("after_gap")).then(pl.col("clock_s", "duration_s")))
    )
    homes = measures.places.filter(purpose="home").select("week_row", "place_id", is_home=True)
    # The small hours of a night out or a night shift belong to the day before.
    overnight = (
        measures.place_days.join(arrivals, keys, "anti")
        .with_columns(week_row=week_row)
        .join(homes, ["week_row", "place_id"], "left")
        .filter(pl.col("is_home") | (pl.col("duration_s") >= rules.min_overnight_s))
    )
    visits = pl.concat([arrivals, overnight[keys]], how="diagonal").sort(keys)
    columns = visits.select(week_row, "place_id", (pl.col("day_row") % 7).alias("weekday"), "clock_s", "duration_s")
    weeks = Weeks(
        measures.weeks["number"].to_numpy() - 1,
        np.array([week_index(monday) for monday in measures.weeks["monday"]], np.int64),
        _observed(measures.days["observed_s"].to_numpy().reshape(-1, 7), rules),
    )
    return VisitLog(weeks, Visits._make(column.to_numpy() for column in columns))


def _observed(observed_s: Floats, rules: RoutineSettings) -> Ints:
    usual_s = np.sort(observed_s, axis=1)[:, 3:4]
    # Else a phone that is off every night would never show a routine.
    enough_s = np.where(usual_s >= _SHORTEST_USUAL_DAY_S, _USUAL_DAY_SHARE * usual_s, np.inf)
    return (observed_s >= np.minimum(rules.min_observed_s, enough_s)) @ (1 << np.arange(7))
