"""Thinning paths to knots, mean positions a few seconds apart, so that the rate of a logger matters little."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mobsim.engine.diary.paths import Paths
from mobsim.support.compiled import Floats, Ints
from mobsim.support.scans import group_points

SPACING_S = 7.5  # under 10 s, so that a logger at that rate keeps every fix even if it is a little early
_STALE_M = 0.05


@dataclass(frozen=True)
class Knots(Paths):
    """Paths of the mean position of each few seconds of fixes. A path's two ends are knots as they are."""

    row: Ints  # the first of each knot's points in the full paths

    @cached_property
    def jitter(self) -> Floats:
        """The root of the metres by which each knot lies beside the line through its neighbours; 0 at the ends."""
        before, after, across = self.step_m[:-2], self.step_m[1:-1], self.apart_m(np.s_[:-2], np.s_[2:])
        along = (before * before - after * after + across * across) / (2 * across + 1e-6)
        jitter = np.zeros(len(self.row))
        jitter[1:-1] = np.sqrt(np.sqrt(np.abs(before * before - along * along)))
        jitter[self.offsets[:-1]] = jitter[self.offsets[1:] - 1] = 0
        return jitter


def knots_of(paths: Paths) -> Knots:
    """The knots of all paths."""
    first, last = paths.offsets[:-1], paths.offsets[1:] - 1
    # A phone that has lost its signal repeats the last position, and then jumps.
    is_skipped = np.roll(paths.step_m < _STALE_M, 1)
    # A fix just beside an end would make a step too brief to show a speed.
    for end, inwards in ((first, 1), (last, -1)):
        near, other_end = end + inwards, first + last - end
        while len(near):
            is_near = (near != other_end) & (inwards * (paths.time_s[near] - paths.time_s[end]) < SPACING_S / 2)
            is_skipped[near[is_near]] = True
            near, end, other_end = near[is_near] + inwards, end[is_near], other_end[is_near]
    is_skipped[first] = is_skipped[last] = False

    means = group_points(paths.time_s, paths.axes, first, last, SPACING_S, ends_alone=True, is_skipped=is_skipped)
    return Knots(means.time_s, means.axes.T, means.offsets, means.opening)
