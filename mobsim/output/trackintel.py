"""Tables as trackintel's `read_*_csv` functions load them: geometry as WKT, and ids unique across people."""

from collections.abc import Mapping
from typing import Literal

import polars as pl

from mobsim.output.geometry import DECIMALS

_POINT = pl.format("POINT ({} {})", pl.col("longitude").round(DECIMALS), pl.col("latitude").round(DECIMALS))
_CORNERS = pl.col("geometry").cast(pl.List(pl.List(pl.String))).list.eval(pl.element().list.join(" "))
_LINE = pl.format("LINESTRING ({})", _CORNERS.list.join(", "))


def tables(results: Mapping[str, pl.LazyFrame]) -> dict[str, pl.LazyFrame]:
    """`id` counts through each table, and `mobsim_id` is the id that our own tables use."""
    stays, legs, trips, places = (
        results[name].rename({"id": "mobsim_id"}).with_row_index("id")
        for name in ("staypoints", "triplegs", "trips", "places")
    )
    spans = "user_id", "started_at", "finished_at"
    activities = stays.filter("is_activity").select(*spans, stay="id")
    breaks = pl.concat([results["gaps"].select(spans), activities], how="diagonal")
    trips = _with_stay(trips, breaks, "origin_staypoint_id", "backward")
    trips = _with_stay(trips, breaks, "destination_staypoint_id", "forward")
    stays = _renumbered(stays, "place_id", places).rename({"place_id": "location_id"})
    return {
        "staypoints": stays.with_columns(geom=_POINT).drop("latitude", "longitude"),
        "triplegs": _renumbered(legs, "trip_id", trips).with_columns(geom=_LINE).drop("geometry"),
        "trips": trips,
        "locations": places.with_columns(center=_POINT).drop("latitude", "longitude"),
    }


def _renumbered(table: pl.LazyFrame, column: str, target: pl.LazyFrame) -> pl.LazyFrame:
    ids = target.select("user_id", pl.col("mobsim_id").alias(column), new="id")
    joined = table.join(ids, on=["user_id", column], how="left", maintain_order="left")
    return joined.with_columns(pl.col("new").alias(column)).drop("new")


def _with_stay(
    trips: pl.LazyFrame, breaks: pl.LazyFrame, column: str, direction: Literal["backward", "forward"]
) -> pl.LazyFrame:
    """The activity before or after each trip; null if a gap comes first. At a week's end the two need not touch."""
    end, edge = ("started_at", "finished_at") if direction == "backward" else ("finished_at", "started_at")
    nearest = breaks.select("user_id", pl.col(edge).alias(end), pl.col("stay").alias(column)).sort(end)
    return (
        trips.sort(end).join_asof(nearest, on=end, by="user_id", strategy=direction, check_sortedness=False).sort("id")
    )
