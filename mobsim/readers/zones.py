"""Gives times with no zone their zone."""

from typing import Literal

import numpy as np
import polars as pl

from mobsim.model.geodesy import zone_at
from mobsim.support.compiled import Flags, Ints

IS_NULL_ISLAND = (pl.col("latitude") == 0) & (pl.col("longitude") == 0)
_HOUR_US = 3_600_000_000


def zone_at_start(rows: pl.DataFrame) -> str:
    """The zone where one person's recording begins. Three fixes vote, in case the first is a wild one."""
    first = rows.filter(~IS_NULL_ISLAND).select("tracked_at", "longitude", "latitude").bottom_k(3, by=pl.all())
    zones = [zone_at(latitude, longitude) for _, longitude, latitude in first.sort(pl.all()).iter_rows()]
    return max(zones, key=zones.count, default="UTC")


def localised(rows: pl.DataFrame, zone: str) -> pl.DataFrame:
    """One person's rows, in the order of the file, with the `local` times moved to UTC."""
    is_local = rows["local"].fill_null(False)
    rows = rows.drop("local")
    for column in {"tracked_at", "until"} & set(rows.columns):
        rows = rows.with_columns(_to_utc(rows[column], zone).zip_with(is_local, rows[column]).alias(column))
    return rows


def _to_utc(clock: pl.Series, zone: str) -> pl.Series:
    def reading(micros: pl.Series, ambiguous: Literal["earliest", "latest", "null"]) -> pl.Series:
        naive = micros.cast(pl.Datetime("us")).dt
        return naive.replace_time_zone(zone, ambiguous=ambiguous, non_existent="null").to_physical()

    utc = reading(clock, "null")
    if utc.null_count() == clock.null_count():
        return utc
    doubtful = (utc.is_null() & clock.is_not_null()).arg_true()
    shown = clock.gather(doubtful)
    # In the hour that spring skips, the logger's clock has not been put forward yet.
    earlier = reading(shown, "earliest").fill_null(reading(shown - 3 * _HOUR_US, "earliest") + 3 * _HOUR_US)
    later = reading(shown, "latest").fill_null(earlier)
    return utc.scatter(doubtful, later.zip_with(pl.Series(_second_pass(shown.to_numpy())), earlier))


def _second_pass(clock: Ints) -> Flags:
    """Which fixes of the hour that autumn repeats come after the change. Only the order of the rows tells."""
    is_second = np.zeros(len(clock), bool)
    nights = clock // (24 * _HOUR_US)
    for night in np.unique(nights):
        rows = np.flatnonzero(nights == night)
        steps = np.diff(clock[rows])
        back, forward = np.flatnonzero(steps < 0), np.flatnonzero(steps > 0)
        if len(back) == 1:
            is_second[rows[back[0] + 1 :]] = True
        elif len(forward) == 1 and len(back):  # newest first
            is_second[rows[: forward[0] + 1]] = True
    return is_second
