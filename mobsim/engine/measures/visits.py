"""Each week's places: where they are, what they are for, and how they were visited."""

import polars as pl

from mobsim.engine.measures.columns import counted_per_person
from mobsim.engine.measures.corrections import pin_places
from mobsim.engine.measures.places import identify_places
from mobsim.engine.measures.purposes import find_purposes
from mobsim.settings import Settings

_KEYS = ["week_row", "place_id"]


def visit_places(stays: pl.DataFrame, weeks: pl.DataFrame, settings: Settings) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give each activity its place and purpose.

    Returns:
        The stays with `place_id` and `purpose`, and the `places` of `Measures`.
    """
    stays = stays.with_row_index()
    activities = stays.filter("is_activity").drop("latitude", "longitude")
    activities = _placed(pin_places(activities, weeks, settings.corrections.places), settings)
    purposes = find_purposes(activities, weeks, settings.purposes)
    visits = activities.group_by(_KEYS).agg(
        pl.first("latitude", "longitude", "radius_m"),
        pl.sum("duration_s"),
        name=pl.col("given_name").first(ignore_nulls=True),
        visits=pl.len().cast(pl.Int64),
        is_frequent=pl.len() >= settings.places.frequent_visits,
    )
    places = (
        purposes.hstack(weeks.select("user_id", "person", "week")[purposes["week_row"]])
        .join(visits, _KEYS, "left")
        .sort("person", "place_id", "week_row")
        .with_columns(
            pl.col("latitude", "longitude", "radius_m").forward_fill(),
            pl.col("name").forward_fill().over("person", "place_id"),
            first_week=pl.first("week").over("person", "place_id"),
        )
        .sort(_KEYS)
    )
    placed = activities.join(purposes, _KEYS).select(
        "index", "place_id", purpose=pl.coalesce("given_purpose", "purpose")
    )
    return stays.join(placed, "index", "left", maintain_order="left").drop("index"), places


def _placed(activities: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """The activities with their place: the one that a correction pins them to, or else the one that they fall in."""
    free, pinned = activities.filter(pin=-1), activities.filter(pl.col("pin") >= 0)
    free = free.hstack(identify_places(free, settings.places))
    if pinned.is_empty():
        return free
    shapes = [(place.latitude, place.longitude, float(place.radius_m)) for place in settings.corrections.places]
    pinned = pinned.hstack(pl.DataFrame(shapes, ["latitude", "longitude", "radius_m"], orient="row")[pinned["pin"]])
    place = "person", "pin", "place_id"
    return (
        pl.concat([free, pinned], how="diagonal")
        .sort("index")
        .with_columns(first_id=counted_per_person(pl.struct(place).is_first_distinct()))
        .with_columns(place_id=pl.first("first_id").over(place))
    )
