"""95% intervals in which a life is the independent unit, since its weeks are not."""

import math
from collections.abc import Sequence

from pydantic import BaseModel

_Z = 1.96


class Estimate(BaseModel):
    value: float
    low: float | None
    high: float | None
    count: int  # the changes or weeks behind it


def share(parts: Sequence[tuple[int, int]]) -> Estimate | None:
    """Wilson's interval for hits among trials, on fewer trials as far as hits bunch in some of the parts."""
    value, trials, variance = _ratio(parts)
    if not trials:
        return None
    independent = value * (1 - value) / trials
    worth = trials * independent / variance if variance and variance > independent else trials
    centre = (value + _Z**2 / (2 * worth)) / (1 + _Z**2 / worth)
    reach = _Z * math.sqrt(value * (1 - value) / worth + (_Z / (2 * worth)) ** 2) / (1 + _Z**2 / worth)
    return Estimate(value=value, low=max(0, centre - reach), high=min(1, centre + reach), count=trials)


def mean(parts: Sequence[tuple[int, int]]) -> Estimate | None:
    """Each part is a sum and a count of values that are never negative. A single part gives no interval."""
    value, count, variance = _ratio(parts)
    if not count:
        return None
    if variance is None:
        return Estimate(value=value, low=None, high=None, count=count)
    reach = _Z * math.sqrt(variance)
    return Estimate(value=value, low=max(0, value - reach), high=value + reach, count=count)


def _ratio(parts: Sequence[tuple[int, int]]) -> tuple[float, int, float | None]:
    """The pooled ratio, its denominator, and its variance between parts."""
    parts = [part for part in parts if part[1]]
    count = sum(size for _, size in parts)
    value = sum(amount for amount, _ in parts) / max(1, count)
    if len(parts) < 2:
        return value, count, None
    squares = sum((amount - value * size) ** 2 for amount, size in parts)
    return value, count, squares * len(parts) / (len(parts) - 1) / count**2
