"""Several detectors on the same scenarios. The engine runs once; only the judging is repeated."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from mobsim.detectors import list_settings, load_detector, sensitivity_of
from mobsim.engine import advance
from mobsim.engine.judge import judge
from mobsim.evaluation.cases import Case
from mobsim.evaluation.observe import Job
from mobsim.evaluation.scores import Alarm, PersonScore, alarms_in, score_person, true_changes
from mobsim.evaluation.suite import jobs_for_scenarios
from mobsim.settings import Settings
from mobsim.settings.engine import Detector
from mobsim.study import study_of
from mobsim.study.parallel import Workers, spread
from mobsim.support.errors import InputError


class Entrant(NamedTuple):
    """A detector at one setting."""

    label: str  # as it was typed; the points of a sweep share their detector's
    choice: Detector
    swept: tuple[str, float] | None = None  # the setting that a sweep moved, and its value


class Run(NamedTuple):
    """One person at one seed."""

    case: Case
    seed: int
    scores: Sequence[PersonScore]  # by entrant


class _Task(NamedTuple):
    job: Job
    choices: Sequence[Detector]


def entrants_of(spellings: Sequence[str], settings: Settings, sweep: bool = False) -> list[Entrant]:
    """A detector setting in `settings` goes to each detector that has it, unless the spelling says otherwise."""
    shared, entrants = settings.detector.model_extra or {}, []
    unused = set(shared)
    for spelling in dict.fromkeys(spellings):
        choice = Settings().with_detector(spelling).detector
        own = {setting.name for setting in list_settings(choice)}
        unused -= own
        values = {key: value for key, value in shared.items() if key in own} | (choice.model_extra or {})
        entrants.append(Entrant(spelling, choice.model_copy(update=values)))
    if unused:
        raise InputError(f"detector.{min(unused)} is a setting of none of the detectors that are compared.")
    for label, choice, _ in entrants[:] if sweep else ():
        if setting := sensitivity_of(choice):
            entrants += [
                Entrant(label, choice.model_copy(update={setting.name: step}), (setting.name, step))
                for step in setting.steps
            ]
    for entrant in entrants:
        load_detector(entrant.choice)
    return entrants


class Comparison:
    """Building one refuses mistakes; `runs` does the work."""

    def __init__(self, cases: Sequence[Case], entrants: Sequence[Entrant], settings: Settings, seeds: int) -> None:
        choices = [entrant.choice for entrant in entrants]
        self._tasks: list[tuple[Case, _Task]] = []
        for case in cases:
            for scenario in case.seeded(seeds):
                study = study_of(scenario, settings)
                first = study.settings.anchored().model_copy(update={"detector": choices[0]})
                self._tasks += [(case, _Task(Job(scenario, one, first), choices[1:])) for one in study.source.batches]

    @property
    def people(self) -> int:
        return sum(len(task.job.batch.user_ids) for _, task in self._tasks)

    def runs(self, jobs: Workers = None, on_people: Callable[[int], None] | None = None) -> Iterator[Run]:
        tasks = [task for _, task in self._tasks]
        results = spread(_score_batch, tasks, jobs_for_scenarios([task.job for task in tasks], jobs))
        for (case, task), people in zip(self._tasks, results, strict=True):
            yield from (Run(case, task.job.scenario.seed, scores) for scores in people)
            if on_people:
                on_people(len(people))


def _score_batch(task: _Task) -> list[list[PersonScore]]:
    scenario, batch, settings = task.job
    monday, others = scenario.calendar.monday, [load_detector(choice) for choice in task.choices]
    alarms: dict[str, list[list[Alarm]]] = {user_id: [[]] * (1 + len(others)) for user_id in batch.user_ids}
    for user_id, group in groupby(advance(None, batch.load().fixes, settings).frames, lambda frame: frame.user_id):
        frames = list(group)
        runs = frames, *(judge(frames, other, settings) for other in others)
        alarms[user_id] = [alarms_in((frame.verdict.change for frame in run), monday) for run in runs]
    return [
        [score_person(user_id, changes, own, scenario.weeks) for own in alarms[user_id]]
        for user_id, changes in true_changes(scenario, batch.user_ids).items()
    ]
