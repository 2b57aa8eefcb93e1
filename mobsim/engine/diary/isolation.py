"""Outliers by Isolation Forest, as in Grüner and others (2020)."""

import numpy as np

from mobsim.settings.engine import Filter
from mobsim.support.compiled import Flags, Floats


def isolated(time_s: Floats, xyz: Floats, settings: Filter) -> Flags:
    """Which of a week's fixes are outliers.

    The paper does not say what the forest sees. On positions it would isolate every rare trip, so it is given the
    detour that each fix adds between its neighbours, and the speed of that detour.
    """
    from sklearn.ensemble import IsolationForest

    outliers = np.zeros(len(time_s), bool)
    if len(time_s) < 3:
        return outliers
    step_m = np.linalg.norm(np.diff(xyz, axis=0), axis=1)
    detour_m = np.maximum(step_m[:-1] + step_m[1:] - np.linalg.norm(xyz[2:] - xyz[:-2], axis=1), 0)
    features = np.column_stack([detour_m, detour_m / (time_s[2:] - time_s[:-2])])
    forest = IsolationForest(n_estimators=settings.forest_trees, random_state=0).fit(features)
    # A spike gives its neighbours a detour too, but a smaller one.
    is_peak = detour_m >= np.maximum(np.append(0, detour_m[:-1]), np.append(detour_m[1:], 0))
    outliers[1:-1] = (
        is_peak & (detour_m > np.median(detour_m)) & (-forest.score_samples(features) > settings.forest_score)
    )
    return outliers
