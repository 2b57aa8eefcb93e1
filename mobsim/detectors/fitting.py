"""The optional `fit` step of a detector, and carrying its result to other processes."""

import pickle
from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from mobsim.detectors.guard import blaming
from mobsim.detectors.loading import load_detector
from mobsim.detectors.protocol import Detector, History
from mobsim.settings.engine import DetectorChoice


class TrainingPerson(NamedTuple):
    """Someone to learn from, who is never scored."""

    history: History  # all their weeks, and no alarm
    changes: tuple[tuple[str, str], ...]  # the onset week's label and the kind of each true change
    quiet_weeks: frozenset[str]  # labels of the weeks known to hold no onset


@runtime_checkable
class Fittable(Protocol):
    def fit(self, people: Sequence[TrainingPerson]) -> object:
        """Learn, once and before any `judge`. What it keeps in `self` must survive pickling."""


class ReadyDetector(NamedTuple):
    """A choice of detector, with what it has learnt if it has a `fit` step."""

    choice: DetectorChoice
    pickled: bytes | None = None

    def load(self) -> Detector:
        detector = load_detector(self.choice)  # this also imports the classes that the pickle names
        if self.pickled is not None:
            with blaming(f"Detector {self.choice.name} could not be unpickled after its fit"):
                detector = pickle.loads(self.pickled)
        return detector


def needs_fit(choice: DetectorChoice) -> bool:
    return isinstance(load_detector(choice), Fittable)


def fitted(choice: DetectorChoice, people: Sequence[TrainingPerson]) -> ReadyDetector:
    """The detector after it has learnt from `people`, or as it is if it has no `fit` step."""
    detector = load_detector(choice)
    if not isinstance(detector, Fittable):
        return ReadyDetector(choice)
    with blaming(f"Detector {choice.name} failed in fit"):
        detector.fit(people)
    with blaming(f"Detector {choice.name} could not be pickled after its fit"):
        return ReadyDetector(choice, pickle.dumps(detector))
