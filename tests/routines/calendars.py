"""Weeks written as calendars, and run through routines without GPS."""

from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np
import polars as pl

from mobsim.engine.routines import find_routines, visit_log
from mobsim.engine.routines.visits import VisitLog, Visits, Weeks
from mobsim.settings import Settings

FIRST_MONDAY = date(2024, 1, 1)
HOME = 0
MON, TUE, WED, THU, FRI, SAT, SUN = range(7)


def days_of(weekdays, weeks):
    """Day numbers, from 0."""
    return {7 * week + weekday for week in weeks for weekday in weekdays}


def measures_of(visits, weeks, unobserved=(), away=(), hour=lambda place, day: 18, observed_h=24):
    """`visits` maps a place id to day numbers. The person comes home every day that they are not away."""
    days = range(7 * weeks)
    rows = [(day, HOME, 22 * 3600, 7200) for day in days if day not in away]
    rows += [(day, place, 3600 * hour(place, day), 5400) for place, its in visits.items() for day in its if day in days]
    columns = {"day_row": int, "place_id": int, "clock_s": float, "duration_s": float}
    arrivals = pl.DataFrame([row for row in rows if row[0] not in unobserved], columns, orient="row")
    mondays = [FIRST_MONDAY + timedelta(weeks=week) for week in range(weeks)]
    return SimpleNamespace(
        weeks=pl.DataFrame({"number": range(1, weeks + 1), "monday": mondays}),
        days=pl.DataFrame({"observed_s": [3600.0 * observed_h * (day not in unobserved) for day in days]}),
        arrivals=arrivals.with_columns(after_gap=False),
        place_days=arrivals.drop("clock_s"),
        places=pl.DataFrame({"week_row": range(weeks), "place_id": HOME, "purpose": "home"}),
    )


def routines_of(visits, weeks, rules=None, **life):
    rules = Settings().updated({"routines": rules or {}}).routines
    return find_routines(visit_log(measures_of(visits, weeks, **life), rules), rules)


def first_weeks(log, weeks):
    kept = log.visits.week < weeks
    return VisitLog(Weeks(*(column[:weeks] for column in log.weeks)), Visits(*(column[kept] for column in log.visits)))


def joined(logs):
    """Several people's logs as one."""
    starts = np.cumsum([0, *(len(log.weeks.earlier) for log in logs[:-1])])
    visits = [log.visits._replace(week=log.visits.week + start) for log, start in zip(logs, starts, strict=True)]
    weeks = map(np.concatenate, zip(*(log.weeks for log in logs), strict=True))
    return VisitLog(Weeks(*weeks), Visits(*map(np.concatenate, zip(*visits, strict=True))))


def slots_at(routines, place):
    return [(s.pattern, s.weekday_names, s.period_weeks) for s in routines.timeslots if s.place_id == place]


def likely_at(routines, place):
    return [p.date.weekday() for p in routines.predictions if p.place_id == place and p.probability >= 0.5]
