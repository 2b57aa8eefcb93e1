"""Simulated lives beside StudentLife, and simulated movement beside MobilityNet.

Run with MOBSIM_REAL_DATA set. Real and simulated fixes go through the same measure.
"""

import os
from pathlib import Path

import numpy as np
import polars as pl

from mobsim.model.geodesy import to_xyz
from mobsim.settings import Settings
from mobsim.simulate import Logger, open_scenario, parse_scenario, sample_travel
from mobsim.study import Study, open_study
from mobsim.study.run import run_study

STEP_S = 10
HALT_SPEED = 0.6


def lives(study):
    """For each person, over accepted weeks."""
    tables = run_study(study, jobs=1).tables
    features = tables["features"].pivot("feature", index=["user_id", "week"], values="value")
    visits = tables["place_weeks"].join(features, on=["user_id", "week"], how="semi").filter(pl.col("visits") > 0)
    weekly = features.join(visits.group_by("user_id", "week").agg(places=pl.len()), on=["user_id", "week"])
    first_five = weekly.sort("week").group_by("user_id").head(5)
    distinct = (
        visits.join(first_five, on=["user_id", "week"], how="semi").group_by("user_id").agg(pl.n_unique("place_id"))
    )

    def variation(name):
        return pl.col(name).std() / pl.col(name).mean()

    people = weekly.group_by("user_id").agg(
        pl.len(),
        (pl.mean("trips") / 7).alias("trips a day"),
        (pl.median("distance_m") / 7000).alias("km a day, median week"),
        pl.mean("places").alias("places a week"),
        variation("trips").alias("weekly variation of trips"),
        variation("distance_m").alias("weekly variation of distance"),
        variation("places").alias("weekly variation of places"),
    )
    people = people.join(distinct.rename({"place_id": "places in five weeks"}), on="user_id")
    return people.filter(pl.col("len") >= 5).drop("user_id", "len")


def compare_lives(folder):
    def simulated(**population):
        logger = {"preset": "sparse", "moving_interval_s": 1200, "still_interval_s": 1200}
        scenario = parse_scenario({"seed": 11, "weeks": 9, "logger": logger, "populations": [population]})
        return Study(open_scenario(scenario), scenario.engine_settings())

    groups = {
        "StudentLife": lives(open_study([folder / "studentlife"], Settings())),
        "Simulated students": lives(simulated(count=40, profiles=["student"])),
        "All profiles": lives(simulated(count=70)),
    }
    print(
        "| Median person (10th to 90th percentile) |",
        " | ".join(f"{name} ({len(g)})" for name, g in groups.items()),
        "|",
    )
    for measure in groups["StudentLife"].columns:
        cells = ("{:.3g} ({:.2g} to {:.3g})".format(*np.percentile(g[measure], [50, 10, 90])) for g in groups.values())
        print(f"| {measure} |", " | ".join(cells), "|")


def steps(fixes):
    """Speeds over ten seconds, and their changes, wherever fixes are dense."""
    time_s = fixes["tracked_at"].dt.epoch("ms").to_numpy() / 1000
    xyz = to_xyz(fixes["latitude"].to_numpy(), fixes["longitude"].to_numpy())
    grid = np.arange(time_s[0], time_s[-1], STEP_S)
    after = np.searchsorted(time_s, grid, "right")
    is_dense = time_s[after] - time_s[after - 1] <= 6
    path = np.column_stack([np.interp(grid, time_s, axis) for axis in xyz.T])
    speed = np.where(is_dense[1:] & is_dense[:-1], np.linalg.norm(np.diff(path, axis=0), axis=1) / STEP_S, np.nan)
    return np.column_stack([speed[1:], np.abs(np.diff(speed)) / STEP_S])


def describe(legs):
    rows = np.concatenate([steps(leg) for leg in legs if len(leg) > 20])
    speed, change = rows[np.isfinite(rows).all(axis=1)].T
    moving = 3.6 * speed[speed >= HALT_SPEED]
    return np.median(moving), np.percentile(moving, 95), 100 * np.mean(speed < HALT_SPEED), np.percentile(change, 90)


def beeline_m(leg):
    ends = to_xyz(leg["latitude"].to_numpy()[[0, -1]], leg["longitude"].to_numpy()[[0, -1]])
    return max(100, np.linalg.norm(ends[1] - ends[0]))


def compare_movement(folder):
    real = pl.read_parquet(folder / "mobilitynet" / "fixes.parquet").sort("user_id", "tracked_at")
    real = real.with_columns(leg=pl.struct("user_id", "mode").rle_id())
    real = real.filter(pl.col("accuracy") <= 50)
    print("| Real / simulated | Median km/h | 95th percentile km/h | Halted, % | 90th percentile m/s² |")
    logger = Logger(moving_interval_s=1)
    for mode in ("walk", "bike", "car", "bus", "tram", "train"):
        if legs := real.filter(mode=mode).partition_by("leg"):
            made = describe(sample_travel(mode, beeline_m(leg), seed, logger) for seed, leg in enumerate(legs * 3))
            print(
                f"| {mode} |", " | ".join(f"{a:.3g} / {b:.3g}" for a, b in zip(describe(legs), made, strict=True)), "|"
            )


if __name__ == "__main__":
    data = Path(os.environ["MOBSIM_REAL_DATA"])
    compare_lives(data)
    print()
    compare_movement(data)
