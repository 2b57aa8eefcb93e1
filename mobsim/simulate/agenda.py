"""What someone sets out to do on one day."""

import math
from random import Random
from typing import NamedTuple

from mobsim.simulate.life import Life, Routine, Site

# Of the visits that an unreliable person skips, this share falls on days in bed, which come in spells.
_SICK_SHARE = 0.2
_MAX_SICK_DAYS = 3
_TRAVEL_MARGIN_H = 0.3
_MIN_DWELL_H = 0.3
_OVERNIGHT_SHARE = 0.5  # of trips that start on the Saturday of a free weekend


class PlannedVisit(NamedTuple):
    arrival_h: float
    dwell_h: float
    place: Site
    mode: str | None = None
    is_punctual: bool = False  # worth waiting for


class WeekConditions(NamedTuple):
    """What the days of one week have in common."""

    energy: float  # multiplies unplanned outings; 1 on average
    weather: float  # multiplies the share of the second-choice mode; 1 on average
    sick_days: range
    day_trip: int | None


def draw_conditions(life: Life, rng: Random) -> WeekConditions:
    energy = rng.lognormvariate(-(life.restlessness**2) / 2, life.restlessness)
    length = rng.randint(1, _MAX_SICK_DAYS)
    first = rng.randint(0, 7 - length)
    is_sick = rng.random() < _sick_share(life) * 7 / ((1 + _MAX_SICK_DAYS) / 2)
    day_trip = rng.choice((5, 6)) if rng.random() < life.day_trips_per_week else None
    return WeekConditions(energy, rng.gammavariate(3, 1 / 3), range(first, first + length * is_sick), day_trip)


def _sick_share(life: Life) -> float:
    most_reliable = max((routine.probability for routine in life.routines if routine.weekdays), default=0.0)
    return min(_SICK_SHARE * (1 - life.reliability), 1 - most_reliable)


def plan_day(life: Life, day: int, conditions: WeekConditions, awake_h: float, rng: Random) -> list[PlannedVisit]:
    """Visits in order of arrival. Routines with a time come first, and the rest fill what is free."""
    if day % 7 in conditions.sick_days:
        return []
    visits: list[PlannedVisit] = []
    well_share = 1 - _sick_share(life)
    for routine in life.routines:
        if routine.weekdays and routine.is_due(day) and rng.random() * well_share < routine.probability:
            visits += _timed(life, routine, day, rng)
    if day % 7 == conditions.day_trip:
        far = life.new_place(rng, life.home, rng.uniform(15_000, 85_000), "leisure")
        mode = life.car or "train"
        is_weekend_free = (
            day % 7 == 5 and not visits and not any(r.weekdays and r.is_due(day + 1) for r in life.routines)
        )
        if is_weekend_free and rng.random() < _OVERNIGHT_SHARE:
            return [PlannedVisit(max(awake_h, rng.uniform(11, 16)), rng.uniform(20, 26), far, mode)]
        _add_if_free(visits, far, rng.uniform(2.5, 5), mode, awake_h, rng)
    energy = conditions.energy * (1.25 if day % 7 >= 5 else 0.9) / well_share
    for routine in life.routines:
        if not routine.weekdays:
            due = routine.probability * energy
            for _ in range(int(due + rng.random())):
                dwell_h = max(_MIN_DWELL_H, routine.dwell_h * rng.lognormvariate(0, 0.4))
                _add_if_free(
                    visits, routine.place or _somewhere(life, routine, rng), dwell_h, routine.mode, awake_h, rng
                )
    return sorted(visits, key=lambda visit: visit.arrival_h)


def _timed(life: Life, routine: Routine, day: int, rng: Random) -> list[PlannedVisit]:
    usual_h = routine.arrivals_h[day // 7 % len(routine.arrivals_h)]
    arrival_h = min(23.9, max(0.1, usual_h + rng.gauss(0, life.punctuality_h * (3 if rng.random() < 0.06 else 1))))
    dwell_h = max(min(_MIN_DWELL_H, routine.dwell_h), routine.dwell_h + rng.gauss(0, 0.2 * math.sqrt(routine.dwell_h)))
    place = routine.place or _somewhere(life, routine, rng)
    end_h = arrival_h + dwell_h
    if routine.purpose == "work" and arrival_h < 10.5 and end_h > 15 and rng.random() < life.lunch_share:
        noon_h = rng.uniform(11.7, 12.8)
        lunch = life.new_place(rng, place, rng.uniform(250, 600), "leisure")
        return [
            PlannedVisit(arrival_h, noon_h - arrival_h, place, routine.mode, True),
            PlannedVisit(noon_h + 0.1, rng.uniform(0.4, 0.7), lunch),
            PlannedVisit(noon_h + 0.9, end_h - noon_h - 0.9, place),
        ]
    return [PlannedVisit(arrival_h, dwell_h, place, routine.mode, True)]


def _somewhere(life: Life, routine: Routine, rng: Random) -> Site:
    distance_m = life.range_m * min(6.0, rng.lognormvariate(0, 0.7))
    return life.new_place(rng, life.home, distance_m, routine.purpose)


def _add_if_free(
    visits: list[PlannedVisit], place: Site, dwell_h: float, mode: str | None, awake_h: float, rng: Random
) -> None:
    """Add a visit at a free time, often on the way back from another, or give it up."""
    closing_h = 20.5 if place.purpose == "errand" else 23.5
    for _ in range(8):
        if visits and rng.random() < 0.35:
            before = rng.choice(visits)
            start_h = before.arrival_h + before.dwell_h + _TRAVEL_MARGIN_H + 0.01
        else:
            start_h = rng.uniform(max(9.0, awake_h), 21.0)
        end_h = start_h + dwell_h
        if (
            awake_h <= start_h
            and end_h <= closing_h
            and not any(
                start_h < other.arrival_h + other.dwell_h + _TRAVEL_MARGIN_H
                and other.arrival_h < end_h + 2 * _TRAVEL_MARGIN_H
                for other in visits
            )
        ):
            visits.append(PlannedVisit(start_h, dwell_h, place, mode))
            return
