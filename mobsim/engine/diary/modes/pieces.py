"""Cutting paths into slow and fast pieces: the only places where the mode can change.

Whoever changes vehicle stops or walks in between. The cuts are generous, since a jam is cut out just as a walk
is; the classifier tells them apart, and pieces of one mode are joined again.
"""

from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.modes.knots import SPACING_S, Knots
from mobsim.engine.diary.paths import Paths
from mobsim.support.compiled import Flags, Floats, Ints
from mobsim.support.scans import accumulate, ranges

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
    is_sparse: Flags  # then it is a whole path

    def take(self, rows: Flags | Ints) -> "KnotSpans":
        """Some of the spans."""
        return KnotSpans._make(column[rows] for column in self)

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
    long = np.flatnonzero(paths.step_s > max_interval_s)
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
    is_cut = _cuts(knots, sparse)
    starts, ends = is_cut.copy(), is_cut
    opening, closing = knots.offsets[:-1], knots.offsets[1:] - 1
    starts[opening] = ends[closing] = True
    resumes = (
        (np.diff(week) == 0)
        & (knots.time_s[opening[1:]] - knots.time_s[closing[:-1]] <= _LONGEST_PAUSE_S)
        & (knots.apart_m(opening[1:], closing[:-1]) <= _FARTHEST_PAUSE_M)
    )
    first = np.flatnonzero(starts)
    path = knots.path_of[first]
    return KnotSpans(first, np.flatnonzero(ends), path, np.cumsum(np.append(0, ~resumes))[path], sparse[path])


def _cuts(knots: Knots, sparse: Flags) -> Flags:
    """The Viterbi path of two states, for which it is enough to know by how much riding leads after each step."""
    entry = np.minimum(_steady_speeds(knots, sparse) / _TABLE_STEP_MPS, len(_EVIDENCE) - 1).astype(np.int64)
    lead, goes_on = knots.step_s * _EVIDENCE[entry], np.ones(len(entry))
    goes_on[knots.offsets[:-1]] = 0
    accumulate(lead, goes_on, _CUT_COST)

    # A step that is in doubt goes with the next that is not. A path's last knot repeats the verdict on its last step.
    is_settled = np.abs(lead) > _CUT_COST
    is_settled[knots.offsets[1:] - 1] = True
    settled, is_cut = np.flatnonzero(is_settled), np.zeros(len(lead), bool)
    rides = lead[settled] > 0
    is_cut[settled[np.flatnonzero(rides[:-1] != rides[1:])] + 1] = True
    is_cut[knots.offsets[:-1]] = False
    return is_cut & ~sparse.repeat(np.diff(knots.offsets))


def _steady_speeds(knots: Knots, sparse: Flags) -> Floats:
    """The speed of each step. On a noisy path it is taken over the steps around it as well."""
    first, last = knots.offsets[:-1], knots.offsets[1:] - 1
    speed = knots.step_m / (knots.step_s + 1e-9)
    jitter_m = np.square(np.add.reduceat(knots.jitter, first) / (last - first))
    window_s = np.minimum(_WINDOW_S_PER_JITTER_M * jitter_m, _LONGEST_WINDOW_S)
    noisy = np.flatnonzero((window_s > 2 * SPACING_S) & ~sparse)
    step, path = ranges(first[noisy], last[noisy]), noisy.repeat((last - first)[noisy])
    step_s, time_s = knots.step_s[step], knots.time_s
    reach_s = np.maximum((window_s[path] - step_s) / 2 + 5, 0)
    more = (reach_s / np.maximum(step_s, SPACING_S)).astype(np.int64)
    start, end = np.maximum(step - more, first[path]), np.minimum(step + 1 + more, last[path])
    # The window stays clear of a silence.
    start = np.where(time_s[step] - time_s[start] > 2 * reach_s, step, start)
    end = np.where(time_s[end] - time_s[step + 1] > 2 * reach_s, step + 1, end)
    speed[step] = knots.apart_m(start, end) / (time_s[end] - time_s[start])
    return speed
