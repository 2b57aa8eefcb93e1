"""Routines: each person's timeslots, and predictions for the coming week."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.engine.routines import describe
from mobsim.engine.routines.calendars import Sheet, revisited_calendars, sheet_of
from mobsim.engine.routines.describe import ClassifiedRows
from mobsim.engine.routines.memory import days_away, long_timeslots
from mobsim.engine.routines.methods import classify, predict
from mobsim.engine.routines.outcomes import check_predictions
from mobsim.engine.routines.outings import find_outings
from mobsim.engine.routines.periods import WAIT
from mobsim.engine.routines.visits import VisitLog, sightings_of, visit_log
from mobsim.model.frames.routines import Blend, Routines
from mobsim.model.routines import RoutineTables
from mobsim.settings.routines import RoutineSettings
from mobsim.support.compiled import Floats, Ints

__all__ = ["Resume", "find_routines", "visit_log"]

_MIN_IRREGULAR_DAYS = 3  # a place visited on fewer days is not a regular location
_WEEKS_AT_ONCE = 1000  # enough to spread the cost of each call, and few enough to bound memory
_KEYS = ["week_row", "place_id"]


class Resume(NamedTuple):
    """Where to take up a person's routines: after so many weeks, the last of which had this `Routines.blend`."""

    weeks: int = 0
    blend: Blend = Blend()


class _Found(NamedTuple):
    """What the windows show."""

    timeslots: pl.DataFrame
    predictions: pl.DataFrame
    outing_days: Ints  # by week
    blends: Floats  # by week and field of `Blend`


def find_routines(log: VisitLog, rules: RoutineSettings, resumes: Sequence[Resume] = ()) -> list[Routines]:
    """The routines after each week of a log.

    Args:
        log: Each person's weeks, from their first on.
        rules: The settings of routines.
        resumes: For each person, weeks to skip. All but the last of those get no timeslots or predictions, and the
            running score starts after them.
    """
    routines, waiting = list[Routines](), iter(resumes or [Resume()] * len(log.weeks.first_rows))
    for part in log.in_parts(_WEEKS_AT_ONCE):
        tables = _tables(part, list(islice(waiting, len(part.weeks.first_rows))), rules)
        routines += (Routines(tables, row) for row in range(len(tables.weeks)))
    return routines


def _tables(log: VisitLog, resumes: Sequence[Resume], rules: RoutineSettings) -> RoutineTables:
    weeks, sightings = log.weeks, sightings_of(log)
    person = np.cumsum(weeks.earlier == 0) - 1
    is_wanted = weeks.earlier >= np.array([resume.weeks - 1 for resume in resumes])[person]
    sheet = sheet_of(log, sightings, days_away(weeks, sightings), is_wanted)
    first_blends = np.array([resume.blend for resume in resumes])[person]
    timeslots, predictions, outing_days, blends = _find(sheet, first_blends, rules)
    revisited = pl.DataFrame({"week_row": sheet.week, "place_id": sheet.place_id}).filter(sheet.is_revisited)
    if slots := list(long_timeslots(log, sightings, is_wanted, rules)):
        # A long period replaces whatever the window made of the same place.
        long, due = describe.long_period_tables(slots, weeks)
        timeslots, predictions, revisited = (
            pl.concat([table.join(long, _KEYS, "anti"), instead])
            for table, instead in ((timeslots, long), (predictions, due), (revisited, long[_KEYS]))
        )
    first_weekday = pl.col("weekdays") & -pl.col("weekdays")
    timeslots = timeslots.sort(*_KEYS, first_weekday, nulls_last=True)
    predictions = predictions.sort(*_KEYS, "date", nulls_last=True)

    rows = np.arange(len(person))
    at_places = pl.DataFrame({"week_row": sightings.week, "place_id": sightings.place_id, "days": sightings.days})
    visited = pl.concat([at_places, pl.DataFrame({"week_row": rows, "days": outing_days})], how="diagonal")
    by_week = pl.DataFrame({"week_row": rows, "person": person, "observed": weeks.observed})
    outcomes, scores = check_predictions(by_week, predictions, revisited, visited)
    by_week = by_week.hstack(scores).hstack(pl.DataFrame(blends, Blend._fields, orient="row"))
    return RoutineTables(by_week, timeslots, predictions, outcomes, visited.sort(_KEYS))


def _find(sheet: Sheet, first_blends: Floats, rules: RoutineSettings) -> _Found:
    """Each week's findings at regular locations, and then at the locations that these leave over."""
    weeks, (cells, calendars) = sheet.log.weeks, revisited_calendars(sheet)
    finding, posterior = classify(calendars, rules)
    blends, probability = predict(first_blends, sheet, cells, calendars, finding, posterior, rules)
    regular = finding.regular_days(rules.min_regularity)
    places = ClassifiedRows(calendars, finding, sheet.place_id[cells], regular, probability)
    is_irregular = ~regular.any(axis=0) & (sheet.days[cells] >= _MIN_IRREGULAR_DAYS)

    pooled, finding, outing_days, other_rate = find_outings(sheet, cells[regular.any(axis=0)], rules)
    regular = finding.candidates.chosen
    probability = (regular * (WAIT[finding.candidates.rhythm] == 0) * finding.kept * finding.regularity).round(3)
    outings = ClassifiedRows(pooled, finding, None, regular, probability)

    timeslots = [describe.regular_timeslots(rows, weeks) for rows in (places, outings)]
    timeslots += describe.irregular_timeslots(places, is_irregular), describe.other_outings(other_rate)
    predictions = [describe.predictions_of(rows, weeks, rules.min_probability) for rows in (places, outings)]
    return _Found(pl.concat(timeslots), pl.concat(predictions), outing_days, blends)
