"""Every feature of a week or a day: its name, its description and the expression that computes it.

To add one, add a line to `FEATURES`. The tables `features` and `days`, the app's labels and `mobsim tables` follow
from it, and `adaptive` reports its anomalies.
"""

from collections.abc import Mapping
from functools import cache
from typing import Literal, NamedTuple

import polars as pl

from mobsim.model.vocabulary import MODES, PURPOSES

# A name that ends in one of these columns, as `distance_m.{mode}` does, is a feature for each of its values.
PARTS = {"mode": MODES, "purpose": PURPOSES, "part_of_week": ("weekdays", "weekend")}


class Feature(NamedTuple):
    """One feature, or one for each mode, purpose or part of the week.

    Attributes:
        name: As in the tables. It ends in its unit, if it has one: `_m`, `_s`, `_mps` or `_kg`.
        label: A few words for a chart.
        description: One line for the manual.
        rows: The table whose rows of one week or day are aggregated; `engine.measures.features` lists its columns.
            None for a feature that needs earlier weeks, which `engine.judge` adds.
        value: The aggregation.
        empty: The value where there is no row. None leaves the feature out.
        per: The periods that have it.
        in_paper: Whether Table 2 of Jonietz and Bucher (2018) lists it, so that `zscore` tests it.
        needs_modes: Whether it is null where too much of the distance has no mode.
    """

    name: str
    label: str
    description: str
    rows: Literal["legs", "trips", "arrivals", "activities", "visits"] | None
    value: pl.Expr
    empty: float | None = 0.0
    per: tuple[Literal["week", "day"], ...] = ("week", "day")
    in_paper: bool = False
    needs_modes: bool = False

    @property
    def split_by(self) -> str | None:
        """The column in the name, such as `mode`."""
        return self.name.partition(".")[2].strip("{}") or None

    def named(self, part: str | None) -> str:
        """The name for one value of `split_by`."""
        return self.name if part is None else f"{self.name.partition('.')[0]}.{part}"

    @property
    def names(self) -> list[str]:
        """Its names in the tables: one, or one for each of its parts."""
        return list(map(self.named, PARTS[self.split_by])) if self.split_by else [self.name]


_distance, _duration = pl.col("distance_m").sum(), pl.col("duration_s").sum()
_speed = pl.when(_duration > 0).then(_distance / _duration)
_trips = pl.col("starts_trip_here").sum()  # those that have a leg in the period
_departure = pl.when("is_first_departure").then("clock_s").median()
_time_share = pl.col("duration_s") / _duration
_entropy = (_time_share * (1 / _time_share).log()).fill_nan(0).sum()
_centre = {axis: (_time_share * pl.col(axis)).sum() for axis in "xyz"}
_gyration = (_time_share * pl.sum_horizontal((pl.col(axis) - _centre[axis]) ** 2 for axis in "xyz")).sum().sqrt()
_home_s = (pl.col("duration_s") * (pl.col("purpose") == "home")).sum()
_WEEK: tuple[Literal["week"]] = ("week",)

