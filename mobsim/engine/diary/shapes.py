"""The shape and length of legs, with the GPS noise taken out."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.detours import UNSEEN_S, detours_m
from mobsim.engine.diary.paths import LegSpans, Paths
from mobsim.engine.diary.ways import KnownWays, length_of, recall_ways
from mobsim.model.geodesy import average_into, between_m, to_degrees
from mobsim.settings.engine import Legs
from mobsim.support.compiled import Flags, Floats, Ints, inlined, kernel

_JITTER_LAG_S = 10.0
_JITTER_BINS = 64  # of a quarter metre


class Shapes(NamedTuple):
    """Leg `k` has the points `degrees[offsets[k]:offsets[k + 1]]`."""

    degrees: Floats
    is_unseen: Flags  # the way from this point to the next
    offsets: Ints
    distance_m: Floats
    inferred_m: Floats


def shapes_of(paths: Paths, legs: LegSpans, week: Ints, known: Sequence[KnownWays], settings: Legs) -> Shapes:
    """What was seen of each leg with the noise taken out, and the best estimate of what was not.

    Args:
        paths: Of many person-weeks.
        legs: The paths' legs.
        week: The number of each leg's person-week.
        known: For each person-week, that person's earlier ways. They are brought up to date.
        settings: What bends are noise.
    """
    rows, straight_m, detour_m = detours_m(paths)
    step_s = paths.time_s[rows + 1] - paths.time_s[rows]
    is_unseen = step_s > UNSEEN_S
    unseen = rows[is_unseen]

    # An unseen step is a piece of its own, so that its ends stay where they are.
    starts = np.zeros(len(paths.time_s), bool)
    starts[legs.first] = starts[unseen] = starts[unseen + 1] = True
    starts[paths.offsets[1:] - 1] = False
    first = np.flatnonzero(starts)
    leg = np.searchsorted(legs.first, first, "right") - 1
    last = np.minimum(np.append(first[1:], len(starts)), legs.last[leg])
    xyz, offsets, length_m = _simplified(paths, first, last, settings)
    piece, is_seen = np.repeat(np.arange(len(first)), np.diff(offsets)), np.ones(len(first), bool)
    unseen_piece = np.searchsorted(first, unseen)
    is_seen[unseen_piece] = False
    length_m[unseen_piece] = (straight_m + detour_m)[is_unseen]
    hidden_m = np.bincount(np.searchsorted(first, rows, "right") - 1, detour_m * ~is_unseen, len(first))

    # A way is a run of seen pieces. Those of a logger that reports in bursts are too short to be of use.
    way = np.cumsum((first != np.roll(last, 1)) | ~is_seen | ~np.roll(is_seen, 1))
    is_way = (np.bincount(way, (paths.time_s[last] - paths.time_s[first]) * is_seen)[way] > UNSEEN_S)[piece]
    seen = KnownWays(xyz[is_way], np.diff(way[piece[is_way]], append=-1) == 0)
    ends = paths.xyz[unseen[:, None] + (0, 1)]
    recalled = recall_ways(seen, week[leg[piece[is_way]]], ends, step_s[is_unseen], week[leg[unseen_piece]], known)
    if ways := [(unseen_piece[step], points) for step, points in recalled]:
        filled = np.repeat([number for number, _ in ways], [len(points) - 2 for _, points in ways])
        xyz = np.insert(xyz, offsets[filled] + 1, np.concatenate([points[1:-1] for _, points in ways]), axis=0)
        piece = np.insert(piece, offsets[filled] + 1, filled)
        for number, points in ways:
            length_m[number] = length_of(points)

    # Pieces of one leg share a point.
    ends_piece, ends_leg = np.diff(piece, append=-1) != 0, np.diff(leg[piece], append=-1) != 0
    is_drawn = ends_leg | ~ends_piece
    return Shapes(
        to_degrees(xyz[is_drawn]),
        (~is_seen[piece] & ~ends_piece)[is_drawn],
        np.append(0, np.flatnonzero(ends_leg[is_drawn]) + 1),
        np.bincount(leg, length_m + hidden_m).astype(float),
        np.bincount(leg, length_m * ~is_seen + hidden_m).astype(float),
    )


def _simplified(paths: Paths, first: Ints, last: Ints, settings: Legs) -> tuple[Floats, Ints, Floats]:
    """Average each piece over short stretches, then drop the bends that noise can explain (Douglas-Peucker).

    Returns the points, where each piece's begin, and each piece's length.
    """
    room, count = len(paths.time_s) + 2 * len(first), len(first)
    xyz, offsets, length_m = np.empty((room, 3)), np.zeros(count + 1, np.int64), np.zeros(count)
    jitter_m = np.empty(count)
    _measure_jitter(paths.time_s, paths.xyz, first, last, np.empty(_JITTER_BINS, np.int64), jitter_m)
    tolerance_m = np.clip(
        jitter_m * settings.tolerance_jitter_ratio, settings.min_tolerance_m, settings.max_tolerance_m
    )
    _simplify(paths.xyz, first, last, tolerance_m, np.empty(room, bool), xyz, offsets, length_m)
    return xyz[: offsets[-1]], offsets, length_m


@kernel
def _measure_jitter(time_s: Floats, xyz: Floats, first: Ints, last: Ints, bins: Ints, jitter_m: Floats) -> None:
    """Per leg, the median distance of a fix from the line between its neighbours. Corners hardly move a median."""
    for leg in range(len(first)):
        for b in range(_JITTER_BINS):
            bins[b] = 0
        before, middle, count = -1, first[leg], 0
        for i in range(middle + 1, last[leg] + 1):
            if time_s[i] - time_s[middle] >= _JITTER_LAG_S - 1:
                if before >= 0:
                    bins[min(int(4 * _off_line_m(xyz, middle, before, i)), _JITTER_BINS - 1)] += 1
                    count += 1
                before, middle = middle, i
        median, seen = 0, bins[0]
        while 2 * seen < count:
            median += 1
            seen += bins[median]
        jitter_m[leg] = (median + 0.5) / 4


@kernel
def _simplify(
    xyz: Floats, first: Ints, last: Ints, tolerance_m: Floats, keep: Flags, out: Floats, offsets: Ints, length_m: Floats
) -> None:
    for leg in range(len(first)):
        start = used = offsets[leg]
        i = first[leg]
        while i <= last[leg]:
            end = i + 1
            while first[leg] < i and end < last[leg] and between_m(xyz, i, xyz, end) < 1.5 * tolerance_m[leg]:
                end += 1
            average_into(out, used, xyz, i, end)
            keep[used] = end > last[leg]
            used, i = used + 1, end

        anchor, kept = start, start
        while anchor < used - 1:
            end = anchor + 1
            while not keep[end]:
                end += 1
            farthest, farthest_m = end, tolerance_m[leg]
            for j in range(anchor + 1, end):
                off_m = _off_line_m(out, j, kept, end)
                if off_m > farthest_m:
                    farthest, farthest_m = j, off_m
            keep[farthest] = True
            if farthest == end:
                length_m[leg] += between_m(out, kept, out, end)
                anchor, kept = end, kept + 1
                for axis in range(3):
                    out[kept, axis] = out[end, axis]
        offsets[leg + 1] = kept + 1


@inlined
def _off_line_m(xyz: Floats, i: int, a: int, b: int) -> float:
    """Distance of point `i` from the segment between `a` and `b`."""
    along, span, reach = 0.0, 0.0, 0.0
    for axis in range(3):
        line, point = xyz[b, axis] - xyz[a, axis], xyz[i, axis] - xyz[a, axis]
        along, span, reach = along + line * point, span + line * line, reach + point * point
    share = min(1.0, max(0.0, along / span)) if span > 0 else 0.0
    return math.sqrt(max(0.0, reach - 2 * share * along + share * share * span))
