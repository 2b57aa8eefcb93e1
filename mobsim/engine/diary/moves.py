"""The paths between the stays and gaps of many weeks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.paths import Paths
from mobsim.engine.diary.track import GAP, Records, Tracks
from mobsim.support.compiled import Floats, Ints
from mobsim.support.scans import offsets_of, ranges

_FIELDS = ("x", "y", "z", "time_s", "row", "after")
_AXES, _TIME, _ROW, _AFTER = slice(3), 3, 4, 5


class Travel(NamedTuple):
    """The stretches of some weeks' tracks before the first stay, between each two, and after the last."""

    points: Floats  # a row for each of `_FIELDS`; a stay is two neighbouring columns, the arrival and the departure
    sizes: Ints  # of each stretch
    week: Ints


class Moves(NamedTuple):
    paths: Paths
    row: Ints  # each point's row in the batch; -1 for a stay's centre or a fix from an earlier week
    week: Ints  # of each path: which of the batch's person-weeks it is in


def trace(tracks: Tracks, stays: Records) -> Travel:
    """A copy of what leads from each stay's centre to the next. The stays' `first` and `last` are rows of `tracks`."""
    start, stop = np.sort(np.append(tracks.start, stays["last"])), np.sort(np.append(stays["first"] + 1, tracks.stop))
    rows = ranges(start, stop)
    points = np.array([tracks.fixes[name][rows] for name in _FIELDS], float)
    leaving = np.cumsum(stop - start)[np.arange(len(stays)) + stays["week"]]
    for columns, instant in ((leaving - 1, "started_at"), (leaving, "finished_at")):
        points[:_ROW, columns] = [stays[name] for name in ("x", "y", "z", instant)]
        points[_ROW, columns] = -1
    return Travel(points, stop - start, np.sort(np.append(np.arange(len(tracks.start)), stays["week"])))


def moves_of(travels: Sequence[Travel], min_extent_m: float) -> Moves:
    """The paths of many person-weeks, week by week. A path runs from one stay to the next, and never across a gap.

    Args:
        travels: What `trace` found, with the weeks numbered throughout.
        min_extent_m: A path that does not join two stays must reach this far, or it may be mere noise beside a gap.
    """
    nothing = Travel(np.zeros((len(_FIELDS), 0)), np.zeros(0, np.int64), np.zeros(0, np.int64))
    points, sizes, week = (np.concatenate(parts, axis=-1) for parts in zip(nothing, *travels, strict=True))
    stretch_ends = sizes.cumsum()
    is_edge, is_stay = np.append(True, points[_AFTER] == GAP), np.zeros(points.shape[1] + 1, bool)
    is_edge[stretch_ends] = is_stay[stretch_ends[:-1][week[:-1] == week[1:]]] = True
    edges = np.flatnonzero(is_edge)
    first, stop = edges[:-1], edges[1:]
    is_travel = is_stay[first] & is_stay[stop]
    doubtful = np.flatnonzero(~is_travel)
    path = np.repeat(doubtful, (stop - first)[doubtful])
    away = points[_AXES].take(ranges(first[doubtful], stop[doubtful]), axis=1) - points[_AXES].take(first[path], axis=1)
    is_travel[path[np.square(away).sum(axis=0) >= min_extent_m**2]] = True

    week = week.repeat(sizes)[first]
    order = np.flatnonzero(is_travel)[week[is_travel].argsort(kind="stable")]
    first, stop = first[order], stop[order]
    points = points[:_AFTER].take(ranges(first, stop), axis=1)
    paths = Paths(points[_TIME], points[_AXES].T, offsets_of(stop - first))
    return Moves(paths, points[_ROW].astype(np.int64), week[order])
