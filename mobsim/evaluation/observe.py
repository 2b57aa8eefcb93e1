"""Replaying one batch of a scenario, and keeping only what its checks and reports need."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from mobsim.detectors import DetectorError
from mobsim.engine import advance
from mobsim.evaluation.routine_scores import ROUTINE_CHECKS, Recovered, recovered_routines
from mobsim.evaluation.scores import PersonScore, alarms_in, score_person, true_changes, week_number
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.routines import RunningScore
from mobsim.model.sources import Batch
from mobsim.settings import Settings
from mobsim.simulate import Scenario, truth_of


class Job(NamedTuple):
    scenario: Scenario
    batch: Batch
    settings: Settings


class Observed(NamedTuple):
    """One person at one seed."""

    seed: int
    score: PersonScore
    rejected: dict[int, str]  # reasons by week
    places: Recovered
    timeslots: Recovered
    predictions: RunningScore
    fixes_hash: str
    engine_hash: str  # of the weeks as detectors see them


def observe(job: Job) -> list[Observed] | str:
    """Each person of the batch, or the traceback of a detector that crashed."""
    scenario, monday = job.scenario, job.scenario.calendar.monday
    fixes = job.batch.load().fixes
    frames: dict[str, list[WeekFrame]] = defaultdict(list)
    try:
        for frame in advance(None, fixes, job.settings).frames:
            if 1 <= week_number(frame.week.label, monday) <= scenario.weeks:
                frames[frame.user_id].append(frame)
    except DetectorError as error:
        return str(error)

    groups = scenario.expect.groups if scenario.expect else ()
    needs_routines = any(checks.limits.keys() & ROUTINE_CHECKS for checks in groups)
    observed = []
    for user_id, changes in true_changes(scenario, job.batch.user_ids).items():
        own = frames[user_id]
        last = own[-1] if own else None
        reasons = {week_number(frame.week.label, monday): frame.week.reason for frame in own}
        weeks = range(1, scenario.weeks + 1)
        alarms = alarms_in((frame.verdict.change for frame in own), monday)
        places, timeslots = Recovered(), Recovered()
        if needs_routines:
            places, timeslots = recovered_routines(truth_of(scenario, [user_id]), last)
        observed.append(
            Observed(
                scenario.seed,
                score_person(user_id, changes, alarms, scenario.weeks),
                {week: reason for week in weeks if (reason := reasons.get(week, "nothing was recorded"))},
                places,
                timeslots,
                last.routines.score if last else RunningScore(),
                _fixes_hash(fixes.filter(user_id=user_id)),
                _engine_hash(own),
            )
        )
    return observed


def _fixes_hash(fixes: pl.DataFrame) -> str:
    """Rounded to about a metre, so that the last bits of another machine's arithmetic rarely show."""
    columns = fixes.select(
        pl.col("tracked_at").dt.epoch("s"), (pl.col("latitude", "longitude") * 1e5).round().cast(pl.Int64)
    )
    return hashlib.sha256(columns.to_numpy(order="c").tobytes()).hexdigest()


def _engine_hash(frames: Sequence[WeekFrame]) -> str:
    weeks = [
        (week.label, week.reason, sorted((name, f"{value:.5g}") for name, value in week.features.items()))
        for week in (frame.week for frame in frames)
    ]
    return hashlib.sha256(repr(weeks).encode()).hexdigest()
