"""The shape and length of legs, with the GPS noise taken out."""

import math
from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.detours import UNSEEN_S, detours_m
from mobsim.engine.diary.paths import LegSpans, Paths
from mobsim.model.geodesy import average_into, between_m, to_degrees
from mobsim.settings.engine import Legs
from mobsim.support.compiled import Flags, Floats, Ints, kernel

_JITTER_LAG_S = 10.0
_JITTER_BINS = 64  # of a quarter metre


class Shapes(NamedTuple):
    """Leg `k` has the points `degrees[offsets[k]:offsets[k + 1]]`."""

    degrees: Floats
    is_unseen: Flags  # the way from this point to the next
    offsets: Ints
    distance_m: Floats
    inferred_m: Floats


def shapes_of(paths: Paths, legs: LegSpans, settings: Legs) -> Shapes:
    """What was seen of each leg with the noise taken out, and the best estimate of what was not."""
    rows, straight_m, detour_m = detours_m(paths)
    is_unseen = paths.time_s[rows + 1] - paths.time_s[rows] > UNSEEN_S
    unseen = rows[is_unseen]

    # An unseen step is a piece of its own, so that its ends stay where they are.
    starts = np.zeros(len(paths.time_s), bool)
    starts[legs.first] = starts[unseen] = starts[unseen + 1] = True
    starts[paths.offsets[1:] - 1] = False
    first = np.flatnonzero(starts)
    leg = np.searchsorted(legs.first, first, "right") - 1
    last = np.minimum(np.append(first[1:], len(starts)), legs.last[leg])
    xyz, offsets, length_m = _simplified(paths, first, last, settings)
    unseen_piece = np.searchsorted(first, unseen)
    length_m[unseen_piece] = straight_m[is_unseen]

    leg_of_step, count = np.searchsorted(legs.first, rows, "right") - 1, len(legs.first)
    distance_m = np.bincount(leg, length_m, count) + np.bincount(leg_of_step, detour_m, count)
    inferred_m = np.bincount(leg_of_step, detour_m + straight_m * is_unseen, count)
    starts_unseen, is_drawn = np.zeros(len(xyz), bool), np.ones(len(xyz), bool)
    starts_unseen[offsets[unseen_piece]] = True
    is_drawn[offsets[1:-1][np.diff(leg) == 0] - 1] = False  # pieces of one leg share a point
    points = np.bincount(leg, np.diff(offsets) - 1, count).astype(np.int64) + 1
    return Shapes(
        to_degrees(xyz[is_drawn]),
        starts_unseen[is_drawn],
        np.append(0, np.cumsum(points)),
        distance_m,
        np.minimum(inferred_m, distance_m),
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


@kernel
def _off_line_m(xyz: Floats, i: int, a: int, b: int) -> float:
    """Distance of point `i` from the segment between `a` and `b`."""
    along, span, reach = 0.0, 0.0, 0.0
    for axis in range(3):
        line, point = xyz[b, axis] - xyz[a, axis], xyz[i, axis] - xyz[a, axis]
        along, span, reach = along + line * point, span + line * line, reach + point * point
    share = min(1.0, max(0.0, along / span)) if span > 0 else 0.0
    return math.sqrt(max(0.0, reach - 2 * share * along + share * share * span))
