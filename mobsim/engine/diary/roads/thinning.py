"""Turns fixes into the observations that are matched: fewer and steadier."""

import math
from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.paths import LegSpans, Paths
from mobsim.model.geodesy import between_m
from mobsim.support.compiled import Floats, Ints, kernel

_FASTEST_MPS = 110.0  # on land
_HARDEST_ACCELERATION_MPS2 = 4.0
_SLACK_M = 25.0  # for noise, in judging whether a fix was within reach
_INDEPENDENT_S = 20.0  # fixes that follow each other sooner share their error
_SPARSITY_RANGE = 0.2, 10.0
_STEADY_M = 3.0  # scatter that needs no averaging
_WILDEST_BEND_M = 100.0  # so that one outlier does not pass for scatter
_BEND_PER_SCATTER = 3.07  # the mean length of a second difference of white noise in the plane


class Observations(NamedTuple):
    xyz: Floats
    row: Ints  # of the paths. The ends of legs are always kept
    sparsity: Floats  # the time since the fix before; from 1 on, their errors are independent


def observations_of(paths: Paths, legs: LegSpans, spacing_m: float) -> Observations:
    """Thin each leg's fixes to about `spacing_m` apart, averaging scattered ones and dropping outliers."""
    size = len(paths.time_s)
    xyz, row = np.empty((size, 3)), np.empty(size, np.int64)
    count = _thin(paths.time_s, paths.xyz, legs.first, legs.last, float(spacing_m), xyz, row)
    row = row[:count]
    sparsity = np.clip((paths.time_s[row] - paths.time_s[row - 1]) / _INDEPENDENT_S, *_SPARSITY_RANGE)
    starts = np.searchsorted(row, paths.offsets)
    sparsity[starts[:-1]] = 1  # nothing else tells where a path begins and ends
    sparsity[starts[1:] - 1] = np.maximum(sparsity[starts[1:] - 1], 1)
    return Observations(xyz[:count], row, sparsity)


@kernel
def _thin(time_s: Floats, xyz: Floats, first: Ints, last: Ints, spacing_m: float, out: Floats, row: Ints) -> int:
    count = 0
    for leg in range(len(first)):
        start, end = first[leg], last[leg]
        most_fixes = (_scatter_m(xyz, start, end) / _STEADY_M) ** 2
        i = ahead = start + (count > 0 and row[count - 1] == start)
        speed_mps, seen_s = _FASTEST_MPS, time_s[start]
        while i <= end:
            # Scattered fixes are averaged, for as long as the person takes to cover the spacing.
            stop = i + 1
            if start < i < end and most_fixes >= 2:
                while ahead < end and time_s[ahead] - time_s[i] < _INDEPENDENT_S:
                    ahead += 1
                covered = spacing_m / max(between_m(xyz, i, xyz, ahead), spacing_m, 1.0)
                until_s = time_s[i] + min(covered * (time_s[ahead] - time_s[i]), _INDEPENDENT_S)
                while stop < end and stop - i < most_fixes and time_s[stop] < until_s:
                    stop += 1
            for axis in range(3):
                total = 0.0
                for j in range(i, stop):
                    total += xyz[j, axis]
                out[count, axis] = total / (stop - i)
            row[count] = i
            if start < i < end:
                step_m, elapsed_s = between_m(out, count - 1, out, count), time_s[stop - 1] - seen_s
                reach_m = (speed_mps + _HARDEST_ACCELERATION_MPS2 * elapsed_s / 2) * elapsed_s
                if step_m <= reach_m + spacing_m + _SLACK_M:  # else it is an outlier
                    speed_mps, seen_s = step_m / (time_s[stop - 1] - time_s[row[count - 1]]), time_s[stop - 1]
                    count += step_m >= spacing_m
            else:
                count += 1
            i = stop
    return count


@kernel
def _scatter_m(xyz: Floats, start: int, end: int) -> float:
    total = 0.0
    for i in range(start + 1, end):
        squares = 0.0
        for axis in range(3):
            squares += (xyz[i - 1, axis] - 2 * xyz[i, axis] + xyz[i + 1, axis]) ** 2
        total += min(math.sqrt(squares), _WILDEST_BEND_M)
    return total / max(end - start - 1, 1) / _BEND_PER_SCATTER
