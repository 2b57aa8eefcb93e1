"""From arrays to the timeslots and predictions of each week."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from mobsim.engine.routines.calendars import Calendars, pooled, quantiles
from mobsim.engine.routines.candidates import Finding
from mobsim.engine.routines.measures import c_dpw, cv_vpd, share
from mobsim.engine.routines.periods import PERIOD, WAIT
from mobsim.model.frames.routines import Prediction, Timeslot
from mobsim.support.compiled import Flags, Floats, Ints

_MIN_WEEKDAY_ARRIVALS = 3  # with fewer, an irregular day takes the place's usual time
_Item = TypeVar("_Item")


class Rows(NamedTuple):
    """What is known of each row of some calendars."""

    calendars: Calendars
    finding: Finding
    place_ids: NDArray[Any]  # None for irregular locations
    regular: Flags  # by weekday and row
    chance: Floats  # by weekday and row, in the coming week


def describe(
    rows: Rows, is_irregular: Flags, first_week: int, weeks: int, min_probability: float
) -> Iterator[tuple[list[Timeslot], list[Prediction]]]:
    """For each week of the run. `is_irregular` marks the rows that have a timeslot without weekdays."""
    calendars = rows.calendars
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
        rows.chance[:, row].mean(axis=0).round(3).tolist(),
        rows.finding.regularity[row].tolist(),
        _seconds(usual_s[row]),
        _seconds(dwell_s[row]),
        repeat(None),
        repeat(None),
    )
    irregular_by_week = _by_week(list(irregular), calendars.week[row], weeks)

    row, weekday = np.nonzero(min_probability <= rows.chance.T)
    dates = np.array([date.fromordinal(7 * (first_week + 1) + day + 1) for day in range(7 * weeks)])
    columns = (
        rows.place_ids[row].tolist(),
        dates[7 * calendars.week[row] + weekday].tolist(),
        _seconds(arrival_s[weekday, row]),
        rows.chance[weekday, row].tolist(),
    )
    predictions = _by_week(list(map(Prediction._make, zip(*columns, strict=True))), calendars.week[row], weeks)
    for regular, others, its_predictions in zip(
        _regular_timeslots(rows, first_week, weeks), irregular_by_week, predictions, strict=True
    ):
        yield regular + others, its_predictions


def _regular_timeslots(rows: Rows, first_week: int, weeks: int) -> list[list[Timeslot]]:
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
        ((first_week + week + 1 + WAIT[rhythm]) % PERIOD[rhythm]).tolist(),
        share((finding.kept[:, row] * chosen).sum(axis=0), chosen.sum(axis=0)).round(3).tolist(),
        finding.regularity[row].tolist(),
        *(_seconds(quantiles(pooled(values), 0.5)[0]) for values in times),
        cv_vpd(hits, tries, chosen).round(4).tolist(),
        c_dpw(hits, tries, chosen).round(4).tolist(),
    )
    return _by_week(list(timeslots), week, weeks)


@cache
def _weekdays(mask: int) -> tuple[int, ...]:
    return tuple(weekday for weekday in range(7) if mask >> weekday & 1)


def _seconds(values: Floats) -> list[float | None]:
    return [None if value != value else value for value in np.floor(values).tolist()]


def _by_week(items: Sequence[_Item], week: Ints, weeks: int) -> list[list[_Item]]:
    starts = np.searchsorted(week, np.arange(weeks + 1)).tolist()
    return [list(items[starts[index] : starts[index + 1]]) for index in range(weeks)]
