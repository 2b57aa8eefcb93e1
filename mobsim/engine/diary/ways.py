"""The ways that a person was seen to take, from which an unseen stretch between the same two spots is filled."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from mobsim.model.geodesy import chords_m
from mobsim.support.compiled import Flags, Floats, Ints

_KEPT_POINTS = 1000  # corners of the latest ways: two or three weeks of travel
_SHORTEST_M = 300.0
_NEAR_M = 80.0  # a way that passes this close to both ends is taken to join them
_TIE_M2 = 0.01  # far above the error in a squared distance
_MOST_DETOUR, _FASTEST_MPS = 3.0, 50.0


@dataclass
class KnownWays:
    """The corners of one person's latest ways, oldest first."""

    xyz: Floats = field(default_factory=lambda: np.zeros((0, 3)))
    goes_on: Flags = field(default_factory=lambda: np.zeros(0, bool))  # the next corner is on the same way


def recall_ways(
    seen: KnownWays, seen_week: Ints, ends: Floats, duration_s: Floats, week: Ints, known: Sequence[KnownWays]
) -> Iterator[tuple[int, Floats, float]]:
    """The unseen steps that a known way joins, in order, each with that way's corners between its ends, and its length.

    Args:
        seen: The ways of a batch's person-weeks.
        seen_week: The number of each corner's person-week.
        ends: For each unseen step, its two positions.
        duration_s: Of each step.
        week: The number of each step's person-week.
        known: For each person-week, that person's earlier ways. They are brought up to date.
    """
    is_long = chords_m(ends[:, 0], ends[:, 1]) >= _SHORTEST_M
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
                yield from ((rows[step], between, length_m) for step, between, length_m in found)
        ways.xyz, ways.goes_on = xyz[-_KEPT_POINTS:], goes_on[-_KEPT_POINTS:]


def _joining(xyz: Floats, goes_on: Flags, ends: Floats, duration_s: Floats) -> Iterator[tuple[int, Floats, float]]:
    """For each step, the latest way that passes both of its ends, in either direction, and fits its time."""
    segments = np.flatnonzero(goes_on[:-1])
    off_m2 = _off_segments_m2(ends.reshape(-1, 3) - xyz[0], np.subtract(xyz.T, xyz[0, :, None], order="C"), segments)
    opens = np.flatnonzero(np.diff(segments, prepend=-2) > 1)
    nearest_m2 = np.minimum.reduceat(off_m2, opens, axis=1)
    is_near = nearest_m2 <= _NEAR_M**2
    joins, bounds = is_near[::2] & is_near[1::2], [*opens.tolist(), len(segments)]
    for step in np.flatnonzero(joins.any(axis=1)).tolist():
        spots, (start, end) = slice(2 * step, 2 * step + 2), ends[step].tolist()
        most_m = min(_MOST_DETOUR * math.dist(start, end), _FASTEST_MPS * duration_s[step])
        for way in reversed(joins[step].nonzero()[0].tolist()):
            # Of two segments that meet at the nearest corner, the first wins, whatever the last digits are.
            is_nearest = off_m2[spots, bounds[way] : bounds[way + 1]] <= nearest_m2[spots, way, None] + _TIE_M2
            first, last = (segments[bounds[way]] + is_nearest.argmax(axis=1)).tolist()
            corners = xyz[first + 1 : last + 1] if first <= last else xyz[last + 1 : first + 1][::-1]
            points = [start, *corners.tolist(), end]
            if (length_m := sum(map(math.dist, points, points[1:]))) <= most_m:
                yield step, corners, length_m
                break


def _off_segments_m2(spots: Floats, axes: Floats, segments: Ints) -> Floats:
    """The squared distance of each spot from each segment, which runs from its column of `axes` to the next."""
    start = axes.take(segments, axis=1)
    line = axes.take(segments + 1, axis=1) - start
    length_m = np.sqrt(np.square(line).sum(axis=0) + 1e-6)
    along_m = spots @ (line / length_m) - (start * line).sum(axis=0) / length_m
    off_m2: Floats = spots @ (-2 * start)
    off_m2 += np.square(start).sum(axis=0)
    off_m2 += np.square(spots).sum(axis=1, keepdims=True)
    on_segment_m = np.minimum(np.maximum(along_m, 0), length_m)
    off_m2 -= on_segment_m * (2 * along_m - on_segment_m)
    return off_m2
