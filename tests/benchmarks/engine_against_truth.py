"""The engine's stays, distances and gaps against the simulator's truth, for each logger. Usage: [SEED]"""

import sys

import numpy as np
import polars as pl

from mobsim.settings import Settings
from mobsim.simulate import parse_scenario, truth_of
from mobsim.study import study_of
from mobsim.study.run import run_study

SPAN = ("started_at", "finished_at")
GAPS = [
    {"kind": "phone_off", "week": [2, 3], "weekly_chance": 1, "days": [0.25, 4]},
    {"kind": "dead_battery", "week": 5},
    {"kind": "missed_trips", "week": 7},
]
WEEK = pl.col("started_at").dt.convert_time_zone("Europe/Zurich").dt.week()


def replay(logger, seed, gaps):
    scenario = parse_scenario(
        {"seed": seed, "weeks": 8, "logger": logger, "populations": [{"count": 35}], "gaps": gaps}
    )
    return truth_of(scenario), run_study(study_of(scenario, Settings()), jobs=1).tables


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
    """Among injected gaps, those that reported gaps cover for at least half of their time."""
    return np.concatenate([shared.sum(1) >= a[:, 0] / 2 for shared, a, _ in overlaps(true, found)])


if __name__ == "__main__":
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    print("Logger | Stay F1 | Distance error (signed) | False gap time | Recall of", *(gap["kind"] for gap in GAPS))
    for logger in ("dense", "standard", "noisy", "sleeping", "sparse"):
        truth, tables = replay(logger, seed, [])
        errors = distance_errors(truth, tables)
        cells = [
            f"{stay_f1(truth, tables):.3f}",
            f"{np.median(np.abs(errors)):.1%} ({np.median(errors):+.1%})",
            f"{tables['weeks']['gdur'].mean():.1%}",
        ]
        truth, tables = replay(logger, seed, GAPS)
        cells += [f"{gap_recall(truth['gaps'].filter(cause=gap['kind']), tables['gaps']).mean():.0%}" for gap in GAPS]
        print(f"| `{logger}` |", " | ".join(cells), "|")