# fmt: off
FEATURES = (
    Feature("trips", "trips", "Trips begun", "trips", pl.len(), in_paper=True),
    Feature("distance_m", "distance", "Distance of legs", "legs", _distance, in_paper=True),
    Feature("duration_s", "travel time", "Time in legs, without waits", "legs", _duration, in_paper=True),
    Feature("co2_kg", "CO2", "Life-cycle emissions of legs", "legs", pl.col("co2_kg").sum(),
            in_paper=True, needs_modes=True),
    Feature("distance_m.{mode}", "{} distance", "Distance by mode", "legs", _distance,
            in_paper=True, needs_modes=True),
    Feature("distance_m.{purpose}", "distance to {}", "Distance by purpose", "legs", _distance, in_paper=True),
    Feature("duration_s.{mode}", "{} time", "Travel time by mode", "legs", _duration,
            in_paper=True, needs_modes=True),
    Feature("duration_s.{purpose}", "time to {}", "Travel time by purpose", "legs", _duration, in_paper=True),
    Feature("triplegs_per_trip", "legs per trip", "Legs in a trip", "legs", pl.len() / _trips, None, in_paper=True),
    Feature("mean_distance_m", "distance per trip", "Mean of trips", "legs", _distance / _trips, None, in_paper=True),
    Feature("mean_duration_s", "time per trip", "Mean of trips", "legs", _duration / _trips, None, in_paper=True),
    Feature("speed_mps", "speed", "Distance over travel time", "legs", _speed, None, in_paper=True),
    Feature("speed_mps.{mode}", "{} speed", "The same by mode", "legs", _speed, None, in_paper=True),
    Feature("frequent_places", "frequent places", "Places with two or more activities",
            "visits", pl.col("is_frequent").sum(), per=_WEEK),
    Feature("trips.{part_of_week}", "{} trips", "Trips on weekdays and at the weekend", "trips", pl.len(), per=_WEEK),
    Feature("distance_m.{part_of_week}", "{} distance", "Distance likewise", "legs", _distance, per=_WEEK),
    Feature("duration_s.{part_of_week}", "{} time", "Travel time likewise", "legs", _duration, per=_WEEK),
    Feature("first_departure_s", "departure", "Clock time of the first trip after 03:00",
            "trips", _departure, None, per=("day",)),
    Feature("first_departure_s.{part_of_week}", "{} departure", "Its median", "trips", _departure, None, per=_WEEK),
    Feature("inferred_m", "inferred distance", "The part of the distance that was not recorded",
            "legs", pl.col("inferred_m").sum(), per=_WEEK),
    Feature("inferred_legs", "inferred legs", "The share of legs that were mostly not recorded",
            "legs", (2 * pl.col("inferred_m") > pl.col("distance_m")).mean(), None, per=_WEEK),
    Feature("radius_of_gyration_m", "radius of gyration", "Spread of activities about their centre, weighted by time",
            "activities", _gyration.round(3), None, per=_WEEK),
    Feature("time_at_home_s", "time at home", "Time in activities at home", "activities", _home_s, per=_WEEK),
    Feature("places", "places", "Places with an activity", "visits", pl.len(), per=_WEEK),
    Feature("place_entropy", "place entropy", "Entropy of time over places, in nats",
            "visits", _entropy.round(9), None, per=_WEEK),
    Feature("tours", "tours from home", "Chains of trips from home back to it, in the week of the return",
            "arrivals", pl.col("ends_tour").sum(), per=_WEEK),
    Feature("place_anomalies", "place anomalies", "Frequent places that appeared or vanished against the weeks before",
            None, pl.lit(None), None, per=_WEEK, in_paper=True),
)
# fmt: on


_BY_NAME = {name: feature for feature in FEATURES for name in feature.names}
WEEKLY_NAMES = tuple(name for name, feature in _BY_NAME.items() if "week" in feature.per)


def definition_of(name: str) -> Feature | None:
    """The line of `FEATURES` behind a name. A part that is not in the vocabulary is taken for a source's own mode."""
    return _BY_NAME.get(name) or (_BY_NAME.get(f"{name.partition('.')[0]}.{MODES[0]}") if "." in name else None)


@cache
def label_of(name: str) -> str | None:
    """A feature in a few words, such as `bike distance`. None for a name that is no feature."""
    feature, part = definition_of(name), name.partition(".")[2]
    return feature and feature.label.format({"weekdays": "weekday", "unknown": "unknown-mode"}.get(part, part))


@cache
def in_table_2(name: str) -> bool:
    """Whether Jonietz and Bucher list this weekly feature."""
    feature = definition_of(name)
    return bool(feature and feature.in_paper)


def value_of(features: Mapping[str, float], name: str) -> float | None:
    """A feature's value, or None. A mode that a source brings has distance and duration 0 in weeks without it."""
    if name in features:
        return features[name]
    return feature.empty if name not in _BY_NAME and (feature := definition_of(name)) else None
