"""The paths between a week's stays and gaps."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from mobsim.engine.diary.paths import Paths
from mobsim.engine.diary.stays import FoundStay
from mobsim.engine.diary.track import GAP, Position, Records, apart_m, joined_records, positions, record_type
from mobsim.support.compiled import Ints, kernel


class _Point(Position, Protocol):
    time_s: float
    row: int
    starts_path: int


POINT = record_type(_Point)


class Moves(NamedTuple):
    paths: Paths
    row: Ints  # each point's row in the batch; -1 for a stay's centre or a fix from an earlier week
    week: Ints  # of each path: which of the joined person-weeks it is in


def moves_of(weeks: Sequence[Records]) -> Moves:
    """The points that `trace` found in many person-weeks, as one set of paths."""
    points = joined_records([np.zeros(0, POINT), *weeks])
    starts = np.flatnonzero(points["starts_path"])
    week = np.searchsorted(np.cumsum([len(part) for part in weeks]), starts, "right")
    paths = Paths(points["time_s"].copy(), positions(points), np.append(starts, len(points)))
    return Moves(paths, points["row"].copy(), week)


@kernel
def trace(track: Records, stays: Records, min_extent_m: float, points: Records) -> int:
    """Write the points of travel, which runs from one stay's centre to the next and never across a gap.

    Returns their number.
    """
    size, start, used, stay, i = len(track), 0, 0, 0, 0
    leaves_stay = False
    while i < size:
        point: _Point = points[used]
        reaches_stay = stay < len(stays) and stays[stay].first == i
        if reaches_stay:
            found: FoundStay = stays[stay]
            point.x, point.y, point.z, point.time_s, point.row = found.x, found.y, found.z, found.started_at, -1
            i = found.last
        else:
            fix = track[i]
            point.x, point.y, point.z, point.time_s, point.row = fix.x, fix.y, fix.z, fix.time_s, fix.row
        point.starts_path = used == start
        used += 1
        breaks = track[i].after == GAP or i + 1 == size
        if reaches_stay or breaks:
            travels = leaves_stay and reaches_stay  # else a few fixes beside a gap may be mere noise
            for j in range(start + 1, used):
                travels = travels or apart_m(points[start], points[j]) >= min_extent_m
            start = used = used if travels else start
            leaves_stay = not breaks
            if leaves_stay:
                points[used] = point
                points[used].time_s, points[used].starts_path = stays[stay].finished_at, 1
                used += 1
            stay += reaches_stay
        i += 1
    return used
