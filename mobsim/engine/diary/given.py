"""The distances that a source states for its own journeys, which win over those measured between its fixes."""

from dataclasses import replace

import polars as pl

from mobsim.model.diary import DiaryTables

_FOUND_SHARE = 0.5  # of a journey's time must lie in legs, or they are not that journey
_OVERHANG_S = 600  # a leg may begin and end a little outside its journey, at the fixes of the stays


def with_given_distances(diary: DiaryTables, fixes: pl.DataFrame) -> DiaryTables:
    """Shares each journey's distance among the legs that overlap it.

    Args:
        diary: The weeks that were cut from `fixes`.
        fixes: Laid out as in `sources.Loaded`. Without `given_mps`, the diary is returned as it is.
    """
    if "given_mps" not in fixes or not (fixes["given_mps"] > 0).any():
        return diary
    legs = diary.legs.with_row_index("leg")
    overlap_s = _seconds(pl.max_horizontal("started_at", "since"), pl.min_horizontal("finished_at", "until"))
    journey_s, found_s = _seconds(pl.col("since"), pl.col("until")), pl.col("overlap_s").sum().over("user_id", "since")
    given = (
        legs.select("leg", "user_id", "week", "started_at", "finished_at")
        .join(_journeys(fixes, diary.weeks), on=["user_id", "week"], maintain_order="left_right")
        .with_columns(overlap_s=overlap_s)
        .filter(pl.col("overlap_s") > 0)
        .filter(found_s >= _FOUND_SHARE * journey_s)
        .with_columns(given_m=pl.col("given_mps") * journey_s * pl.col("overlap_s") / found_s)
        .group_by("leg")
        .agg(pl.sum("given_m", "overlap_s"))
    )
    leg_s, measured_m = _seconds(pl.col("started_at"), pl.col("finished_at")), pl.col("distance_m")
    outside_s = leg_s - pl.col("overlap_s")
    outside_m = pl.when(outside_s > pl.min_horizontal(_OVERHANG_S, leg_s / 2)).then(measured_m * outside_s / leg_s)
    distance_m = (pl.col("given_m") + outside_m.fill_null(0)).round(3).fill_null(measured_m)
    restated = legs.join(given, on="leg", how="left", maintain_order="left").with_columns(
        distance_m=distance_m, inferred_m=(pl.col("inferred_m") + distance_m - measured_m).clip(0, distance_m)
    )
    return replace(diary, legs=restated.select(diary.legs.columns))


def _journeys(fixes: pl.DataFrame, weeks: pl.DataFrame) -> pl.DataFrame:
    """Runs of fixes with the same given speed, from `since` to `until`, cut at the ends of weeks."""
    steps = fixes.select(
        "user_id", "given_mps", since="tracked_at", until=pl.col("tracked_at").shift(-1).over("user_id")
    ).with_columns(run=pl.struct("user_id", "given_mps").rle_id())
    bounds = weeks.select("user_id", "week", "finished_at", since="started_at")
    return (
        steps.filter(pl.col("given_mps") > 0)
        .join_asof(bounds, on="since", by="user_id", check_sortedness=False)
        .group_by("user_id", "week", "run", "given_mps", maintain_order=True)
        .agg(pl.first("since"), until=pl.min_horizontal("until", "finished_at").last())
    )


def _seconds(since: pl.Expr, until: pl.Expr) -> pl.Expr:
    return (until - since).dt.total_microseconds() / 1e6
