"""Several detectors on the same scenarios. The engine runs once; only the judging is repeated."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from mobsim.detectors import list_settings, load_detector, sensitivity_of
from mobsim.evaluation.cases import ScenarioCase
from mobsim.evaluation.compare_sizes import SweptSize
from mobsim.evaluation.fitting import fit_detectors
from mobsim.evaluation.replays import ReplayJob, replay, replay_jobs, workers_for
from mobsim.evaluation.scores import Alarm, PersonScore, alarms_in, score_person, truths_of
from mobsim.settings import Settings
from mobsim.settings.engine import DetectorChoice
from mobsim.simulate.participants import participants_of
from mobsim.simulate.recorded import life_of
from mobsim.study.parallel import Workers, spread
from mobsim.support.errors import InputError


class SweptSetting(NamedTuple):
    name: str
    value: float


class ComparedDetector(NamedTuple):
    """A detector at one setting."""

    label: str  # as it was typed; the points of a sweep share their detector's
    choice: DetectorChoice
    swept: SweptSetting | None = None


class ScoredPerson(NamedTuple):
    """One person at one seed."""

    case: ScenarioCase
    seed: int
    life: Hashable  # the independent unit: a recording is one, in however many scenarios it plays
    size: SweptSize | None  # in a sweep over sizes
    scores: Sequence[PersonScore]  # by detector


class _Task(NamedTuple):
    case: ScenarioCase
    size: SweptSize | None
    job: ReplayJob


def compared_detectors(spellings: Sequence[str], settings: Settings, sweep: bool = False) -> list[ComparedDetector]:
    """The detectors to compare.

    Args:
        spellings: As given to `--detector`.
        settings: A detector setting here goes to each detector that has it, unless its spelling says otherwise.
        sweep: Adds each detector again at every step of its sensitivity.
    """
    shared, entrants = settings.detector.model_extra or {}, []
    unused = set(shared)
    for spelling in dict.fromkeys(spellings):
        choice = Settings().with_detector(spelling).detector
        own = {setting.name for setting in list_settings(choice)}
        unused -= own
        values = {key: value for key, value in shared.items() if key in own} | (choice.model_extra or {})
        entrants.append(ComparedDetector(spelling, choice.model_copy(update=values)))
    if unused:
        raise InputError(f"detector.{min(unused)} is a setting of none of the detectors that are compared.")
    for label, choice, _ in entrants[:] if sweep else ():
        if setting := sensitivity_of(choice):
            entrants += [
                ComparedDetector(
                    label, choice.model_copy(update={setting.name: step}), SweptSetting(setting.name, step)
                )
                for step in setting.steps
            ]
    for entrant in entrants:
        load_detector(entrant.choice)
    return entrants


class Comparison:
    """The work of a comparison. Building one refuses mistakes and fits detectors; `runs` scores them.

    Args:
        cases: The scenarios.
        entrants: The detectors, from `compared_detectors`.
        settings: The user's settings of the engine.
        seeds: How many seeds to run. A recording is the same life at every seed, and plays at the first only.
        jobs: Where the work is done.
        training: What a detector with a `fit` step learns from. See `fit_detectors`.
        resized: Further scenarios, from `resized_cases`.
    """

    def __init__(
        self,
        cases: Sequence[ScenarioCase],
        entrants: Sequence[ComparedDetector],
        settings: Settings,
        seeds: int,
        jobs: Workers = None,
        training: Sequence[ScenarioCase] = (),
        resized: Sequence[tuple[ScenarioCase, SweptSize]] = (),
    ) -> None:
        choices, scored = [one.choice for one in entrants], [one for case in cases for one in case.seeded(seeds)]
        detectors, self.training_people = fit_detectors(choices, scored, training, settings, jobs)
        self._jobs, self._tasks = jobs, list[_Task]()
        for case, size in [*((case, None) for case in cases), *resized]:
            for scenario in case.seeded(seeds):
                names = [
                    who.name
                    for who in participants_of(scenario)
                    if (scenario.seed == case.scenario.seed or not who.recording)
                    and (size is None or any(onset.change.kind == size.kind for onset in who.onsets))
                ]
                self._tasks += [_Task(case, size, job) for job in replay_jobs(scenario, settings, detectors, names)]

    @property
    def people(self) -> int:
        return sum(len(task.job.batch.user_ids) for task in self._tasks)

    def runs(
        self, window_weeks: int | None = None, on_people: Callable[[int], None] | None = None
    ) -> Iterator[ScoredPerson]:
        """Everyone's scores. `window_weeks` replaces each scenario's, and `on_people` hears how many more are done."""
        work = [task.job for task in self._tasks]
        results = spread(_alarms, work, workers_for(work, self._jobs))
        for (case, size, job), alarms in zip(self._tasks, results, strict=True):
            scenario, names = job.scenario, job.batch.user_ids
            truths = truths_of(scenario, names, window_weeks)
            for who in participants_of(scenario, names):
                changes, quiet_weeks = truths[who.name]
                scores = [score_person(who.name, changes, own, scenario.weeks, quiet_weeks) for own in alarms[who.name]]
                life = life_of(who) if who.recording else (case.name, who.key)
                yield ScoredPerson(case, scenario.seed, life, size, scores)
            if on_people:
                on_people(len(names))


def _alarms(job: ReplayJob) -> dict[str, list[list[Alarm]]]:
    """By person, then by detector."""
    monday = job.scenario.calendar.monday
    return {
        user_id: [alarms_in((frame.verdict.change for frame in frames), monday) for frames in runs]
        for user_id, runs in replay(job, job.batch.load().fixes)
    }
