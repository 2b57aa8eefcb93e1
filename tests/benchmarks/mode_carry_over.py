"""Modes on real labelled recordings, through the engine with the labels taken away.

Arguments are GeoLife people's folders, which are pooled. Without any, the recordings in MOBSIM_REAL_DATA are used.
`--model FILE` selects another model than the shipped one.
"""

import os
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import polars as pl

from mobsim.model.geodesy import to_xyz
from mobsim.model.vocabulary import MAX_SPEED_MPS, TRAVELS_LIKE
from mobsim.readers import open_recording
from mobsim.settings import Settings
from mobsim.training.modes_score import AS_SCORED, SCORED, legs_found

TRUE = pl.col("mode").cast(pl.String).replace(TRAVELS_LIKE).replace(AS_SCORED)
FOUND = pl.col("named").replace(AS_SCORED)
IS_RIGHT = pl.col("true") == FOUND
COARSE = dict.fromkeys(("car", "bus", "rail", "ferry", "plane"), "motorised")


def read(path):
    return pl.concat(batch.load().fixes for batch in open_recording([path], Settings()).batches)


def in_legs(fixes, legs):
    """Each labelled fix with its `true` class, the metres to the next, and the leg that it is in, if any."""
    xyz = to_xyz(fixes["latitude"].to_numpy(), fixes["longitude"].to_numpy())
    step_m = pl.Series(np.linalg.norm(np.diff(xyz, axis=0, append=xyz[-1:]), axis=1))
    is_seen = pl.col("tracked_at").diff(-1).over("user_id").abs() <= pl.duration(minutes=2)
    fixes = fixes.select("user_id", "tracked_at", true=TRUE, step_m=pl.when(is_seen).then(step_m).otherwise(0))
    fixes = fixes.with_columns(spell=pl.struct("user_id", "true").rle_id()).filter(pl.col("true").is_in(SCORED))
    legs = legs.select("user_id", "started_at", "finished_at", "mode_probability", named="mode").with_row_index("leg")
    found = fixes.join_asof(legs, left_on="tracked_at", right_on="started_at", by="user_id", check_sortedness=False)
    return found.with_columns(pl.when(pl.col("tracked_at") <= pl.col("finished_at")).then(pl.col("named", "leg")))


def show(name, fixes, settings):
    legs = legs_found(fixes, settings)
    labelled = in_legs(fixes, legs)
    found = labelled.drop_nulls("leg")
    by_mode = found.group_by("true").agg(IS_RIGHT.mean().alias("right")).sort("true").rows()
    print(f"{name}: {labelled.height:,} fixes, {found.height / labelled.height:.1%} in a leg")
    print(f"  accuracy {found.select(IS_RIGHT.mean()).item():.3f}:", ", ".join(f"{a} {b:.2f}" for a, b in by_mode))
    wrong = found.filter(~IS_RIGHT).group_by("true", FOUND).len().sort("len", descending=True).head(6)
    print("  misses:", ", ".join(f"{true} as {named} {n / found.height:.1%}" for true, named, n in wrong.rows()))

    commonest = FOUND.drop_nulls().mode().sort().first()
    rides = labelled.filter(pl.col("true").is_in(COARSE)).group_by("spell", "true").agg(commonest, pl.sum("step_m"))
    rides = rides.filter(pl.col("step_m") >= 500)
    right = IS_RIGHT.fill_null(False).mean().alias("right")
    by_mode = rides.group_by("true").agg(right, pl.len()).sort("true").rows()
    cells = ", ".join(f"{true} {share:.2f} of {count}" for true, share, count in by_mode)
    print(f"  motorised rides of 500 m: {rides.height}, {rides.select(right).item():.2f} right: {cells}")

    speed_mps = pl.col("distance_m") / (pl.col("finished_at") - pl.col("started_at")).dt.total_seconds(fractional=True)
    too_fast = legs.filter(speed_mps > pl.col("mode").replace_strict(MAX_SPEED_MPS))
    print(f"  too fast for their mode: {too_fast.height} of {legs.height:,} legs")
    show_calibration(found)
    for minutes in (10, 20):
        show_sparse(fixes, minutes, settings)


def show_calibration(found):
    legs = found.group_by("leg").agg(pl.first("named", "mode_probability"), is_right=IS_RIGHT.mean() > 0.5)
    band = pl.sum_horizontal(pl.col("mode_probability") > edge for edge in (0.5, 0.7, 0.9)).alias("band")
    for kind, is_kind in (
        ("rides", ~pl.col("named").is_in(("walk", "motorised"))),
        ("walks", pl.col("named") == "walk"),
    ):
        bands = legs.filter(is_kind).drop_nulls().group_by(band).agg(pl.mean("mode_probability", "is_right"), pl.len())
        cells = (f"{given:.2f}: {right:.2f} ({n})" for _, given, right, n in bands.sort("mode_probability").rows())
        print(f"  {kind}, probability given: share right (legs) ", " | ".join(cells))


def show_sparse(fixes, minutes, settings):
    """Distance is that of the full recording, and takes the mode of the sparse recording's leg at its time."""
    slot = pl.col("tracked_at").dt.epoch("s") // (60 * minutes)
    legs = legs_found(fixes.filter(slot.is_first_distinct().over("user_id")), settings)
    is_told = pl.col("mode") != "unknown"
    told = legs.select(pl.col("distance_m").filter(is_told).sum() / pl.sum("distance_m")).item()
    labelled = in_legs(fixes, legs.filter(is_told))
    metres, is_right = pl.col("step_m"), pl.col("true").replace(COARSE) == FOUND.replace(COARSE)
    found = labelled.drop_nulls("leg")
    by_class = found.group_by(pl.col("true").replace(COARSE)).agg(metres.filter(is_right).sum() / metres.sum())
    # A sparse leg has one mode, though it may span several.
    parts = found.group_by("leg", pl.col("true").replace(COARSE)).agg(metres.sum())
    ceiling = parts.group_by("leg").agg(metres.max())["step_m"].sum() / found["step_m"].sum()
    print(
        f"  every {minutes} minutes: {told:.0%} of the legs' distance told, which covers",
        f"{found['step_m'].sum() / labelled['step_m'].sum():.0%} of the labelled distance;",
        f"{found.filter(is_right)['step_m'].sum() / found['step_m'].sum():.0%} right, of at most {ceiling:.0%}:",
        ", ".join(f"{true} {share:.0%}" for true, share in by_class.sort("true").rows()),
    )


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("geolife", nargs="*", type=Path)
    parser.add_argument("--model", type=Path)
    given = parser.parse_args()
    settings = Settings().updated({"modes": {"model": given.model}})
    if given.geolife:
        show("GeoLife", pl.concat(map(read, given.geolife)), settings)
    else:
        for name in ("ssi/diary.csv.gz", "mobilitynet/fixes.parquet"):
            show(name, read(Path(os.environ["MOBSIM_REAL_DATA"], name)), settings)
