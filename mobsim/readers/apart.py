"""Whether two sets of fixes can be of one person."""

import numpy as np
import polars as pl

from mobsim.model.geodesy import DEGREE_M, wrapped
from mobsim.model.tables import HAS_POSITION
from mobsim.support.compiled import Floats

_AT_ONCE_S = 1800  # fixes further apart in time say nothing of each other
_TRACKED_S = 7200  # over a longer silence, a set's own step does not tell how fast it moved
_ERROR_M = 500
_STROLL_MPS, _AIRLINER_MPS = 1, 300
_SLOT_S = 600
_APART_SHARE = 0.1
_APART_SLOTS = 3


def are_apart(one: pl.DataFrame, other: pl.DataFrame) -> bool:
    """Whether the two are in different places at the same times, beyond a few wild fixes.

    Args:
        one: Fixes in any order, with `tracked_at` (datetimes, or microseconds), `latitude` and `longitude`.
        other: The same of another source.
    """
    columns = pl.col("tracked_at").to_physical() / 1e6, pl.col("latitude", "longitude").cast(pl.Float64)
    sets = [fixes.filter(HAS_POSITION).select(*columns, side=side) for side, fixes in enumerate((one, other))]
    time_s, latitude, longitude, side = (column.to_numpy() for column in pl.concat(sets).sort(pl.all()))

    def between_m(here: np.ndarray, there: np.ndarray) -> Floats:
        east = wrapped(longitude[there] - longitude[here]) * np.cos(np.radians(latitude[here]))
        return np.asarray(np.hypot(latitude[there] - latitude[here], east) * DEGREE_M)

    # Taken as one track, it switches from one set to the other here, and comes back at the next switch.
    switch = np.flatnonzero(np.diff(side))
    back = np.append(switch[1:] + 1, switch[-1:])
    wait_s = time_s[switch + 1] - time_s[switch]
    is_tracked = (back > switch) & (time_s[back] - time_s[switch] <= _TRACKED_S)
    reach_m = _ERROR_M + np.where(is_tracked, between_m(switch, back) + _STROLL_MPS * wait_s, _AIRLINER_MPS * wait_s)
    is_far = between_m(switch, switch + 1) > reach_m
    counts = (wait_s <= _AT_ONCE_S) & (is_tracked | is_far)
    _, slot = np.unique(time_s[switch[counts]] // _SLOT_S, return_inverse=True)
    far_slots = np.bincount(slot, is_far[counts]) > np.bincount(slot) / 2
    if far_slots.sum() >= _APART_SLOTS:
        return bool(far_slots.mean() >= _APART_SHARE)
    # In a brief overlap, one far switch may be a wild fix where one file takes over from another.
    is_plain = is_far[counts].sum() > 2 or (is_far & (wait_s == 0)).any()
    return bool(is_plain and far_slots.mean() > 0.5)
