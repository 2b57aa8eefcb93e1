"""How much of the distance that dense real recordings give is estimated from a part of their fixes.

Usage: [GEOLIFE_DATA_FOLDER]. Needs MOBSIM_REAL_DATA. The detours were fitted on MobilityNet alone.
"""

import os
import sys
from pathlib import Path

import numpy as np
import polars as pl

import mobsim
from mobsim.engine.diary import record_diary
from mobsim.settings import Settings

SECOND = pl.col("tracked_at").dt.epoch("s")
KEPT = {
    "every 2 min": (SECOND // 120).is_first_distinct().over("user_id"),
    "every 10 min": (SECOND // 600).is_first_distinct().over("user_id"),
    "every 20 min": (SECOND // 1200).is_first_distinct().over("user_id"),
    "1 min on, 10 off": SECOND % 660 < 60,
    "8 min lost in 20": SECOND % 1200 < 720,
}


def biases(fixes):
    """Each trip that was seen whole is recorded again between two steady stays, so that only its fixes differ."""
    legs = record_diary(fixes, Settings()).diary.legs
    is_new = (pl.col("started_at") != pl.col("finished_at").shift()).fill_null(True).cum_sum()
    trips = legs.group_by("user_id", trip=is_new).agg(
        pl.min("started_at"), pl.max("finished_at"), pl.sum("distance_m", "inferred_m")
    )
    trips = trips.filter(pl.col("inferred_m") < 0.03 * pl.col("distance_m"), pl.col("distance_m").is_between(500, 1e5))
    trips = trips.sort("user_id", "started_at")
    seen = fixes.join_asof(trips, left_on="tracked_at", right_on="started_at", by="user_id", check_sortedness=False)
    seen = seen.filter(pl.col("tracked_at") <= pl.col("finished_at"))
    seen = seen.select(pl.exclude("user_id"), user_id=pl.col("trip").cast(pl.String)).select(fixes.columns)
    seen = seen.filter(pl.len().over("user_id") > 1)
    by_trip = seen.group_by("user_id")
    stays = [
        end.with_columns(pl.col("tracked_at") + pl.duration(minutes=way * minutes))
        for end, way in ((by_trip.first(), -1), (by_trip.last(), 1))
        for minutes in range(1, 160)
    ]
    padded = pl.concat([seen, *stays]).sort("user_id", "tracked_at")
    settings = Settings().updated({"time": {"zone": "UTC"}})
    whole = _distances(padded, settings)
    for name, kept in KEPT.items():
        both = whole.join(_distances(padded.filter(kept), settings), "user_id", "left").fill_null(0)
        yield (
            name,
            both["distance_m_right"].sum() / both["distance_m"].sum() - 1,
            np.median(both["distance_m_right"] / both["distance_m"]) - 1,
        )


def _distances(fixes, settings):
    return record_diary(fixes, settings).diary.legs.group_by("user_id").agg(pl.sum("distance_m"))


def read(path):
    fixes = mobsim.read_fixes(path)
    return fixes.select("user_id", "tracked_at", "latitude", "longitude", "accuracy_m")


if __name__ == "__main__":
    for path in (Path(os.environ["MOBSIM_REAL_DATA"], "mobilitynet/fixes.parquet"), *sys.argv[1:]):
        print(path)
        for name, total, median in biases(read(path).group_by("user_id", maintain_order=True).head(100_000)):
            print(f"  {name:18} all trips {total:+.1%}, the median trip {median:+.1%}")
