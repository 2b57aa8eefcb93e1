"""What needs more than the 26 weeks of the window: which places are familiar, and periods of up to a year."""

import math
from collections.abc import Iterator
from statistics import median_low

import numpy as np

from mobsim.engine.routines.masks import WEEKDAYS
from mobsim.engine.routines.paper_features import c_dpw, cv_vpd
from mobsim.engine.routines.periods import PERIOD
from mobsim.engine.routines.visits import Sightings, VisitLog, Weeks
from mobsim.model.frames.routines import Timeslot
from mobsim.settings.routines import RoutineSettings
from mobsim.support.compiled import Flags, Ints
from mobsim.support.scans import offsets_of

_LONG_PERIODS = range(int(PERIOD.max()) + 1, 54)
_SIGHTINGS = 6  # of a place's latest weeks that a long period must explain
_MEMORY_WEEKS = 3 * _LONG_PERIODS[-1] + 1
_FAMILIAR_WEEKS = 3
_MIN_FIT = 0.7  # of the due days that were kept, and of the visits that were due
_MAX_MISSES = 2


def days_away(weeks: Weeks, sightings: Sightings) -> Ints:
    """Each week's observed days without any familiar place."""
    is_familiar = sightings.weeks_since(_FAMILIAR_WEEKS) < _MEMORY_WEEKS
    at_familiar = np.zeros_like(weeks.observed)
    np.bitwise_or.at(at_familiar, sightings.week[is_familiar], sightings.days[is_familiar])
    recorded, row = offsets_of(weeks.observed > 0), np.arange(len(at_familiar))
    # Without some weeks of data nothing is familiar yet.
    is_settled = recorded[row] - recorded[row - np.minimum(weeks.earlier, _MEMORY_WEEKS - 1)] > _FAMILIAR_WEEKS
    return np.where(is_settled, weeks.observed & ~at_familiar, 0)


def long_timeslots(
    log: VisitLog, sightings: Sightings, is_wanted: Flags, rules: RoutineSettings
) -> Iterator[tuple[int, Timeslot]]:
    """Each wanted week with each timeslot of a long period that holds after it."""
    since = np.array([sightings.weeks_since(back) for back in range(1, _SIGHTINGS)])
    remembered = 1 + (since < _MEMORY_WEEKS).sum(axis=0)
    is_long = (since[0] >= _LONG_PERIODS.start) & (since[0] < _LONG_PERIODS.stop)
    lasts = np.minimum(sightings.weeks_until_next, log.weeks.later[sightings.week] + 1).astype(np.int64)
    may_hold = (is_long | np.roll(is_long, 1)) & (remembered >= rules.min_occurrences)
    for row in np.flatnonzero(may_hold & is_wanted[sightings.week + lasts - 1]).tolist():
        if slot := _long_timeslot(log, sightings, slice(row + 1 - remembered[row], row + 1), rules):
            first = int(sightings.week[row])
            weeks = range(first, first + min(lasts[row], _MAX_MISSES * (slot.period_weeks or 0)))
            yield from ((week, slot) for week in weeks if is_wanted[week])


def _long_timeslot(log: VisitLog, sightings: Sightings, latest: slice, rules: RoutineSettings) -> Timeslot | None:
    """The timeslot that explains a place's latest sightings, if one of their last two intervals is its period."""
    seen = dict(zip(sightings.week[latest].tolist(), sightings.days[latest].tolist(), strict=True))
    last = list(seen)[-3:]
    same_days = [week for week, days in seen.items() if days & seen[last[-1]]]
    if 1 < math.gcd(*(week - last[-1] for week in same_days)) < _LONG_PERIODS.start:
        return None  # a short period, with some visits missed
    for period in sorted({last[-1] - last[-2], last[1] - last[0]}, reverse=True):
        due = {week: days for week, days in seen.items() if (last[-2] - week) % period == 0}
        if period not in _LONG_PERIODS or len(due) < max(rules.min_occurrences, _MIN_FIT * len(seen)):
            continue
        weeks = np.arange(min(due), last[-1] + 1, period)
        visited = np.array([due.get(week, 0) for week in weeks.tolist()]) >> WEEKDAYS & 1
        counted = log.weeks.observed[weeks] >> WEEKDAYS & 1 | visited
        hits, tries = visited.sum(axis=1), counted.sum(axis=1)
        chosen = (hits >= rules.min_occurrences) & (hits >= _MIN_FIT * tries)
        explained = hits[chosen].sum() / sum(days.bit_count() for days in seen.values())
        if explained >= _MIN_FIT:
            timed = (sightings.of_visit == latest.stop - 1) & (log.visits.arrival_s >= 0)
            times = list(zip(log.visits.arrival_s[timed].tolist(), log.visits.dwell_s[timed].tolist(), strict=True))
            arrival_s, dwell_s = median_low(times) if times else (None, None)
            return Timeslot(
                int(sightings.place_id[latest.start]),
                "RT-RL",
                tuple(np.flatnonzero(chosen).tolist()),
                period,
                int(log.weeks.calendar_week[weeks[0]]) % period,
                round(float((hits[chosen].sum() + 1) / (tries[chosen].sum() + 2)), 3),
                round(float(explained), 3),
                arrival_s,
                dwell_s,
                float(cv_vpd(hits, tries, chosen)),
                float(c_dpw(hits, tries, chosen)),
            )
    return None
