"""Week frames as tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from itertools import groupby, repeat
from typing import Any

import polars as pl

from mobsim.model.frames import WeekFrame
from mobsim.model.frames.features import ZERO_SUMS
from mobsim.model.frames.routines import Timeslot
from mobsim.model.tables import INSTANT, RESULTS, Tables
from mobsim.model.weeks import week_label

Row = tuple[Any, ...]


def tabulate(frames: Iterable[WeekFrame]) -> Tables:
    """Every result table. Each person's frames must be together and in time order."""
    rows: dict[str, list[Row]] = defaultdict(list)
    features, days = _LongTable(), _LongTable()
    for user_id, group in groupby(frames, lambda frame: frame.user_id):
        its_frames = list(group)
        for name, its_rows in _person_rows(its_frames):
            rows[name] += [(user_id, *row) for row in its_rows]
        for frame in its_frames:
            if frame.week.accepted:
                features.add(user_id, frame.week.label, {**frame.week.features})
            for day in frame.week.days:
                # Nothing is known of a day without a record, so its travel is absent and not zero.
                travel = {**ZERO_SUMS, **day.features} if day.observed_s else {}
                days.add(user_id, day.date, {"observed_s": day.observed_s, **travel})
    long = {"features": features, "days": days}
    return {name: long[name].table(name) if name in long else _table(name, rows[name]) for name in RESULTS}


def concatenate(parts: Sequence[Tables]) -> Tables:
    """The tables of several batches as one set."""
    return {name: pl.concat([part[name] for part in parts]) for name in parts[0]} if parts else tabulate(())


def _person_rows(frames: Sequence[WeekFrame]) -> Iterator[tuple[str, Iterable[Row]]]:
    """Rows without their `user_id`. A span that is in several frames is taken from the latest."""
    yield "staypoints", {stay.id: stay for frame in frames for stay in frame.diary.stays}.values()
    yield "trips", {trip.id: trip[:5] for frame in frames for trip in frame.diary.trips}.values()
    latest = frames[-1]
    yield "places", ((p.id, p.latitude, p.longitude, p.purpose, p.first_week, p.name) for p in latest.diary.places)
    sunday = latest.week.days[-1].date
    yield "timeslots", (_timeslot_row(slot, sunday) for slot in latest.routines.timeslots)
    for frame in frames:
        diary, week, verdict = frame.diary, frame.week, frame.verdict
        yield "triplegs", ((*leg[:7], leg.route is not None) for leg in diary.legs)
        for leg in diary.legs:
            if leg.route is not None:
                yield "routes", ((leg.id, seq, *pair) for seq, pair in enumerate(leg.route.tolist()))
        yield "gaps", (gap[:4] for gap in diary.gaps)
        yield "weeks", [(week.label, diary.fixes, week.gdur, week.gdist, week.accepted, week.reason)]
        yield "place_weeks", ((week.label, place.id, *rest) for place, *rest in week.visited)
        yield "anomalies", ((week.label, *anomaly) for anomaly in verdict.anomalies)
        yield "changes", [verdict.change[:4]] if verdict.change else []
        yield "predictions", ((week.label, *prediction) for prediction in frame.routines.predictions)
        made_in = week_label(week.days[0].date - timedelta(weeks=1))
        yield "outcomes", ((made_in, *prediction, result) for prediction, result in frame.routines.outcomes)


def _timeslot_row(slot: Timeslot, today: date) -> Row:
    when = slot.weekday_names, slot.period_weeks, slot.probability, slot.next_due(today), slot.arrival_s, slot.dwell_s
    return slot.place_id, slot.pattern, *when, slot.regularity, slot.cv_vpd, slot.c_dpw


def _table(name: str, rows: Sequence[Row]) -> pl.DataFrame:
    schema = RESULTS[name]
    columns = zip(*rows, strict=True) if rows else repeat(())
    return pl.DataFrame([_column(*field, values) for field, values in zip(schema.items(), columns, strict=False)])


def _column(name: str, dtype: pl.DataType, values: Sequence[Any]) -> pl.Series:
    if dtype == INSTANT:
        return (pl.Series(name, values, pl.Float64) * 1e6).round().cast(pl.Int64).cast(INSTANT)
    if dtype == pl.Time:
        return (pl.Series(name, values, pl.Float64).cast(pl.Int64) * 1_000_000_000).cast(pl.Time)
    return pl.Series(name, values, dtype)


class _LongTable:
    """Rows of person, key, feature and value. They are most of all rows, so person and key are listed once."""

    def __init__(self) -> None:
        self._keys: list[Row] = []
        self._key_of_row: list[int] = []
        self._features: list[str] = []
        self._values: list[float] = []

    def add(self, user_id: str, key: object, values: dict[str, float]) -> None:
        self._key_of_row += [len(self._keys)] * len(values)
        self._keys.append((user_id, key))
        self._features += values
        self._values += values.values()

    def table(self, name: str) -> pl.DataFrame:
        keys = _table(name, self._keys)[pl.Series(self._key_of_row, dtype=pl.UInt32), :2]
        return keys.with_columns(
            feature=pl.Series(self._features, dtype=pl.String), value=pl.Series(self._values, dtype=pl.Float64)
        )
