"""What a place is for: home from nights, work from working days, and the rest from how long visits last."""

import math
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import polars as pl

from mobsim.engine.measures.columns import is_new
from mobsim.model.weeks import DAY_S, HOUR_S
from mobsim.settings.engine import Purposes

_NIGHT_START_S, _NIGHT_S = 2 * HOUR_S, 4 * HOUR_S  # the hours in which even late people are in bed
_SILENCE_S = 24 * HOUR_S  # the most that one silence counts for, with one night
# Night shifts are told from nights at home by a second place with this share of the nights and this much more time.
_NIGHT_SHARE, _TIME_RATIO = 0.25, 2.0
_MOVE_NIGHTS, _AWAY_M = 17, 30_000  # fewer nights, this far from home, are a holiday
_OFFICE_HOURS_S = (5 * HOUR_S, 17 * HOUR_S)  # when a working day begins
_SHIFT_S, _WORKING_DAY_S = 6 * HOUR_S, 9 * HOUR_S
_OFF_HOURS_WEIGHT = 0.3


class _WeekAtPlace(NamedTuple):
    week_row: int
    place_id: int
    recorded_weeks: float  # how much this week counts towards fading, from 0 to 1
    visits: int
    off_hours_visits: int
    work_visits: int
    duration_s: float
    night_proofs: float  # 1 for a night that was seen, and half of that for a silence over any number of nights
    nights: float
    present_s: float
    work_s: float
    given_purpose: str | None
    x: float
    y: float
    z: float


@dataclass(slots=True)
class _PlaceRecord:
    """What a place has shown so far. `nights`, `present_s` and `work_s` fade with the person's recorded weeks."""

    id: int
    xyz: tuple[float, float, float] = (0.0, 0.0, 0.0)
    as_of_weeks: float = 0.0
    purpose: str = "other"
    visits: int = 0
    off_hours_visits: int = 0
    work_visits: int = 0
    duration_s: float = 0.0
    night_proofs: float = 0.0
    all_nights: float = 0.0
    nights: float = 0.0
    present_s: float = 0.0
    work_s: float = 0.0
    given_purpose: str | None = None

    def fade(self, weeks: float, rules: Purposes) -> None:
        kept = 0.5 ** ((weeks - self.as_of_weeks) / rules.half_life_weeks)
        self.nights, self.present_s, self.work_s = self.nights * kept, self.present_s * kept, self.work_s * kept
        self.as_of_weeks = weeks

    def add(self, week: _WeekAtPlace) -> None:
        self.xyz = week.x, week.y, week.z
        self.visits += week.visits
        self.off_hours_visits += week.off_hours_visits
        self.work_visits += week.work_visits
        self.duration_s += week.duration_s
        self.night_proofs += week.night_proofs
        self.all_nights += week.nights
        self.nights += week.nights
        self.present_s += week.present_s
        self.work_s += week.work_s
        self.given_purpose = week.given_purpose or self.given_purpose


def find_purposes(activities: pl.DataFrame, weeks: pl.DataFrame, rules: Purposes) -> pl.DataFrame:
    """`week_row`, `place_id` and `purpose` for the places visited in each week, and for the home and work before it."""
    rows, known, people, person, recorded_weeks = [], dict[int, _PlaceRecord](), weeks["person"].to_list(), None, 0.0
    anchors: list[_PlaceRecord] = []
    visited = map(_WeekAtPlace._make, _evidence_by_place(activities, rules).iter_rows())
    for week_row, group in groupby(visited, lambda week: week.week_row):
        if people[week_row] != person:
            person, known, anchors, recorded_weeks = people[week_row], {}, [], 0.0
        its_places = {week.place_id: week for week in group}
        recorded_weeks += next(iter(its_places.values())).recorded_weeks
        rivals = []
        for place_id in sorted({*its_places, *(place.id for place in anchors)}):
            place = known.get(place_id) or known.setdefault(place_id, _PlaceRecord(place_id))
            place.fade(recorded_weeks, rules)
            if place_id in its_places:
                place.add(its_places[place_id])
            rivals.append(place)
        home = _home_among(rivals)
        work = _work_among([place for place in rivals if place is not home], rules)
        anchors = [place for place in (home, work) if place]
        for place in rivals:
            inferred = "home" if place is home else "work" if place is work else _lesser_purpose(place, rules)
            place.purpose = place.given_purpose or inferred
            rows.append((week_row, place.id, place.purpose))
    return pl.DataFrame(rows, {"week_row": pl.Int64, "place_id": pl.Int64, "purpose": pl.String}, orient="row")


