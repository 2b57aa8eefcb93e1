"""The rule of Jonietz and Bucher (2018): a value far from the mean of the weeks before is an anomaly."""

import math
from collections.abc import Sequence
from functools import cache

_ROUNDING = 1e-9  # relative differences this small come from arithmetic, not from travel


def mean_and_deviation(values: Sequence[float]) -> tuple[float, float]:
    """The sample standard deviation; that of a single value is zero."""
    mean = sum(values) / len(values)
    deviation = math.sqrt(sum([(value - mean) ** 2 for value in values]) / max(1, len(values) - 1))
    return mean, deviation if deviation > _ROUNDING * abs(mean) else 0.0


def standard_score(value: float, mean: float, deviation: float) -> float:
    """At zero deviation, any difference is infinitely far."""
    if deviation:
        return abs(value - mean) / deviation
    return 0.0 if math.isclose(value, mean, rel_tol=10 * _ROUNDING) else math.inf


def count_place_anomalies(now: frozenset[int], before: Sequence[frozenset[int]], threshold_sd: float) -> float:
    """How many places' being frequent, or not, stands out. Each week is given as its frequent places."""
    earlier, weeks = [place for places in before for place in places], len(before)
    scores = [_place_score(place in now, earlier.count(place), weeks) for place in now.union(earlier)]
    return float(len([score for score in scores if score > threshold_sd]))


@cache
def _place_score(is_frequent: bool, times: int, weeks: int) -> float:
    """The score of a place that was frequent in so many of the weeks before."""
    return standard_score(is_frequent, *mean_and_deviation([1] * times + [0] * (weeks - times)))
