"""The length of travel that was not seen: the straight line, and the detour that real travel makes from it."""

import numpy as np

from mobsim.engine.diary.paths import Paths
from mobsim.model.geodesy import geodesic_m
from mobsim.support.compiled import Floats, Ints

UNSEEN_S = 150.0  # a longer step is a stretch of its own, which was not seen

# The detour as a share of the straight line, by the speed along that line, and how much of it a step of some duration
# hides. Fitted on MobilityNet (UC Berkeley, BSD-3); `tests.benchmarks.detours` measures them.
_SPEEDS_MPS, _DETOURS = (4.0, 7.0, 14.0, 30.0, 70.0), (0.28, 0.23, 0.13, 0.08, 0.0)
_STEPS_S, _HIDDEN = (36.0, 60.0, 120.0, 300.0, 600.0), (0.0, 0.25, 0.45, 0.85, 1.0)
_SAME_SPEED, _SAME_LENGTH = 0.05, 0.002


def detours_m(paths: Paths) -> tuple[Ints, Floats, Floats]:
    """The points from which a step is long enough to hide a bend, with its straight length and its detour."""
    step_s = np.diff(paths.time_s, append=0.0)
    step_s[paths.offsets[1:] - 1] = 0
    rows = np.flatnonzero(step_s > _STEPS_S[0])
    straight_m = geodesic_m(paths.xyz[rows], paths.xyz[rows + 1])
    speed_mps = straight_m / step_s[rows]
    share = np.interp(speed_mps, _SPEEDS_MPS, _DETOURS) * np.interp(step_s[rows], _STEPS_S, _HIDDEN)

    # Who goes just as fast before and after a lone silence has had no time for a detour.
    keeps_speed = np.ones(len(rows), bool)
    for side in (rows - 1, np.minimum(rows + 1, len(step_s) - 2)):
        side_m = np.linalg.norm(paths.xyz[side + 1] - paths.xyz[side], axis=1)
        is_steady = np.abs(side_m - speed_mps * step_s[side]) < _SAME_SPEED * side_m
        keeps_speed &= is_steady & (step_s[side] < step_s[rows] / 4)
    # Nor has anyone whose fixes all lie on one line.
    path = np.searchsorted(paths.offsets, rows, "right") - 1
    direct_m = geodesic_m(paths.xyz[paths.offsets[path]], paths.xyz[paths.offsets[path + 1] - 1])
    is_direct = np.abs(np.bincount(path, straight_m)[path] - direct_m) < _SAME_LENGTH * direct_m
    is_direct &= np.bincount(path)[path] >= 3
    return rows, straight_m, straight_m * share * ~(keeps_speed | is_direct)
