"""Transport modes."""

import numpy as np

from mobsim.paths import LegSpans, Paths
from mobsim.settings import Settings
from mobsim.vocabulary import MODES

_TOP_SPEEDS_MPS = {"walk": 2.5, "bike": 7.5, "car": 42.0, "train": 100.0, "plane": np.inf}
_SPARSE_S = 300


def split_by_mode(paths: Paths, settings: Settings) -> LegSpans:
    """One leg per path, named by the speed that it keeps up."""
    first, last = paths.offsets[:-1], paths.offsets[1:] - 1
    modes = []
    for start, end in zip(first, last + 1, strict=True):
        interval_s = np.diff(paths.time_s[start:end])
        speed = np.quantile(np.linalg.norm(np.diff(paths.xyz[start:end], axis=0), axis=1) / interval_s, 0.75)
        mode = next(mode for mode, top in _TOP_SPEEDS_MPS.items() if speed <= top)
        sparse = (len(interval_s) < 3 or np.median(interval_s) > _SPARSE_S) and mode != "plane"
        modes.append(MODES.index("unknown" if sparse else mode))
    return LegSpans(first, last, np.array(modes))
