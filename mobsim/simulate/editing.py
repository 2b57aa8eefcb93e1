"""Editing a real recording, which has no truth: its stays are guessed, then moved, and its trips bent to follow."""

import math
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mobsim.model.geodesy import DEGREE_M, wrapped
from mobsim.model.weeks import DAY_S, HOUR_S
from mobsim.settings.reading import Reading
from mobsim.simulate.calendar import ScenarioCalendar
from mobsim.simulate.diary import live
from mobsim.simulate.fixes import Fixes, take_fixes
from mobsim.simulate.gaps import Movements
from mobsim.simulate.life import DoesNotFit, Life, Site
from mobsim.simulate.loggers import Logger
from mobsim.simulate.randomness import array_stream
from mobsim.support.compiled import Flags, Floats, Ints

_STILL_S = 600
_STILL_M = 100
_SAME_PLACE_M = 200
_MAX_STRETCH = 3  # a trip that would grow more is shifted instead
_RIDE_SPEED, _FLIGHT_SPEED = 4.0, 90.0


_Spots = NDArray[np.complex128]  # metres east and north


class _Halt(NamedTuple):
    first: int  # rows, both included
    last: int
    spot: complex


class RecordingEditor:
    """Holds a recording's fixes while changes are made to them."""

    def __init__(self, fixes: Fixes, calendar: ScenarioCalendar, reading: Reading) -> None:
        self.calendar, self.reading = calendar, reading
        self._midnights = np.array([calendar.instant(day) for day in range(7 * calendar.weeks + 1)])
        self._origin = float(np.median(fixes.latitude)), float(fixes.longitude[len(fixes.time_s) // 2])
        self._east_m = DEGREE_M * math.cos(math.radians(self._origin[0]))
        self.spliced_days: set[int] = set()
        self.set_fixes(fixes)

    def set_fixes(self, fixes: Fixes) -> None:
        self.fixes = fixes
        east = wrapped(fixes.longitude - self._origin[1]) * self._east_m
        spots: _Spots = east.astype(complex) + 1j * (fixes.latitude - self._origin[0]) * DEGREE_M
        self._spots = spots
        # Someone is still from a fix until the first one ten minutes later, if both are at one spot.
        later = np.searchsorted(fixes.time_s, fixes.time_s + _STILL_S)
        starts = np.flatnonzero(later < len(spots))
        starts = starts[np.abs(spots[later[starts]] - spots[starts]) < _STILL_M]
        depth = np.bincount(starts, minlength=len(spots)) - np.bincount(later[starts], minlength=len(spots))
        edges = np.flatnonzero(np.diff(np.cumsum(depth) > 0, prepend=False)).reshape(-1, 2).tolist()
        self._halts = [
            _Halt(
                first, last, complex(np.median(spots[first : last + 1].real), np.median(spots[first : last + 1].imag))
            )
            for first, last in edges
        ]

    def day_of(self, time_s: Floats) -> Ints:
        return np.searchsorted(self._midnights, time_s, "right") - 1

    def _degrees(self, spots: _Spots) -> tuple[Floats, Floats]:
        latitude = np.clip(self._origin[0] + spots.imag / DEGREE_M, -90, 90)
        return latitude, wrapped(self._origin[1] + spots.real / self._east_m)

    def _favourite(self, what: str, weight: Callable[[_Halt], float], other_than: Collection[complex] = ()) -> complex:
        halts = [halt for halt in self._halts if all(abs(halt.spot - spot) > 2 * _SAME_PLACE_M for spot in other_than)]
        spots, weights = np.array([halt.spot for halt in halts]), np.array([weight(halt) for halt in halts])
        if not weights.any():
            raise DoesNotFit(f"the recording shows no {what} in those weeks")
        return complex(max(spots[weights > 0], key=lambda spot: weights[np.abs(spots - spot) < _SAME_PLACE_M].sum()))

    def _hours(self, halt: _Halt, days: Collection[int], first_h: float, last_h: float) -> float:
        """Time spent in a halt on some days, between two hours of the day."""
        ends = self.fixes.time_s[[halt.first, halt.last]]
        first, last = self.day_of(ends).tolist()
        midnights = self._midnights[[day for day in range(first, last + 1) if day in days]]
        overlaps = np.minimum(ends[1], midnights + last_h * HOUR_S) - np.maximum(ends[0], midnights + first_h * HOUR_S)
        return float(overlaps.clip(0).sum() / HOUR_S)

    def home(self, days: Collection[int]) -> complex:
        return self._favourite("home", lambda halt: self._hours(halt, days, 1, 6))

    def workplace(self, days: Collection[int]) -> complex:
        weekdays = {day for day in days if day % 7 < 5}
        return self._favourite("workplace", lambda halt: self._hours(halt, weekdays, 9, 17), [self.home(days)])

    def haunt(self, days: Collection[int]) -> complex:
        """The most visited place besides home and work."""
        known = [self.home(days), self.workplace(days)]
        return self._favourite("third place", lambda halt: self._hours(halt, days, 0, 24) > 0, known)

    def days_at(self, place: complex, days: Collection[int]) -> list[int]:
        rows = [halt.first for halt in self._halts if abs(halt.spot - place) < _SAME_PLACE_M]
        return sorted(set(self.day_of(self.fixes.time_s[rows]).tolist()) & set(days))

    def busiest_weekdays(self, place: complex, days: Collection[int]) -> list[int]:
        return [weekday for weekday, _ in Counter(day % 7 for day in self.days_at(place, days)).most_common()]

    def move(self, place: complex, new: complex, days: Collection[int]) -> None:
        """Stays at `place` that end on these days happen at `new`. Moving a place to the home drops it.

        No fix before the week of the first day moves, so a stay that began by then stays where it was.
        """
        old, spots, halts = self._spots, self._spots.copy(), self._halts
        fix_days, monday = self.day_of(self.fixes.time_s), min(days, default=0) // 7 * 7
        shifts = [
            new - place
            if fix_days[halt.first] >= monday and fix_days[halt.last] in days and abs(halt.spot - place) < _SAME_PLACE_M
            else 0j
            for halt in halts
        ]
        for halt, shift in zip(halts, shifts, strict=True):
            spots[halt.first : halt.last + 1] += shift
        for before, after, shift, next_shift in zip(halts, halts[1:], shifts, shifts[1:], strict=False):
            rows, way = slice(before.last + 1, after.first), after.spot - before.spot
            new_way = way + next_shift - shift
            if shift == next_shift:
                spots[rows] += shift
            elif abs(new_way) < _MAX_STRETCH * abs(way):  # turn and scale the trip to join its new ends
                spots[rows] = before.spot + shift + (old[rows] - before.spot) * new_way / way
            else:
                times = self.fixes.time_s[[before.last, after.first]]
                spots[rows] += np.interp(self.fixes.time_s[rows], times, [shift, next_shift])
        self._put((spots != old) & (fix_days >= monday), spots)

    def _put(self, rows: Flags, spots: _Spots) -> None:
        latitude, longitude = self.fixes.latitude.copy(), self.fixes.longitude.copy()
        latitude[rows], longitude[rows] = self._degrees(spots[rows])
        self.set_fixes(self.fixes._replace(latitude=latitude, longitude=longitude))

    def pin(self, rows: Flags, rng: np.random.Generator) -> None:
        """In each run of these rows, the logger stays where it was just before."""
        anchors = np.maximum.accumulate(np.where(rows, 0, np.arange(len(rows))))
        self._put(rows, self._spots[anchors] + rng.normal(0, 8, (len(rows), 2)) @ [1, 1j])

    def splice(self, fixes: Fixes, days: Collection[int]) -> None:
        """On these days, other fixes take the place of the recording's."""
        self.spliced_days.update(days)
        own, other = (np.isin(self.day_of(one.time_s), list(days)) for one in (self.fixes, fixes))
        self.set_fixes(self.fixes.take(~own).joined(fixes.take(other)))

    def go_away(self, holiday: Life, days: Collection[int], rng: Random) -> None:
        """Spend these days, and the way back on the next, in a simulated life, logged as often as the recording."""
        latitude, longitude = self._degrees(np.array([self.home(range(min(days)))]))
        life = replace(holiday, home=Site(0, 0, "home"), routines=(), day_trips_per_week=0)
        diary = live(
            [holiday if day in days else life for day in range(7 * self.calendar.weeks)], self.calendar, rng.random()
        )
        moving_s, still_s = np.quantile(np.diff(self.fixes.time_s), [0.25, 0.75]).clip(1, DAY_S / 24).tolist()
        logger = Logger(moving_interval_s=moving_s, still_interval_s=still_s)
        centre, end = (latitude[0], longitude[0]), self.calendar.instant(max(days) + 2)
        fixes = take_fixes(logger, diary.track, diary.activities, diary.legs, end, centre, array_stream(rng.random()))
        self.splice(fixes, {*days, max(days) + 1})

    def movements(self) -> Movements:
        movements, time_s = Movements([], [], [], []), self.fixes.time_s.tolist()
        every_day = range(7 * self.calendar.weeks)
        beds = np.array([halt.spot for halt in self._halts if self._hours(halt, every_day, 2, 5) > 2])
        left_at = None
        for before, after in zip(self._halts, self._halts[1:], strict=False):
            span, distance_m = (time_s[before.last], time_s[after.first]), abs(after.spot - before.spot)
            if distance_m < _SAME_PLACE_M:
                continue
            movements.trips.append(span)
            if (speed := distance_m / (span[1] - span[0])) > _RIDE_SPEED:
                (movements.flights if speed > _FLIGHT_SPEED else movements.rides).append(span)
            if left_at is None and (np.abs(beds - before.spot) < _SAME_PLACE_M).any():
                left_at, bed = span[0] + 1e-3, before.spot
            elif left_at is not None and abs(after.spot - bed) < _SAME_PLACE_M:
                movements.absences.append((left_at, span[1]))
                left_at = None
        return movements
