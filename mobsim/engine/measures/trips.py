"""Joining legs into trips, from one activity or gap to the next."""

import polars as pl

from mobsim.engine.measures.calendar import DURATION_S
from mobsim.engine.measures.columns import counted_per_person, is_new

_TRIP = ["person", "trip_id"]
_TRIP_IN_WEEK = ["week_row", "trip_id"]


def join_trips(stays: pl.DataFrame, legs: pl.DataFrame, gaps: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Find the trips.

    Returns:
        The legs with `id`, `trip_id` and their trip's `purpose`; and a row for each trip in each week in which it has
        a leg or ends. Both are as known at the end of that week: a trip with no destination has the purpose `other`.
    """
    legs = legs.with_columns(id=counted_per_person(pl.repeat(True, pl.len())))
    members = _members(stays, legs, gaps)
    legs = legs.with_columns(members["person", "id", "trip_id"].drop_nulls("id").sort("person", "id")["trip_id"])

    trips = members.group_by(_TRIP_IN_WEEK, maintain_order=True).agg(
        pl.first("person", "origin_id"),
        pl.last("ends_tour"),
        pl.last("purpose").fill_null("other"),
        destination_id=pl.last("place_id"),
    )
    spans = "started_at", "finished_at", "start_s", "end_s"
    so_far = (
        trips.select("person", *_TRIP_IN_WEEK)
        .join(
            legs.select(*_TRIP, "user_id", *spans, "mode", "mode_probability", "distance_m", leg_week_row="week_row"),
            _TRIP,
            maintain_order="left_right",
        )
        .filter(pl.col("leg_week_row") <= pl.col("week_row"))
        .with_columns(mode_m=pl.sum("distance_m").over(*_TRIP_IN_WEEK, "mode"))
        .with_columns(is_main=pl.col("mode_m") == pl.max("mode_m").over(_TRIP_IN_WEEK))
        .group_by(_TRIP_IN_WEEK)
        .agg(
            pl.first("user_id", "started_at", "start_s"),
            pl.last("finished_at", "end_s"),
            pl.sum("distance_m"),
            pl.when("is_main").then(pl.col("mode", "mode_probability")).first(ignore_nulls=True),
            begins=pl.first("leg_week_row") == pl.first("week_row"),
        )
    )
    trips = trips.join(so_far, _TRIP_IN_WEEK, maintain_order="left")
    purposes = legs[_TRIP_IN_WEEK].join(trips[*_TRIP_IN_WEEK, "purpose"], _TRIP_IN_WEEK, maintain_order="left")
    return _without_repeated_roads(legs.with_columns(purposes["purpose"])), trips.rename({"trip_id": "id"})


def sum_flows(trips: pl.DataFrame, weeks: pl.DataFrame) -> pl.DataFrame:
    """The origin-destination table: the trips between two known places, in the week in which they end."""
    keys = "week_row", "origin_id", "destination_id"
    flows = (
        trips[*keys, "distance_m", "start_s", "end_s"]
        .drop_nulls(keys)
        .group_by(keys)
        .agg(pl.sum("distance_m"), trips=pl.len().cast(pl.Int64), duration_s=DURATION_S.sum())
        .sort(keys)
    )
    return flows.hstack(weeks["user_id", "week"][flows["week_row"]])


def _members(stays: pl.DataFrame, legs: pl.DataFrame, gaps: pl.DataFrame) -> pl.DataFrame:
    """Each trip's legs, followed by the activity or gap that ends it, with `trip_id` and `origin_id`."""
    when, is_leg = ("person", "week_row", "start_s", "end_s"), pl.col("is_leg")
    timeline = pl.concat(
        [
            legs.select(*when, "id", "continues", is_leg=True),
            stays.filter("is_activity").select(*when, "place_id", "purpose", continues=False, is_leg=False),
            gaps.select(*when, is_leg=False),
        ],
        how="diagonal",
    ).sort("week_row", "end_s", "start_s", maintain_order=True)
    # A silence that was a gap at the week's end may turn out to be travel, such as a night flight.
    is_bridged = pl.col("continues").is_null() & pl.col("continues").backward_fill().over("person").fill_null(False)
    follows_leg = is_leg.shift(fill_value=False) & ~is_new("person")
    begins = is_leg & ~follows_leg
    place_before = pl.when(~is_new("person")).then(pl.col("place_id").shift()).fill_null(-1)
    # A tour is under way from a trip that leaves home until one reaches it, or a gap finds the person there.
    is_home = pl.col("purpose").eq_missing("home")
    leaves_home = begins & is_home.shift(fill_value=False) & ~is_new("person")
    is_on_tour = pl.when(leaves_home).then(True).when(is_home | is_new("person")).then(False).forward_fill()
    return (
        timeline.filter(~is_bridged)
        .with_columns(
            ends_tour=is_home & follows_leg & is_on_tour.shift(fill_value=False),
            trip_id=counted_per_person(begins),
            origin_id=pl.when(begins).then(place_before).forward_fill().replace(-1, None),
        )
        .filter(is_leg | follows_leg)
    )


def _without_repeated_roads(legs: pl.DataFrame) -> pl.DataFrame:
    """A trip that halts between two nodes travels from one to the other once."""
    route = pl.col("route")
    if legs["route"].null_count() == len(legs):
        return legs
    repeats = ~is_new(*_TRIP_IN_WEEK) & (route.list.head(2) == route.shift().list.tail(2))
    return legs.with_columns(pl.when(repeats).then(route.list.slice(2)).otherwise(route))
