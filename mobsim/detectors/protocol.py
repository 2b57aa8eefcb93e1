"""What a detector is given, and what it must do."""

from dataclasses import dataclass, field
from typing import Protocol

from mobsim.model.frames.diary import WeekDiary
from mobsim.model.frames.spans import Leg, Place, Stay, Trip
from mobsim.model.frames.tabulate import tabulate_weeks
from mobsim.model.frames.verdict import Change, Verdict
from mobsim.model.frames.week import Week
from mobsim.model.tables import Tables

HISTORY_WEEKS = 26


@dataclass(frozen=True, slots=True)
class History:
    """All that a detector may know: up to `HISTORY_WEEKS` weeks, oldest first, and its own earlier alarms.

    After a long outage the oldest weeks are the last accepted ones, so week numbers can jump.
    """

    weeks: tuple[Week, ...]
    alarms: tuple[Change, ...]
    user_id: str = ""
    diaries: tuple[WeekDiary, ...] = field(default=(), compare=False)  # one for each of `weeks`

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

    @property
    def stays(self) -> list[Stay]:
        """The stays of these weeks in order, each as it is known now."""
        return list({stay.id: stay for diary in self.diaries for stay in diary.stays}.values())

    @property
    def legs(self) -> list[Leg]:
        return [leg for diary in self.diaries for leg in diary.legs]

    @property
    def trips(self) -> list[Trip]:
        return list({trip.id: trip for diary in self.diaries for trip in diary.trips}.values())

    @property
    def places(self) -> tuple[Place, ...]:
        """Every place so far, with its coordinates. Its id is its index."""
        return self.diaries[-1].places

    def tables(self) -> Tables:
        """The same as polars frames: the result tables from `staypoints` to `place_weeks`, for these weeks alone."""
        return tabulate_weeks(list(zip(self.diaries, self.weeks, strict=True)))


class Detector(Protocol):
    """Asked about every week, rejected ones too. One instance serves many people, so it keeps nothing.

    A class with a nested `Settings` section is built from an instance of it; any other takes no argument.
    The first number among its settings is its sensitivity, and that field's `examples` are the values to sweep.
    """

    def judge(self, history: History) -> Verdict: ...
