"""The rules that every detector must keep, as a check that anyone can run."""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from functools import cache, partial
from typing import NamedTuple

from mobsim.detectors import Detector, DetectorError, History, Verdict, ask, load_detector
from mobsim.detectors.fitting import Fittable
from mobsim.detectors.guard import blaming
from mobsim.engine.judge import judge
from mobsim.evaluation.fitting import training_person
from mobsim.model.frames import WeekFrame
from mobsim.settings import Settings
from mobsim.simulate import Scenario
from mobsim.study import study_of
from mobsim.study.run import frames_of

_PEOPLE = {"mover": "standard", "sparse": "sparse", "gappy": "standard", "indoors": "standard"}
_SCENARIO = {
    "weeks": 30,  # longer than a history
    "detector": "zscore",
    "people": [{"name": name, "profile": "car_commuter", "logger": logger} for name, logger in _PEOPLE.items()],
    "changes": [
        {"person": "mover", "kind": "relocation", "week": 9},
        {"person": "mover", "kind": "holiday", "week": 16},
        {"person": "mover", "kind": "mode_shift", "week": 23},
        {"person": "gappy", "kind": "job_change", "week": 20},
    ],
    "gaps": [
        {"person": "gappy", "kind": "phone_off", "week": 1, "day": "Tue", "days": 11},
        {"person": "gappy", "kind": "phone_off", "week": 9, "day": "Mon", "days": 30},
        {"person": "gappy", "kind": "phone_off", "week": 21, "days": 3},
        {"person": "indoors", "kind": "left_at_home", "week": 1, "day": "Mon", "days": 100},
    ],
}


class _Question(NamedTuple):
    user_id: str
    history: History
    verdict: Verdict


class _Recorder:
    """Wraps a detector, and keeps each history that it is given with its verdict."""

    def __init__(self, detector: Detector, user_id: str) -> None:
        self.detector, self.user_id, self.questions = detector, user_id, list[_Question]()

    def judge(self, history: History) -> Verdict:
        verdict = ask(self.detector, history, self.user_id)
        self.questions.append(_Question(self.user_id, history, verdict))
        return verdict


def check_detector(detector: str | Callable[[], Detector]) -> None:
    """Raise AssertionError if a detector breaks a rule. Give its `--detector` text, or a function that builds it."""
    if problems := [f"{rule}: {problem}" for rule, problem in run_checks(detector).items() if problem]:
        raise AssertionError("\n".join(problems))


def run_checks(detector: str | Callable[[], Detector]) -> dict[str, str | None]:
    """Each rule, with how it was broken. The others are not tried on a detector that crashes."""
    unfitted = (
        partial(load_detector, Settings().with_detector(detector).detector) if isinstance(detector, str) else detector
    )
    unfitted()  # a wrong name is the caller's mistake, not the detector's
    build = partial(_fitted, unfitted)
    lives, survives = deepcopy(_lives()), "survives rejected, empty, sparse and motionless weeks"
    try:
        questions = [
            question for user_id, weeks in lives.items() for question in _ask_each_week(build(), user_id, weeks)
        ]
        touched = _first_touched(questions)
        again = [question for user_id, weeks in lives.items() for question in _ask_each_week(build(), user_id, weeks)]
        unsteady = _first_difference(questions, (question.verdict for question in again), "on a second run")
        # A history holds nothing of the future, so a detector can only look ahead by remembering.
        veteran, backwards = build(), questions[::-1]
        answers = (ask(veteran, question.history, question.user_id) for question in backwards)
        remembers = None if unsteady else _first_difference(backwards, answers, "once it had seen later weeks")
    except DetectorError as error:
        return {survives: str(error)}
    return {
        survives: None,
        "leaves the history as it is": touched,
        "is deterministic": unsteady,
        **({} if unsteady else {"keeps no state, so cannot look ahead": remembers}),
    }


@cache
def _lives() -> dict[str, list[WeekFrame]]:
    lives: dict[str, list[WeekFrame]] = {name: [] for name in _PEOPLE}
    for frame in frames_of(study_of(Scenario.model_validate(_SCENARIO), Settings())):
        lives[frame.user_id].append(frame)
    return lives


def _fitted(build: Callable[[], Detector]) -> Detector:
    """Nothing is scored here, so a detector may learn from the people that it is asked about."""
    detector = build()
    if isinstance(detector, Fittable):
        scenario = Scenario.model_validate(_SCENARIO)
        with blaming(f"Detector {type(detector).__name__} failed in fit"):
            detector.fit([training_person(scenario, frames) for frames in deepcopy(_lives()).values()])
    return detector


def _ask_each_week(detector: Detector, user_id: str, weeks: Sequence[WeekFrame]) -> list[_Question]:
    recorder = _Recorder(detector, user_id)
    judge(weeks, recorder, Settings())
    return recorder.questions


def _first_touched(questions: Sequence[_Question]) -> str | None:
    originals = (frame.week for frames in _lives().values() for frame in frames)
    for question, original in zip(questions, originals, strict=True):
        if question.history.current != original:
            return f"Week {original.label} of person {question.user_id!r} was altered. Copy what you want to change."
    return None


def _first_difference(questions: Iterable[_Question], answers: Iterable[Verdict], when: str) -> str | None:
    for (user_id, history, verdict), answer in zip(questions, answers, strict=True):
        if answer != verdict:
            return (
                f"Person {user_id!r}, week {history.current.label}: the verdict differed {when}.\n"
                f"  first: {verdict!r:.300}\n  then:  {answer!r:.300}"
            )
    return None
