"""Running scenarios against their expectations."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from mobsim.detectors import load_detector
from mobsim.evaluation.cases import Case
from mobsim.evaluation.observe import Job, Observed, observe
from mobsim.evaluation.verdicts import CheckResult, expectations_of, judge_checks
from mobsim.settings import Settings
from mobsim.study import study_of
from mobsim.study.parallel import Workers, spread
from mobsim.support.errors import InputError

Status = Literal["passed", "failed", "crashed", "expected failure", "unexpected pass"]

_FEWEST_WEEKS_FOR_WORKERS = 300  # fewer person-weeks are done before new processes have paid for their start


@dataclass(frozen=True)
class CaseResult:
    case: Case
    settings: Settings
    status: Status
    checks: list[CheckResult]
    observed: list[Observed]
    crashes: list[tuple[int, str]]  # seed and traceback
    seconds: float

    @property
    def is_good(self) -> bool:
        return self.status in ("passed", "expected failure")


def run_suite(
    cases: Sequence[Case], settings: Settings, seeds: int | None = None, jobs: Workers = None
) -> Iterator[CaseResult]:
    """Each case's result, in order, as soon as it is known. Mistakes are raised before anything runs."""
    plans = [_plan(case, settings, seeds) for case in cases]
    everything = [job for plan in plans for job in plan]
    outcomes = spread(_timed, everything, jobs_for_scenarios(everything, jobs))
    for case, plan in zip(cases, plans, strict=True):
        yield _result(case, plan, list(islice(outcomes, len(plan))))


def jobs_for_scenarios(work: Sequence[Job], asked: Workers) -> Workers:
    person_weeks = sum(len(job.batch.user_ids) * job.scenario.weeks for job in work)
    return asked or (1 if person_weeks < _FEWEST_WEEKS_FOR_WORKERS else None)


def _plan(case: Case, settings: Settings, seeds: int | None) -> list[Job]:
    expect = expectations_of(case)
    try:
        studies = [(scenario, study_of(scenario, settings)) for scenario in case.seeded(seeds or expect.seeds)]
        load_detector(studies[0][1].settings.detector)
    except InputError as error:
        raise InputError(f"{case.path}: {error}") from None
    anchored = studies[0][1].settings.anchored()  # a cluster's workers have working directories of their own
    return [Job(scenario, batch, anchored) for scenario, study in studies for batch in study.source.batches]


def _timed(job: Job) -> tuple[list[Observed] | str, float]:
    started = time.perf_counter()
    return observe(job), time.perf_counter() - started


def _result(case: Case, plan: Sequence[Job], outcomes: Sequence[tuple[list[Observed] | str, float]]) -> CaseResult:
    expect = expectations_of(case)
    crashes = [
        (job.scenario.seed, text) for job, (text, _) in zip(plan, outcomes, strict=True) if isinstance(text, str)
    ]
    observed = [person for people, _ in outcomes if not isinstance(people, str) for person in people]
    checks = [] if crashes else list(judge_checks(case.scenario, expect, observed))
    status: Status
    if crashes:
        status = "crashed"
    elif all(check.passed for check in checks):
        status = "unexpected pass" if expect.expected_failure else "passed"
    else:
        status = "expected failure" if expect.expected_failure else "failed"
    return CaseResult(case, plan[0].settings, status, checks, observed, crashes, sum(spent for _, spent in outcomes))
