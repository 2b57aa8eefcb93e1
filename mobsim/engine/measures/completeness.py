"""How much of each day and week was recorded."""

import polars as pl

from mobsim.engine.measures.calendar import DURATION_S, Calendar


def measure_days(calendar: Calendar, gaps: pl.DataFrame, inferred: pl.DataFrame) -> pl.DataFrame:
    """The calendar's days with `observed_s`, `inferred_s` and `missed_m`, as `Day` describes them."""
    jumps = gaps.filter(kind="spatio_temporal")
    days = _with_sums(
        calendar.days,
        "day_row",
        gap_s=calendar.split_by_day(gaps).select("day_row", "duration_s"),
        inferred_s=calendar.split_by_day(inferred).select("day_row", "duration_s"),
        missed_m=jumps.select(calendar.day_row(jumps, "end_s"), "distance_m"),
    )
    return days.with_columns(observed_s=(DURATION_S - pl.col("gap_s")).clip(lower_bound=0))


def measure_weeks(calendar: Calendar, days: pl.DataFrame, gaps: pl.DataFrame, legs: pl.DataFrame) -> pl.DataFrame:
    """The calendar's weeks with `inferred_s`, and with `gdur` and `gdist` of Jonietz and Bucher (2018)."""
    missed_m, travelled_m = pl.col("missed_m"), pl.col("travelled_m")
    return _with_sums(
        calendar.weeks,
        "week_row",
        gap_s=gaps.select("week_row", DURATION_S),
        inferred_s=days.select("week_row", "inferred_s"),
        missed_m=days.select("week_row", "missed_m"),
        travelled_m=legs.select("week_row", "distance_m"),
    ).with_columns(
        gdur=pl.col("gap_s") / DURATION_S,
        gdist=pl.when(travelled_m > 0).then(missed_m / travelled_m).when(missed_m == 0).then(0.0),
    )


def _with_sums(periods: pl.DataFrame, key: str, **amounts: pl.DataFrame) -> pl.DataFrame:
    """The periods with a new column for each of `amounts`, a table of `key` and a number: its sum, or 0."""
    for name, table in amounts.items():
        sums = table.group_by(key).agg(pl.exclude(key).sum().alias(name))
        periods = periods.with_columns(pl.zeros(len(periods), eager=True).scatter(sums[key], sums[name]).alias(name))
    return periods
