"""A person's routines as of one week: timeslots, what comes next, and how the last predictions fared."""

import datetime
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from mobsim.model.vocabulary import WEEKDAYS

if TYPE_CHECKING:  # it loads polars, and the app draws its frame before that
    from mobsim.model.routines import RoutineTables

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
        period, tomorrow = self.period_weeks or 1, after.toordinal() + 1
        # Day 1 is the Monday of week 0.
        waits = [(7 * (self.phase or 0) + weekday + 1 - tomorrow) % (7 * period) for weekday in self.weekdays]
        return datetime.date.fromordinal(tomorrow + min(waits)) if waits else None


def timeslot_of(row: tuple[Any, ...]) -> Timeslot:
    """From a row of `RoutineTables.timeslots`."""
    _, place_id, pattern, weekdays, *rest = row
    return Timeslot(place_id, pattern, _weekdays_in(weekdays), *rest)


@cache
def _weekdays_in(mask: int) -> tuple[int, ...]:
    return tuple(weekday for weekday in range(7) if mask >> weekday & 1)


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


class Routines:
    """A view of the tables that many frames share. Each part is built when it is first read."""

    def __init__(self, tables: "RoutineTables | None" = None, week_row: int = 0) -> None:
        self.tables, self.week_row = tables, week_row

    @cached_property
    def timeslots(self) -> tuple[Timeslot, ...]:
        """By place."""
        return tuple(map(timeslot_of, self._rows("timeslots")))

    @cached_property
    def predictions(self) -> tuple[Prediction, ...]:
        """For the coming week, by place and date; unlikely visits too."""
        return tuple(Prediction._make(row[1:]) for row in self._rows("predictions"))

    @cached_property
    def outcomes(self) -> tuple[Outcome, ...]:
        """Of the predictions that were made for this week."""
        return tuple(Outcome(Prediction._make(row[1:-1]), row[-1]) for row in self._rows("outcomes"))

    @cached_property
    def score(self) -> RunningScore:
        return RunningScore(*self._of_week(*RunningScore._fields))

    @cached_property
    def blend(self) -> Blend:
        return Blend(*self._of_week(*Blend._fields))

    @cached_property
    def observed(self) -> int:
        """This week's observed days as a bit mask, with Monday lowest."""
        return next(iter(self._of_week("observed")), 0)

    @cached_property
    def visited(self) -> Mapping[int | None, int]:
        """Likewise, the days with a visit to each place."""
        return {place_id: days for _, place_id, days in self._rows("visited")}

    def _rows(self, table: str) -> list[tuple[Any, ...]]:
        return self.tables.rows(table, self.week_row) if self.tables else []

    def _of_week(self, *columns: str) -> list[Any]:
        return [self.tables.weeks[name][self.week_row] for name in columns] if self.tables else []

    def __eq__(self, other: object) -> bool:
        parts = "timeslots", "predictions", "outcomes", "score", "blend", "observed", "visited"
        return isinstance(other, Routines) and all(getattr(self, name) == getattr(other, name) for name in parts)

    def __repr__(self) -> str:
        return f"<Routines: {len(self.timeslots)} timeslots, {len(self.predictions)} predictions>"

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
