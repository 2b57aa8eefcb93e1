"""Change detectors: the protocol, and loading one by name."""

from dataclasses import dataclass
from typing import Protocol

from mobsim import plugins
from mobsim.frames.verdict import Change, Verdict
from mobsim.frames.week import Week
from mobsim.settings import engine
from mobsim.settings.section import validate

HISTORY_WEEKS = 26


@dataclass(frozen=True, slots=True)
class History:
    """All that a detector may know: up to `HISTORY_WEEKS` weeks, oldest first, and its own earlier alarms.

    After a long outage the oldest weeks are the last accepted ones, so week numbers can jump.
    """

    weeks: tuple[Week, ...]
    alarms: tuple[Change, ...]

    @property
    def current(self) -> Week:
        return self.weeks[-1]

    @property
    def accepted_before(self) -> list[Week]:
        return [week for week in self.weeks[:-1] if week.accepted]


class Detector(Protocol):
    """Built from an instance of its class's `Settings` model, and asked about every week, rejected ones too."""

    def judge(self, history: History) -> Verdict: ...


def load_detector(choice: engine.Detector) -> Detector:
    kind = plugins.load("detector", choice.name)
    detector: Detector = kind(validate(kind.Settings, choice.model_extra or {}, f"detector {choice.name}"))
    return detector
