"""The sequential rule that every stream is put to.

A question lists candidate changes. Each week gives each candidate a log likelihood ratio against the forecast made
from all earlier weeks. The ratios are limited, as any week may be odd (Huber, 1965), and summed from each possible
onset. The evidence adds up the odds of all candidates and onsets: the Shiryaev-Roberts rule over a window.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.groups import sum_by
from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.weeks import TINY
from mobsim.support.compiled import Flags, Floats, Ints

_DECIMALS = 6  # of evidence: the digits beyond depend on the order of additions, and so on the other histories


class OnsetWindow(NamedTuple):
    """The latest weeks of a record, each of which may be the onset."""

    first: int  # as an index into the record
    before: Floats  # by onset and week of the record: 1 for the weeks before the onset
    since: Floats  # by onset and week of the window: 1 from the onset on
    prior: Floats  # by onset and history; 0 where too few weeks precede it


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
    daily: Floats  # log likelihood ratios by weekday and week of the window
    baseline: int  # the first week of the record that it is compared with
    outings: float = 0  # how many visits a week it adds, if it is about visits


class CandidateChanges(NamedTuple):
    """The changes that one question weighs: each of some options, for each series of the histories."""

    history: Ints  # by series
    # Log likelihood ratios by option, week of the window and series. If they depend on the onset, that axis comes
    # before the weeks, and those before the onset hold 0.
    weekly: Floats
    prior: Floats  # by option, onset and series; 0 rules one out
    account: Callable[[int, int, int], Account]  # of an option, an onset as a week of the record, and a series
    dispersion: Floats | None = None  # by option, onset and series; one option may stand for all
    fullness: Floats | float = 1.0  # by week and series: the part of a week's limit that applies


class Indication(NamedTuple):
    """The likeliest change among a question's candidates, in each history."""

    question: str
    evidence: Floats  # by history; minus infinity where no candidate is possible
    explain: Callable[[int], tuple[int, Account, Floats]]  # a history's onset, and what each week since says for it


def window_of(record: Record) -> OnsetWindow:
    first = max(c.BASELINE_WEEKS, record.length - c.ONSET_WEEKS)
    before = np.tri(record.length, k=-1)[first:]
    weeks_before = np.arange(first, record.length)[:, None] - record.first
    prior = np.where(weeks_before < c.SOUND_WEEKS, c.IF_EARLY, 1) * (weeks_before >= c.BASELINE_WEEKS)
    return OnsetWindow(first, before, 1 - before[:, first:], prior)


def likeliest(
    question: str, candidates: CandidateChanges, window: OnsetWindow, earliest: Ints, doubt: Floats, laxity: Floats
) -> Indication:
    """The evidence for an onset in week `earliest` of the record or later.

    `earliest` and `doubt`, which divides what every week says, are by history. `laxity` is by onset and history: the
    chance that the person was lax before it.
    """
    history, its = candidates.history, c.QUESTIONS[question]
    is_open = (window.prior > 0) & (window.first + np.arange(len(window.prior))[:, None] >= earliest)
    weekly, dispersion = candidates.weekly, candidates.dispersion
    limit = np.broadcast_to(-math.log(its.odd_week) * candidates.fullness, weekly.shape[-2:])
    if dispersion is None:
        odds = _summed(np.minimum(weekly, limit), window)
        odds *= 1 / doubt[history]
    else:
        # Dispersion is about ordinary weeks and the limit about odd ones: a week far beyond both keeps the whole limit.
        odds = np.empty(weekly.shape)
        for onset in range(len(limit)):
            np.minimum(weekly[:, onset:], limit[onset:] * dispersion[:, [onset]]).sum(axis=1, out=odds[:, onset])
        odds *= 1 / (dispersion * doubt[history])
    np.exp(odds, out=odds)
    odds *= candidates.prior
    by_onset = sum_by(history, odds.sum(axis=0), len(doubt)) * is_open * window.prior * its.if_lax**laxity
    by_onset[-c.YOUNG_WEEKS :] *= its.if_young
    total = by_onset.sum(axis=0)
    evidence = np.log(total, out=np.full(len(total), -np.inf), where=total > 0).round(_DECIMALS)

    def explain(own: int) -> tuple[int, Account, Floats]:
        """Many candidates may reach the limits. The one that fits best without them describes the change."""
        series = np.flatnonzero(history == own)
        own_odds = odds[..., series] * is_open[:, [own]]
        fit = _summed(candidates.weekly[..., series], window) + np.log(candidates.prior[..., series] + TINY)
        fit[own_odds < c.RIVAL_ODDS * own_odds.max()] = -np.inf
        # Of equal onsets the last is taken, so that an onset never reaches back over weeks that show nothing.
        fit = fit.transpose(1, 0, 2)[::-1].round(6)
        from_end, option, best = map(int, np.unravel_index(fit.argmax(), fit.shape))
        onset, best = len(fit) - 1 - from_end, int(series[best])
        says = (weekly[option] if weekly.ndim == 3 else weekly[option, onset])[onset:, best]
        if dispersion is not None:
            says = says / np.broadcast_to(dispersion, odds.shape)[option, onset, best]
        limited = np.minimum(says, limit[onset:, best]) / doubt[own]
        return window.first + onset, candidates.account(option, window.first + onset, best), limited

    return Indication(question, evidence, explain)


def _summed(weekly: Floats, window: OnsetWindow) -> Floats:
    """By option, onset and series."""
    return window.since @ weekly if weekly.ndim == 3 else weekly.sum(axis=2)


def log_ratio(done: Floats, weight: Floats | Flags, new: Floats | float, old: Floats) -> Floats:
    """What a day says for a new chance of something against the old one. `done` lies between 0 and 1."""
    yes = weight * done
    return np.asarray(yes * np.log(new / old) + (weight - yes) * np.log((1 - new) / (1 - old)))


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
    """Weighted means before and from the onset, of arrays by weekday and week."""
    totals, weights = (values * weight).sum(axis=0).tolist(), weight.sum(axis=0).tolist()
    return sum(totals[:onset]) / (sum(weights[:onset]) + TINY), sum(totals[onset:]) / (sum(weights[onset:]) + TINY)


def first_week(weight: Floats) -> int:
    """The first week that has any weight, in an array by weekday and week."""
    return int(weight.any(axis=0).argmax())
