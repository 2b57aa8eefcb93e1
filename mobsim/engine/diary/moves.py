"""The paths between the stays and gaps of many weeks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.paths import Paths
from mobsim.engine.diary.stays import STAY
from mobsim.engine.diary.track import GAP, Records, joined_records
from mobsim.support.compiled import Floats, Ints
from mobsim.support.scans import offsets_of, ranges

_FIELDS = ("x", "y", "z", "time_s", "row", "after")
_AXES, _TIME, _ROW, _AFTER = slice(3), 3, 4, 5


class Travel(NamedTuple):
    """What is left of a week's track without the insides of its stays."""

    fixes: Floats  # a row for each of `_FIELDS`; a stay is two neighbouring columns, its first fix and its last
    sizes: Ints  # how many there are before the first stay, between each two, and after the last


class Moves(NamedTuple):
    paths: Paths
    row: Ints  # each point's row in the batch; -1 for a stay's centre or a fix from an earlier week
    week: Ints  # of each path: which of the joined person-weeks it is in


def trace(track: Records, stays: Records) -> Travel:
    """A copy of the fixes that lead from each stay to the next. The stays' `first` and `last` are rows of `track`."""
    start, stop = np.zeros(len(stays) + 1, np.int64), np.full(len(stays) + 1, len(track))
    start[1:], stop[:-1] = stays["last"], stays["first"] + 1
    rows = ranges(start, stop)
    return Travel(np.array([track[name][rows] for name in _FIELDS], float), stop - start)


def moves_of(travels: Sequence[Travel], stays: Sequence[Records], min_extent_m: float) -> Moves:
    """The paths of many person-weeks. A path runs from one stay's centre to the next, and never across a gap.

    Args:
        travels: What `trace` found in each week.
        stays: Those of each week.
        min_extent_m: A path that does not join two stays must reach this far, or it may be mere noise beside a gap.
    """
    fixes = np.concatenate([np.zeros((len(_FIELDS), 0)), *(travel.fixes for travel in travels)], axis=1)
    centres = joined_records([np.zeros(0, STAY), *stays])
    stretch_ends = np.cumsum(np.concatenate([np.zeros(0, np.int64), *(travel.sizes for travel in travels)]))
    last_of_week = offsets_of([len(travel.sizes) for travel in travels])[1:] - 1
    week_ends, leaving = stretch_ends[last_of_week], np.delete(stretch_ends, last_of_week)
    for columns, instant in ((leaving - 1, "started_at"), (leaving, "finished_at")):
        fixes[:_ROW, columns] = [centres[name] for name in ("x", "y", "z", instant)]
        fixes[_ROW, columns] = -1

    is_edge, is_stay = np.append(True, fixes[_AFTER] == GAP), np.zeros(fixes.shape[1] + 1, bool)
    is_edge[stretch_ends] = is_stay[leaving] = True
    edges = np.flatnonzero(is_edge)
    first, stop = edges[:-1], edges[1:]
    is_travel = is_stay[first] & is_stay[stop]
    doubtful = np.flatnonzero(~is_travel)
    path = np.repeat(doubtful, (stop - first)[doubtful])
    away = fixes[_AXES].take(ranges(first[doubtful], stop[doubtful]), axis=1) - fixes[_AXES].take(first[path], axis=1)
    is_travel[path[np.square(away).sum(axis=0) >= min_extent_m**2]] = True

    first, stop = first[is_travel], stop[is_travel]
    points = fixes[:_AFTER].take(ranges(first, stop), axis=1)
    paths = Paths(points[_TIME], points[_AXES].T, offsets_of(stop - first))
    return Moves(paths, points[_ROW].astype(np.int64), np.searchsorted(week_ends, first, "right"))
