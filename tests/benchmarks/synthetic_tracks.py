"""Activity F1 and weekly distance error on noisy synthetic tracks. Usage: [FIRST_SEED]"""

import sys

import numpy as np
import polars as pl

from tests.engine.tracks import WEEK, activity_f1, seconds, tables_of, true_distance_m, wanderer

PEOPLE, WEEKS = 30, 3
LOGGERS = {
    "10 s moving, 2 min still, 5-20 m drift over 2 min": {},
    "the same, drift over 20 s": {"drift_s": 20},
    "the same, no drift (white noise)": {"drift_s": 0.1},
    "the same, no noise": {"noise_m": 0, "spikes": 0},
    "1 s moving, 30 s still": {"moving_s": 1, "still_s": 30},
    "10 s moving, asleep when still": {"still_s": None},
    "every 2 min": {"moving_s": 120},
    "every 10 min": {"moving_s": 600, "still_s": 600, "spikes": 0},
    "every 20 min": {"moving_s": 1200, "still_s": 1200, "spikes": 0},
}


def measure(logger, seeds):
    scores, errors, accepted = [], [], []
    for seed in seeds:
        life = wanderer(WEEKS, seed)
        fixes = life.record(**{"noise_m": 5 + seed % 16, "spikes": 0.002, "seed": seed, **logger})
        tables = tables_of(fixes.filter(pl.Series(seconds(fixes, "tracked_at")) < WEEKS * WEEK))
        scores.append(activity_f1(life, tables["staypoints"], WEEKS * WEEK))
        legs = tables["triplegs"]
        found = np.bincount(np.array(seconds(legs, "started_at"), int) // WEEK, legs["distance_m"])
        errors += [found[week] / true_distance_m(life, week) - 1 for week in range(WEEKS)]
        accepted += tables["weeks"]["accepted"].to_list()
    return np.mean(scores), np.median(np.abs(errors)), np.median(errors), np.abs(errors).max(), np.mean(accepted)


if __name__ == "__main__":
    first = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print(f"{'logger':52} activity F1  |error|   signed    worst  accepted")
    for name, logger in LOGGERS.items():
        row = measure(logger, range(first, first + PEOPLE))
        print("{:52} {:11.3f} {:8.1%} {:+8.1%} {:8.1%} {:9.0%}".format(name, *row))
