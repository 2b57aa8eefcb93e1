"""From arrays to the tables of timeslots and predictions."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from mobsim.engine.routines.calendars import Calendars, known, pooled_median
from mobsim.engine.routines.candidates import Classification
from mobsim.engine.routines.masks import WEEKDAYS
from mobsim.engine.routines.paper_features import c_dpw, cv_vpd, share
from mobsim.engine.routines.periods import PERIOD, WAIT
from mobsim.engine.routines.visits import Weeks
from mobsim.model.frames.routines import Timeslot
from mobsim.model.routines import PREDICTIONS, TIMESLOTS
from mobsim.support.compiled import Flags, Floats, Ints

_MIN_WEEKDAY_ARRIVALS = 3  # with fewer, an irregular day takes the place's usual time
_SUNDAY_BEFORE_1970 = date(1970, 1, 1).toordinal() - 1


class ClassifiedRows(NamedTuple):
    """What is known of each row of some calendars."""

    calendars: Calendars
    finding: Classification
    place_id: Ints | None  # None for irregular locations
    regular: Flags  # by weekday and row
    probability: Floats  # by weekday and row, in the coming week


def regular_timeslots(rows: ClassifiedRows, weeks: Weeks) -> pl.DataFrame:
    """One for each row and rhythm that some regular weekday has."""
    calendars, finding, found = rows.calendars, rows.finding, rows.finding.candidates
    weekday, row = np.nonzero(rows.regular)
    row, rhythm = np.divmod(np.unique(row * len(PERIOD) + found.rhythm[weekday, row]), len(PERIOD))
    chosen = rows.regular[:, row] & (found.rhythm[:, row] == rhythm)
    hits, tries, week = found.hits[:, row], found.tries[:, row], calendars.week[row]
    arrival_s, dwell_s = (
        np.floor(pooled_median(np.where(chosen[..., None], values[:, row], np.nan)))
        for values in (calendars.arrival_s, calendars.dwell_s)
    )
    return _table(
        TIMESLOTS,
        week_row=week,
        place_id=None if rows.place_id is None else rows.place_id[row],
        pattern="RT-IL" if rows.place_id is None else "RT-RL",
        weekdays=(chosen << WEEKDAYS).sum(axis=0),
        period_weeks=PERIOD[rhythm],
        phase=(weeks.calendar_week[week] + 1 + WAIT[rhythm]) % PERIOD[rhythm],
        probability=share((finding.kept[:, row] * chosen).sum(axis=0), chosen.sum(axis=0)).round(3),
        regularity=finding.regularity[row],
        arrival_s=arrival_s,
        dwell_s=dwell_s,
        cv_vpd=cv_vpd(hits, tries, chosen).round(4),
        c_dpw=c_dpw(hits, tries, chosen).round(4),
    )


def irregular_timeslots(rows: ClassifiedRows, chosen: Flags) -> pl.DataFrame:
    """One without weekdays for each of the chosen rows."""
    return _table(
        TIMESLOTS,
        week_row=rows.calendars.week[chosen],
        place_id=None if rows.place_id is None else rows.place_id[chosen],
        pattern="IT-RL",
        weekdays=0,
        probability=rows.probability[:, chosen].mean(axis=0).round(3),
        regularity=rows.finding.regularity[chosen],
        arrival_s=np.floor(pooled_median(rows.calendars.arrival_s[:, chosen])),
        dwell_s=np.floor(pooled_median(rows.calendars.dwell_s[:, chosen])),
    )


def other_outings(rate: Floats) -> pl.DataFrame:
    """A timeslot with no place and no time, for each week with such outings on some share of the days."""
    week = np.flatnonzero(rate := rate.round(3))
    return _table(TIMESLOTS, week_row=week, pattern="IT-IL", weekdays=0, probability=rate[week], regularity=0.0)


def predictions_of(rows: ClassifiedRows, weeks: Weeks, min_probability: float) -> pl.DataFrame:
    calendars = rows.calendars
    own = rows.regular | (known(calendars.arrival_s) >= _MIN_WEEKDAY_ARRIVALS)
    arrival_s = np.where(own & (calendars.usual_s >= 0), calendars.usual_s, pooled_median(calendars.arrival_s))
    row, weekday = np.nonzero(min_probability <= rows.probability.T)
    return _table(
        PREDICTIONS,
        week_row=calendars.week[row],
        place_id=None if rows.place_id is None else rows.place_id[row],
        date=_date(weeks.calendar_week[calendars.week[row]] + 1, weekday),
        arrival_s=np.floor(arrival_s[weekday, row]),
        probability=rows.probability[weekday, row],
    )


def long_period_tables(slots: Sequence[tuple[int, Timeslot]], weeks: Weeks) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The timeslots and the predictions of some weeks' timeslots with long periods."""
    timeslots, predictions = [], []
    for week, slot in slots:
        timeslots.append((week, *slot[:2], sum(1 << weekday for weekday in slot.weekdays), *slot[3:]))
        coming = int(weeks.calendar_week[week]) + 1
        for weekday in slot.weekdays if coming % (slot.period_weeks or 1) == slot.phase else ():
            predictions.append((week, slot.place_id, _date(coming, weekday), slot.arrival_s, slot.probability))
    return pl.DataFrame(timeslots, TIMESLOTS, orient="row"), pl.DataFrame(predictions, PREDICTIONS, orient="row")


def _date(calendar_week: Any, weekday: Any) -> Any:
    """In days since 1970."""
    return 7 * calendar_week + weekday - _SUNDAY_BEFORE_1970


def _table(schema: Mapping[str, pl.DataType], **columns: Any) -> pl.DataFrame:
    """From arrays and constants. NaN and the columns that are not given are null."""

    def column(name: str, values: Any) -> pl.Series:
        if isinstance(values, np.ndarray):
            return pl.Series(name, values, nan_to_null=True).cast(schema[name])
        return pl.Series(name, [values], schema[name]).new_from_index(0, len(columns["week_row"]))

    return pl.DataFrame([column(name, columns.get(name)) for name in schema])
