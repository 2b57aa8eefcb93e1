"""Living a life day by day: every stay, leg and trip, with no logger involved."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np

from mobsim.model.weeks import DAY_S, HOUR_S
from mobsim.simulate.agenda import PlannedVisit, WeekConditions, draw_conditions, plan_day
from mobsim.simulate.calendar import ScenarioCalendar
from mobsim.simulate.fields import used_like
from mobsim.simulate.life import REACH_M, Life, Site
from mobsim.simulate.motion import EAST, NORTH, TIME
from mobsim.simulate.randomness import KeyPart, stream
from mobsim.simulate.travel import Town
from mobsim.support.compiled import Floats

_JOURNEY_M = 100_000  # a move this far takes the day
_MIN_HOME_STOP_S = 2400  # with less time at home between two visits, people go straight on
_MIN_STAY_S = 1080
_DOOR_TO_DOOR_SPEED = {
    "walk": 1.05,
    "bike": 3.2,
    "car": 6.5,
    "bus": 3.0,
    "tram": 3.3,
    "train": 6.0,
    "subway": 4.5,
    "ferry": 2.5,
}


class LivedStay(NamedTuple):
    started_at: float
    finished_at: float
    east_m: float
    north_m: float
    place: Site | None  # None for a wait within a trip


class LivedLeg(NamedTuple):
    started_at: float
    finished_at: float
    trip: int
    mode: str
    length_m: float
    track: Floats  # its time starts at 0

    @property
    def is_ride(self) -> bool:
        """Whether it is in a vehicle on the ground."""
        return used_like(self.mode) not in ("walk", "bike", "plane")


class LivedTrip(NamedTuple):
    started_at: float
    finished_at: float
    origin: Site
    destination: Site


@dataclass
class LivedDiary:
    """In order of time. The last stay reaches the calendar's end, and a late trip may pass it."""

    stays: list[LivedStay] = field(default_factory=list)
    legs: list[LivedLeg] = field(default_factory=list)
    trips: list[LivedTrip] = field(default_factory=list)

    @property
    def activities(self) -> list[LivedStay]:
        return [stay for stay in self.stays if stay.place]

    @cached_property
    def track(self) -> Floats:
        first, last = self.stays[0], self.stays[-1]
        track = np.concatenate(
            [
                [[first.started_at, first.east_m, first.north_m, 0.0]],
                *(leg.track for leg in self.legs),
                [[last.finished_at, last.east_m, last.north_m, 0.0]],
            ]
        )
        track[1:-1, TIME] += np.repeat([leg.started_at for leg in self.legs], [len(leg.track) for leg in self.legs])
        return track


def live(lives: Sequence[Life], calendar: ScenarioCalendar, *key: KeyPart) -> LivedDiary:
    """The diary of someone who leads `lives[day]` on each day."""
    person = _Traveller(Town(*key), lives[0].home, calendar.instant(0))
    for week in range(calendar.weeks):
        rng = stream(*key, "week", week)
        conditions = draw_conditions(lives[7 * week], rng)
        for day in range(7 * week, 7 * week + 7):
            # Counted back from noon, hours are right on the day that the clocks change.
            person.spend_day(lives[day], day, calendar.instant(day + 0.5) - 12 * HOUR_S, conditions, rng)
    person.leave(max(calendar.week_starts[-1], person.arrived_at + 1))
    return person.diary


