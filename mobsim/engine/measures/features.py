"""Computes `model.features.FEATURES` for all weeks or days of a batch at once.

A feature aggregates the rows of one of these tables:

- `legs`: `distance_m`, `inferred_m`, `duration_s`, `co2_kg`, `mode`, `purpose`, `clock_s`, `part_of_week`, and
  `starts_trip_here`, which marks a trip's first leg in the period;
- `trips`, on the day they began: `distance_m`, `mode`, `purpose`, `origin_id`, `destination_id`, `clock_s`,
  `part_of_week`, `is_first_departure`;
- `visits`, for weeks only, with a row for each place: `visits`, `duration_s`, `is_frequent`, `purpose`, and the
  earth-centred `x`, `y`, `z` in metres.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Literal

import numpy as np
import polars as pl

from mobsim.engine.measures.columns import is_new
from mobsim.model.features import FEATURES, PARTS, Feature
from mobsim.model.measures import FeatureMatrix
from mobsim.support.compiled import Floats

_DAWN_S = 3 * 3600  # an earlier departure ends the evening before


def compute_features(
    per: Literal["week", "day"], periods: int, legs: pl.DataFrame, trips: pl.DataFrame, places: pl.DataFrame
) -> FeatureMatrix:
    """The features of a batch's weeks or days, of which there are `periods`."""
    key = f"{per}_row"
    after_dawn = pl.when(pl.col("clock_s") >= _DAWN_S).then("day_row")
    tables = {
        "legs": legs.with_columns(starts_trip_here=is_new(key, "trip_id")),
        "trips": trips.filter("begins").with_columns(
            is_first_departure=after_dawn.is_not_null() & after_dawn.is_first_distinct()
        ),
        "visits": places.filter(pl.col("visits") > 0),
    }
    features = [feature for feature in FEATURES if per in feature.per and feature.rows]
    together: dict[tuple[str, str | None], list[Feature]] = defaultdict(list)
    columns: dict[str, Floats] = {}
    for feature in features:
        together[feature.rows or "", feature.split_by].append(feature)
        for part in PARTS[feature.split_by] if feature.split_by else (None,):
            columns[feature.named(part)] = np.full(periods, np.nan if feature.empty is None else feature.empty)

    for (rows, split_by), group in together.items():
        values = (
            tables[rows]
            .group_by(key, *filter(None, [split_by]))
            .agg(feature.value.cast(pl.Float64).alias(feature.name) for feature in group)
        )
        parts = values.partition_by(split_by, as_dict=True) if split_by else {(None,): values}
        for (part,), its_values in sorted(parts.items()):
            for feature in group:
                column = columns.setdefault(feature.named(part), np.full(periods, np.nan))
                column[its_values[key].to_numpy()] = its_values[feature.name].to_numpy()
    return _matrix(columns)


def _matrix(columns: Mapping[str, Floats]) -> FeatureMatrix:
    values = np.column_stack(list(columns.values()))
    values.flags.writeable = False
    return FeatureMatrix({name: index for index, name in enumerate(columns)}, values, np.zeros(values.shape, bool))
