"""Week frames from a batch's measures, before any is judged."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, repeat
from typing import Any, TypeVar

import numpy as np
import polars as pl

from mobsim.model.frames import WeekFrame
from mobsim.model.frames.diary import PLACE_COLUMNS, WeekDiary
from mobsim.model.frames.routines import Routines
from mobsim.model.frames.spans import Place
from mobsim.model.frames.week import Arrival, Day, Journey, PlaceWeek, Week
from mobsim.model.measures import FeatureRow, Measures

Record = TypeVar("Record", bound=tuple[Any, ...])


def summarise(measures: Measures, routines: Sequence[Routines] = ()) -> list[WeekFrame]:
    """A frame for each row of `measures.weeks`, with its routines if they are given and no verdict yet."""
    routines = routines or [Routines()] * len(measures.weeks)
    days, names = _days(measures), list(measures.week_features.columns)
    visits = measures.places.filter(pl.col("visits") > 0)
    places = _records(Place, *_lists(visits, PLACE_COLUMNS))
    place_weeks = _records(PlaceWeek, places, *_lists(visits, PlaceWeek._fields[1:]))
    visited = _grouped(place_weeks, visits["week_row"], len(measures.weeks))
    frames = []
    columns = "user_id", "zone", "week", "number", "gdur", "gdist", "inferred_s"
    for row, (user_id, zone, label, number, gdur, gdist, inferred_s) in enumerate(measures.weeks[columns].iter_rows()):
        values = measures.week_features.values[row].tolist()
        features = {name: value for name, value in zip(names, values, strict=True) if value == value}
        week = Week(
            label, number, gdur, gdist, features, days[7 * row : 7 * row + 7], visited[row], inferred_s=inferred_s
        )
        frames.append(WeekFrame(user_id, zone, WeekDiary(measures, row), week, routines=routines[row]))
    return frames


def _days(measures: Measures) -> tuple[Day, ...]:
    count, trips = len(measures.days), measures.trips.select("day_row", "begins", *Journey._fields).filter("begins")
    arrivals, place_days = measures.arrivals, measures.place_days
    place_s = zip(*_lists(place_days, ("place_id", "duration_s")), strict=True)
    days = map(
        Day,
        *_lists(measures.days, ("date", "observed_s", "missed_m")),
        map(FeatureRow, repeat(measures.day_features), range(count)),
        map(dict, _grouped(place_s, place_days["day_row"], count)),
        _grouped(_records(Arrival, *_lists(arrivals, Arrival._fields)), arrivals["day_row"], count),
        _grouped(_records(Journey, *_lists(trips, Journey._fields)), trips["day_row"], count),
        measures.days["inferred_s"].to_list(),
    )
    return tuple(days)


def _lists(table: pl.DataFrame, columns: Iterable[str]) -> list[list[Any]]:
    return [table[name].to_list() for name in columns]


def _records(kind: type[Record], *columns: Iterable[Any]) -> Iterator[Record]:
    """Named tuples from their columns, without the class's constructor, which would take three times as long."""
    return map(tuple.__new__, repeat(kind), zip(*columns, strict=True))


def _grouped(items: Iterable[Record], period: pl.Series, periods: int) -> list[tuple[Record, ...]]:
    """The items of each period, given the rising period of each item."""
    listed, bounds = tuple(items), np.searchsorted(period.to_numpy(), np.arange(periods + 1)).tolist()
    return [listed[start:stop] for start, stop in pairwise(bounds)]
