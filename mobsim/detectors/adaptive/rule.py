"""The sequential rule that every stream is put to.

A question lists candidate changes. Each week gives each candidate a log likelihood ratio against the forecast made
from all earlier weeks. The ratios are limited, as any week may be odd (Huber, 1965), and summed from each possible
onset. The evidence adds up the odds of all candidates and onsets: the Shiryaev-Roberts rule over a window.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.record import TINY
from mobsim.support.compiled import Flags, Floats


class OnsetWindow(NamedTuple):
    """The latest weeks of a record, each of which may be the onset."""

    first: int  # as an index into the record
    before: Floats  # by onset and week of the record: 1 for the weeks before the onset
    since: Floats  # by onset and week of the window: 1 from the onset on
    prior: Floats  # by onset


class Difference(NamedTuple):
    """A row of evidence, before it is scored."""

    subject: str
    before: float
    after: float
    unit: str
    site: int | None = None


class Account(NamedTuple):
    """What one candidate means."""

    kind: str
    differences: Sequence[Difference]
    daily: Floats  # log likelihood ratios by week of the window and weekday
    baseline: int  # the first week of the record that it is compared with
    outings: float = 0  # how many visits a week it adds, if it is about visits


class CandidateChanges(NamedTuple):
    """The changes that one question weighs."""

    weekly: Floats  # log likelihood ratios by week of the window and candidate, or by onset, week and candidate
    prior: Floats  # by onset and candidate; 0 rules one out
    account: Callable[[int, int], Account]  # of a candidate, given the onset as a week of the record
    dispersion: Floats | None = None  # by onset and candidate
    fullness: Floats | float = 1.0  # by week and candidate: the part of a week's limit that applies


class Indication(NamedTuple):
    """The likeliest change among a question's candidates."""

    question: str
    evidence: float
    explain: Callable[[], tuple[int, Account, Floats]]  # its onset in the record, and what each week since says for it


@cache
def window_of(weeks: int) -> OnsetWindow:
    """The window of a record of so many weeks."""
    first = max(c.BASELINE_WEEKS, weeks - c.ONSET_WEEKS)
    before = np.tri(weeks, k=-1)[first:]
    return OnsetWindow(
        first, before, 1 - before[:, first:], np.where(before.sum(axis=1) < c.SOUND_WEEKS, c.IF_EARLY, 1)
    )


def likeliest(
    question: str, candidates: CandidateChanges, window: OnsetWindow, earliest: int, doubt: float, laxity: Floats
) -> Indication | None:
    """The evidence for an onset in week `earliest` of the record or later, if any candidate is possible.

    `doubt` divides what every week says. `laxity` is by onset: the chance that the person was lax before it.
    """
    # Dispersion is about ordinary weeks and the limit about odd ones, so a week far beyond both keeps the whole limit.
    weekly = candidates.weekly if candidates.dispersion is None else candidates.weekly / candidates.dispersion[:, None]
    weekly = np.minimum(weekly, -math.log(c.QUESTIONS[question].odd_week) * candidates.fullness) / doubt
    odds = np.exp(_summed(weekly, window)) * candidates.prior
    odds[: max(0, earliest - window.first)] = 0
    by_onset = (odds.sum(axis=1) * window.prior * c.QUESTIONS[question].if_lax ** laxity).tolist()
    if not any(by_onset):
        return None
    total = sum(by_onset[: -c.YOUNG_WEEKS]) + c.QUESTIONS[question].if_young * sum(by_onset[-c.YOUNG_WEEKS :])

    def explain() -> tuple[int, Account, Floats]:
        """Many candidates may reach the limits. The one that fits best without them describes the change."""
        is_rival = odds >= c.RIVAL_ODDS * odds.max()
        fit = np.where(is_rival, _summed(candidates.weekly, window) + np.log(candidates.prior + TINY), -np.inf)
        # Of equal onsets the last is taken, so that an onset never reaches back over weeks that show nothing.
        from_end, best = divmod(int(fit[::-1].round(6).argmax()), fit.shape[1])
        onset = len(fit) - 1 - from_end
        limited = (weekly if weekly.ndim == 2 else weekly[onset])[onset:, best]
        return window.first + onset, candidates.account(window.first + onset, best), limited

    return Indication(question, math.log(total), explain)


def _summed(weekly: Floats, window: OnsetWindow) -> Floats:
    """By onset and candidate."""
    return window.since @ weekly if weekly.ndim == 2 else (window.since[:, None] @ weekly)[:, 0]


def log_ratio(done: Floats, weight: Floats | Flags, new: Floats | float, old: Floats) -> Floats:
    """What a day says for a new chance of something against the old one. `done` lies between 0 and 1."""
    return np.asarray(weight * (done * np.log(new / old) + (1 - done) * np.log((1 - new) / (1 - old))))


def dispersion_of(done: Floats, days: Floats, window: OnsetWindow) -> Floats:
    """By onset and series: how much more the baseline's weeks vary than independent days would, and at least 1.

    Both arguments are weekly totals, by week and series.
    """
    total, all_days, weeks = window.before @ done, window.before @ days + TINY, window.before @ (days > 0)
    squares = window.before @ (np.square(done) / (days + TINY)) - np.square(total) / all_days
    rate = (total + 1) / (all_days + 2)
    ratio = (squares / (rate * (1 - rate)) + c.DISPERSION_WEEKS) / (np.maximum(weeks - 1, 0) + c.DISPERSION_WEEKS)
    return np.asarray(np.maximum(ratio, 1))


def means_around(values: Floats | Flags, weight: Floats | Flags, onset: int) -> tuple[float, float]:
    """Weighted means before and from the onset, of arrays by week and weekday."""
    totals, weights = (values * weight).sum(axis=1).tolist(), weight.sum(axis=1).tolist()
    return sum(totals[:onset]) / (sum(weights[:onset]) + TINY), sum(totals[onset:]) / (sum(weights[onset:]) + TINY)


def first_week(weight: Floats | Flags) -> int:
    """The first week that has any weight."""
    return int(weight.argmax() if weight.dtype == bool else (weight > 0).argmax()) // 7
