"""The times of the processed fixes, with no position. They tell a repeat from a late fix, and where silences were."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sqlalchemy import Connection, Result, select

from mobsim.model.weeks import DAY_US
from mobsim.store import packing, schema
from mobsim.support.compiled import Flags, Ints

_PERIOD_US = 7 * DAY_US  # a row for each, so that no more is read than the new fixes span
_CHECK_EVERY_US = 300_000_000
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # multiplying by it spreads every bit to the top ones
_COLUMNS = pl.Schema({"tracked_at": pl.Int64, "device": pl.String, "is_used": pl.Boolean})


def read(connection: Connection, user_id: str, near: Ints | None = None) -> pl.DataFrame:
    """A person's `tracked_at` in rising microseconds, `device` and `is_used`: all, or those near these times."""
    parts = [
        pl.DataFrame({"tracked_at": packing.unpack_times(row.times)}).with_columns(
            device=pl.lit(row.device, pl.String), is_used=pl.lit(row.is_used)
        )
        for row in _rows(connection, user_id, near)
    ]
    return pl.concat([pl.DataFrame(schema=_COLUMNS), *parts]).sort("tracked_at")


def unlike_processed(connection: Connection, user_id: str, fixes: pl.DataFrame) -> pl.DataFrame:
    """Those of these rising fixes that cannot be repeats: their time is new, or their checksum is another."""
    micros, sums = fixes["tracked_at"].to_numpy(), _checksums(fixes)
    may_repeat = np.zeros(len(micros), bool)
    for row in _rows(connection, user_id, micros):
        if row.checksums:
            times = packing.unpack_times(row.times)
            is_checked = _is_checked(times)
            known = times[is_checked] * 256 + np.frombuffer(row.checksums, np.uint8)
            own = slice(np.searchsorted(micros, times[0]), np.searchsorted(micros, times[-1], "right"))
            may_repeat[own] |= np.isin(micros[own], times[~is_checked]) | np.isin(micros[own] * 256 + sums[own], known)
    return fixes.filter(~may_repeat)


def packed(user_id: str, used: pl.DataFrame, processed: pl.DataFrame) -> list[dict[str, object]]:
    """The rows of `mobsim_fix_times` for these fixes, in rising time, of which the diary was given `used`."""
    unused = processed.clear() if len(used) == len(processed) else processed.join(used, "tracked_at", "anti")
    rows: list[dict[str, object]] = []
    for is_used, fixes in ((True, used), (False, unused.sort("tracked_at"))):
        by_device = fixes.partition_by("device", as_dict=True) if "device" in fixes else {(None,): fixes}
        for (device,), own in by_device.items():
            micros = own["tracked_at"].to_numpy()
            sums = _checksums(own) if "latitude" in own else np.empty(0, np.uint8)
            cuts = np.flatnonzero(np.diff(micros // _PERIOD_US)) + 1
            for times, its_sums in zip(np.split(micros, cuts), np.split(sums, cuts), strict=True) if len(own) else ():
                key = {"user_id": user_id, "period": int(times[0] // _PERIOD_US), "device": device, "is_used": is_used}
                rows.append(
                    {
                        **key,
                        "times": packing.pack_times(times),
                        "checksums": its_sums[_is_checked(times)].tobytes() if len(sums) else None,
                    }
                )
    return rows


def _checksums(fixes: pl.DataFrame) -> NDArray[np.uint8]:
    """A byte for each position: enough to know a fix again, and far too little to tell where it was."""
    latitude, longitude = (fixes[axis].to_numpy().view(np.uint64) for axis in ("latitude", "longitude"))
    return np.asarray((latitude * _MIXER + longitude) * _MIXER >> np.uint64(56), np.uint8)


def _is_checked(micros: Ints) -> Flags:
    """Which of a row's times have a checksum. More would take much room, and tell people apart no better."""
    return np.diff(micros // _CHECK_EVERY_US, prepend=-1) > 0


def _rows(connection: Connection, user_id: str, near: Ints | None) -> Result[Any]:
    table = schema.fix_times
    query = select(table).where(table.c.user_id == user_id)
    if near is not None:
        query = query.where(table.c.period.in_(np.unique(near // _PERIOD_US).tolist()))
    return connection.execute(query)
