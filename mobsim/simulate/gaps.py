"""Kinds of gap. A new kind is a subclass of `GapSpec`, added to `AnyGap`."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from datetime import time
from random import Random
from typing import Annotated, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from mobsim.model.vocabulary import WEEKDAYS
from mobsim.model.weeks import HOUR_S
from mobsim.settings.section import Section
from mobsim.simulate.calendar import ScenarioCalendar
from mobsim.simulate.fields import RANGE, Clock, Name, Share, Weekday, WeekOrRange
from mobsim.simulate.randomness import KeyPart, bounds, draw, stream

TimeSpan = tuple[float, float]
_Days = Annotated[float, Field(gt=0, le=3700)]


class Movements(NamedTuple):
    """The spans of travel that gaps can cut out."""

    trips: list[TimeSpan]
    rides: list[TimeSpan]  # in a vehicle on the ground
    flights: list[TimeSpan]
    absences: list[TimeSpan]  # from leaving where they sleep until they are back there


class GapWindow(NamedTuple):
    """The time that a gap's keys select, in days of the calendar."""

    calendar: ScenarioCalendar
    first_day: float
    last_day: float

    @property
    def span(self) -> TimeSpan:
        return self.calendar.instant(self.first_day), self.calendar.instant(self.last_day)

    def starting(self, spans: list[TimeSpan]) -> list[TimeSpan]:
        start, end = self.span
        return [span for span in spans if start <= span[0] < end]


class GapSpec(Section):
    is_silent: ClassVar[bool] = True  # if not, the logger goes on reporting from where it was left
    takes_whole_days: ClassVar[bool] = True

    kind: str
    person: Name | None = None
    """A person or a population; everyone if left out."""
    week: WeekOrRange | None = None
    """The week it starts in, or `[first, last]` to draw it for each person. Every week if left out."""
    weekly_chance: Share | None = None
    """Makes it happen with this probability in each of those weeks, not once."""
    day: Weekday | None = None
    """The weekday it starts on. If left out, the start is drawn so that the gap ends within its week."""
    days: Annotated[_Days | tuple[_Days, _Days], RANGE] = 7
    """How long it lasts, or `[shortest, longest]`."""

    @abstractmethod
    def spans(self, window: GapWindow, movements: Movements, rng: Random) -> list[TimeSpan]:
        """When the person's position goes unrecorded."""

    def draw_spans(self, calendar: ScenarioCalendar, movements: Movements, *key: KeyPart) -> Iterator[TimeSpan]:
        rng = stream(*key, "gap", self.model_dump_json(exclude={"person"}, exclude_defaults=True))
        first, last = map(int, bounds(self.week or (1, calendar.weeks)))
        if self.weekly_chance is not None:
            weeks = [week for week in range(first, last + 1) if rng.random() < self.weekly_chance]
        else:
            weeks = [rng.randint(first, last)] if self.week else list(range(first, last + 1))
        covered = 0.0
        for week in weeks:
            days = draw(self.days, rng)
            offset = WEEKDAYS.index(self.day) if self.day else rng.uniform(0, max(0, 7 - days))
            start = 7 * (week - 1) + (round(offset) if self.takes_whole_days else offset)
            window = GapWindow(calendar, max(covered, start), min(start + days, 7 * calendar.weeks))
            if window.first_day < window.last_day:
                covered = window.last_day
                yield from self.spans(window, movements, rng)


class PhoneOff(GapSpec):
    """No fixes at all."""

    takes_whole_days = False

    kind: Literal["phone_off"]
    days: Annotated[_Days | tuple[_Days, _Days], RANGE] = 3
    """How long it lasts, or `[shortest, longest]`."""

    def spans(self, window: GapWindow, movements: Movements, rng: Random) -> list[TimeSpan]:
        return [window.span]


class LeftAtHome(GapSpec):
    """The phone reports from home while its owner is out."""

    is_silent = False

    kind: Literal["left_at_home"]

    def spans(self, window: GapWindow, movements: Movements, rng: Random) -> list[TimeSpan]:
        return window.starting(movements.absences)


