"""A suite's results as plain data, which is also the JSON report and the format of a baseline."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from pydantic import BaseModel

from mobsim.evaluation.checks import Occurrence, all_alarms
from mobsim.evaluation.commands import replay_command
from mobsim.evaluation.observe import Observed
from mobsim.evaluation.scores import total
from mobsim.evaluation.suite import CaseResult, Status
from mobsim.support.version import __version__

_SCORES = "changes found recall right_kind_share mean_delay_weeks false_alarms false_alarm_rate unjudged"


class EvidenceReport(BaseModel):
    seed: int
    person: str
    week_number: int
    week: str
    text: str
    replay: str


class CheckReport(BaseModel):
    key: str
    person: str | None
    expected: Any
    actual: str
    passed: bool
    evidence: list[EvidenceReport]


class SeedReport(BaseModel):
    seed: int
    fixes_hash: str
    engine_hash: str
    alarms: list[tuple[str, int, str]]  # person, week and kind
    rejected_weeks: list[tuple[str, int]]


class CaseReport(BaseModel):
    name: str
    path: str
    title: str
    tags: list[str]
    status: Status
    good: bool
    expected_failure: str | None
    detector: dict[str, Any]
    seconds: float
    replay: str
    scores: dict[str, float | None]
    checks: list[CheckReport]
    crashes: list[str]
    seeds: list[SeedReport]


class SuiteReport(BaseModel):
    format: Literal[1] = 1
    version: str
    options: list[str]
    passed: bool
    cases: list[CaseReport]
    moved: list[str] | None = None  # since the baseline, if one was given


def suite_report(cases: Sequence[CaseReport], options: Sequence[str]) -> SuiteReport:
    passed = all(case.good for case in cases)
    return SuiteReport(version=__version__, options=list(options), passed=passed, cases=list(cases))


def case_report(result: CaseResult, options: Sequence[str]) -> CaseReport:
    """One scenario's result as plain data. `options` are the engine's, as typed, for replay commands."""
    case, scenario = result.case, result.case.scenario

    def located(evidence: Occurrence) -> EvidenceReport:
        seed, person, number, text = evidence
        week = scenario.calendar.label(number)
        replay = replay_command(case.path, seed, person, week, options)
        return EvidenceReport(seed=seed, person=person, week_number=number, week=week, text=text, replay=replay)

    by_seed = defaultdict(list)
    for person in result.observed:
        by_seed[person.seed].append(person)
    totals = total(person.score for person in result.observed)
    return CaseReport(
        name=case.name,
        path=str(case.path),
        title=scenario.title,
        tags=list(scenario.tags),
        status=result.status,
        good=result.is_good,
        expected_failure=scenario.expect.expected_failure if scenario.expect else None,
        detector=result.settings.detector.model_dump(mode="json"),
        seconds=round(result.seconds, 3),
        replay=replay_command(
            case.path, result.crashes[0].seed if result.crashes else scenario.seed, None, None, options
        ),
        scores={name: getattr(totals, name) for name in _SCORES.split()},
        checks=[
            CheckReport(**check._asdict() | {"evidence": list(map(located, check.evidence))}) for check in result.checks
        ],
        crashes=[f"Seed {seed}: {text}" for seed, text in result.crashes],
        seeds=[_seed_report(seed, people) for seed, people in by_seed.items()],
    )


def _seed_report(seed: int, people: Sequence[Observed]) -> SeedReport:
    return SeedReport(
        seed=seed,
        fixes_hash=_joined(person.fixes_hash for person in people),
        engine_hash=_joined(person.engine_hash for person in people),
        alarms=[(person.score.user_id, alarm.week, alarm.kind) for person in people for alarm in all_alarms(person)],
        rejected_weeks=[(person.score.user_id, week) for person in people for week in person.rejected],
    )


def _joined(hashes: Iterable[str]) -> str:
    return hashlib.sha256("".join(hashes).encode()).hexdigest()[:16]
