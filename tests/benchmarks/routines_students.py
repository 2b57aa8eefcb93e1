"""Brier score of next week's visits on StudentLife. Needs MOBSIM_REAL_DATA."""

import argparse
import os
import time
from pathlib import Path

import numpy as np

from mobsim.engine import advance
from mobsim.settings import Settings
from mobsim.study import open_study
from tests.routines.scoring import CHAINS, brier_errors, routines_cpu_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chains", nargs="+", choices=CHAINS, default=list(CHAINS))
    options = parser.parse_args()
    source = open_study([Path(os.environ["MOBSIM_REAL_DATA"], "studentlife")], Settings()).source
    people = [fixes for batch in source.batches for fixes in batch.load().fixes.partition_by("user_id")]
    for chain in options.chains:
        settings = Settings().updated(CHAINS[chain])
        advance(None, people[0], settings)  # loads kernels and models
        start = time.process_time()
        replayed = [advance(None, fixes, settings).frames for fixes in people]
        engine_s = time.process_time() - start
        routines_s = sum(routines_cpu_s(frames, settings) for frames in replayed)
        print(f"\n{chain}: engine {engine_s:.2f} s of CPU, of which routines {routines_s:.2f} s")
        print(f"{'':32} pairs  mobsim  weekdays  last week  shrunk  below weekdays")
        for visit, any_presence in (("presence", True), ("arrival", False)):
            errors = [brier_errors(frames, any_presence) for frames in replayed]
            tuning = [its for number, its in enumerate(errors) if number % 4 != 3]
            for group, its in (("tuning nine", tuning), ("other three", errors[3::4]), ("all", errors)):
                rows = np.concatenate(its)
                ours, plain, last, shrunk = rows.mean(axis=0)
                figures = f"{len(rows):6} {ours:7.4f} {plain:9.4f} {last:10.4f} {shrunk:7.4f} {1 - ours / plain:15.1%}"
                print(f"{f'visit = {visit}, {group}':31}", figures)


if __name__ == "__main__":
    main()
