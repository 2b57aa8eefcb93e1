"""Tables as trackintel's `read_*_csv` functions load them: geometry as WKT, and ids unique across people."""

from collections.abc import Mapping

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
    activities = stays.filter("is_activity")
    trips = _with_stay(trips, "started_at", activities, "finished_at", "origin_staypoint_id")
    trips = _with_stay(trips, "finished_at", activities, "started_at", "destination_staypoint_id")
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


def _with_stay(trips: pl.LazyFrame, end: str, stays: pl.LazyFrame, edge: str, column: str) -> pl.LazyFrame:
    """The activity that touches this end of each trip; null next to a gap."""
    touching = stays.select("user_id", pl.col(edge).alias(end), pl.col("id").alias(column))
    return trips.join(touching.unique(["user_id", end]), on=["user_id", end], how="left", maintain_order="left")
