"""Computes `model.features.FEATURES` for all weeks or days of a batch at once.

A feature aggregates the rows of one of these tables:

- `legs`: `distance_m`, `inferred_m`, `duration_s`, `co2_kg`, `mode`, `purpose`, `clock_s`, `part_of_week`, and
  `starts_trip_here`, which marks a trip's first leg in the period;
- `trips`, on the day they began: `distance_m`, `mode`, `purpose`, `origin_id`, `destination_id`, `clock_s`,
  `part_of_week`, `is_first_departure`;
- `arrivals`, for weeks only: the trips that reach a place in the week, also with `ends_tour`;
- `activities`, for weeks only, each as far as it lies in the week: `duration_s`, `purpose`, `place_id`, `clock_s`,
  `part_of_week`, and the earth-centred `x`, `y`, `z` in metres;
- `visits`, for weeks only, with a row for each place: `visits`, `duration_s`, `is_frequent`, `purpose`.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Literal

import numpy as np
import polars as pl

from mobsim.engine.measures.columns import is_new
from mobsim.model.features import FEATURES, Feature, definition_of
from mobsim.model.measures import FeatureMatrix
from mobsim.model.vocabulary import TRAVELS_LIKE
from mobsim.settings.engine import Completeness
from mobsim.support.compiled import Floats, Ints

_DAWN_S = 3 * 3600  # an earlier departure ends the evening before
# What makes a mode's sums unknown, where that is not motorised travel. CO2 is the sum of no one mode.
_HIDDEN_BY = {"": "no factor", "walk": "unknown", "bike": "unknown", "plane": None, "motorised": None, "unknown": None}


def feature_rows(
    legs: pl.DataFrame, trips: pl.DataFrame, activities: pl.DataFrame, places: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    """The tables that features aggregate, by the names in `Feature.rows`."""
    after_dawn = pl.when(pl.col("clock_s") >= _DAWN_S).then("day_row")
    is_first_departure = after_dawn.is_not_null() & after_dawn.is_first_distinct()
    return {
        "legs": legs,
        "trips": trips.filter("begins").with_columns(is_first_departure=is_first_departure),
        "arrivals": trips.drop_nulls("destination_id"),
        "activities": activities,
        "visits": places.filter(pl.col("visits") > 0),
    }


def compute_features(
    per: Literal["week", "day"], periods: int, tables: Mapping[str, pl.DataFrame], limits: Completeness
) -> FeatureMatrix:
    """Aggregate every feature, for all weeks or days of a batch.

    Args:
        per: Which of the two.
        periods: How many there are.
        tables: From `feature_rows`.
        limits: Says when too much distance has no mode for the sums by mode to be known.
    """
    key = f"{per}_row"
    tables = {**tables, "legs": tables["legs"].with_columns(starts_trip_here=is_new(key, "trip_id"))}
    features = [feature for feature in FEATURES if per in feature.per and feature.rows]
    together: dict[tuple[str, str | None], list[Feature]] = defaultdict(list)
    columns: dict[str, Floats] = {}
    for feature in features:
        together[feature.rows or "", feature.split_by].append(feature)
        for name in feature.names:
            columns[name] = np.full(periods, np.nan if feature.empty is None else feature.empty)

    for (rows, split_by), group in together.items():
        aggregated = (
            tables[rows]
            .group_by(key, *filter(None, [split_by]))
            .agg(feature.value.cast(pl.Float64).alias(feature.name) for feature in group)
        )
        parts = aggregated.partition_by(split_by, as_dict=True) if split_by else {(None,): aggregated}
        for (part,), its_values in sorted(parts.items()):
            for feature in group:
                column = columns.setdefault(feature.named(part), np.full(periods, np.nan))
                column[its_values[key].to_numpy()] = its_values[feature.name].to_numpy()
    values = np.column_stack(list(columns.values()))
    unknown = np.zeros(values.shape, bool)
    untold = _untold_periods(tables["legs"], key, limits.max_untold_share)
    for index, name in enumerate(columns):
        if (definition := definition_of(name)) and definition.needs_modes:
            mode = name.partition(".")[2]
            unknown[untold.get(_HIDDEN_BY.get(TRAVELS_LIKE.get(mode, mode), "motorised"), []), index] = True
            if name not in definition.names:  # a source's own mode has rows only where it was used, in any batch
                unknown[:, index] &= ~np.isnan(values[:, index])
    values[unknown] = np.nan
    values.flags.writeable = False
    return FeatureMatrix({name: column for column, name in enumerate(columns)}, values, unknown)


def _untold_periods(legs: pl.DataFrame, key: str, max_share: float) -> dict[str | None, Ints]:
    """The periods with too much distance that is `unknown`; that or `motorised`; and without a CO2 factor."""
    mode, distance_m = pl.col("mode"), pl.col("distance_m")
    kinds = {
        "unknown": mode == "unknown",
        "motorised": mode.is_in(["unknown", "motorised"]),
        "no factor": pl.col("co2_kg").is_null(),
    }
    # A flight would dwarf a whole week's travel of unknown mode.
    allowed_m = max_share * (distance_m * (mode != "plane")).sum()
    sums = legs.group_by(key).agg(((distance_m * rows).sum() > allowed_m).alias(kind) for kind, rows in kinds.items())
    return {kind: sums.filter(kind)[key].to_numpy() for kind in kinds}
