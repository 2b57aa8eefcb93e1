"""Which stays are activities, and which are halts or waits."""

import polars as pl

from mobsim.engine.measures.columns import counted_per_person, in_seconds, is_new
from mobsim.model.geodesy import to_xyz
from mobsim.model.vocabulary import PUBLIC_MODES
from mobsim.settings.engine import Stays

_PLATFORM_WALK_M = 200


def classify_stays(
    stays: pl.DataFrame, legs: pl.DataFrame, gaps: pl.DataFrame, inferred: pl.DataFrame, rules: Stays
) -> pl.DataFrame:
    """The diary's stays with `id`, `is_activity`, `is_wait`, `after_gap`, earth-centred `x`, `y`, `z` and `inferred_s`.

    A stay that crosses into a new week has a row in each. `start_s` is that of the row's own part, while `arrived_at`
    and `inferred_s` are of the whole stay so far.
    """
    x, y, z = to_xyz(stays["latitude"].to_numpy(), stays["longitude"].to_numpy()).T
    gap_ends = gaps.select("person", started_at="finished_at", after_gap=True).unique()
    stays = stays.join(gap_ends, ["person", "started_at"], "left", maintain_order="left")
    begins = ~pl.col("continues")
    stays = stays.with_columns(
        pl.col("continues") & ~is_new("person"), pl.col("after_gap").fill_null(False), x=x, y=y, z=z
    )

    def total_so_far(values: pl.Expr) -> pl.Expr:
        return values.cum_sum() - pl.when(begins).then(values.cum_sum() - values).forward_fill()

    stays = stays.with_columns(
        id=counted_per_person(begins),
        arrived_at=pl.when(begins).then("started_at").forward_fill(),
        arrived_s=pl.when(begins).then("start_s").forward_fill(),
        is_labelled=total_so_far(pl.col("given_purpose").is_not_null().cast(pl.Int64)) > 0,
        inferred_s=in_seconds(total_so_far(pl.lit(_inferred_us(stays, inferred)))),
        boards_onward=_boards_onward(stays, legs),
    )
    whole_s = pl.col("end_s") - pl.col("arrived_s")
    is_wait = ~pl.col("is_labelled") & (whole_s < rules.max_wait_s) & pl.col("boards_onward")
    return stays.with_columns(
        is_wait=is_wait, is_activity=pl.col("is_labelled") | ((whole_s >= rules.min_activity_s) & ~is_wait)
    ).drop("is_labelled", "boards_onward")


def _boards_onward(stays: pl.DataFrame, legs: pl.DataFrame) -> pl.Series:
    """Whether the person boards public transport on the spot, and it does not take them back the way they came."""
    before_m = pl.col("distance_m").cum_sum() - pl.col("distance_m")

    def of_next_ride(value: pl.Expr) -> pl.Expr:
        return pl.when(pl.col("mode") != "walk").then(value).backward_fill()

    boardings = legs.select(
        "week_row",
        leaves_s="start_s",
        boards_s=of_next_ride(pl.col("start_s")),
        boards=of_next_ride(pl.col("mode").is_in(PUBLIC_MODES))
        & (of_next_ride(pl.col("week_row")) == pl.col("week_row"))
        & (of_next_ride(before_m) - before_m <= _PLATFORM_WALK_M),
    )

    def from_previous_stay(stays_ahead: int) -> pl.Expr:
        return pl.sum_horizontal((pl.col(axis).shift(-stays_ahead) - pl.col(axis).shift()) ** 2 for axis in "xyz")

    return (
        stays.select("week_row", "start_s", "end_s", "x", "y", "z")
        .join_asof(
            boardings, left_on="end_s", right_on="leaves_s", by="week_row", strategy="forward", check_sortedness=False
        )
        .select(
            (
                pl.col("boards")
                & (pl.col("week_row").shift() == pl.col("week_row").shift(-1))
                & (pl.col("boards_s") < pl.col("start_s").shift(-1))
                & (from_previous_stay(1) > from_previous_stay(0))
            ).fill_null(False)
        )
        .to_series()
    )


def _inferred_us(stays: pl.DataFrame, inferred: pl.DataFrame) -> pl.Series:
    """The overlap of each stay with the inferred spans, which overlap no others."""
    events = pl.concat(
        table.select("week_row", at=pl.col(instant).dt.epoch("us"), step=pl.lit(step, pl.Int64))
        for table, instant, step in (
            (stays, "started_at", 0),
            (stays, "finished_at", 0),
            (inferred, "started_at", 1),
            (inferred, "finished_at", -1),
        )
    )
    elapsed = (pl.col("at").diff() * pl.col("step").cum_sum().shift()).fill_null(0).cum_sum()
    clock = events.with_row_index().sort("week_row", "at").select("index", elapsed).sort("index")["at"]
    return clock.slice(len(stays), len(stays)) - clock.head(len(stays))
