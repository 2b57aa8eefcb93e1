"""One track from several devices. Where they overlap, the one that travels is the person."""

import numpy as np
import polars as pl

from mobsim.compiled import Flags, Ints
from mobsim.errors import InputError
from mobsim.readers.zones import IS_NULL_ISLAND
from mobsim.settings.reading import Reading

_DAY_US = 86_400_000_000
_IN_USE_US = 14 * _DAY_US  # a device that is silent for less has not been replaced
_DEGREE_M = 111_000
_TRAVEL_STEP_M = 400  # a device at rest scatters by less


def on_person(user_id: str, fixes: pl.DataFrame, settings: Reading) -> Flags:
    """Which of one person's fixes, in rising time, to keep. Those that name no device always are."""
    if settings.device is not None:
        return (fixes["device"] == settings.device).fill_null(True).to_numpy()
    keep = np.ones(len(fixes), bool)
    if fixes["device"].drop_nulls().n_unique() < 2:
        return keep
    named = fixes.with_row_index().with_columns(week=pl.col("tracked_at") // (7 * _DAY_US)).drop_nulls("device")
    travel = _weekly_travel(named.filter(~IS_NULL_ISLAND))
    at_once = max(travel.group_by("week").len()["len"], default=0)
    if at_once > settings.max_devices_at_once:
        raise InputError(
            f"{user_id} has {at_once} devices in one week. If each is a person, name their column with"
            " --set reading.user_column=NAME; if not, raise reading.max_devices_at_once."
        )
    devices = named.partition_by("device", as_dict=True)
    valid_times = {name: own.filter(~IS_NULL_ISLAND)["tracked_at"].to_numpy() for (name,), own in devices.items()}
    overall = {
        name: (total, len(valid_times[name])) for name, total in travel.group_by("device").agg(pl.sum("travel")).rows()
    }
    weekly = {(name, week): amount for name, week, amount in travel.rows()}
    for (name, week), own in named.partition_by("device", "week", as_dict=True).items():
        rank = {other: (weekly.get((other, week), 0), *overall[other], other) for other in overall}
        if name not in rank:
            continue  # it has nothing but (0, 0), which the engine drops
        margin_us = _DAY_US if overall[name][0] == 0 else 0
        for other in rank:
            if rank[other] > rank[name]:
                overlaps = _in_use(valid_times[other], own["tracked_at"].to_numpy(), margin_us)
                keep[own["index"].to_numpy()[overlaps]] = False
    return keep


def _weekly_travel(fixes: pl.DataFrame) -> pl.DataFrame:
    """How far each device ranged each day, less its wildest fixes, summed by week."""
    north, east = ((pl.col(n).quantile(0.98) - pl.col(n).quantile(0.02)) for n in ("latitude", "longitude"))
    extent_m = (north + pl.min_horizontal(east, 360 - east) * pl.col("latitude").median().radians().cos()) * _DEGREE_M
    days = fixes.group_by("device", "week", day=pl.col("tracked_at") // _DAY_US).agg(travel=extent_m // _TRAVEL_STEP_M)
    return days.group_by("device", "week").agg(pl.sum("travel"))


def _in_use(reported: Ints, at: Ints, margin_us: int) -> Flags:
    """Whether a device that reported at these times was in use at each of the others."""
    after = np.searchsorted(reported, at)
    since = np.where(after > 0, at - reported[after - 1], _IN_USE_US + 1)
    until = np.where(after < len(reported), reported[np.minimum(after, len(reported) - 1)] - at, _IN_USE_US + 1)
    return np.asarray((since + until <= _IN_USE_US) | (np.minimum(since, until) <= margin_us))
