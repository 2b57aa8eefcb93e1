"""Detectors on real recordings: spliced students must raise an alarm, shuffled ones must not. Needs MOBSIM_REAL_DATA.

python -m tests.benchmarks.student_changes [DETECTOR...]
"""

import os
import sys
from pathlib import Path

import polars as pl

from mobsim.detectors.zscore import ZScore
from mobsim.evaluation.scores import FIRST_SCORED_WEEK
from mobsim.settings import Settings
from tests.benchmarks.change_cases import Case, frames_of
from tests.benchmarks.student_mixes import CONDITIONS, ZONE, as_housemates, read_students, shuffles, splices


def as_cases(people):
    frames = frames_of(pl.concat(people), Settings().updated({"time": {"zone": ZONE}}))
    return [Case(name, [], own) for name, own in frames.items()]


def share_alarmed(cases, detector="adaptive"):
    return sum(any(week >= FIRST_SCORED_WEEK for week, _ in case.alarms(detector)) for case in cases) / len(cases)


def alarm_rate(cases, detector="adaptive"):
    alarms = sum(week >= FIRST_SCORED_WEEK for case in cases for week, _ in case.alarms(detector))
    return alarms / sum(max(0, len(case.frames) - FIRST_SCORED_WEEK + 1) for case in cases)


def weeks_for_zscore(case):
    """The weeks that the published rule can judge: accepted ones that follow five accepted ones."""
    return [frame.week.number for frame in case.frames if frame.week.accepted][ZScore.Settings().window_weeks :]


def beside_zscore(spliced, shuffled, detector):
    """The scores on just those splices and shuffled weeks that the published rule can judge."""
    judged = [case for case in spliced if weeks_for_zscore(case)]
    weeks = sum(len(weeks_for_zscore(case)) for case in shuffled)
    alarms = sum(week in weeks_for_zscore(case) for case in shuffled for week, _ in case.alarms(detector))
    return f"{share_alarmed(judged, detector):.1%} of {len(judged)} splices; {alarms / weeks:.1%} of {weeks} weeks"


if __name__ == "__main__":
    for condition in CONDITIONS:
        students = read_students(Path(os.environ["MOBSIM_REAL_DATA"]), condition, seed=7)
        spliced, housemates = as_cases(splices(students)), as_cases(splices(as_housemates(students)))
        shuffled = as_cases(shuffles(students, orders=20, seed=7))
        for detector in (sys.argv[1:] or ["adaptive"])[: None if condition == CONDITIONS[0] else 1]:
            print(
                f"{detector}, {condition}: splices found {share_alarmed(spliced, detector):.1%}, "
                f"with one home for all {share_alarmed(housemates, detector):.1%}; "
                f"shuffled weeks with an alarm {alarm_rate(shuffled, detector):.2%}",
                flush=True,
            )
            if condition == CONDITIONS[0]:
                print(f"  where zscore can judge: {beside_zscore(spliced, shuffled, detector)}", flush=True)
