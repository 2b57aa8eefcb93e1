"""What needs more than the 26 weeks of the window: which places are familiar, and periods of up to a year."""

import math
from collections.abc import Sequence
from statistics import median_low

import numpy as np

from mobsim.engine.routines.paper_features import c_dpw, cv_vpd
from mobsim.engine.routines.periods import PERIOD
from mobsim.engine.routines.records import Sighting, Visit, WeekRecord, days_by_place
from mobsim.model.frames.routines import Timeslot
from mobsim.settings.routines import RoutineSettings

_LONG_PERIODS = range(int(PERIOD.max()) + 1, 54)
_SIGHTINGS = 6
_MEMORY_WEEKS = 3 * _LONG_PERIODS[-1] + 1
_FAMILIAR_WEEKS = 3
_MIN_FIT = 0.7  # of the due days that were kept, and of the visits that were due
_MAX_MISSES = 2


def scan_long_history(
    records: Sequence[WeekRecord], rules: RoutineSettings
) -> tuple[list[WeekRecord], list[dict[int, Timeslot]]]:
    """Return the records with `away` filled in, and after each week the timeslots with long periods, by place."""
    observed: tuple[int, ...] = ()  # up to the latest week
    sightings: dict[int, tuple[Sighting, ...]] = {}  # each place's latest few
    timeslots: dict[int, Timeslot] = {}
    marked, found = [], []
    for record in records:
        observed, oldest = (*observed[1 - _MEMORY_WEEKS :], record.observed), record.week - _MEMORY_WEEKS
        timeslots = {place: slot for place, slot in timeslots.items() if _goes_on(slot, sightings[place], record.week)}
        at_familiar = 0
        for place_id, weekdays in days_by_place(record).items():
            earlier = sightings.get(place_id, ())[1 - _SIGHTINGS :]
            if earlier and earlier[0].week <= oldest:
                earlier = tuple(sighting for sighting in earlier if sighting.week > oldest)
            if len(earlier) >= _FAMILIAR_WEEKS:
                at_familiar |= weekdays
            sightings[place_id] = seen = (*earlier, Sighting(record.week, weekdays))
            timeslots.pop(place_id, None)
            if len(seen) >= rules.min_occurrences and (slot := _long_timeslot(place_id, seen, observed, record, rules)):
                timeslots[place_id] = slot
        # Without three weeks of data nothing is familiar yet.
        is_settled = len(observed) - 1 - observed[:-1].count(0) > _FAMILIAR_WEEKS
        marked.append(record._replace(away=record.observed & ~at_familiar if is_settled else 0))
        found.append(timeslots)
    return marked, found


def _goes_on(slot: Timeslot, seen: Sequence[Sighting], week: int) -> bool:
    return week - seen[-1].week < _MAX_MISSES * (slot.period_weeks or 0)


def _long_timeslot(
    place_id: int, seen: Sequence[Sighting], observed: Sequence[int], record: WeekRecord, rules: RoutineSettings
) -> Timeslot | None:
    """The timeslot that explains a place's latest visits, if one of their last two intervals is its period."""
    same_days = [week for week, days in seen if days & seen[-1].weekdays]
    if 1 < math.gcd(*(week - seen[-1].week for week in same_days)) < _LONG_PERIODS.start:
        return None  # a short period, with some visits missed
    last = [sighting.week for sighting in seen[-3:]]
    for period in sorted({last[-1] - last[-2], last[1] - last[0]}, reverse=True):
        due = {week: days for week, days in seen if (last[-2] - week) % period == 0} if period in _LONG_PERIODS else {}
        if len(due) < max(rules.min_occurrences, _MIN_FIT * len(seen)):
            continue
        weeks, weekdays = range(min(due), record.week + 1, period), np.arange(7)[:, None]
        visited = np.array([due.get(week, 0) for week in weeks]) >> weekdays & 1
        counted = np.array([observed[week - record.week - 1] for week in weeks]) >> weekdays & 1 | visited
        hits, tries = visited.sum(axis=1), counted.sum(axis=1)
        chosen = (hits >= rules.min_occurrences) & (hits >= _MIN_FIT * tries)
        explained = hits[chosen].sum() / sum(days.bit_count() for _, days in seen)
        if explained >= _MIN_FIT:
            visits = [visit for visit in record.visits if visit.place_id == place_id]
            return Timeslot(
                place_id,
                "RT-RL",
                tuple(np.flatnonzero(chosen).tolist()),
                period,
                weeks[0] % period,
                round(float((hits[chosen].sum() + 1) / (tries[chosen].sum() + 2)), 3),
                round(float(explained), 3),
                *_times(visits),
                float(cv_vpd(hits, tries, chosen)),
                float(c_dpw(hits, tries, chosen)),
            )
    return None


def _times(visits: Sequence[Visit]) -> tuple[float | None, float | None]:
    timed = [(v.arrival_s, v.dwell_s) for v in visits if v.arrival_s is not None and v.dwell_s is not None]
    return median_low(timed) if timed else (None, None)
