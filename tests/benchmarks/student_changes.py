"""A detector on real recordings: spliced students must raise an alarm, shuffled ones must not. Needs MOBSIM_REAL_DATA.

python -m tests.benchmarks.student_changes [DETECTOR...]
"""

import os
import sys
from pathlib import Path

import polars as pl

from mobsim.engine import advance
from mobsim.evaluation.scores import FIRST_SCORED_WEEK
from mobsim.settings import Settings
from tests.benchmarks.student_mixes import CONDITIONS, ZONE, as_housemates, read_students, shuffles, splices


def scored_frames(people, detector):
    settings = Settings().updated({"time": {"zone": ZONE}}).with_detector(detector)
    return [
        frame for frame in advance({}, pl.concat(people), settings).frames if frame.week.number >= FIRST_SCORED_WEEK
    ]


def splices_found(students, detector="adaptive"):
    pairs = list(splices(students))
    return len({frame.user_id for frame in scored_frames(pairs, detector) if frame.verdict.change}) / len(pairs)


def shuffled_alarm_rate(students, detector="adaptive", orders=20):
    frames = scored_frames(shuffles(students, orders, seed=7), detector)
    return sum(frame.verdict.change is not None for frame in frames) / len(frames)


if __name__ == "__main__":
    for detector in sys.argv[1:] or ["adaptive"]:
        for condition in CONDITIONS if detector.startswith("adaptive") else CONDITIONS[:1]:
            students = read_students(Path(os.environ["MOBSIM_REAL_DATA"]), condition, seed=7)
            print(
                f"{detector}, {condition}: splices found {splices_found(students, detector):.1%}, "
                f"with one home for all {splices_found(as_housemates(students), detector):.1%}; "
                f"shuffled weeks with an alarm {shuffled_alarm_rate(students, detector):.2%}",
                flush=True,
            )
