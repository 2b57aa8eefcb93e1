"""A life: its places, routines and ways of getting about. A change turns one life into another."""

import math
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

from mobsim.simulate.fields import used_like

# Places stand on a jittered lattice, so two of them are the same spot or at least 190 m apart.
_PLOT_M = 350.0
_PLOT_JITTER_M = 80.0

# The farthest that people go by a mode as a matter of course.
REACH_M = {
    "walk": 4_500.0,
    "bike": 18_000.0,
    "ebike": 30_000.0,
    "tram": 20_000.0,
    "subway": 30_000.0,
    "ferry": 30_000.0,
}


class DoesNotFit(Exception):
    """A change would leave a life as it is. The message completes "... because"."""


class Site(NamedTuple):
    """A place on the scenario's map."""

    east_m: float
    north_m: float
    purpose: str
    name: str | None = None

    @property
    def position(self) -> tuple[float, float]:
        return self.east_m, self.north_m

    def distance_m(self, other: "Site") -> float:
        return math.hypot(self.east_m - other.east_m, self.north_m - other.north_m)

    def towards(self, bearing_rad: float, distance_m: float) -> "Site":
        east, north = (
            self.east_m + distance_m * math.sin(bearing_rad),
            self.north_m + distance_m * math.cos(bearing_rad),
        )
        return Site(east, north, "other")


@dataclass(frozen=True)
class Routine:
    name: str
    purpose: str
    place: Site | None  # None: somewhere different each time
    weekdays: tuple[int, ...]  # empty: on any day, at whatever time is free
    probability: float  # of a visit on a day when one is due
    dwell_h: float
    arrivals_h: tuple[float, ...] = ()  # several take turns by week, as shifts do
    period_weeks: int = 1
    phase: int = 0
    mode: str | None = None

    @property
    def pattern(self) -> str:
        return f"{'R' if self.weekdays else 'I'}T-{'R' if self.place else 'I'}L"

    @property
    def visits_per_week(self) -> float:
        return (len(self.weekdays) or 7) * self.probability / self.period_weeks

    def is_due(self, day: int) -> bool:
        return not self.weekdays or (day % 7 in self.weekdays and day // 7 % self.period_weeks == self.phase)


class ModeSwap(NamedTuple):
    """A share of the outings by one mode, for one purpose or all, goes by another."""

    old: str
    new: str
    share: float
    purpose: str | None

    def covers(self, mode: str, purpose: str, distance_m: float) -> bool:
        return mode == self.old and self.purpose in (None, purpose) and distance_m <= REACH_M.get(self.new, math.inf)


@dataclass(frozen=True)
class Life:
    home: Site
    routines: tuple[Routine, ...]
    mode: str
    second_mode: str
    second_share: float
    walk_limit_m: float  # nearer places are walked to
    range_m: float  # the usual distance to somewhere new
    reliability: float
    punctuality_h: float  # standard deviation of a routine's arrival
    restlessness: float  # standard deviation, from week to week, of the logarithm of unplanned outings
    day_trips_per_week: float = 0.0
    lunch_share: float = 0.0  # of long working days
    shifts: tuple[ModeSwap, ...] = ()
    journey_mode: str | None = None  # how this home is reached from far away

    @property
    def work(self) -> tuple[Routine, ...]:
        return tuple(routine for routine in self.routines if routine.purpose == "work" and routine.place)

    @property
    def car(self) -> str | None:
        """The car or motorcycle that the person has, if any."""
        return next((mode for mode in (self.mode, self.second_mode) if used_like(mode) == "car"), None)

    def with_outings_times(self, factor: float) -> "Life":
        """The life with more or fewer unplanned outings and day trips."""
        routines = tuple(
            routine if routine.weekdays else replace(routine, probability=min(10.0, routine.probability * factor))
            for routine in self.routines
        )
        return replace(self, routines=routines, day_trips_per_week=self.day_trips_per_week * factor)

    def adding(self, *routines: Routine) -> "Life":
        return replace(self, routines=self.routines + routines)

    def swapping(self, old: Site, new: Site) -> "Life":
        return replace(self, routines=tuple(replace(r, place=new) if r.place == old else r for r in self.routines))

    def usual_mode(self, distance_m: float) -> str:
        if distance_m <= self.walk_limit_m:
            return "walk"
        return next(mode for mode in (self.mode, self.second_mode, "bus") if distance_m <= REACH_M.get(mode, math.inf))

    def new_place(self, rng: Random, near: Site, distance_m: float, purpose: str, name: str | None = None) -> Site:
        """A spot about this far from `near` that is none of this life's regular places."""
        taken = [self.home, *(routine.place for routine in self.routines if routine.place)]
        while True:
            aim = near.towards(rng.random() * math.tau, distance_m)
            column, row = round(aim.east_m / _PLOT_M), round(aim.north_m / _PLOT_M)
            east = column * _PLOT_M + _PLOT_JITTER_M * math.sin(column * 12.9 + row * 78.2)
            north = row * _PLOT_M + _PLOT_JITTER_M * math.sin(column * 39.3 + row * 11.1)
            if all(abs(east - place.east_m) > 150 or abs(north - place.north_m) > 150 for place in taken):
                return Site(east, north, purpose, name)
            distance_m += 40

    def free_times(self, dwell_h: float) -> dict[int, list[float]]:
        """For each weekday that has any, the hours at which a visit would clash with no routine."""
        busy = [
            (day * 24 + start - 0.75, day * 24 + start + routine.dwell_h + 0.75)
            for routine in self.routines
            for day in routine.weekdays
            for start in routine.arrivals_h
        ]
        free = {
            day: [
                hour
                for hour in (9.5, 11.0, 14.0, 16.0, 18.0, 19.0, 20.0)
                if not any(day * 24 + hour < end and start < day * 24 + hour + dwell_h for start, end in busy)
            ]
            for day in range(7)
        }
        return {day: hours for day, hours in free.items() if hours}

    def free_slot(self, rng: Random, days: int, dwell_h: float) -> tuple[tuple[int, ...], float] | None:
        """Weekdays, and an hour that is free on them all."""
        free = self.free_times(dwell_h)
        options = [(hour, [day for day in free if hour in free[day]]) for hours in free.values() for hour in hours]
        if options := [option for option in options if len(option[1]) >= days]:
            hour, weekdays = rng.choice(options)
            return tuple(sorted(rng.sample(weekdays, days))), hour + rng.uniform(-0.25, 0.25)
        return None