class _Traveller:
    def __init__(self, town: Town, home: Site, now: float) -> None:
        self.diary = LivedDiary()
        self.town = town
        self.place = home
        self.arrived_at = self.free_at = now
        self.journey_mode = "train"
        self.car = "car"  # the kind that was driven last

    def spend_day(self, life: Life, day: int, midnight: float, conditions: WeekConditions, rng: Random) -> None:
        if self.place.distance_m(life.home) > _JOURNEY_M:
            self.journey_mode = life.journey_mode or self.journey_mode
            self.free_at = max(self.free_at, midnight + rng.uniform(7, 10) * HOUR_S)
            self._go(life.home, self.journey_mode, midnight, rng)
            return
        awake_h = (self.arrived_at - midnight) / HOUR_S + 7 if self.arrived_at > midnight else 0.0
        mode: str | None = None  # of the tour under way: whoever left by car comes back by car
        for visit in plan_day(life, day, conditions, awake_h, rng):
            due = midnight + visit.arrival_h * HOUR_S
            if self.free_at > midnight + DAY_S:
                break
            if mode and self._has_time_for_home(life, visit, due, mode):
                self._go(life.home, self._onward(life, life.home, mode, conditions, rng), midnight, rng)
                mode = None
            if self._is_at(visit.place):
                self.free_at = max(self.free_at, due + visit.dwell_h * HOUR_S)
                continue
            if mode is None:
                leg_mode = mode = _choose_mode(life, visit, self.place.distance_m(visit.place), conditions, rng)
                self._go(visit.place, leg_mode, midnight, rng, due)
            else:
                leg_mode = self._onward(life, visit.place, mode, conditions, rng)
                mode = mode if leg_mode == "walk" else leg_mode
                self._go(visit.place, leg_mode, midnight, rng, due if visit.is_punctual else None)
            self.free_at = self.arrived_at + visit.dwell_h * HOUR_S
        if not self._is_at(life.home):
            self.free_at = max(self.free_at, midnight + (0 if mode else rng.uniform(10, 16)) * HOUR_S)
            self._go(life.home, self._onward(life, life.home, mode or self.car, conditions, rng), midnight, rng)

    def _is_at(self, place: Site) -> bool:
        return self.place.distance_m(place) < 1

    def _has_time_for_home(self, life: Life, visit: PlannedVisit, due: float, mode: str) -> bool:
        detour_m = self.place.distance_m(life.home) + life.home.distance_m(visit.place)
        spare_s = due - self.free_at - detour_m / _DOOR_TO_DOOR_SPEED[used_like(mode)]
        return spare_s > _MIN_HOME_STOP_S and not self._is_at(life.home)

    def _onward(self, life: Life, place: Site, mode: str, conditions: WeekConditions, rng: Random) -> str:
        distance_m = self.place.distance_m(place)
        if distance_m <= life.walk_limit_m and not (place == life.home and used_like(mode) in ("car", "bike")):
            return "walk"
        if mode == "walk" and distance_m > 1.5 * life.walk_limit_m and life.mode != "walk" and place != life.home:
            return _choose_mode(life, PlannedVisit(0, 0, place), distance_m, conditions, rng)
        return mode if distance_m <= 1.5 * REACH_M.get(mode, math.inf) else "bus"

    def _go(self, place: Site, mode: str, midnight: float, rng: Random, due: float | None = None) -> None:
        """Travel so as to arrive when due, or else as soon as free."""
        stages = self.town.trip(self.place, place, mode, ((due or self.free_at) - midnight) / HOUR_S, rng)
        self.car = mode if used_like(mode) == "car" else self.car
        durations = [stage.duration_s for stage in stages]
        now = self.free_at
        if due:
            now = max(now, due - sum(durations) - sum(stage.wait_s for stage in stages))
        self.leave(now)
        diary, left_at = self.diary, now
        for stage, duration_s in zip(stages, durations, strict=True):
            if stage.wait_s:
                diary.stays.append(
                    LivedStay(now, now + stage.wait_s, stage.track[0, EAST], stage.track[0, NORTH], None)
                )
                now += stage.wait_s
            diary.legs.append(
                LivedLeg(now, now + duration_s, len(diary.trips), stage.mode, stage.length_m, stage.track)
            )
            now += duration_s
        diary.trips.append(LivedTrip(left_at, now, self.place, place))
        self.place, self.arrived_at, self.free_at = place, now, now + _MIN_STAY_S

    def leave(self, now: float) -> None:
        self.diary.stays.append(LivedStay(self.arrived_at, now, self.place.east_m, self.place.north_m, self.place))


def _choose_mode(life: Life, visit: PlannedVisit, distance_m: float, conditions: WeekConditions, rng: Random) -> str:
    mode = visit.mode or life.usual_mode(distance_m)
    is_second_possible = life.walk_limit_m < distance_m <= REACH_M.get(life.second_mode, math.inf)
    if rng.random() < life.second_share * conditions.weather and is_second_possible and not visit.mode:
        mode = life.second_mode
    for shift in life.shifts:
        if shift.covers(mode, visit.place.purpose, distance_m) and rng.random() < shift.share:
            mode = shift.new
    return mode
