"""Cutting paths into slow and fast pieces: the only places where the mode can change.

Whoever changes vehicle stops or walks in between. The cuts are generous, since a jam is cut out just as a walk
is; the classifier tells them apart, and pieces of one mode are joined again.
"""

from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.modes.knots import Knots, chord_m
from mobsim.engine.diary.paths import Paths
from mobsim.support.compiled import Flags, Floats, Ints, kernel

# Evidence for riding that each second at a speed gives. Standing says little, as vehicles do it too.
_SPEEDS_MPS = (0.0, 0.4, 0.8, 1.7, 2.2, 3.0, 5.0, 12.0)
_FOR_RIDING = (-0.35, -0.4, -1.0, -1.0, 0.0, 1.0, 2.0, 4.0)
_CUT_COST = 30.0
_TABLE_STEP_MPS = 0.05
_EVIDENCE = np.interp(np.arange(0, _SPEEDS_MPS[-1], _TABLE_STEP_MPS), _SPEEDS_MPS, _FOR_RIDING)
_WINDOW_S_PER_JITTER_M = 4.0  # speed is taken over a time in which noise adds about half a metre a second
_LONGEST_WINDOW_S = 70.0
_FEWEST_STEPS = 2
_LONGEST_PAUSE_S, _FARTHEST_PAUSE_M = 1200.0, 300.0


class KnotSpans(NamedTuple):
    """Stretches from knot `first` to knot `last`, which cover their paths in order. Neighbours share a knot."""

    first: Ints
    last: Ints
    path: Ints
    journey: Ints  # paths with only a pause between them, such as a wait for the bus, are one journey

    def take(self, rows: Flags | Ints) -> "KnotSpans":
        """Some of the spans."""
        return KnotSpans(*(column[rows] for column in self))

    def merged(self, mode: Ints) -> tuple["KnotSpans", Ints]:
        """Neighbours of one mode as one span, and the first part of each."""
        heads = np.flatnonzero(np.diff(self.path, prepend=-1) | np.diff(mode, prepend=0))
        return self.take(heads)._replace(last=self.last[np.append(heads[1:], len(mode)) - 1]), heads

    def changed_from(self, pieces: "KnotSpans", heads: Ints) -> Flags:
        """After `pieces.merged`: which spans are in a journey where something was merged."""
        return np.isin(self.journey, np.delete(pieces.journey, heads))


def sparse_paths(paths: Paths, max_interval_s: float) -> Flags:
    """Which paths have too few fixes to show halts and changes of vehicle.

    Only steps between fixes count: the time of a stay's centre, at either end, is an estimate.
    """
    first, last = paths.offsets[:-1] + 1, paths.offsets[1:] - 2
    long = np.flatnonzero(np.diff(paths.time_s) > max_interval_s)
    long_steps = np.searchsorted(long, last) - np.searchsorted(long, first)
    sparse: Flags = last - first - long_steps < np.maximum(long_steps, _FEWEST_STEPS)
    return sparse


def cut_pieces(knots: Knots, week: Ints, sparse: Flags) -> KnotSpans:
    """The slow and fast pieces of each path.

    Args:
        knots: The paths.
        week: Numbers each path's person and week. A journey stays within one, as the next may not be known yet.
        sparse: The paths that are left whole.
    """
    size = len(knots.time_s)
    is_cut = np.zeros(size, bool)
    _cut(knots.time_s, knots.xyz, knots.jitter, knots.offsets, _EVIDENCE, np.empty(size), is_cut)
    is_cut &= ~np.repeat(sparse, np.diff(knots.offsets))
    starts, ends = is_cut.copy(), is_cut
    opening, closing = knots.offsets[:-1], knots.offsets[1:] - 1
    starts[opening] = ends[closing] = True
    resumes = (
        (np.diff(week) == 0)
        & (knots.time_s[opening[1:]] - knots.time_s[closing[:-1]] <= _LONGEST_PAUSE_S)
        & (np.linalg.norm(knots.xyz[opening[1:]] - knots.xyz[closing[:-1]], axis=1) <= _FARTHEST_PAUSE_M)
    )
    first = np.flatnonzero(starts)
    path = np.searchsorted(closing, first)
    return KnotSpans(first, np.flatnonzero(ends), path, np.cumsum(np.append(0, ~resumes))[path])


@kernel
def _cut(
    time_s: Floats, xyz: Floats, jitter: Floats, offsets: Ints, evidence: Floats, lead: Floats, is_cut: Flags
) -> None:
    """The Viterbi path of two states, for which it is enough to know by how much riding leads."""
    for path in range(len(offsets) - 1):
        first, last = offsets[path], offsets[path + 1] - 1
        total = 0.0
        for i in range(first, last):
            total += jitter[i]
        mean = total / (last - first)
        window_s = min(_WINDOW_S_PER_JITTER_M * mean * mean, _LONGEST_WINDOW_S)
        carried = 0.0
        for i in range(first, last):
            step_s = time_s[i + 1] - time_s[i]
            a, b, reach_s = i, i + 1, (window_s - step_s) / 2 + 5
            while a > first and time_s[i] - time_s[a - 1] <= reach_s:
                a -= 1
            while b < last and time_s[b + 1] - time_s[i + 1] <= reach_s:
                b += 1
            entry = chord_m(xyz, a, b) / ((time_s[b] - time_s[a]) * _TABLE_STEP_MPS)
            lead[i] = carried + step_s * evidence[int(entry) if 0 <= entry < len(evidence) else -1]
            carried = max(-_CUT_COST, min(lead[i], _CUT_COST))
        rides = carried > 0
        for i in range(last - 2, first - 1, -1):
            if abs(lead[i]) > _CUT_COST and (lead[i] > 0) != rides:
                is_cut[i + 1], rides = True, not rides
