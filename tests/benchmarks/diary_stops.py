"""Stop against moving fixes on the SSI diaries, at three sampling rates. Needs MOBSIM_REAL_DATA."""

import os
from pathlib import Path

import numpy as np
import polars as pl

from tests.engine.tracks import tables_of

INTERVALS_S = (1, 120, 1200)


def diaries(folder):
    rows = pl.read_csv(folder / "ssi/diary.csv.gz", try_parse_dates=True).rename({"timestamp": "tracked_at"})
    rows = rows.unique(["user_id", "tracked_at"], keep="first").sort("user_id", "tracked_at")
    return rows.drop("mode").with_columns(accuracy_m=pl.lit(None, pl.Float64))


def with_stays(rows, interval_s, **settings):
    """The rows that a logger with this interval would give, each marked as inside a stay or not."""
    rows = rows.filter(pl.struct("user_id", pl.col("tracked_at").dt.epoch("s") // interval_s).is_first_distinct())
    stays = tables_of(rows.drop("stop"), **settings)["staypoints"].select("user_id", "started_at", "finished_at")
    joined = rows.join_asof(stays, left_on="tracked_at", right_on="started_at", by="user_id", check_sortedness=False)
    return joined.with_columns(in_stay=(pl.col("tracked_at") <= pl.col("finished_at")).fill_null(False))


def recalls(rows):
    return rows.filter("stop")["in_stay"].mean(), 1 - rows.filter(~pl.col("stop"))["in_stay"].mean()


if __name__ == "__main__":
    rows = diaries(Path(os.environ["MOBSIM_REAL_DATA"]))
    print("interval  phone       stop  moving  balanced")
    for interval_s in INTERVALS_S:
        marked = with_stays(rows, interval_s)
        for (name,), part in [*marked.partition_by("user_id", as_dict=True).items(), (("all",), marked)]:
            stop, moving = recalls(part)
            print(f"{interval_s:6} s  {name:10} {stop:.3f}   {moving:.3f}     {np.mean([stop, moving]):.3f}")
