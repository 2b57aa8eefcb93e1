"""Simulated people for the models of routines: who is where on which day, without GPS.

They range from clockwork to chaotic, far more widely than a scenario's profiles, so that the models do not
learn the habits of one simulator.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mobsim.engine.routines.visits import VisitLog, Visits, Weeks
from mobsim.model.weeks import HOUR_S
from mobsim.support.compiled import Flags, Floats, Ints

_FIRST_WEEK = 105_000
_MIN_REGULAR_KEEP = 0.65  # a routine that is kept less often is neither regular nor irregular


class LabelledLife(NamedTuple):
    log: VisitLog
    labels: Ints  # by place id and week: 1 for regular, 0 for irregular, -1 if unknown


class _Place(NamedTuple):
    chance: Floats  # of a visit, by week and weekday
    labels: Flags | Ints  # by week
    arrival_h: Floats  # by week and weekday


class _Person:
    def __init__(self, rng: Generator) -> None:
        self.rng, self.weeks = rng, int(rng.choice([10, 14, 14, 18, 32]))
        self.shape, self.week = (self.weeks, 7), np.arange(self.weeks)
        self.chaos = 0.0 if rng.random() < 0.45 else rng.uniform(0.25, 1)
        self.keep = rng.uniform(0.8, 0.98) - 0.12 * self.chaos
        self.change_rate = rng.choice([0, 0.003, 0.01]) + 0.07 * self.chaos  # per place and week
        self.punctuality_h = rng.uniform(0.05, 0.6) + self.chaos * rng.random()
        self.energy = self._drift(rng.uniform(0, 0.25) + 0.25 * self.chaos, rng.uniform(0, 0.8))

    def places(self) -> Iterator[_Place]:
        rng = self.rng
        yield from self._homes()
        if rng.random() < 0.8:
            yield self._routine(is_work=True)
        for _ in range(rng.integers(1, 7)):
            yield self._routine(is_work=False)
        for _ in range(rng.integers(1, 5) + rng.poisson(5 * self.chaos)):
            yield self._haunt(rng.uniform(0.06, 0.55) if rng.random() < 0.93 else rng.uniform(0.55, 0.7))
        for _ in range(rng.integers(0, 12) + rng.poisson(25 * self.chaos * rng.random())):
            yield self._haunt(np.exp(rng.uniform(np.log(0.006), np.log(0.1))))
        for _ in range(rng.poisson(3 * self.chaos)):  # on most days, but by no plan: regular or not, who can say
            yield self._haunt(rng.uniform(0.5, 1.8))._replace(labels=np.full(self.weeks, -1))
        if rng.random() < 0.15:
            yield from self._pool()

    def _drift(self, size: float, memory: float, weekdays: int = 1) -> Floats:
        """A factor around 1 that wanders from week to week, for all weekdays together or for each."""
        level = self.rng.normal(size=(self.weeks, weekdays))
        for week in range(1, self.weeks):
            level[week] = memory * level[week - 1] + np.sqrt(1 - memory**2) * level[week]
        return np.exp(size * level - size**2 / 2)

    def _spell(self) -> Flags:
        """The weeks in which a place is part of this life."""
        start, end = (self.rng.geometric(max(self.change_rate, 1e-6)) for _ in range(2))
        start *= start < self.weeks
        return (start <= self.week) & (self.week < start + end + 1)

    def _anytime(self) -> Floats:
        spread_h = self.rng.choice([self.punctuality_h, 2, 4], p=[0.2, 0.3, 0.5])
        return self.rng.normal(self.rng.uniform(11, 19), spread_h, self.shape)

    def _homes(self) -> Iterator[_Place]:
        chance = np.minimum(1, self._drift(0.3 * self.chaos * self.rng.random(), 0.7) * np.ones(7))
        moved = self.week >= self.rng.geometric(max(self.change_rate / 4, 1e-6))
        for weeks in (~moved, moved):
            yield _Place(chance * weeks[:, None], weeks, self._anytime())

    def _routine(self, is_work: bool) -> _Place:
        rng = self.rng
        due = self._due(is_work)
        if (moved := rng.geometric(max(self.change_rate, 1e-6))) < self.weeks:
            due[moved:] = due[moved:] & (rng.random(7) < 0.5) if is_work else self._due(is_work)[moved:]
        active = self._spell() & ((self.week < moved) | due[-4:].any())
        keep = np.clip(rng.normal(self.keep + 0.04 * is_work, 0.03 + 0.06 * self.chaos), 0.5, 0.995)
        stray = rng.choice([0, 0.01, 0.04], p=[0.7, 0.2, 0.1]) + 0.45 * self.chaos * rng.random() ** 2
        zeal = self.energy * self._drift(0.9 * self.chaos * rng.random(), 0.7, weekdays=rng.choice([1, 7]))
        zeal *= np.exp(-0.25 * self.chaos * rng.random() * (np.cumsum(active)[:, None] - 4).clip(-4, 6))  # it wears off
        chance = np.where(due, keep ** (1 / zeal), stray * self.energy) * active[:, None]
        spread_h = self.punctuality_h if rng.random() < 0.85 else rng.uniform(1, 4)
        on_time_h = rng.normal(rng.uniform(7, 20), spread_h, self.shape)
        labels = np.where(active, np.where(keep ** (1 / zeal.mean(axis=1)) >= _MIN_REGULAR_KEEP, 1, -1), 0)
        # No calendar shows that a routine has ended before it has been missed a few times.
        ended = ~active & (np.cumsum(active) > 0)
        labels[ended & (np.cumsum(ended & due.any(axis=1)) <= 2)] = -1
        return _Place(chance, labels, np.where(due, on_time_h, self._anytime()))

    def _due(self, is_work: bool) -> Flags:
        rng, due = self.rng, np.zeros(self.shape, bool)
        if is_work:
            due[:, rng.permutation(rng.choice([5, 5, 5, 7]))[: rng.choice([2, 3, 4, 5, 5, 5, 5])]] = True
            return due
        weekdays = rng.permutation(7)
        for timeslot in range(1 + (rng.random() < 0.15)):
            period = rng.choice([1, 2, 3, 4], p=[0.48, 0.28, 0.19, 0.05]) if rng.random() > self.chaos else 1
            count = rng.choice([1, 2, 3], p=[0.55, 0.33, 0.12] if period == 1 else [0.8, 0.18, 0.02])
            due[rng.integers(period) :: period, weekdays[3 * timeslot :][:count]] = True
        return due

    def _haunt(self, rate: float) -> _Place:
        rng, leaning = self.rng, np.ones(7)
        if rng.random() < 0.2 + 0.4 * self.chaos:
            leaning[5:] = np.exp(rng.normal(-0.5 * self.chaos, 1.2))
        wander = self._drift(1.3 * self.chaos * rng.random(), rng.uniform(0.4, 0.9))
        wander = wander * self._drift(0.7 * self.chaos * rng.random(), 0.85, weekdays=7)
        chance = 1.05 * rate * leaning / leaning.mean() * wander * self.energy
        chance = 0.97 * np.tanh(chance)
        if self.chaos < 0.3 and 0.1 < rate < 0.5 and rng.random() < 0.25:  # so many times each week, on any days
            chance = (rng.random(self.shape).argsort(axis=1) < min(3, round(7 * rate))) * 1.0
        active = self._spell()
        if rate < 0.1 and rng.random() < 0.2 * self.chaos:  # a few days running, and hardly ever again
            chance.ravel()[rng.integers(chance.size) :][: rng.integers(2, 6)] = 0.8
        return _Place(chance * active[:, None], np.zeros(self.weeks, bool), self._anytime())

    def _pool(self) -> Iterator[_Place]:
        """Places that take turns at one regular time. None of them is regular."""
        rng = self.rng
        size, weekday = rng.integers(4, 15), rng.integers(7)
        turn, arrival_h = rng.integers(size, size=self.weeks), rng.normal(20, self.punctuality_h, self.shape)
        for place in range(size):
            chance = (turn == place)[:, None] * (np.arange(7) == weekday) * self.keep
            yield _Place(chance, np.zeros(self.weeks, bool), arrival_h)

    def spells(self, per_week: float, longest_days: int) -> Flags:
        days = np.zeros(7 * self.weeks, bool)
        for start in self.rng.integers(len(days), size=self.rng.poisson(per_week * self.weeks)):
            days[start : start + self.rng.integers(1, longest_days + 1)] = True
        return days.reshape(self.shape)


def simulate_life(seed: int, number: int) -> LabelledLife:
    """The visits and true labels of one random person, who is the same for the same `seed` and `number`."""
    rng = np.random.default_rng([seed, number])
    person = _Person(rng)
    chance, labels, arrival_h = map(np.array, zip(*person.places(), strict=True))
    away = person.spells(rng.choice([0, 0.02]), 16) | person.spells(0.12 * person.chaos, 3)
    lost = person.spells(rng.choice([0, 0.03, 0.3]), 3)
    partly_lost = rng.random(person.shape) < rng.choice([0, 0.02, 0.15])
    seen = rng.random(chance.shape) < chance * ~away * ~lost * (1 - 0.5 * partly_lost)
    arrival_s = np.clip(arrival_h, 0, 23.99) * HOUR_S

    weeks = Weeks(person.week, _FIRST_WEEK + person.week, (~lost & ~partly_lost) @ (1 << np.arange(7)))
    place, week, weekday = np.nonzero(seen)
    visits = Visits(week, place, weekday, arrival_s[seen], np.full(len(week), float(HOUR_S)))
    return LabelledLife(VisitLog(weeks, visits), labels)
