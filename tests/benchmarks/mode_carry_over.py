"""Mode accuracy on real recordings that a model never saw. Needs MOBSIM_REAL_DATA."""

import os
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from mobsim.model.geodesy import to_xyz
from mobsim.readers import open_recording
from mobsim.settings import Settings
from mobsim.training.modes import Recipe, train_modes
from mobsim.training.modes_score import outcomes, scores

FASTEST_WALK_MPS = 2.5


def read(path):
    return pl.concat(batch.load().fixes for batch in open_recording([path], Settings()).batches)


def with_pace(fixes):
    """The distance covered in the two minutes around each fix, as a speed."""
    parts = []
    for person in fixes.partition_by("user_id"):
        time_s = person["tracked_at"].dt.epoch("ms").to_numpy() / 1000
        xyz = to_xyz(person["latitude"].to_numpy(), person["longitude"].to_numpy())
        moved = [np.interp(time_s + 60, time_s, axis) - np.interp(time_s - 60, time_s, axis) for axis in xyz.T]
        parts.append(person.with_columns(pace_mps=np.linalg.norm(moved, axis=0) / 120))
    return pl.concat(parts)


def show(name, fixes, settings):
    counts = outcomes(fixes, settings)
    labelled, in_legs, accuracy = scores(counts).row(0)
    by_mode = ", ".join(f"{mode} {right:.2f}" for mode, _, _, right in scores(counts, "true").drop_nulls().rows())
    print(f"{name}: {labelled:,} fixes, {in_legs:.1%} in a leg, accuracy {accuracy:.3f} ({by_mode})")
    wrong = counts.filter(pl.col("true") != pl.col("found")).group_by("true", "found").agg(pl.sum("fixes"))
    print("   ", ", ".join(f"{a} as {b} {n:,}" for a, b, n in wrong.sort("fixes", descending=True).head(5).rows()))


def labelled_where(fixes, condition):
    return fixes.with_columns(mode=pl.when(condition).then("mode"))


if __name__ == "__main__":
    folder = Path(os.environ["MOBSIM_REAL_DATA"])
    diaries = with_pace(read(folder / "ssi/diary.csv.gz"))
    show("SSI", diaries, Settings())
    show("SSI, over 0.5 m/s", labelled_where(diaries, pl.col("pace_mps") > 0.5), Settings())
    walkable = (pl.col("mode") != "walk") | (pl.col("pace_mps") < FASTEST_WALK_MPS)
    show("SSI, without walks over 2.5 m/s", labelled_where(diaries, walkable), Settings())
    tracks = sorted(folder.glob("routes/*/track.csv"))
    drives = [read(path).with_columns(user_id=pl.lit(path.parent.name), mode=pl.lit("car")) for path in tracks]
    show("Drives", pl.concat(drives), Settings())
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "generated.json")
        path.write_bytes(train_modes(None, Recipe(0, 40_000, 0.5, "day", 0), Settings(), lambda _: None).model)
        settings = Settings().updated({"modes": {"model": path}})
        show("MobilityNet, by generated trips alone", read(folder / "mobilitynet/fixes.parquet"), settings)
