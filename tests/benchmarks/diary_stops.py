"""Stop against moving fixes on the SSI diaries, at three sampling rates. Needs MOBSIM_REAL_DATA."""

import os
from pathlib import Path

import numpy as np
import polars as pl

from tests.engine.tracks import GEOD, tables_of

INTERVALS_S = (1, 120, 1200)


def diaries(folder):
    rows = pl.read_csv(folder / "ssi/diary.csv.gz", try_parse_dates=True).rename({"timestamp": "tracked_at"})
    rows = rows.unique(["user_id", "tracked_at"], keep="first").sort("user_id", "tracked_at")
    return rows.drop("mode").with_columns(accuracy_m=pl.lit(None, pl.Float64))


def with_stays(rows, interval_s, **settings):
    """The rows that a logger with this interval would give, each marked as inside a stay or not."""
    rows = rows.filter(pl.struct("user_id", pl.col("tracked_at").dt.epoch("s") // interval_s).is_first_distinct())
    stays = tables_of(rows.drop("stop"), **settings)["staypoints"].select(
        "user_id", "started_at", "finished_at", "is_wait"
    )
    joined = rows.join_asof(stays, left_on="tracked_at", right_on="started_at", by="user_id", check_sortedness=False)
    return joined.with_columns(in_stay=(pl.col("tracked_at") <= pl.col("finished_at")).fill_null(False))


def recalls(rows):
    return rows.filter("stop")["in_stay"].mean(), 1 - rows.filter(~pl.col("stop"))["in_stay"].mean()


def still_share(rows):
    """Of the fixes labelled as moving, those that got nowhere between a minute before and a minute after."""
    still = []
    for phone in rows.partition_by("user_id"):
        time_s = phone["tracked_at"].dt.epoch("s").to_numpy()
        ends = [
            np.interp(time_s + shift, time_s, phone[axis]) for shift in (-60, 60) for axis in ("longitude", "latitude")
        ]
        still.append((GEOD.inv(*ends)[2] < 30)[~phone["stop"].to_numpy()])
    return np.concatenate(still).mean()


if __name__ == "__main__":
    rows = diaries(Path(os.environ["MOBSIM_REAL_DATA"]))
    print("interval  phone       stop  moving  balanced  with waits as travel")
    for interval_s in INTERVALS_S:
        marked = with_stays(rows, interval_s)
        for (name,), part in [*marked.partition_by("user_id", as_dict=True).items(), (("all",), marked)]:
            stop, moving = recalls(part)
            without_waits = np.mean(recalls(part.with_columns(pl.col("in_stay") & ~pl.col("is_wait"))))
            balanced = (stop + moving) / 2
            print(f"{interval_s:6} s  {name:10} {stop:.3f}   {moving:.3f}     {balanced:.3f}  {without_waits:.3f}")
    print(f"labelled as moving, but under 30 m in two minutes: {still_share(rows):.0%}")
