"""Visits to irregular locations. Those in one part of the day are pooled, and weighed as if they were one place."""

from typing import NamedTuple

import numpy as np

from mobsim.engine.routines.calendars import Calendars, Sheet, calendars_of, quantiles
from mobsim.engine.routines.candidates import Classification, TimeslotChoice
from mobsim.engine.routines.methods import classify
from mobsim.engine.routines.paper_features import share
from mobsim.engine.routines.periods import DUE
from mobsim.engine.routines.records import WINDOW_WEEKS
from mobsim.settings.routines import RoutineSettings
from mobsim.support.compiled import Flags, Floats, Ints

_PARTS_OF_DAY_H = np.array([(4, 13), (10, 17), (14, 21), (17.5, 24)])  # they overlap, so one holds a usual time whole
_MAX_DAYS_PER_WEEK = 0.45  # a place that is visited more often is a regular location
_MAX_SPREAD_S = 2 * 3600  # between the middle arrivals of a regular time


class Outings(NamedTuple):
    """One row for each week of the sheet."""

    calendars: Calendars  # each weekday has the part of the day in which it is most regular
    finding: Classification
    visited: Flags  # by weekday and week, at any time of day
    other_rate: Floats  # by week; the share of days with an outing outside the timeslots


def find_outings(sheet: Sheet, is_regular: Flags, rules: RoutineSettings) -> Outings:
    """Find regular times at varying places. `is_regular` marks, by place and week of its run, those to leave out."""
    weeks, parts, observed = len(sheet.week_indexes), len(_PARTS_OF_DAY_H), sheet.observed
    most_days = np.maximum(2, _MAX_DAYS_PER_WEEK * observed.sum(axis=(0, 2)) / 7)
    is_rare = ~is_regular & (sheet.days_in_window() <= most_days[sheet.place_weeks])

    # Each visit, once for each week of the run whose window holds it and to which its place is rare.
    weekday, place, column = np.nonzero(sheet.arrival_s >= 0)
    position = column[:, None] - np.arange(sheet.run_weeks)
    visit, week = np.nonzero(is_rare[place] & (position >= 0) & (position < WINDOW_WEEKS))
    weekday, place, column, position = weekday[visit], place[visit], column[visit], position[visit, week]
    week = sheet.place_weeks[place, week]
    arrival_s, dwell_s = sheet.arrival_s[weekday, place, column], sheet.dwell_s[weekday, place, column]
    anytime = np.zeros(observed.shape, bool)
    anytime[weekday, week, position] = True

    hour = arrival_s[:, None] / 3600
    visit, part = np.nonzero((hour >= _PARTS_OF_DAY_H[:, 0]) & (hour < _PARTS_OF_DAY_H[:, 1]))
    at, shape = (weekday[visit], week[visit] * parts + part, position[visit]), (7, weeks * parts, WINDOW_WEEKS)
    longest = np.full(shape, -1)  # of several in one part of a day, the longest counts
    order = np.lexsort((arrival_s, dwell_s))
    np.maximum.at(longest, at, np.argsort(order)[visit])
    arrival_s, dwell_s, where = (np.append(values[order], np.nan)[longest] for values in (arrival_s, dwell_s, place))

    rows = np.arange(weeks * parts)
    by_part = calendars_of(sheet, rows % parts, rows // parts, longest >= 0, arrival_s, dwell_s)
    calendars, finding = _best_parts(by_part, where, parts, rules)
    timeslot_days = finding.candidates.chosen[..., None] & DUE[finding.candidates.rhythm] & calendars.seen
    other_rate = share((anytime & observed & ~timeslot_days).sum(axis=(0, 2)), observed.sum(axis=(0, 2)))
    return Outings(calendars, finding, anytime[..., -1], other_rate)


def _best_parts(
    calendars: Calendars, where: Floats, parts: int, rules: RoutineSettings
) -> tuple[Calendars, Classification]:
    finding, _ = classify(calendars, rules)
    found = finding.candidates
    due = DUE[found.rhythm]
    regular = finding.regular_days(rules.min_regularity) & _is_varied(np.where(due, where, np.nan), rules)
    # So many parts of days and rhythms are tried that chance needs more to rule it out than at one place.
    early_s, late_s = quantiles(np.where(due, calendars.arrival_s, np.nan), 0.2, 0.8)
    regular &= (found.hits > rules.min_occurrences) & (late_s - early_s <= _MAX_SPREAD_S)
    strength = (regular * finding.regularity * found.hits).reshape(7, -1, parts)
    weeks = np.arange(strength.shape[1])
    best_rows = weeks * parts + strength.argmax(axis=-1)
    best = np.arange(7)[:, None], best_rows

    chosen = regular[best]
    candidates = TimeslotChoice(found.rhythm[best], chosen, found.hits[best], found.tries[best], found.misses[best])
    regularity = (finding.regularity[best_rows] * chosen).max(axis=0)
    merged = Calendars(weeks, weeks, *(values[best] for values in calendars[2:]))
    return merged, Classification(candidates, regularity, finding.kept[best])


def _is_varied(where: Floats, rules: RoutineSettings) -> Flags:
    """Whether the visits went to several places, and not to one whose own routine is not yet clear."""
    ordered = np.sort(where, axis=-1)
    places: Ints = 1 + (ordered[..., 1:] > ordered[..., :-1]).sum(axis=-1)
    return places >= rules.min_occurrences
