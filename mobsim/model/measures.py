"""What the measures step makes of a batch's diary: the tables that all its week frames share."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from mobsim.support.compiled import Flags, Floats


@dataclass(frozen=True)
class FeatureMatrix:
    """The features of each week or day.

    Attributes:
        columns: The column of each feature's name.
        values: By period and column. NaN where the feature has no value.
        unknown: Marks the NaNs that the tables show as null, as the value exists and cannot be told.
    """

    columns: Mapping[str, int]
    values: Floats
    unknown: Flags


class FeatureRow(Mapping[str, float]):
    """The features of one period that have a value, read from the matrix on demand."""

    __slots__ = ("_matrix", "_period")

    def __init__(self, matrix: FeatureMatrix, period: int) -> None:
        self._matrix, self._period = matrix, period

    def get(self, name: str, default: Any = None) -> Any:
        column = self._matrix.columns.get(name)
        value = math.nan if column is None else self._matrix.values.item(self._period, column)
        return value if value == value else default

    def __getitem__(self, name: str) -> float:
        value: float | None = self.get(name)
        if value is None:
            raise KeyError(name)
        return value

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._matrix.columns if self.get(name) is not None)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))


@dataclass(frozen=True, eq=False, repr=False)
class Measures:
    """The measured weeks of a batch of people.

    Every table has `user_id`, and is sorted by `week_row`: the row of `weeks` that a row belongs to. Day `d` of that
    week has `day_row` 7 * `week_row` + `d`. Spans have their instants in seconds too, as `start_s` and `end_s`.
    A stay, trip or place has a row for each week that tells something of it, as it was known at that week's end.
    """

    weeks: pl.DataFrame
    days: pl.DataFrame
    stays: pl.DataFrame
    legs: pl.DataFrame
    trips: pl.DataFrame
    gaps: pl.DataFrame
    inferred: pl.DataFrame
    dropped: pl.DataFrame
    places: pl.DataFrame  # with the week's visits, which are null for a place that only changed its purpose
    place_days: pl.DataFrame  # time in activities, by day and place
    arrivals: pl.DataFrame
    flows: pl.DataFrame  # the trips that end in each week, by origin and destination
    week_features: FeatureMatrix
    day_features: FeatureMatrix


def of_weeks(table: pl.DataFrame, first_week_row: int, last_week_row: int) -> pl.DataFrame:
    """The part of a table that is sorted by `week_row`."""
    start, stop = np.searchsorted(table["week_row"].to_numpy(), (first_week_row, last_week_row + 1)).tolist()
    return table.slice(start, stop - start)
