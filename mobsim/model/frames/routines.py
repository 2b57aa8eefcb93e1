"""A person's routines as of one week: timeslots, what comes next, and how the last predictions fared."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mobsim.model.vocabulary import WEEKDAYS

Pattern = Literal["RT-RL", "IT-RL", "RT-IL", "IT-IL"]  # regular or irregular time, regular or irregular location
Mark = Literal["visited", "absent", "unobserved"]
Result = Literal["kept", "missed", "unobserved"]

LIKELY = 0.5  # from this probability on, a prediction says that the visit will happen


def week_index(day: datetime.date) -> int:
    """Weeks since Monday 1 January of the year 1. Unlike ISO week numbers, these keep their parity at New Year."""
    return (day.toordinal() - 1) // 7


class Timeslot(NamedTuple):
    """When a place is visited. With no regular time there are no weekdays, period, phase or features."""

    place_id: int | None  # None for irregular locations
    pattern: Pattern
    weekdays: tuple[int, ...]  # Monday is 0
    period_weeks: int | None
    phase: int | None  # it falls in the weeks where week_index % period_weeks == phase
    probability: float  # of a visit on a day when it is due; on any day if it has no weekdays
    regularity: float  # how sure it is that the time is regular
    arrival_s: float | None  # usual local time of day; None if no arrival was ever seen
    dwell_s: float | None
    cv_vpd: float | None
    c_dpw: float | None

    @property
    def weekday_names(self) -> str | None:
        return " ".join(WEEKDAYS[weekday] for weekday in self.weekdays) or None

    def is_due(self, day: datetime.date) -> bool:
        return day.weekday() in self.weekdays and week_index(day) % (self.period_weeks or 1) == self.phase

    def next_due(self, after: datetime.date) -> datetime.date | None:
        days = (after + datetime.timedelta(ahead) for ahead in range(1, 7 * (self.period_weeks or 0) + 1))
        return next(filter(self.is_due, days), None)


class Prediction(NamedTuple):
    """The chance that the person is at a place at some time of a day."""

    place_id: int | None  # None for a regular outing to somewhere different
    date: datetime.date
    arrival_s: float | None
    probability: float


class Outcome(NamedTuple):
    prediction: Prediction
    result: Result


class RunningScore(NamedTuple):
    """All weeks so far, over pairs of a well-observed day and a place visited on two or more earlier days."""

    kept: int = 0  # likely visits that happened
    missed: int = 0  # likely visits that did not
    unforeseen: int = 0  # visits that were not thought likely
    pairs: int = 0
    squared_error: float = 0.0

    @property
    def precision(self) -> float | None:
        return self.kept / (self.kept + self.missed) if self.kept + self.missed else None

    @property
    def f1(self) -> float | None:
        total = 2 * self.kept + self.missed + self.unforeseen
        return 2 * self.kept / total if total else None

    @property
    def brier(self) -> float | None:
        return self.squared_error / self.pairs if self.pairs else None


class Blend(NamedTuple):
    """How far predictions lean from the model towards plain rates: faded sums over all earlier predictions."""

    gain: float = 0.0  # of the lean times the model's error
    spread: float = 0.0  # of the lean squared


@dataclass(frozen=True, slots=True)
class Routines:
    timeslots: tuple[Timeslot, ...] = ()  # by place
    predictions: tuple[Prediction, ...] = ()  # for the coming week, by place and date; unlikely visits too
    outcomes: tuple[Outcome, ...] = ()  # of the predictions that were made for this week
    score: RunningScore = field(default_factory=RunningScore)
    # This week's days, as bit masks with Monday in the lowest bit. `marks` reads them.
    observed: int = 0
    visited: Mapping[int | None, int] = field(default_factory=dict)
    blend: Blend = field(default_factory=Blend)

    def marks(self, place_id: int | None) -> tuple[Mark, ...]:
        """This week's row of a place's calendar, Monday to Sunday. None stands for all rarely visited places."""
        visited = self.visited.get(place_id, 0)
        return tuple(
            "visited" if visited >> day & 1 else "absent" if self.observed >> day & 1 else "unobserved"
            for day in range(7)
        )


def calendar(weeks: Iterable[Routines], place_id: int | None) -> list[tuple[Mark, ...]]:
    """A place's calendar of weeks by weekdays. `Timeslot.is_due` tells which of its days belong to a timeslot."""
    return [week.marks(place_id) for week in weeks]
