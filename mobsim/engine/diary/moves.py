"""The paths between the stays and gaps of many weeks."""

from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.paths import Paths
from mobsim.engine.diary.track import GAP, Records, Tracks
from mobsim.support.compiled import Floats, Ints
from mobsim.support.scans import offsets_of, ranges

_FIELDS = ("x", "y", "z", "time_s", "row")
_AXES, _TIME, _ROW = slice(3), 3, 4


class Travel(NamedTuple):
    """The paths of a round of weeks. Path `k` has the columns `first[k]:stop[k]` of `points`."""

    points: Floats  # a row for each of `_FIELDS`
    first: Ints
    stop: Ints
    week: Ints


class Moves(NamedTuple):
    paths: Paths
    row: Ints  # each point's row in the batch; -1 for a stay's centre or a fix from an earlier week
    week: Ints  # of each path: which of the batch's person-weeks it is in


def trace(tracks: Tracks, stays: Records, min_extent_m: float) -> Travel:
    """A copy of the paths. Each runs from one stay's centre to the next, and never across a gap.

    Args:
        tracks: Of one week each of some people.
        stays: Their `first` and `last` are rows of `tracks`.
        min_extent_m: A path that does not join two stays must reach this far, or it may be mere noise beside a gap.
    """
    # A week has a stretch before its first stay, between each two, and after the last.
    start, stop = np.sort(np.append(tracks.start, stays["last"])), np.sort(np.append(stays["first"] + 1, tracks.stop))
    rows, stretch_ends = ranges(start, stop), np.cumsum(stop - start)
    fixes = tracks.fixes.take(rows)
    points, leaving = np.array([fixes[name] for name in _FIELDS]), stretch_ends[np.arange(len(stays)) + stays["week"]]
    for columns, instant in ((leaving - 1, "started_at"), (leaving, "finished_at")):
        points[:_ROW, columns] = [stays[name] for name in ("x", "y", "z", instant)]
        points[_ROW, columns] = -1

    is_edge, is_stay = np.append(True, fixes["after"] == GAP), np.zeros(len(rows) + 1, bool)
    is_edge[stretch_ends] = is_stay[leaving] = True
    edges = np.flatnonzero(is_edge)
    first, stop = edges[:-1], edges[1:]
    is_travel = is_stay[first] & is_stay[stop]
    doubtful = np.flatnonzero(~is_travel)
    path = np.repeat(doubtful, (stop - first)[doubtful])
    away = points[_AXES].take(ranges(first[doubtful], stop[doubtful]), axis=1) - points[_AXES].take(first[path], axis=1)
    is_travel[path[np.square(away).sum(axis=0) >= min_extent_m**2]] = True
    first, stop = first[is_travel], stop[is_travel]
    return Travel(points, first, stop, tracks.stop.searchsorted(rows[first], "right"))


def moves_of(travels: Sequence[Travel]) -> Moves:
    """The paths of many rounds, whose weeks are numbered throughout, in the order of those numbers."""
    runs, counts = [(0, np.zeros((len(_FIELDS), 0)))], [np.zeros((2, 0), np.int64)]
    for points, first, stop, week in travels:
        is_apart = np.ones(len(week) + 1, bool)  # from the path before; neighbours are copied in one piece
        is_apart[1:-1] = (week[1:] != week[:-1]) | (first[1:] != stop[:-1])
        bounds = (each.tolist() for each in (week[is_apart[:-1]], first[is_apart[:-1]], stop[is_apart[1:]]))
        runs += [(number, points[:, start:end]) for number, start, end in zip(*bounds, strict=True)]
        counts.append(np.array([week, stop - first]))
    points = np.concatenate([run for _, run in sorted(runs, key=itemgetter(0))], axis=1)
    week, sizes = np.concatenate(counts, axis=1)
    order = week.argsort(kind="stable")
    paths = Paths(points[_TIME], points[_AXES].T, offsets_of(sizes[order]))
    return Moves(paths, points[_ROW].astype(np.int64), week[order])
