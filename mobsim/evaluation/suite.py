"""Running scenarios against their expectations."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Literal, NamedTuple

from mobsim.detectors import load_detector
from mobsim.evaluation.cases import ScenarioCase
from mobsim.evaluation.expectations import CheckResult, expectations_of, judge_checks
from mobsim.evaluation.fitting import fit_detectors
from mobsim.evaluation.observe import Observed, observe
from mobsim.evaluation.replays import ReplayJob, replay_jobs, settings_for, workers_for
from mobsim.settings import Settings
from mobsim.settings.engine import DetectorChoice
from mobsim.study.parallel import Workers, spread
from mobsim.support.errors import InputError

Status = Literal["passed", "failed", "crashed", "expected failure", "unexpected pass"]


class Crash(NamedTuple):
    seed: int
    traceback: str


@dataclass(frozen=True)
class CaseResult:
    case: ScenarioCase
    settings: Settings
    status: Status
    checks: list[CheckResult]
    observed: list[Observed]
    crashes: list[Crash]
    seconds: float

    @property
    def is_good(self) -> bool:
        return self.status in ("passed", "expected failure")


def run_suite(
    cases: Sequence[ScenarioCase],
    settings: Settings,
    seeds: int | None = None,
    jobs: Workers = None,
    training: Sequence[ScenarioCase] = (),
) -> Iterator[CaseResult]:
    """Each case's result, in order, as soon as it is known. Mistakes are raised before any case runs.

    Args:
        cases: The scenarios, each with expectations.
        settings: The user's settings, which win over each scenario's.
        seeds: How many seeds to run; each scenario's own number if None.
        jobs: Where the work is done.
        training: What a detector with a `fit` step learns from. See `fit_detectors`.
    """
    seeded = [case.seeded(seeds or expectations_of(case).seeds) for case in cases]
    choices = [_detector_of(case, settings) for case in cases]
    distinct = list({choice.spelling: choice for choice in choices}.values())
    ready = fit_detectors(distinct, list(chain(*seeded)), training, settings, jobs).detectors
    plans = [
        [job for scenario in scenarios for job in replay_jobs(scenario, settings, [ready[distinct.index(choice)]])]
        for scenarios, choice in zip(seeded, choices, strict=True)
    ]
    everything = list(chain(*plans))
    outcomes = spread(_timed, everything, workers_for(everything, jobs))
    for case, plan in zip(cases, plans, strict=True):
        yield _result(case, plan, list(islice(outcomes, len(plan))))


def _detector_of(case: ScenarioCase, settings: Settings) -> DetectorChoice:
    expectations_of(case)
    try:
        choice = settings_for(case.scenario, settings).detector
        load_detector(choice)
    except InputError as error:
        raise InputError(f"{case.path}: {error}") from None
    return choice


def _timed(job: ReplayJob) -> tuple[list[Observed] | str, float]:
    started = time.perf_counter()
    return observe(job), time.perf_counter() - started


def _result(
    case: ScenarioCase, plan: Sequence[ReplayJob], outcomes: Sequence[tuple[list[Observed] | str, float]]
) -> CaseResult:
    expect = expectations_of(case)
    crashes = [
        Crash(job.scenario.seed, text) for job, (text, _) in zip(plan, outcomes, strict=True) if isinstance(text, str)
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
