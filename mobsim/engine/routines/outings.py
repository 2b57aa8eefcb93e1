"""Visits to irregular locations. Those in one part of the day are pooled, and weighed as if they were one place."""

from typing import NamedTuple

import numpy as np

from mobsim.engine.routines.calendars import Calendars, Sheet, calendars_of, quantiles
from mobsim.engine.routines.candidates import Classification, TimeslotChoice
from mobsim.engine.routines.masks import WEEKDAYS, WINDOW_WEEKS, Masks, by_age, count
from mobsim.engine.routines.methods import classify
from mobsim.engine.routines.paper_features import share
from mobsim.engine.routines.periods import DUE
from mobsim.settings.routines import RoutineSettings
from mobsim.support.compiled import Flags, Floats, Ints

_PARTS_OF_DAY_H = np.array([(4, 13), (10, 17), (14, 21), (17.5, 24)])  # they overlap, so one holds a usual time whole
_MAX_DAYS_PER_WEEK = 0.45  # a place that is visited more often is a regular location
_MAX_SPREAD_S = 2 * 3600  # between the middle arrivals of a regular time


class Outings(NamedTuple):
    calendars: Calendars  # a row for each week that may have a regular time; each weekday in its best part of the day
    finding: Classification
    days: Ints  # by week, those with an outing at any time
    other_rate: Floats  # by week; the share of days with an outing outside the timeslots


def find_outings(sheet: Sheet, regular_cells: Ints, rules: RoutineSettings) -> Outings:
    """Find regular times at varying places, leaving out the cells of the sheet that have a regular time."""
    weeks, parts, visits = len(sheet.is_wanted), len(_PARTS_OF_DAY_H), sheet.log.visits
    visit, age = _rare_visits(sheet, regular_cells)
    anytime = _masks(weeks, visits.weekday[visit], visits.week[visit] + age, age)

    hour = visits.arrival_s[visit] / 3600
    part, in_part = np.nonzero((hour >= _PARTS_OF_DAY_H[:, :1]) & (hour < _PARTS_OF_DAY_H[:, 1:]))
    visit, age = visit[in_part], age[in_part]
    weekday, row = visits.weekday[visit], (visits.week[visit] + age) * parts + part
    seen = _masks(weeks * parts, weekday, row, age)
    # So many parts of days and rhythms are tried that chance needs more to rule it out than at one place.
    is_tried = count(seen).max(axis=0) > rules.min_occurrences
    rows, chosen = np.flatnonzero(is_tried), is_tried[row]

    longest = np.full((7, len(rows), WINDOW_WEEKS), -1)  # of several in one part of a day, the longest counts
    visit, rank = np.unique(visit[chosen], return_inverse=True)
    order = np.lexsort((visits.arrival_s[visit], visits.dwell_s[visit]))
    at = weekday[chosen], is_tried.cumsum()[row[chosen]] - 1, age[chosen]
    np.maximum.at(longest.ravel(), np.ravel_multi_index(at, longest.shape), np.argsort(order)[rank])
    arrival_s, dwell_s, where = (
        np.append(values[visit[order]], np.nan)[longest]
        for values in (visits.arrival_s, visits.dwell_s, visits.place_id)
    )
    by_part = calendars_of(sheet, rows // parts, seen[:, rows], arrival_s, dwell_s)
    calendars, finding = _best_parts(by_part, rows % parts, where, rules)

    others = anytime & sheet.observed
    others[:, calendars.week] &= ~(finding.candidates.chosen * DUE[finding.candidates.rhythm] & calendars.seen)
    other_rate = share(count(others).sum(axis=0), count(sheet.observed).sum(axis=0))
    return Outings(calendars, finding, ((anytime & 1) << WEEKDAYS).sum(axis=0), other_rate)


def _rare_visits(sheet: Sheet, regular_cells: Ints) -> tuple[Ints, Ints]:
    """Each visit with its age, once for each wanted week whose window holds it and to which its place is rare."""
    most_days = np.maximum(2, _MAX_DAYS_PER_WEEK * count(sheet.observed).sum(axis=0) / 7)
    is_rare = np.append(sheet.days <= most_days[sheet.week], True)  # the last is for the visits without a cell
    is_rare[regular_cells] = False
    week, later = sheet.log.visits.week, sheet.log.weeks.later
    visit, found = np.flatnonzero(sheet.log.visits.arrival_s >= 0), []
    for age in range(min(WINDOW_WEEKS, later.max() + 1)):
        visit = visit[later[week[visit]] >= age]
        cell = sheet.cell_of_visit[visit]
        found.append(visit[is_rare[cell + age * (cell >= 0)] & sheet.is_wanted[week[visit] + age]])
    return np.concatenate(found), np.repeat(np.arange(len(found)), list(map(len, found)))


def _masks(rows: int, weekday: Ints, row: Ints, age: Ints) -> Masks:
    masks = np.zeros(7 * rows, np.uint32)
    np.bitwise_or.at(masks, weekday * rows + row, (1 << age).astype(np.uint32))
    return masks.reshape(7, rows)


def _best_parts(
    calendars: Calendars, part: Ints, where: Floats, rules: RoutineSettings
) -> tuple[Calendars, Classification]:
    """From a row for each week and part of the day to one for each week."""
    finding, _ = classify(calendars, rules)
    found = finding.candidates
    regular = finding.regular_days(rules.min_regularity) & (found.hits > rules.min_occurrences)
    due = by_age(DUE[found.rhythm[regular]])
    early_s, late_s = quantiles(np.where(due, calendars.arrival_s[regular], np.nan), 0.2, 0.8)
    is_varied = _is_varied(np.where(due, where[regular], np.nan), rules)
    regular[regular] = is_varied & (late_s - early_s <= _MAX_SPREAD_S)

    weeks, first_row, week = np.unique(calendars.week, return_index=True, return_inverse=True)
    strength = np.full((7, len(weeks), len(_PARTS_OF_DAY_H)), -1.0)
    strength[:, week, part] = regular * finding.regularity * found.hits
    row_of_part = first_row[:, None] + (strength[0] >= 0).cumsum(axis=1) - 1
    best_rows = row_of_part[np.arange(len(weeks)), strength.argmax(axis=-1)]
    best = WEEKDAYS, best_rows

    chosen = regular[best]
    candidates = TimeslotChoice(found.rhythm[best], chosen, found.hits[best], found.tries[best], found.misses[best])
    regularity = (finding.regularity[best_rows] * chosen).max(axis=0)
    merged = Calendars(weeks, *(values[best] for values in calendars[1:]))
    return merged, Classification(candidates, regularity, finding.kept[best])


def _is_varied(where: Floats, rules: RoutineSettings) -> Flags:
    """Whether the visits went to several places, and not to one whose own routine is not yet clear."""
    ordered = np.sort(where, axis=-1)
    places: Ints = 1 + (ordered[..., 1:] > ordered[..., :-1]).sum(axis=-1)
    return places >= rules.min_occurrences
