"""Week frames from a batch's measures, before any is judged."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import polars as pl

from mobsim.model.frames import WeekFrame
from mobsim.model.frames.diary import PLACE_COLUMNS, WeekDiary
from mobsim.model.frames.routines import Routines
from mobsim.model.frames.spans import Place
from mobsim.model.frames.week import Arrival, Day, Journey, PlaceWeek, Week
from mobsim.model.measures import FeatureRow, Measures

Item = TypeVar("Item")


def summarise(measures: Measures, routines: Sequence[Routines] = ()) -> list[WeekFrame]:
    """A frame for each row of `measures.weeks`, with its routines if they are given and no verdict yet."""
    routines = routines or [Routines()] * len(measures.weeks)
    days, names = _days(measures), list(measures.week_features.columns)
    visits = measures.places.filter(pl.col("visits") > 0)
    places = map(Place, *_lists(visits, PLACE_COLUMNS))
    place_weeks = map(PlaceWeek, places, *_lists(visits, PlaceWeek._fields[1:]))
    visited = _grouped(place_weeks, visits["week_row"], len(measures.weeks), tuple)
    frames = []
    columns = "user_id", "zone", "week", "number", "gdur", "gdist", "inferred_s"
    for row, (user_id, zone, label, number, gdur, gdist, inferred_s) in enumerate(measures.weeks[columns].iter_rows()):
        values = measures.week_features.values[row].tolist()
        features = {name: value for name, value in zip(names, values, strict=True) if value == value}
        its_days = tuple(days[7 * row : 7 * row + 7])
        week = Week(label, number, gdur, gdist, features, its_days, visited[row], inferred_s=inferred_s)
        frames.append(WeekFrame(user_id, zone, WeekDiary(measures, row), week, routines=routines[row]))
    return frames


def _days(measures: Measures) -> list[Day]:
    count, trips = len(measures.days), measures.trips.filter("begins")
    arrivals, place_days = measures.arrivals, measures.place_days
    return list(
        map(
            Day,
            *_lists(measures.days, ("date", "observed_s", "missed_m")),
            (FeatureRow(measures.day_features, row) for row in range(count)),
            _grouped(place_days["place_id", "duration_s"].rows(), place_days["day_row"], count, dict),
            _grouped(map(Arrival, *_lists(arrivals, Arrival._fields)), arrivals["day_row"], count, tuple),
            _grouped(map(Journey, *_lists(trips, Journey._fields)), trips["day_row"], count, tuple),
            measures.days["inferred_s"].to_list(),
        )
    )


def _lists(table: pl.DataFrame, columns: Iterable[str]) -> list[list[Any]]:
    return [table[name].to_list() for name in columns]


def _grouped(items: Iterable[Any], period: pl.Series, periods: int, collect: Callable[[Any], Item]) -> list[Item]:
    """The items of each period, given the rising period of each item."""
    listed, bounds = list(items), np.searchsorted(period.to_numpy(), np.arange(periods + 1)).tolist()
    return [collect(listed[start:stop]) for start, stop in pairwise(bounds)]