def _evidence_by_place(activities: pl.DataFrame, rules: Purposes) -> pl.DataFrame:
    """A row of `_WeekAtPlace` for each place visited in each week."""
    clock_s, duration_s, seen = pl.col("clock_s"), pl.col("duration_s"), pl.col("seen_share")
    whole_s = pl.col("end_s") - pl.col("arrived_s")
    # A phone that is off between two activities at one place, for up to a day, was most likely there too.
    away_s = pl.col("start_s") - pl.col("end_s").shift()
    off_s = pl.when(~is_new("person", "place_id") & pl.col("after_gap") & (away_s < DAY_S)).then(away_s).otherwise(0)

    def nights_between(start_s: pl.Expr, end_s: pl.Expr) -> pl.Expr:
        since_s = start_s - _NIGHT_START_S, end_s - _NIGHT_START_S
        start, end = (at_s // DAY_S + (at_s % DAY_S * (1 / _NIGHT_S)).clip(upper_bound=1) for at_s in since_s)
        return end - start

    in_office_hours = (pl.col("part_of_week") == "weekdays") & clock_s.is_between(*_OFFICE_HOURS_S, closed="left")
    could_be_work = duration_s.is_between(rules.min_work_visit_s, rules.max_work_visit_s) & ~pl.col("continues")
    work_weight = pl.when(in_office_hours).then(1.0).otherwise(_OFF_HOURS_WEIGHT * (1 + (duration_s >= _SHIFT_S)))
    # The part of a silence that came before this week has had its count.
    is_fresh = whole_s - duration_s < _SILENCE_S - _NIGHT_START_S - _NIGHT_S
    nights, unseen_nights = pl.col("spanned") * seen, pl.col("spanned") * (1 - seen) * is_fresh + pl.col("off_nights")
    return (
        activities.with_columns(
            seen_share=pl.when(whole_s > 0).then(1 - pl.col("inferred_s") / whole_s).otherwise(1),
            spanned=nights_between(clock_s, clock_s + duration_s),
            off_nights=nights_between(clock_s - off_s, clock_s),
            off_s=off_s,
        )
        .with_columns(
            nights=nights + unseen_nights.clip(upper_bound=1),
            night_proofs=(2 * nights).clip(upper_bound=1) + (unseen_nights >= 0.5) / 2,
            present_s=duration_s * seen + (duration_s * (1 - seen) + pl.col("off_s")).clip(upper_bound=_SILENCE_S),
            off_hours_visits=~in_office_hours,
            work_visits=could_be_work,
            work_s=duration_s.clip(upper_bound=_WORKING_DAY_S) * work_weight * could_be_work,
        )
        .with_columns(
            recorded_days=pl.max_horizontal(pl.sum("nights"), pl.n_unique("day_row")).over("week_row"),
        )
        .group_by("week_row", "place_id", maintain_order=True)
        .agg(
            pl.first("recorded_days").clip(upper_bound=7) * (1 / 7),
            pl.len(),
            pl.sum("off_hours_visits", "work_visits", "duration_s", "night_proofs", "nights", "present_s", "work_s"),
            pl.col("given_purpose").last(ignore_nulls=True),
            pl.first("x", "y", "z"),
        )
    )


def _home_among(rivals: list[_PlaceRecord]) -> _PlaceRecord | None:
    """The place with the most nights, unless those are night shifts. A given purpose comes first."""
    homes = [place for place in rivals if place.given_purpose == "home"]
    homes = homes or [place for place in rivals if place.night_proofs >= 1 and not place.given_purpose]
    if present := next((place for place in homes if place.purpose == "home"), None):
        enough = min(_MOVE_NIGHTS, present.all_nights - 1)
        homes = [one for one in homes if one.all_nights >= enough or math.dist(one.xyz, present.xyz) < _AWAY_M]
    if not homes:
        return None
    by_night = max(homes, key=lambda place: place.nights)
    by_time = max((one for one in homes if one.nights >= _NIGHT_SHARE * by_night.nights), key=lambda one: one.present_s)
    return by_time if by_time.present_s > _TIME_RATIO * by_night.present_s else by_night


def _work_among(rivals: list[_PlaceRecord], rules: Purposes) -> _PlaceRecord | None:
    """The place with the most time in repeated working days. A given purpose comes first."""
    workplaces = [place for place in rivals if place.given_purpose == "work"] or [
        place
        for place in rivals
        if not place.given_purpose
        and (place.purpose == "work" or (place.work_s >= rules.min_work_s and place.work_visits > 1))
    ]
    return max(workplaces, key=lambda place: place.work_s, default=None)


def _lesser_purpose(place: _PlaceRecord, rules: Purposes) -> str:
    dwell_s = place.duration_s / place.visits
    if dwell_s < rules.max_errand_s:
        return "errand"
    mostly_off_hours = 2 * place.off_hours_visits >= place.visits
    return "leisure" if dwell_s < (_SHIFT_S if mostly_off_hours else _SHIFT_S / 2) else "other"
