"""CPU time of finding modes. With an empty NUMBA_CACHE_DIR, the first call includes compiling."""

import time

import numpy as np
import polars as pl

from mobsim.engine.diary import find_paths
from mobsim.engine.diary.modes import mode_columns, split_by_mode
from mobsim.engine.diary.modes.memory import RideMemory
from mobsim.model.vocabulary import MODES
from mobsim.settings import Settings
from mobsim.simulate import parse_scenario
from mobsim.simulate.source import batches_of

STUDY_LEGS = 125_000


def timed(paths, week):
    started = time.process_time()
    legs = split_by_mode(paths, week, [RideMemory() for _ in range(week[-1] + 1)], Settings())
    first, last = legs.spans.first, legs.spans.last
    straight_m = np.linalg.norm(paths.xyz[last] - paths.xyz[first], axis=1)
    mode_columns(legs, legs.spans, None, MODES, straight_m, paths.time_s[last] - paths.time_s[first])
    return time.process_time() - started, len(legs.spans.mode)


if __name__ == "__main__":
    logger = {"moving_interval_s": 2, "still_interval_s": 60}
    scenario = parse_scenario({"seed": 3, "weeks": 13, "logger": logger, "populations": [{"count": 7}]})
    paths, _, week = find_paths(pl.concat(batch.load().fixes for batch in batches_of(scenario)), Settings())
    first_s = timed(paths, week)[0]
    seconds, legs = min(timed(paths, week) for _ in range(5))
    print(f"{len(paths.time_s):,} moving fixes, {legs:,} legs: {seconds:.3f} s")
    print(f"{STUDY_LEGS:,} such legs: {seconds * STUDY_LEGS / legs:.1f} s")
    print(f"loading the model and kernels: {first_s - seconds:.2f} s")
