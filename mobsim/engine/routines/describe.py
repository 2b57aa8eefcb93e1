"""From arrays to the timeslots and predictions of each week."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from mobsim.engine.routines.calendars import Calendars, pooled, quantiles
from mobsim.engine.routines.candidates import Classification
from mobsim.engine.routines.paper_features import c_dpw, cv_vpd, share
from mobsim.engine.routines.periods import PERIOD, WAIT
from mobsim.model.frames.routines import Prediction, Timeslot
from mobsim.support.compiled import Flags, Floats, Ints

_MIN_WEEKDAY_ARRIVALS = 3  # with fewer, an irregular day takes the place's usual time
_date = cache(date.fromordinal)
_Item = TypeVar("_Item")


class ClassifiedRows(NamedTuple):
    """What is known of each row of some calendars."""

    calendars: Calendars
    finding: Classification
    place_ids: NDArray[Any]  # None for irregular locations
    regular: Flags  # by weekday and row
    probability: Floats  # by weekday and row, in the coming week


def timeslots_and_predictions(
    rows: ClassifiedRows, is_irregular: Flags, week_indexes: Ints, min_probability: float
) -> Iterator[tuple[list[Timeslot], list[Prediction]]]:
    """Yield both for each week of the sheet. `is_irregular` marks the rows that get a timeslot without weekdays."""
    calendars, weeks = rows.calendars, len(week_indexes)
    (usual_s,), (dwell_s,) = (quantiles(pooled(values), 0.5) for values in (calendars.arrival_s, calendars.dwell_s))
    own = rows.regular | ((calendars.arrival_s >= 0).sum(axis=-1) >= _MIN_WEEKDAY_ARRIVALS)
    (weekday_s,) = quantiles(calendars.arrival_s, 0.5)
    arrival_s = np.where(own & (weekday_s >= 0), weekday_s, usual_s)

    row = np.flatnonzero(is_irregular)
    irregular = map(
        Timeslot,
        rows.place_ids[row].tolist(),
        repeat("IT-RL"),
        repeat(()),
        repeat(None),
        repeat(None),
        rows.probability[:, row].mean(axis=0).round(3).tolist(),
        rows.finding.regularity[row].tolist(),
        _seconds(usual_s[row]),
        _seconds(dwell_s[row]),
        repeat(None),
        repeat(None),
    )
    irregular_by_week = _by_week(list(irregular), calendars.week[row], weeks)

    row, weekday = np.nonzero(min_probability <= rows.probability.T)
    columns = (
        rows.place_ids[row].tolist(),
        map(_date, (7 * (week_indexes[calendars.week[row]] + 1) + weekday + 1).tolist()),
        _seconds(arrival_s[weekday, row]),
        rows.probability[weekday, row].tolist(),
    )
    predictions = _by_week(list(map(Prediction._make, zip(*columns, strict=True))), calendars.week[row], weeks)
    for regular, others, its_predictions in zip(
        _regular_timeslots(rows, week_indexes), irregular_by_week, predictions, strict=True
    ):
        yield regular + others, its_predictions


def _regular_timeslots(rows: ClassifiedRows, week_indexes: Ints) -> list[list[Timeslot]]:
    calendars, finding, found = rows.calendars, rows.finding, rows.finding.candidates
    row, rhythm = np.nonzero(((found.rhythm[..., None] == np.arange(len(PERIOD))) & rows.regular[..., None]).any(0))
    chosen = rows.regular[:, row] & (found.rhythm[:, row] == rhythm)
    hits, tries, week = found.hits[:, row], found.tries[:, row], calendars.week[row]
    times = (np.where(chosen[..., None], values[:, row], np.nan) for values in (calendars.arrival_s, calendars.dwell_s))
    place_ids = rows.place_ids[row].tolist()
    timeslots = map(
        Timeslot,
        place_ids,
        ["RT-IL" if place_id is None else "RT-RL" for place_id in place_ids],
        map(_weekdays, ((1 << np.arange(7)) @ chosen).tolist()),
        PERIOD[rhythm].tolist(),
        ((week_indexes[week] + 1 + WAIT[rhythm]) % PERIOD[rhythm]).tolist(),
        share((finding.kept[:, row] * chosen).sum(axis=0), chosen.sum(axis=0)).round(3).tolist(),
        finding.regularity[row].tolist(),
        *(_seconds(quantiles(pooled(values), 0.5)[0]) for values in times),
        cv_vpd(hits, tries, chosen).round(4).tolist(),
        c_dpw(hits, tries, chosen).round(4).tolist(),
    )
    return _by_week(list(timeslots), week, len(week_indexes))


@cache
def _weekdays(mask: int) -> tuple[int, ...]:
    return tuple(weekday for weekday in range(7) if mask >> weekday & 1)


def _seconds(values: Floats) -> list[float | None]:
    return [None if value != value else value for value in np.floor(values).tolist()]


def _by_week(items: Sequence[_Item], week: Ints, weeks: int) -> list[list[_Item]]:
    starts = np.searchsorted(week, np.arange(weeks + 1)).tolist()
    return [list(items[starts[index] : starts[index + 1]]) for index in range(weeks)]
