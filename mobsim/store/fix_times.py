"""The times of the processed fixes, with no position. They tell a repeat from a late fix, and where silences were."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from mobsim.store import packing, schema
from mobsim.support.compiled import Ints

_PERIOD_US = 7 * 86_400_000_000  # a row for each, so that no more is read than the new fixes span
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # multiplying by it spreads every bit to the top ones
_COLUMNS = pl.Schema({"tracked_at": pl.Int64, "device": pl.String, "is_used": pl.Boolean, "checksum": pl.UInt8})


def read(connection: Connection, user_id: str, near: Ints | None = None) -> pl.DataFrame:
    """A person's `tracked_at` in rising microseconds, `device`, `is_used` and `checksum`: all, or those near these."""
    table = schema.fix_times.c
    query = select(table.times, table.device, table.is_used, table.checksums).where(table.user_id == user_id)
    if near is not None:
        query = query.where(table.period.in_(np.unique(near // _PERIOD_US).tolist()))
    parts = [
        pl.DataFrame({"tracked_at": packing.unpack_times(times)}).with_columns(
            device=pl.lit(device, pl.String),
            is_used=pl.lit(is_used),
            checksum=np.frombuffer(sums, np.uint8) if sums else pl.lit(None, pl.UInt8),
        )
        for times, device, is_used, sums in connection.execute(query)
    ]
    return pl.concat([pl.DataFrame(schema=_COLUMNS), *parts]).sort("tracked_at")


def packed(user_id: str, used: pl.DataFrame, processed: pl.DataFrame) -> list[dict[str, object]]:
    """The rows of `mobsim_fix_times` for these fixes, in rising time, of which the diary was given `used`."""
    unused = processed.clear() if len(used) == len(processed) else processed.join(used, "tracked_at", "anti")
    rows: list[dict[str, object]] = []
    for is_used, fixes in ((True, used), (False, unused.sort("tracked_at"))):
        by_device = fixes.partition_by("device", as_dict=True) if "device" in fixes else {(None,): fixes}
        for (device,), own in by_device.items():
            micros = own["tracked_at"].to_numpy()
            sums = checksums(own) if "latitude" in own else np.empty(0, np.uint8)
            cuts = np.flatnonzero(np.diff(micros // _PERIOD_US)) + 1
            for times, its_sums in zip(np.split(micros, cuts), np.split(sums, cuts), strict=True) if len(own) else ():
                key = {"user_id": user_id, "period": int(times[0] // _PERIOD_US), "device": device, "is_used": is_used}
                rows.append({**key, "times": packing.pack_times(times), "checksums": its_sums.tobytes() or None})
    return rows


def checksums(fixes: pl.DataFrame) -> NDArray[np.uint8]:
    """A byte for each position: enough to know a fix again, and far too little to tell where it was."""
    latitude, longitude = (fixes[axis].to_numpy().view(np.uint64) for axis in ("latitude", "longitude"))
    return np.asarray((latitude * _MIXER + longitude) * _MIXER >> np.uint64(56), np.uint8)
