"""What routines keep of a week: its visits and its observed days. Sets of weekdays are bit masks, Monday lowest."""

from collections import defaultdict
from typing import NamedTuple

from mobsim.model.frames.routines import week_index
from mobsim.model.frames.week import Week
from mobsim.settings.routines import RoutineSettings

WINDOW_WEEKS = 26
_USUAL_DAY_SHARE = 0.9
_SHORTEST_USUAL_DAY_S = 8 * 3600


class Visit(NamedTuple):
    """All of one day's activities at a place."""

    place_id: int
    weekday: int
    arrival_s: float | None  # None if the arrival was not seen
    dwell_s: float | None


class WeekRecord(NamedTuple):
    week: int  # see `week_index`
    observed: int
    visits: tuple[Visit, ...]
    away: int = 0  # observed days without any familiar place


class Sighting(NamedTuple):
    """A week with a visit to some place."""

    week: int
    weekdays: int


def record_of(week: Week, rules: RoutineSettings) -> WeekRecord:
    """A week's visits, at most one for each place and day, and which of its days were observed."""
    homes = {visited.place.id for visited in week.visited if visited.place.purpose == "home"}
    visits: list[Visit] = []
    for weekday, day in enumerate(week.days):
        today: dict[int, Visit] = {}
        for place_id, clock_s, duration_s, after_gap in day.arrivals:
            if (first := today.get(place_id)) is None:
                today[place_id] = Visit(place_id, weekday, *((None, None) if after_gap else (clock_s, duration_s)))
            elif first.dwell_s is not None:
                today[place_id] = Visit(place_id, weekday, first.arrival_s, first.dwell_s + duration_s)
        for place_id, seconds in day.place_s.items():
            # The small hours of a night out or a night shift belong to the day before.
            if place_id not in today and (seconds >= rules.min_overnight_s or place_id in homes):
                today[place_id] = Visit(place_id, weekday, None, None)
        visits += today.values()
    return WeekRecord(week_index(week.days[0].date), _observed(week, rules), tuple(visits))


def _observed(week: Week, rules: RoutineSettings) -> int:
    needed_s, usual_s = rules.min_observed_s, sorted(day.observed_s for day in week.days)[3]
    if usual_s >= _SHORTEST_USUAL_DAY_S:  # else a phone that is off every night would never show a routine
        needed_s = min(needed_s, _USUAL_DAY_SHARE * usual_s)
    return sum(1 << weekday for weekday, day in enumerate(week.days) if day.observed_s >= needed_s)


def days_by_place(record: WeekRecord) -> dict[int, int]:
    """For each place, the weekdays on which it was visited."""
    days: dict[int, int] = defaultdict(int)
    for visit in record.visits:
        days[visit.place_id] |= 1 << visit.weekday
    return dict(days)
