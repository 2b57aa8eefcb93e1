"""Weeks as arrays. Each is read once, however many histories hold it."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive.groups import find, sum_by
from mobsim.model.frames.week import Day, Week
from mobsim.model.geodesy import to_xyz
from mobsim.support.compiled import Floats, Ints

TINY = 1e-9  # stands in for a count of zero in a denominator
UNSEEN_ARRIVAL = -1.0
RECORD_MODES = ("walk", "bike", "ebike", "car", "ecar", "motorcycle", "bus", "tram", "subway", "train", "ferry")
_MODE_ROWS = {mode: row for row, mode in enumerate(RECORD_MODES)}


class PlaceDays(NamedTuple):
    """A row for each place and day with time there, in the order of the weeks."""

    week: Ints
    weekday: Ints
    place_id: Ints
    hours: Floats
    arrival_h: Floats  # the hour of the first arrival; `UNSEEN_ARRIVAL` after a gap, NaN if there was none
    xyz_km: Floats  # where the place lay in that week


class WeekTable(NamedTuple):
    """The last axis is the week. One more follows those that were read: it is empty, and pads short histories."""

    numbers: Ints
    phone: Floats  # two rows: the shares of time and of legs that were inferred
    observed_h: Floats  # by weekday and week, as are the next four
    inferred_h: Floats
    missed_km: Floats
    km: Floats  # with what was missed in gaps
    speed_mps: Floats
    mode_km: Floats  # by mode, weekday and week: trips by their main mode, each times its probability
    place_days: PlaceDays


def index_weeks(runs: Sequence[Sequence[Week]], length: int) -> tuple[list[Week], Ints]:
    """The distinct weeks of these runs, and their indices by position and run. Runs end together; -1 precedes them."""
    weeks = list(chain.from_iterable(runs))
    _, firsts, indices = np.unique(np.fromiter(map(id, weeks), int, len(weeks)), True, True)
    rows = np.full((len(runs), length), -1)
    rows[np.arange(length) >= length - np.array([len(run) for run in runs])[:, None]] = indices
    return [weeks[first] for first in firsts.tolist()], rows.T.copy()


def read_weeks(weeks: Sequence[Week]) -> WeekTable:
    days, count = [day for week in weeks for day in week.days], 7 * (len(weeks) + 1)
    journeys = [journey for day in days for journey in day.journeys]
    journey_day = _owners([len(day.journeys) for day in days])
    journey_km = np.array([journey.distance_m for journey in journeys], float) / 1000
    likely_km = journey_km * [journey.mode_probability or 1.0 for journey in journeys]
    mode = np.array([_MODE_ROWS.get(journey.mode, len(RECORD_MODES)) for journey in journeys], int)
    mode_km = sum_by(mode * count + journey_day, likely_km, (len(RECORD_MODES) + 1) * count)

    by_day = np.zeros((5, count))
    by_day[0, :-7] = [day.observed_s / 3600 for day in days]
    by_day[1, :-7] = [day.inferred_s / 3600 for day in days]
    by_day[2, :-7] = [day.missed_m / 1000 for day in days]
    by_day[3] = by_day[2] + sum_by(journey_day, journey_km, count)
    by_day[4, :-7] = [day.features.get("speed_mps", 0) for day in days]
    observed_h, inferred_h, missed_km, km, speed_mps = _by_weekday(by_day, count)

    phone = np.full((2, len(weeks) + 1), np.nan)
    phone[0, :-1] = (inferred_h.sum(axis=0) / (observed_h.sum(axis=0) + TINY))[:-1]
    phone[1, :-1] = [week.features.get("inferred_legs", np.nan) for week in weeks]
    numbers = np.array([*(week.number for week in weeks), 0])
    mode_km, place_days = _by_weekday(mode_km, count)[:-1], _place_days(weeks, days)
    return WeekTable(numbers, phone, observed_h, inferred_h, missed_km, km, speed_mps, mode_km, place_days)


def _place_days(weeks: Sequence[Week], days: Sequence[Day]) -> PlaceDays:
    """Places that the week does not list as visited are left out."""
    place_s = [day.place_s for day in days]
    day = _owners(list(map(len, place_s)))
    place_id = np.fromiter(chain.from_iterable(place_s), int, len(day))
    hours = np.fromiter(chain.from_iterable([seconds.values() for seconds in place_s]), float, len(day)) / 3600

    arrivals = [arrival for one in days for arrival in one.arrivals]
    arrival_keys = _keys(_owners([len(one.arrivals) for one in days]), [arrival.place_id for arrival in arrivals])
    clock_h = np.array([*[UNSEEN_ARRIVAL if one.after_gap else one.clock_s / 3600 for one in arrivals], np.nan])
    arrival_h = clock_h[find(arrival_keys, _keys(day, place_id))]

    places = [visit.place for week in weeks for visit in week.visited]
    place_keys = _keys(_owners([len(week.visited) for week in weeks]), [place.id for place in places])
    xyz_km = to_xyz(np.array([one.latitude for one in places]), np.array([one.longitude for one in places])) / 1000
    place = find(place_keys, _keys(day // 7, place_id))
    kept = np.flatnonzero(place >= 0)
    return PlaceDays(*np.divmod(day[kept], 7), place_id[kept], hours[kept], arrival_h[kept], xyz_km[place[kept]])


def _owners(sizes: list[int]) -> Ints:
    """For each item of some lists, the index of its list."""
    return np.arange(len(sizes)).repeat(sizes)


def _keys(period: Ints, place_ids: Ints | list[int]) -> Ints:
    return np.asarray((period << 32) + np.asarray(place_ids, int))


def _by_weekday(values: Floats, days: int) -> Floats:
    """Rows of so many days, as an array by row, weekday and week."""
    return values.reshape(-1, days // 7, 7).transpose(0, 2, 1).copy()
