"""Weeks written as calendars, and run through routines without GPS."""

from datetime import date, timedelta

from mobsim.engine.routines import find_routines
from mobsim.model.frames.spans import Place
from mobsim.model.frames.week import Arrival, Day, PlaceWeek, Week
from mobsim.model.weeks import week_label
from mobsim.settings import Settings

FIRST_MONDAY = date(2024, 1, 1)
HOME = 0
MON, TUE, WED, THU, FRI, SAT, SUN = range(7)
_AT_HOME = PlaceWeek(Place(HOME, 47.0, 8.0, 50, "home", "2024-W01", None), 7, 0, True)


def days_of(weekdays, weeks):
    """Day numbers, from 0."""
    return {7 * week + weekday for week in weeks for weekday in weekdays}


def weeks_of(visits, weeks, unobserved=(), away=(), hour=lambda place, day: 18, observed_h=24):
    """`visits` maps a place id to day numbers. The person comes home every day that they are not away."""
    by_day = {day: [] if day in away else [Arrival(HOME, 22 * 3600, 7200, False)] for day in range(7 * weeks)}
    for place, its_days in visits.items():
        for day in its_days & by_day.keys():
            by_day[day].append(Arrival(place, 3600 * hour(place, day), 5400, False))
    days = []
    for day, arrivals in by_day.items():
        seen, observed_s = ((), 0) if day in unobserved else (tuple(arrivals), 3600 * observed_h)
        place_s = {arrival.place_id: arrival.duration_s for arrival in seen}
        days.append(Day(FIRST_MONDAY + timedelta(day), observed_s, 0, {}, place_s, seen, ()))
    return [
        Week(week_label(days[7 * week].date), week + 1, 0, 0, {}, tuple(days[7 * week : 7 * week + 7]), (_AT_HOME,))
        for week in range(weeks)
    ]


def routines_of(visits, weeks, rules=None, **life):
    settings = Settings().updated({"routines": rules or {}})
    return find_routines([weeks_of(visits, weeks, **life)], settings.routines)[0]


def slots_at(routines, place):
    return [(s.pattern, s.weekday_names, s.period_weeks) for s in routines.timeslots if s.place_id == place]


def likely_at(routines, place):
    return [p.date.weekday() for p in routines.predictions if p.place_id == place and p.probability >= 0.5]
