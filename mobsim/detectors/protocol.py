"""What a detector is given, and what it must do."""

from dataclasses import dataclass
from typing import Protocol

from mobsim.model.frames.verdict import Change, Verdict
from mobsim.model.frames.week import Week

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

    @property
    def accepted_since_change(self) -> list[Week]:
        """Accepted weeks from the onset of the latest alarm, the current one included."""
        onset = self.alarms[-1].onset_week if self.alarms else ""
        return [week for week in self.weeks if week.accepted and week.label >= onset]


class Detector(Protocol):
    """Asked about every week, rejected ones too. One instance serves many people, so it keeps nothing.

    A class with a nested `Settings` section is built from an instance of it; any other takes no argument.
    The first number among its settings is its sensitivity, and that field's `examples` are the values to sweep.
    """

    def judge(self, history: History) -> Verdict: ...
