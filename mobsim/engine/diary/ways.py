"""The ways that a person was seen to take, from which an unseen stretch between the same two spots is filled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

import numpy as np

from mobsim.support.compiled import Flags, Floats, Ints

_KEPT_POINTS = 1000  # corners of the latest ways: two or three weeks of travel
_SHORTEST_M = 300.0
_NEAR_M = 80.0  # a way that passes this close to both ends is taken to join them
_MOST_DETOUR, _FASTEST_MPS = 3.0, 50.0


@dataclass
class KnownWays:
    """The corners of one person's latest ways, oldest first."""

    xyz: Floats = field(default_factory=lambda: np.zeros((0, 3)))
    goes_on: Flags = field(default_factory=lambda: np.zeros(0, bool))  # the next corner is on the same way


def recall_ways(
    seen: KnownWays, seen_week: Ints, ends: Floats, duration_s: Floats, week: Ints, known: Sequence[KnownWays]
) -> Iterator[tuple[int, Floats]]:
    """The unseen steps that a known way joins, in order, each with that way's points from one end to the other.

    Args:
        seen: The ways of a batch's person-weeks.
        seen_week: The number of each corner's person-week.
        ends: For each unseen step, its two positions.
        duration_s: Of each step.
        week: The number of each step's person-week.
        known: For each person-week, that person's earlier ways. They are brought up to date.
    """
    is_long = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) >= _SHORTEST_M
    corners, steps = (np.searchsorted(each, np.arange(len(known) + 1)).tolist() for each in (seen_week, week))
    for _, numbers in groupby(range(len(known)), lambda number: id(known[number])):
        own = list(numbers)
        ways, new = known[own[0]], slice(corners[own[0]], corners[own[-1] + 1])
        if not (before := len(ways.xyz)) and new.start == new.stop:
            continue
        xyz, goes_on = np.concatenate([ways.xyz, seen.xyz[new]]), np.append(ways.goes_on, seen.goes_on[new])
        for number in own:
            stop = before + corners[number + 1] - new.start
            rows = steps[number] + np.flatnonzero(is_long[steps[number] : steps[number + 1]])
            if stop and len(rows):
                latest = slice(max(0, stop - _KEPT_POINTS), stop)
                found = _joining(xyz[latest], goes_on[latest], ends[rows], duration_s[rows])
                yield from ((rows[step], points) for step, points in found)
        ways.xyz, ways.goes_on = xyz[-_KEPT_POINTS:], goes_on[-_KEPT_POINTS:]


def _joining(xyz: Floats, goes_on: Flags, ends: Floats, duration_s: Floats) -> Iterator[tuple[int, Floats]]:
    """For each step, the latest way that passes both of its ends, in either direction, and fits its time."""
    segments = np.flatnonzero(goes_on[:-1])
    start, line = xyz[segments] - xyz[0], xyz[segments + 1] - xyz[segments]
    spots, square = ends.reshape(-1, 3) - xyz[0], np.square(line).sum(axis=1) + 1e-6
    along = spots @ line.T - (start * line).sum(axis=1)
    share = np.clip(along / square, 0, 1)
    off_m2 = np.square(spots).sum(axis=1)[:, None] - 2 * spots @ start.T + np.square(start).sum(axis=1)
    off_m2 += share * (share * square - 2 * along)

    off_m2 = off_m2.round(2)  # so that of two segments that meet at the nearest corner, the first always wins

    opens = np.flatnonzero(np.diff(segments, prepend=-2) > 1)
    ways = [slice(*each) for each in pairwise([*opens.tolist(), len(segments)])]
    is_near = np.minimum.reduceat(off_m2, opens, axis=1) <= _NEAR_M**2
    joins = is_near[::2] & is_near[1::2]
    for step in np.flatnonzero(joins.any(axis=1)).tolist():
        for number in np.flatnonzero(joins[step])[::-1]:
            way = ways[number]
            first, last = segments[way][off_m2[2 * step : 2 * step + 2, way].argmin(axis=1)]
            between = xyz[first + 1 : last + 1] if first <= last else xyz[last + 1 : first + 1][::-1]
            points = np.concatenate([ends[step, :1], between, ends[step, 1:]])
            most_m = min(_MOST_DETOUR * np.linalg.norm(points[-1] - points[0]), _FASTEST_MPS * duration_s[step])
            if length_of(points) <= most_m:
                yield step, points
                break


def length_of(xyz: Floats) -> float:
    """The length of a line through positions that are close to each other."""
    return float(np.sqrt(np.square(xyz[1:] - xyz[:-1]).sum(axis=1)).sum())
