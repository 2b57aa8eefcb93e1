"""Fitting detectors on people who are kept apart from those that they are scored on."""

from collections.abc import Sequence
from typing import NamedTuple

from mobsim.detectors import History
from mobsim.detectors.fitting import ReadyDetector, TrainingPerson, fitted, needs_fit
from mobsim.evaluation.cases import ScenarioCase
from mobsim.evaluation.replays import STAND_IN, ReplayJob, replay, replay_jobs, workers_for
from mobsim.evaluation.scores import truths_of
from mobsim.model.frames import WeekFrame
from mobsim.settings import Settings
from mobsim.settings.engine import DetectorChoice
from mobsim.simulate import Scenario
from mobsim.simulate.participants import participants_of
from mobsim.simulate.recorded import life_of
from mobsim.study.parallel import Workers, spread
from mobsim.support.errors import InputError

TRAINING_SEED_OFFSET = 1_000_000


class FitResult(NamedTuple):
    detectors: list[ReadyDetector]
    training_people: int  # 0 if no detector has a `fit` step


def fit_detectors(
    choices: Sequence[DetectorChoice],
    scored: Sequence[Scenario],
    training: Sequence[ScenarioCase],
    settings: Settings,
    jobs: Workers,
) -> FitResult:
    """Make each detector ready to judge.

    Args:
        choices: The detectors. Those without a `fit` step stay as they are.
        scored: The scenarios that they will be scored on, one for each seed.
        training: The scenarios to learn from. If empty, the simulated people of `scored` at other seeds.
        settings: The user's settings of the engine.
        jobs: Where the engine runs.
    """
    if not (learners := [choice.name for choice in choices if needs_fit(choice)]):
        return FitResult([ReadyDetector(choice) for choice in choices], 0)
    taken = {life_of(who) for scenario in scored for who in participants_of(scenario)}
    work = []
    for case in training:
        if shared := [who.name for who in participants_of(case.scenario) if life_of(who) in taken]:
            raise InputError(
                f"--train {case.path}: {shared[0]!r} is also scored. Give it another seed, or other recordings."
            )
        work += replay_jobs(case.scenario, settings, [STAND_IN])
    for scenario in () if training else scored:
        other = scenario.model_copy(update={"seed": scenario.seed + TRAINING_SEED_OFFSET})
        names = [who.name for who in participants_of(other) if life_of(who) not in taken]
        work += replay_jobs(other, settings, [STAND_IN], names)
    if not work:
        raise InputError(
            f"Detector {learners[0]} has a fit step, and every recording is scored. Name others with --train SCENARIO."
        )
    people = [person for batch in spread(_training_people, work, workers_for(work, jobs)) for person in batch]
    return FitResult([fitted(choice, people) for choice in choices], len(people))


def training_person(scenario: Scenario, frames: Sequence[WeekFrame]) -> TrainingPerson:
    """One person's frames, with what the scenario knows about them."""
    user_id, label = frames[0].user_id, scenario.calendar.label
    changes, quiet = truths_of(scenario, [user_id])[user_id]
    weeks = set(range(1, scenario.weeks + 1) if quiet is None else quiet) - {change.week for change in changes}
    return TrainingPerson(
        History(tuple(frame.week for frame in frames), (), user_id, tuple(frame.diary for frame in frames)),
        tuple((label(change.week), change.kind) for change in sorted(changes)),
        frozenset(map(label, weeks)),
    )


def _training_people(job: ReplayJob) -> list[TrainingPerson]:
    return [training_person(job.scenario, frames) for _, (frames,) in replay(job, job.batch.load().fixes) if frames]
