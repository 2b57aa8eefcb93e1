"""What each test looks for: the latest weeks differ from those before."""

from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from mobsim.support.compiled import Floats

Topic = Literal["whereabouts", "work", "place", "commute", "mode", "ride", "pace", "hours", "volume"]

TINY = 1e-9  # stands in for a count of zero in a denominator
ODD_WEEK = 2.3  # log odds: about one week in ten is unusual in some way, with no change behind it
_OPENING = 0.4  # of the mean move of the weeks after it


class Shift(NamedTuple):
    evidence: float  # natural log of the odds against chance
    onset: int  # the first week of the new life, as an index into the record
    topic: Topic
    subject: int = 0  # which place


@cache
def splits(weeks: int, lengths: tuple[int, ...], least_before: int) -> tuple[list[int], Floats]:
    """The onsets that windows of these lengths allow, and which weeks are in each side: by side, onset and week."""
    onsets = [weeks - length for length in lengths if weeks - length >= least_before]
    after = np.arange(weeks) >= np.array(onsets).reshape(-1, 1)
    return onsets, np.array([~after, after], float)


def lacking_weeks(weeks: int, onsets: list[int], enough: int) -> Floats:
    """By onset, as a column: how far the baseline falls short of `enough` weeks, or of the window's own length."""
    return np.array([[max(enough - onset, weeks - 2 * onset, 0.0)] for onset in onsets])


def first_moving_week(moves: Floats) -> int:
    """How many weeks open the window without showing the change, be they ordinary or unobserved."""
    ahead = (moves * np.sign(moves.sum())).tolist()
    later = (ahead[week + 1 :] for week in range(len(ahead) - 1))
    return next((i for i, rest in enumerate(later) if ahead[i] >= _OPENING * sum(rest) / len(rest)), len(ahead) - 1)


def discount_odd_weeks(evidence: float, moves: Floats, odd_week: float = ODD_WEEK) -> float:
    """Illness, a visitor or a forgotten phone can make any week odd, so each week adds `odd_week` at most.

    `moves` is how far each week of the window moved. Whichever weeks are called odd, the rest must carry their share.
    """
    if not (total := float(moves.sum())):
        return 0.0
    least, rest = evidence, 1.0
    for count, share in enumerate(sorted((moves / total).tolist(), reverse=True), 1):
        rest = max(0.0, rest - share)
        least = min(least, rest * evidence + count * odd_week)
    return least
