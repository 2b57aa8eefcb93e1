"""The length of travel that was not seen: the straight line, and the detour that real travel makes from it."""

import numpy as np

from mobsim.engine.diary.paths import Paths
from mobsim.model.geodesy import geodesic_m
from mobsim.support.compiled import Floats, Ints

UNSEEN_S = 150.0  # a longer step is a stretch of its own, which was not seen

# The detour as a share of the straight line, by the speed along that line, and how much of it a step of some duration
# hides. Fitted on MobilityNet (UC Berkeley, BSD-3); `tests.benchmarks.detours` measures them.
_SPEEDS_MPS, _DETOURS = (4.0, 7.0, 14.0, 30.0, 70.0), (0.24, 0.185, 0.115, 0.07, 0.0)
_STEPS_S, _HIDDEN = (20.0, 60.0, 120.0, 300.0, 600.0), (0.0, 0.2, 0.36, 0.8, 1.0)
_SEEN, _LEFT = (0.15, 0.5), (1.0, 0.35)  # the share of its trip's time that was seen, and how much that leaves
_SAME_SPEED, _SAME_LENGTH = 0.05, 0.001


def detours_m(paths: Paths) -> tuple[Ints, Floats, Floats]:
    """The points from which a step is long enough to hide a bend, with its straight length and its detour."""
    first, last = paths.offsets[:-1], paths.offsets[1:] - 1
    step_s, step_m = paths.step_s, paths.step_m.copy()
    rows = np.flatnonzero(step_s > _STEPS_S[0])
    step_m[rows] = straight_m = geodesic_m(paths.at(rows), paths.at(rows + 1))
    speed_mps = straight_m / step_s[rows]
    share = np.interp(speed_mps, _SPEEDS_MPS, _DETOURS) * np.interp(step_s[rows], _STEPS_S, _HIDDEN)

    # Who goes just as fast before and after a lone silence has had no time for a detour.
    sides = rows + np.array([[-1], [1]])
    is_steady = np.abs(step_m[sides] - speed_mps * step_s[sides]) < _SAME_SPEED * step_m[sides]
    keeps_speed = (is_steady & (step_s[sides] < step_s[rows] / 4)).all(axis=0)
    # Nor has anyone whose fixes all lie on one line.
    direct_m = geodesic_m(paths.at(first), paths.at(last))
    total_m, longest_m = np.add.reduceat(step_m, first), np.maximum.reduceat(step_m, first)
    is_direct = (total_m - direct_m < _SAME_LENGTH * (total_m - longest_m)) & (last - first > 1)
    # A stretch of a trip that is otherwise seen hides fewer turns than the whole way from door to door.
    path = paths.path_of[rows]
    seen = 1 - np.bincount(path, step_s[rows])[path] / (paths.time_s[last] - paths.time_s[first])[path]
    return rows, straight_m, straight_m * share * np.interp(seen, _SEEN, _LEFT) * ~(keeps_speed | is_direct[path])
