"""The place method `poi` (Grüner and others, 2020): DBSCAN on each day's interpolated points, split into visits.

The visits take the place of stay points, and the one registry gives them their places.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.interpolation import resample
from mobsim.engine.diary.stays import STAY
from mobsim.engine.diary.track import GAP, Records, positions
from mobsim.model.weeks import LocalWeek
from mobsim.settings import Settings
from mobsim.settings.engine import Places
from mobsim.support.compiled import Floats

_FIELDS = ("first", "last", "started_at", "finished_at", "x", "y", "z")


class _Visit(NamedTuple):
    started_at: float
    finished_at: float
    centre: Floats


def find_visits(track: Records, week: LocalWeek, settings: Settings) -> Records:
    """A week's visits, as the records that `stays.find_stays` would give."""
    time_s, xyz = resample(track, week, settings)
    visits: list[_Visit] = []
    # Over many days, a commute would be dense enough to join home to work.
    for start, stop in pairwise(np.searchsorted(time_s, week.midnights)):
        for visit in _visits_of_day(time_s[start:stop], xyz[start:stop], settings.places):
            if visits and _goes_on(visits[-1], visit, settings.places):
                earlier = visits.pop()
                visit = _Visit(earlier.started_at, visit.finished_at, earlier.centre)
            visits.append(visit)

    pieces: list[tuple[float, ...]] = []
    taken = 0
    for visit in visits:
        if rows := _fixes_of(visit, track, taken, week, settings.places):
            pieces += _between_gaps(visit, rows, track)
            taken = rows.stop
    stays = np.zeros(len(pieces), STAY)
    for name, values in zip(_FIELDS, zip(*pieces, strict=True), strict=False):
        stays[name] = values
    stays["weight"] = stays["finished_at"] - stays["started_at"]
    return stays[stays["weight"] >= settings.stays.min_duration_s]


def _visits_of_day(time_s: Floats, xyz: Floats, rules: Places) -> Iterator[_Visit]:
    from sklearn.cluster import DBSCAN

    if len(time_s) < rules.poi_min_points:
        return
    labels = DBSCAN(eps=rules.poi_eps_m, min_samples=rules.poi_min_points).fit_predict(xyz - xyz[0])
    points = np.flatnonzero(labels >= 0)
    splits = (np.diff(labels[points]) != 0) | (np.diff(time_s[points]) > rules.poi_split_s)
    for visit in np.split(points, np.flatnonzero(splits) + 1) if len(points) else ():
        yield _Visit(time_s[visit[0]], time_s[visit[-1]], xyz[labels == labels[visit[0]]].mean(axis=0))


def _goes_on(earlier: _Visit, later: _Visit, rules: Places) -> bool:
    """Whether only midnight parts two visits."""
    is_near = math.dist(earlier.centre, later.centre) <= rules.poi_eps_m
    return is_near and later.started_at - earlier.finished_at <= rules.poi_split_s


def _fixes_of(visit: _Visit, track: Records, taken: int, week: LocalWeek, rules: Places) -> range:
    """The visit's rows of the track, with the nearby fixes between its outer points and the next ones."""
    time_s, interval_s = track["time_s"], rules.poi_interval_s
    start, stop = (
        int(np.searchsorted(time_s, visit.started_at)),
        int(np.searchsorted(time_s, visit.finished_at, "right")),
    )
    since = -math.inf if visit.started_at - week.start < interval_s else visit.started_at - interval_s
    until = visit.finished_at - (visit.finished_at - week.start) % interval_s + interval_s

    def belongs(row: int) -> bool:
        is_free = taken <= row < len(time_s)
        return (
            is_free
            and since < time_s[row] < until
            and math.dist(positions(track[row : row + 1])[0], visit.centre) <= rules.poi_eps_m
        )

    while belongs(start - 1):
        start -= 1
    while belongs(stop):
        stop += 1
    return range(start, stop)


def _between_gaps(visit: _Visit, rows: range, track: Records) -> Iterator[tuple[float, ...]]:
    """A visit's pieces as rows of `_FIELDS`. A gap ends a stay, also where it was interpolated."""
    time_s, broken_after = track["time_s"], track["after"] == GAP
    cuts = rows.start + 1 + np.flatnonzero(broken_after[rows.start : rows.stop - 1])
    for first, stop in pairwise([rows.start, *cuts, rows.stop]):
        started_at, finished_at = time_s[first], time_s[stop - 1] + track["asleep_s"][stop - 1]
        if first and not broken_after[first - 1]:
            started_at = min(started_at, visit.started_at)
        if stop < len(time_s) and not broken_after[stop - 1]:
            finished_at = max(finished_at, visit.finished_at)
        yield first, stop - 1, started_at, finished_at, *visit.centre
