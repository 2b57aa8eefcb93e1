"""Replaying one batch of a scenario, and keeping only what its checks and reports need."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from mobsim.detectors import DetectorError
from mobsim.evaluation.diary_scores import DIARY_CHECKS, DiaryScore, score_diary
from mobsim.evaluation.replays import ReplayJob, replay
from mobsim.evaluation.routine_scores import ROUTINE_CHECKS, Recovered, recovered_routines
from mobsim.evaluation.scores import (
    PersonScore,
    PersonTruth,
    alarms_in,
    score_person,
    truths_of,
    week_number,
)
from mobsim.model.features import value_of
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.routines import RunningScore
from mobsim.simulate import Scenario


class Observed(NamedTuple):
    """One person at one seed."""

    seed: int
    score: PersonScore
    is_recorded: bool
    rejected: dict[int, str]  # reasons by week
    diary: DiaryScore | None  # None if no check needs it
    places: Recovered
    timeslots: Recovered
    predictions: RunningScore
    fixes_hash: str
    engine_hash: str  # of the weeks as detectors see them
    features: list[tuple[str, str, float]]  # week, name and value of those in `[[expect.effects]]`


def expected_truths(scenario: Scenario, names: Sequence[str] | None = None) -> dict[str, PersonTruth]:
    """`truths_of`, where a recording without quiet periods is judged throughout if its false alarms are limited."""
    limited = {
        name
        for checks in scenario.checks
        if checks.limits.keys() & {"max_false_alarms", "max_false_alarm_rate"}
        for name in scenario.members(checks.person)
    }
    return {
        name: truth._replace(quiet_weeks=truth.quiet_weeks or None) if name in limited else truth
        for name, truth in truths_of(scenario, names).items()
    }


def observe(job: ReplayJob) -> list[Observed] | str:
    """Each person of the batch, or the traceback of a detector that crashed."""
    scenario, monday = job.scenario, job.scenario.calendar.monday
    keys = {key for checks in scenario.checks for key in checks.limits}
    fixes, truths = job.batch.simulate() if keys & (ROUTINE_CHECKS | DIARY_CHECKS) else (job.batch.load().fixes, {})
    try:
        frames = {user_id: own for user_id, (own,) in replay(job, fixes)}
    except DetectorError as error:
        return str(error)

    effect_features = {one.feature for one in scenario.expect.effects} if scenario.expect else set()
    recorded, observed = scenario.recorded_names, []
    for user_id, (changes, quiet_weeks) in expected_truths(scenario, job.batch.user_ids).items():
        own = [frame for frame in frames[user_id] if 1 <= week_number(frame.week.label, monday) <= scenario.weeks]
        last = own[-1] if own else None
        reasons = {week_number(frame.week.label, monday): frame.week.reason for frame in own}
        weeks = range(1, scenario.weeks + 1)
        alarms = alarms_in((frame.verdict.change for frame in own), monday)
        truth = {name: table.filter(user_id=user_id) for name, table in truths.items()}
        places, timeslots = recovered_routines(truth, last) if keys & ROUTINE_CHECKS else (Recovered(), Recovered())
        observed.append(
            Observed(
                scenario.seed,
                score_person(user_id, changes, alarms, scenario.weeks, quiet_weeks),
                user_id in recorded,
                {week: reason for week in weeks if (reason := reasons.get(week, "nothing was recorded"))},
                score_diary(truth, own, scenario.calendar) if keys & DIARY_CHECKS else None,
                places,
                timeslots,
                last.routines.score if last else RunningScore(),
                _fixes_hash(fixes.filter(user_id=user_id)),
                _engine_hash(own),
                _features(own, effect_features),
            )
        )
    return observed


def _features(frames: Sequence[WeekFrame], names: set[str]) -> list[tuple[str, str, float]]:
    return [
        (frame.week.label, name, value)
        for name in names
        for frame in frames
        if frame.week.accepted and (value := value_of(frame.week.features, name)) is not None
    ]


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
