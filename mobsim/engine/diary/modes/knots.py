"""Thinning paths to knots, mean positions a few seconds apart, so that the rate of a logger matters little."""

import math
from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.paths import Paths
from mobsim.support.compiled import Floats, Ints, kernel

_SPACING_S = 7.5  # under 10 s, so that a logger at that rate keeps every fix even if it is a little early
_STALE_M = 0.05


class Knots(NamedTuple):
    """The mean position of each few seconds of fixes. A path's two ends are knots as they are."""

    time_s: Floats
    xyz: Floats
    row: Ints  # the point of the paths at which a leg is cut, if it is cut here
    step_m: Floats  # to the next knot of the path
    jitter: Floats  # root of the metres by which a knot lies beside the line through its neighbours
    offsets: Ints  # as in `Paths`


def knots_of(paths: Paths) -> Knots:
    """The knots of all paths."""
    room, offsets = len(paths.time_s), paths.offsets.copy()
    time_s, xyz, row = np.empty(room), np.empty((room, 3)), np.empty(room, np.int64)
    step_m, jitter = np.zeros(room), np.zeros(room)
    _average(paths.time_s, paths.xyz, paths.offsets, time_s, xyz, row, step_m, jitter, offsets)
    size = offsets[-1]
    return Knots(time_s[:size], xyz[:size], row[:size], step_m[:size], jitter[:size], offsets)


@kernel
def chord_m(xyz: Floats, i: int, j: int) -> float:
    """The straight distance between two rows."""
    dx, dy, dz = xyz[i, 0] - xyz[j, 0], xyz[i, 1] - xyz[j, 1], xyz[i, 2] - xyz[j, 2]
    return math.sqrt(dx * dx + dy * dy + dz * dz)


@kernel
def _average(
    time_s: Floats,
    xyz: Floats,
    offsets: Ints,
    knot_s: Floats,
    knot_xyz: Floats,
    row: Ints,
    step_m: Floats,
    jitter: Floats,
    knot_offsets: Ints,
) -> None:
    size = 0
    for path in range(len(offsets) - 1):
        first, last = offsets[path], offsets[path + 1] - 1
        opened_s, opened, count = -math.inf, first, 0
        t = x = y = z = 0.0
        for i in range(first, last + 1):
            if first < i < last:
                # A phone that has lost its signal repeats the last position, and then jumps.
                is_stale = chord_m(xyz, i - 1, i) < _STALE_M
                if is_stale or time_s[i] - time_s[first] < _SPACING_S / 2 or time_s[last] - time_s[i] < _SPACING_S / 2:
                    continue
            if opened == first or i == last or time_s[i] - opened_s >= _SPACING_S:
                size += 1
                opened_s, opened, count = time_s[i], i, 0
                t = x = y = z = 0.0
            count += 1
            t, x, y, z = t + time_s[i] - opened_s, x + xyz[i, 0], y + xyz[i, 1], z + xyz[i, 2]
            share, k = 1 / count, size - 1
            knot_s[k], row[k] = opened_s + t * share, (opened + i) // 2
            knot_xyz[k, 0], knot_xyz[k, 1], knot_xyz[k, 2] = x * share, y * share, z * share
        knot_offsets[path + 1] = size

        for k in range(knot_offsets[path], size - 1):
            after = step_m[k] = chord_m(knot_xyz, k, k + 1)
            if k > knot_offsets[path]:
                before, across = step_m[k - 1], chord_m(knot_xyz, k - 1, k + 1)
                along = (before * before - after * after + across * across) / (2 * across + 1e-6)
                jitter[k] = math.sqrt(math.sqrt(abs(before * before - along * along)))
