"""What each test looks for: the latest weeks differ from those before."""

from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from mobsim.compiled import Floats

LEAST_BASELINE_WEEKS = 2


class Shift(NamedTuple):
    evidence: float  # natural log of the odds against chance
    onset: int  # the first week of the new life, as an index into the record
    topic: Literal["whereabouts", "place", "commute", "mode", "volume"]
    subject: int = 0  # which place or mode


@cache
def splits(weeks: int, lengths: tuple[int, ...]) -> tuple[list[int], Floats]:
    """The onsets that windows of these lengths allow, and which weeks are in each side: by side, onset and week."""
    onsets = [weeks - length for length in lengths if weeks - length >= LEAST_BASELINE_WEEKS]
    after = np.arange(weeks) >= np.array(onsets).reshape(-1, 1)
    return onsets, np.array([~after, after], float)


def student_evidence(ratio: Floats, freedom: Floats) -> Floats:
    """The log-likelihood ratio of a squared t statistic: half of it, less as the variance is less well known."""
    return freedom / 2 * np.log1p(ratio / freedom)


def discount_odd_weeks(evidence: float, moves: Floats, odd_week: float) -> float:
    """Illness, a visitor or a forgotten phone can make any week odd, so each week adds `odd_week` at most.

    `moves` is how far each week of the window moved. What is left without the largest must carry the rest.
    """
    total = float(moves.sum())
    if not total:
        return 0.0
    shares = np.sort(moves / total)[::-1]
    without_largest = np.maximum(1 - shares.cumsum(), 0) * evidence + odd_week * np.arange(1, len(moves) + 1)
    return min(evidence, float(without_largest.min()))
