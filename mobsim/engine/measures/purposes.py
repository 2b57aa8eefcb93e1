"""What a place is for, from time of day, dwell and regularity so far."""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import polars as pl

from mobsim.model.weeks import DAY_S
from mobsim.settings.engine import Purposes

_HOUR_S = 3600
_NIGHT_END_S = 6 * _HOUR_S
_OFFICE_HOURS_S = (5 * _HOUR_S, 17 * _HOUR_S)  # when a working day begins
_SHIFT_S = 6 * _HOUR_S
_OFF_HOURS_WEIGHT = 0.3


class _WeekAtPlace(NamedTuple):
    week_row: int
    place_id: int
    number: int
    visits: int
    off_hours_visits: int
    duration_s: float
    home_s: float
    work_s: float
    given_purpose: str | None


@dataclass(slots=True)
class _Evidence:
    """What a place has shown so far. The evidence for home and work fades, and is as of week `number`."""

    id: int
    number: int
    purpose: str = "other"
    visits: int = 0
    off_hours_visits: int = 0
    duration_s: float = 0.0
    home_s: float = 0.0
    work_s: float = 0.0
    given_purpose: str | None = None

    def add(self, week: _WeekAtPlace, rules: Purposes) -> None:
        fade = self.fade(week.number, rules)
        self.number, self.given_purpose = week.number, week.given_purpose or self.given_purpose
        self.home_s, self.work_s = self.home_s * fade + week.home_s, self.work_s * fade + week.work_s
        self.visits += week.visits
        self.off_hours_visits += week.off_hours_visits
        self.duration_s += week.duration_s

    def fade(self, number: int, rules: Purposes) -> float:
        return float(0.5 ** ((number - self.number) / rules.half_life_weeks))


def find_purposes(activities: pl.DataFrame, weeks: pl.DataFrame, rules: Purposes) -> pl.DataFrame:
    """`week_row`, `place_id` and `purpose` for the places visited in each week, and for the home and work before it."""
    rows, known = [], dict[int, _Evidence]()
    home: _Evidence | None = None
    work: _Evidence | None = None
    people, person = weeks["person"].to_list(), None
    visited = map(_WeekAtPlace._make, _weigh(activities, weeks, rules).iter_rows())
    for week_row, its_places in groupby(visited, lambda week: week.week_row):
        if people[week_row] != person:
            person, known, home, work = people[week_row], {}, None, None
        rivals = {place.id: place for place in (home, work) if place}
        for week in its_places:
            if week.place_id not in known:
                known[week.place_id] = _Evidence(week.place_id, week.number)
            rivals[week.place_id] = known[week.place_id]
            known[week.place_id].add(week, rules)
        ranked = [rivals[place_id] for place_id in sorted(rivals)]
        home, work = _home_and_work(ranked, week.number, rules)
        for place in ranked:
            inferred = "home" if place is home else "work" if place is work else _lesser_purpose(place, rules)
            place.purpose = place.given_purpose or inferred
            rows.append((week_row, place.id, place.purpose))
    return pl.DataFrame(rows, {"week_row": pl.Int64, "place_id": pl.Int64, "purpose": pl.String}, orient="row")


def _weigh(activities: pl.DataFrame, weeks: pl.DataFrame, rules: Purposes) -> pl.DataFrame:
    """A row of `_WeekAtPlace` for each place visited in each week."""
    its_week = weeks.select("start_s", "number")[activities["week_row"]]
    start_s, end_s = pl.col("start_s") - its_week["start_s"], pl.col("end_s") - its_week["start_s"]
    duration_s = pl.col("duration_s")
    in_office_hours = (start_s < 5 * DAY_S) & (start_s % DAY_S).is_between(*_OFFICE_HOURS_S, closed="left")
    could_be_work = duration_s.is_between(rules.min_work_visit_s, rules.max_work_visit_s) & ~pl.col("continues")
    weight = pl.when(in_office_hours).then(1.0).otherwise(_OFF_HOURS_WEIGHT * (1 + (duration_s >= _SHIFT_S)))

    def night_until(week_s: pl.Expr) -> pl.Expr:
        return week_s // DAY_S * _NIGHT_END_S + (week_s % DAY_S).clip(upper_bound=_NIGHT_END_S)

    return (
        activities.with_columns(
            its_week["number"],
            off_hours_visits=~in_office_hours,
            # All time counts, not only nights: a night worker sleeps by day.
            home_s=duration_s + night_until(end_s) - night_until(start_s),
            work_s=duration_s * weight * could_be_work,
        )
        .group_by("week_row", "place_id", maintain_order=True)
        .agg(
            pl.first("number"),
            pl.len(),
            pl.sum("off_hours_visits", "duration_s", "home_s", "work_s"),
            pl.col("given_purpose").last(ignore_nulls=True),
        )
    )


def _home_and_work(rivals: list[_Evidence], number: int, rules: Purposes) -> tuple[_Evidence, _Evidence | None]:
    """A place that the source gave a purpose is ranked by that first."""
    home = max(rivals, key=lambda place: (place.given_purpose == "home", place.home_s * place.fade(number, rules)))
    workplaces = [
        place
        for place in rivals
        if place is not home
        and ("work" in (place.given_purpose, place.purpose) or (place.work_s >= rules.min_work_s and place.visits > 1))
    ]
    return home, max(
        workplaces,
        key=lambda place: (place.given_purpose == "work", place.work_s * place.fade(number, rules)),
        default=None,
    )


def _lesser_purpose(place: _Evidence, rules: Purposes) -> str:
    dwell_s = place.duration_s / place.visits
    if dwell_s < rules.max_errand_s:
        return "errand"
    mostly_off_hours = 2 * place.off_hours_visits >= place.visits
    return "leisure" if dwell_s < (_SHIFT_S if mostly_off_hours else _SHIFT_S / 2) else "other"
