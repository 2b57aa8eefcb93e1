"""The place method `poi` (Grüner and others, 2020): DBSCAN on each day's interpolated points, split into visits.

The visits take the place of stay points, and the one registry gives them their places.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mobsim.compiled import Floats
from mobsim.engine.gaps import Silences
from mobsim.engine.interpolation import resample
from mobsim.engine.noise import Track
from mobsim.engine.stays import FoundStays
from mobsim.settings import Settings
from mobsim.settings.engine import Places
from mobsim.weeks import LocalWeek


class _Visit(NamedTuple):
    started_at: float
    finished_at: float
    centre: Floats


def find_visits(track: Track, silences: Silences, week: LocalWeek, settings: Settings) -> FoundStays:
    time_s, xyz = resample(track, silences, week, settings)
    visits: list[_Visit] = []
    # Over many days, a commute would be dense enough to join home to work.
    for start, stop in pairwise(np.searchsorted(time_s, week.midnights)):
        for visit in _visits_of_day(time_s[start:stop], xyz[start:stop], settings.places):
            if visits and _goes_on(visits[-1], visit, settings.places):
                earlier = visits.pop()
                visit = _Visit(earlier.started_at, visit.finished_at, earlier.centre)
            visits.append(visit)

    rows = [row for visit in visits for row in _between_gaps(visit, track, silences, week, settings)]
    first, last, started_at, finished_at, *centre = np.array(rows).reshape(-1, 7).T.copy()
    weight = np.maximum(finished_at - started_at, 1)
    return FoundStays(
        first.astype(np.int64), last.astype(np.int64), started_at, finished_at, np.column_stack(centre), weight
    )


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


def _between_gaps(
    visit: _Visit, track: Track, silences: Silences, week: LocalWeek, settings: Settings
) -> Iterator[tuple[float, ...]]:
    """A visit's pieces as the fields of `FoundStays`. A gap ends a stay, also where it was interpolated."""
    time_s, broken_after, rules = track.time_s, silences.broken_after, settings.places
    start, stop = np.searchsorted(time_s, visit.started_at), np.searchsorted(time_s, visit.finished_at, "right")
    from_last_week = track.row[0] < 0 and visit.started_at - week.start <= rules.poi_split_s
    if from_last_week and math.dist(track.xyz[0], visit.centre) <= rules.poi_eps_m:
        start = np.intp(0)
    cuts = start + 1 + np.flatnonzero(broken_after[start : max(start, stop - 1)])
    for first, end in pairwise([start, *cuts, stop]):
        if first < end:
            last = end - 1
            opens, closes = first == 0 or broken_after[first - 1], broken_after[last] or end == len(time_s)
            started_at = time_s[first] if opens else visit.started_at
            finished_at = time_s[last] + silences.asleep_s[last] if closes else visit.finished_at
            if finished_at - started_at >= settings.stays.min_duration_s or track.row[first] < 0:
                yield first, last, started_at, finished_at, *visit.centre
