"""Stays, distances, accepted weeks and hidden outages against the simulator's truth, for each phone.

Usage: [SEED [PYTHON]]. With a Python that has trackintel, its stays are scored too, with its gap limit off.
"""

import subprocess
import sys
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from mobsim.settings import Settings
from mobsim.simulate import PRESETS, parse_scenario, truth_of
from mobsim.study import study_of
from mobsim.study.run import run_study

PAIRS = (
    "dozes+masts",
    "silent_indoors+underground",
    "scatters_indoors+freezes",
    "dozes+underground",
    "travel_only+underground",
    "reports_on_movement+masts",
    "duty_cycle+masts",
    "sparse+masts",
    "sparse+scatters_indoors",
)
GAPS = [
    {"kind": "phone_off", "week": [2, 3], "weekly_chance": 1, "days": [0.25, 4]},
    {"kind": "dead_battery", "week": 5},
    {"kind": "missed_trips", "week": 7},
]
SPAN = ("started_at", "finished_at")
WEEK = pl.col("started_at").dt.convert_time_zone("Europe/Zurich").dt.week()
PEER_PEOPLE, PEER_WEEKS = 7, 1  # it is slow
TRACKINTEL = """
import sys, geopandas, pandas, trackintel
table = pandas.read_parquet(sys.argv[1])
codes, names = pandas.factorize(table["user_id"])
points = geopandas.points_from_xy(table["longitude"], table["latitude"], crs=4326)
fixes = trackintel.Positionfixes(table[["tracked_at"]].assign(user_id=codes), geometry=points)
_, stays = fixes.generate_staypoints(dist_threshold=100, time_threshold=5, gap_threshold=1e6, include_last=True)
pandas.DataFrame(stays[["started_at", "finished_at"]]).assign(user_id=names[stays["user_id"]]).to_parquet(sys.argv[1])
"""


def scenario_of(logger, seed, gaps=(), people=35, weeks=8):
    return parse_scenario(
        {"seed": seed, "weeks": weeks, "logger": logger, "populations": [{"count": people}], "gaps": list(gaps)}
    )


def replay(scenario):
    study = study_of(scenario, Settings().with_detector("zscore"))
    return truth_of(scenario), run_study(study, jobs=1).tables


def overlaps(true, found):
    """For each person: the seconds that each true span shares with each found one, and the spans' own lengths."""
    for user_id in pl.concat([true["user_id"], found["user_id"]]).unique(maintain_order=True):
        a, b = (t.filter(user_id=user_id).select(pl.col(SPAN).dt.epoch("ms") / 1000).to_numpy() for t in (true, found))
        shared = np.minimum(a[:, 1:], b[:, 1]) - np.maximum(a[:, :1], b[:, 0])
        yield shared.clip(0), np.diff(a), np.diff(b).T


def stay_f1(truth, tables):
    true, found = (source["staypoints"].filter("is_activity") for source in (truth, tables))
    matches = sum(((shared > a / 2) & (shared > b / 2)).sum() for shared, a, b in overlaps(true, found))
    return 2 * matches / (len(true) + len(found))


def distance_errors(truth, tables):
    true, found = (s["triplegs"].group_by("user_id", WEEK).agg(pl.sum("distance_m")) for s in (truth, tables))
    both = true.join(found, on=["user_id", "started_at"], how="left").fill_null(0)
    return (both["distance_m_right"] / both["distance_m"] - 1).to_numpy()


def gap_recall(true, found):
    """For each injected gap, whether reported gaps cover at least half of its time."""
    return np.concatenate([shared.sum(1) >= a[:, 0] / 2 for shared, a, _ in overlaps(true, found)])


def trackintel_f1(python, logger, seed):
    """It has no noise filter, so its fixes have no spikes."""
    scenario = scenario_of({"preset": logger, "spike_share": 0}, seed, people=PEER_PEOPLE, weeks=PEER_WEEKS)
    with TemporaryDirectory() as folder:
        path = f"{folder}/table.parquet"
        pl.concat(batch.load().fixes for batch in study_of(scenario, Settings()).source.batches).write_parquet(path)
        subprocess.run([python, "-W", "ignore", "-c", TRACKINTEL, path], check=True)
        stays = pl.read_parquet(path)
    is_activity = (pl.col("finished_at") - pl.col("started_at")).dt.total_minutes() >= 15
    return stay_f1(truth_of(scenario), {"staypoints": stays.with_columns(is_activity=is_activity)})


if __name__ == "__main__":
    seed, peer = int(sys.argv[1]) if sys.argv[1:] else 600, sys.argv[2:3]
    head = ["Phone", "Stay F1", *["trackintel"] * len(peer), "Distance bias", "Weeks accepted"]
    print("|", " | ".join([*head, *(f"Hidden: `{gap['kind']}`" for gap in GAPS)]), "|")
    for logger in (*PRESETS, *PAIRS):
        truth, tables = replay(scenario_of(logger, seed))
        cells = [f"{stay_f1(truth, tables):.3f}", *(f"{trackintel_f1(each, logger, seed):.2f}" for each in peer)]
        cells += [f"{np.median(distance_errors(truth, tables)):+.1%}", f"{tables['weeks']['accepted'].mean():.0%}"]
        truth, tables = replay(scenario_of(logger, seed, GAPS))
        found = (gap_recall(truth["gaps"].filter(cause=gap["kind"]), tables["gaps"]) for gap in GAPS)
        print(f"| `{logger}` |", " | ".join([*cells, *(f"{1 - each.mean():.0%}" for each in found)]), "|", flush=True)