class DeadBattery(GapSpec):
    """The battery dies every evening, and the phone is back in the morning."""

    kind: Literal["dead_battery"]
    dies_at: Clock = time(18)
    """Give or take an hour."""
    back_at: Clock = time(7)
    """Give or take half an hour."""

    def spans(self, window: GapWindow, movements: Movements, rng: Random) -> list[TimeSpan]:
        dies, back = ((at.hour + at.minute / 60) / 24 for at in (self.dies_at, self.back_at))
        instant = window.calendar.instant
        return [
            (
                instant(day + dies) + rng.uniform(-1, 1) * HOUR_S,
                instant(day + back + (back <= dies)) + rng.uniform(-0.5, 0.5) * HOUR_S,
            )
            for day in range(int(window.first_day), math.ceil(window.last_day))
        ]


class Tunnel(GapSpec):
    """No fixes for a stretch of a ride."""

    kind: Literal["tunnel"]
    share: Share = 0.7
    """Share of rides that pass through one."""
    minutes: float = Field(4, gt=0)
    """Time in the tunnel, up to four fifths of the ride."""

    def spans(self, window: GapWindow, movements: Movements, rng: Random) -> list[TimeSpan]:
        spans = []
        for start, end in window.starting(movements.rides):
            if rng.random() < self.share:
                length_s = min(60 * self.minutes, 0.8 * (end - start))
                entry = start + (end - start - length_s) * rng.uniform(0.25, 0.75)
                spans.append((entry, entry + length_s))
        return spans


class Dropout(GapSpec):
    """Silences at random times."""

    kind: Literal["dropout"]
    share: float = Field(0.2, gt=0, lt=1)
    """Share of the time that is lost."""
    minutes: float = Field(45, ge=1)
    """Mean length of a silence."""

    def spans(self, window: GapWindow, movements: Movements, rng: Random) -> list[TimeSpan]:
        now, end = window.span
        spans = []
        while (start := now + rng.expovariate(self.share / (1 - self.share) / (60 * self.minutes))) < end:
            now = min(end, start + rng.expovariate(1 / (60 * self.minutes)))
            spans.append((start, now))
        return spans


class MissedTrips(GapSpec):
    """The logger misses whole trips, and resumes some minutes after the arrival."""

    kind: Literal["missed_trips"]
    share: Share = 0.5
    """Share of trips that are missed."""

    def spans(self, window: GapWindow, movements: Movements, rng: Random) -> list[TimeSpan]:
        trips = window.starting(movements.trips)
        return [(start, end + rng.uniform(60, 600)) for start, end in trips if rng.random() < self.share]


class FlightMode(GapSpec):
    """No fixes during flights."""

    kind: Literal["flight_mode"]

    def spans(self, window: GapWindow, movements: Movements, rng: Random) -> list[TimeSpan]:
        return window.starting(movements.flights)


class Withdrawal(GapSpec):
    """Some people leave the study, and record nothing from then on."""

    kind: Literal["withdrawal"]
    week: WeekOrRange | None = None
    """The week they leave in, or `[first, last]` to draw it for each person. From week 2 on if left out."""
    share: Share = 1
    """Share of the people who leave."""

    @model_validator(mode="after")
    def _lasts(self) -> Self:
        if extra := self.model_fields_set & {"days", "weekly_chance"}:
            raise ValueError(f"a withdrawal lasts to the end; remove {min(extra)}")
        return self

    def draw_spans(self, calendar: ScenarioCalendar, movements: Movements, *key: KeyPart) -> Iterator[TimeSpan]:
        rng = stream(*key, "withdrawal")
        leaves, position = rng.random() < self.share, rng.random()
        first, last = bounds(self.week or (min(2, calendar.weeks), calendar.weeks))
        day = 7 * (first - 1 + position * (last - first + 1))
        if self.day:
            day = day // 7 * 7 + WEEKDAYS.index(self.day)
        if leaves:
            yield from self.spans(GapWindow(calendar, day, 7 * calendar.weeks), movements, rng)

    def spans(self, window: GapWindow, movements: Movements, rng: Random) -> list[TimeSpan]:
        return [window.span]


AnyGap = PhoneOff | LeftAtHome | DeadBattery | Tunnel | Dropout | MissedTrips | FlightMode | Withdrawal
