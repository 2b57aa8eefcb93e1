"""The rule of Jonietz and Bucher (2018): a value far from the mean of the weeks before is an anomaly."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache

from mobsim.model.frames.week import Week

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


def count_place_anomalies(week: Week, before: Sequence[Week], threshold_sd: float) -> float:
    """How many places' being frequent, or not, stands out from the weeks before."""
    now, times = week.frequent_places, Counter(place for earlier in before for place in earlier.frequent_places)
    return float(
        sum(_place_score(place in now, times[place], len(before)) > threshold_sd for place in now.union(times))
    )


@cache
def _place_score(is_frequent: bool, times: int, weeks: int) -> float:
    """The score of a place that was frequent in so many of the weeks before."""
    return standard_score(is_frequent, *mean_and_deviation([1] * times + [0] * (weeks - times)))
