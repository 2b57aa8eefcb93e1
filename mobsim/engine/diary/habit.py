"""A phone's habits: how often it reports, and where and for how long it falls silent while the person rests."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.masts import MAST
from mobsim.engine.diary.noise import INTERVAL_BINS
from mobsim.engine.diary.stays import STAY
from mobsim.engine.diary.track import Records, joined_records, squares_m2
from mobsim.model.weeks import DAY_S, HOUR_S
from mobsim.settings.engine import Gaps
from mobsim.support.compiled import Flags, Floats, Ints

SPARSE_S = 200.0

_FEWEST_INTERVALS = 5  # fewer are no rhythm
_EARLIER_INTERVALS = 10  # what earlier weeks count for: they give the rhythm only to a week with few fixes
_HEAVIEST_STEP_S, _LONGEST_CYCLE_S = 400.0, 1900.0
_STRAY_SHARE = 0.04
_KEPT_MASTS = 32
_KEPT_RESTS = 100  # about five weeks
_TELLING_S = 1800.0  # a shorter rest does not show whether the phone falls silent
_LONG_S = 6 * HOUR_S  # only such rests tell a phone that sleeps from one that dozes
_SAME_PLACE_M = 120.0
_SOON_S, _AT_ONCE_S = HOUR_S, 420.0  # from the arrival to the first silence
_SILENT = 0.4  # the share of a silent rest that its silences cover
_WHOLLY = 0.7  # and of a wholly silent one that a single silence does
# An outage starts and ends at any time. So the less a silence looks like chance, the fewer like it are needed: the
# share of silent rests for one that spans its rest exactly, one that starts soon after the arrival, and any other.
_SPANNING_SHARE, _EARLY_SHARE, _LATE_SHARE = 0.15, 0.5, 0.75
_UNKNOWN_PLACE_SHARE = 0.25
_LONGEST_VISIT_S = 14 * HOUR_S
_KNOWN_PERSON_S, _KNOWN_PLACE_RESTS = 12 * DAY_S, 5  # the rests that show how long someone stays
_TIMES_LONGEST = 3.0  # with less, many a first quiet weekend would be a gap
_CHANGE_EVIDENCE = 10.0  # log likelihood ratio
_PROMPT_S, _LONGEST_LAG_S = 120.0, 1200.0  # from a departure to the next fix

_Bins = list[tuple[float, float]]  # the number of steps and their mean interval, from short to long


@dataclass
class Habit:
    """All that is remembered of a phone."""

    # Fading counts, laid out as `noise.read_track` fills them.
    intervals: Floats = field(default_factory=lambda: np.zeros((2, 2, INTERVAL_BINS)))
    masts: Records = field(default_factory=lambda: np.zeros(_KEPT_MASTS, MAST))
    # The stays that there would be if every silence were one, in parts. Joining them waits until they are needed.
    rest_parts: list[Records] = field(default_factory=lambda: [np.zeros(0, STAY)])

    def fade(self) -> None:
        """Make room for a new week's intervals."""
        for bins in (self.intervals[0], self.intervals[1]):
            if (count := sum(bins[0].tolist())) > _EARLIER_INTERVALS:
                bins /= count / _EARLIER_INTERVALS

    def rests(self) -> Records:
        """The latest rests that are over, and long enough to tell."""
        rests = joined_records(self.rest_parts)
        self.rest_parts = [_telling(rests)[-_KEPT_RESTS:]]
        return self.rest_parts[0]


class Rhythm(NamedTuple):
    """A phone's usual intervals between fixes; 0 while unknown."""

    still_s: float
    moving_s: float


class Allowance(NamedTuple):
    """What a phone's habit explains, for each of a week's rests."""

    silence_s: Floats  # the longest silence; 0 where the phone is expected to report
    lag_s: Floats  # how late it may notice the departure
    sleeps: Flags  # the phone is silent wherever the person rests
    lacks_signal: Flags  # or only in some buildings, and here it fell silent at the door


def rhythm_of(habit: Habit) -> Rhythm:
    """The phone's usual intervals. They go by time, not by count: a logger that reports in bursts has its pauses."""
    every, moving = (
        [(count, total_s / count) for count, total_s in zip(*bins, strict=True) if count]
        for bins in habit.intervals.tolist()
    )
    still_s = _interval_s(every, 0.5, math.inf, _FEWEST_INTERVALS)
    # Tunnels and short stays pass for long steps on the move, so there the short ones are favoured.
    moving_s = min(still_s, _interval_s(moving, 0.75, _HEAVIEST_STEP_S, 0) or still_s)
    # But pauses that are all alike, and common on the move too, are a duty cycle.
    if not max(4 * moving_s, SPARSE_S) < still_s < _LONGEST_CYCLE_S:
        return Rhythm(still_s, moving_s)
    # So are they if quick steps are too few to be trips: a sparse phone takes a stray extra fix now and then.
    is_rarely_quick = sum(n for n, mean_s in every if mean_s < still_s / 4) < _STRAY_SHARE * sum(n for n, _ in every)
    is_cycle = _share_near(every, still_s) > 0.6 and (is_rarely_quick or _share_near(moving, still_s) > 0.25)
    return Rhythm(still_s, still_s if is_cycle else moving_s)


def _interval_s(bins: _Bins, longer_share: float, heaviest_s: float, fewest: int) -> float:
    """The interval above which lie this share of the time and this many steps. No step counts over `heaviest_s`."""
    left_s, seen = longer_share * sum([count * min(mean_s, heaviest_s) for count, mean_s in bins]), 0.0
    for count, mean_s in reversed(bins):
        left_s, seen = left_s - count * min(mean_s, heaviest_s), seen + count
        if left_s <= 0 and seen >= fewest:
            return mean_s
    return 0.0


def _share_near(bins: _Bins, interval_s: float) -> float:
    near_s = sum(count * mean_s for count, mean_s in bins if abs(mean_s - interval_s) < interval_s / 4)
    return near_s / sum(count * mean_s for count, mean_s in bins)


def tolerated_s(interval_s: float, settings: Gaps) -> float:
    """The longest silence that needs no explanation, on a phone with this interval."""
    scaled = min(settings.limit_intervals * interval_s, settings.max_limit_s)
    return settings.limit_s or max(settings.min_limit_s, scaled, 3 * interval_s)


class _Evidence:
    """Rests that are long enough to show what the phone does, in order of time."""

    def __init__(self, rests: Records) -> None:
        self.rests = rests = _telling(rests)
        self.duration_s = duration_s = rests["finished_at"] - rests["started_at"]
        self.is_silent = rests["silent_s"] > _SILENT * duration_s
        self.is_early = self.is_silent & (rests["silent_from"] - rests["started_at"] <= _SOON_S)
        self.is_whole = self.is_early & (rests["longest_silence_s"] >= _WHOLLY * duration_s)
        # The habit changes where the phone begins or ceases to fall silent, or to do so wholly.
        long = np.flatnonzero(self.is_early & (duration_s >= _LONG_S))
        cuts = np.array(sorted({*self._changes_of_phone(), *long[_changes(self.is_whole[long])]}), np.int64)
        cuts -= self.is_silent[cuts - 1] & ~self.is_early[cuts - 1]  # it changed in the middle of that rest
        self._changed_at = rests["started_at"][cuts]
        self.era = self.era_of(rests)

    def _changes_of_phone(self) -> list[int]:
        """New silences at one place alone, such as those of a battery that dies each night, are no new phone."""
        cuts = []
        for start, end in pairwise([*_changes(self.is_early), len(self.rests)]):
            rests, is_early = self.rests[start:end], self.is_early[start:end]
            silent = rests.compress(is_early & (rests["lag_s"] <= _PROMPT_S))
            is_local = len(silent) > 1 and _are_near(silent, silent[:1]).all() and is_early.mean() < 0.5
            if not is_local:
                cuts.append(start)
        return cuts

    def era_of(self, rests: Records) -> Ints:
        """The number of changes of habit before each rest."""
        return np.searchsorted(self._changed_at, rests["started_at"], "right")

    def silent_share(self, rests: Records, least_prior: Floats) -> Floats:
        """How often the phone is silent at each rest's place, going by its other rests of the same era.

        The prior has the weight of one rest. It comes from all places, of which each has one vote.
        """
        duration_s = np.clip(rests["finished_at"] - rests["started_at"], 1, _LONG_S / 2)[:, None]
        counts = (self.era_of(rests)[:, None] == self.era) & (rests["started_at"][:, None] != self.rests["started_at"])
        counts = counts * np.minimum(self.duration_s / duration_s, 1) ** 2  # a shorter rest says less
        votes = counts / (_are_near(self.rests, self.rests) & (self.era[:, None] == self.era)).sum(axis=1)
        prior = (votes @ self.is_silent + _UNKNOWN_PLACE_SHARE / 2) / (votes.sum(axis=1) + 0.5)
        here = counts * _are_near(rests, self.rests)
        share: Floats = (here @ self.is_silent + np.maximum(prior, least_prior)) / (here.sum(axis=1) + 1)
        return share

    def longest_stay_s(self, rests: Records) -> Floats:
        """How long each rest may last, going by the person's others at its place, or anywhere if it is new.

        It is a multiple of the longest and at least a day, and endless while little is known.
        """
        others_s = self.duration_s * (rests["started_at"][:, None] != self.rests["started_at"])
        here_s = others_s * _are_near(rests, self.rests)
        is_known = np.count_nonzero(here_s, axis=1, keepdims=True) >= _KNOWN_PLACE_RESTS
        longest_s = np.where(is_known, here_s, others_s).max(axis=1, initial=0)
        limit_s = np.maximum(_TIMES_LONGEST * longest_s, DAY_S)
        return np.where(others_s.sum(axis=1) >= _KNOWN_PERSON_S, limit_s, np.inf)

    def phone(self, era: int) -> tuple[float, float, bool, bool]:
        """The fields of `Allowance` for the phone of one era, wherever it is silent."""
        rests, weight = self.rests, np.minimum(self.duration_s, 24 * HOUR_S) * (self.era == era)
        is_silent, is_whole = self.is_silent & (weight > 0), self.is_whole & (weight > 0)
        is_mostly_silent = weight @ (rests["silent_s"] / self.duration_s) > _WHOLLY * weight.sum()
        sleeps = is_mostly_silent and is_whole.sum() >= 2 and weight @ is_whole > weight.sum() / 2
        lacks_signal = not is_mostly_silent and (is_whole & (rests["lag_s"] <= _PROMPT_S)).sum() >= 2

        longest_s = rests["longest_silence_s"][is_silent]
        # None vouches for itself.
        longest_s = np.minimum(longest_s, max([_LONGEST_VISIT_S / 2, *np.sort(longest_s)[-2:-1]]))
        silence_s = 2 * _upper_quartile(longest_s, np.minimum(weight[is_silent], 12 * HOUR_S))
        lags_s = rests["lag_s"][is_silent & self.is_early & (rests["lag_s"] > 0) & (rests["lag_s"] <= _LONGEST_LAG_S)]
        lag_s = _upper_quartile(lags_s, np.ones(len(lags_s))) if len(lags_s) >= 3 else 0.0
        return silence_s, min(5 * lag_s, 3 * lag_s + _PROMPT_S, _LONGEST_LAG_S), sleeps, lacks_signal


def allowance_for(week: Records, silent_from: Floats, woke_at: Floats, earlier: Records) -> Allowance:
    """Judge each of a week's rests by the others and by the earlier ones, as far as the phone was the same.

    Args:
        week: The week's rests, each as far as a later fix confirms it.
        silent_from: When the phone first fell silent in each, also if it has not woken yet; infinite if it did not.
        woke_at: When it last woke at the same spot in each; 0 if it did not.
        earlier: The rests of earlier weeks.
    """
    evidence = _Evidence(joined_records([earlier, week]))
    era, onset_s = evidence.era_of(week), silent_from - week["started_at"]
    phones = np.array([evidence.phone(number) for number in range(era[0], era[-1] + 1)], float)
    silence_s, lag_s, sleeps, lacks_signal = phones[era - era[0]].T

    spans = (onset_s <= _AT_ONCE_S) & (week["finished_at"] - woke_at <= _AT_ONCE_S)
    share, asked = np.zeros(len(week)), np.isfinite(onset_s) & (sleeps == 0)
    if asked.any():
        share[asked] = evidence.silent_share(week.compress(asked), _UNKNOWN_PLACE_SHARE * spans[asked])
    is_usual = share >= np.where(onset_s <= _SOON_S, _EARLY_SHARE, _LATE_SHARE)
    visit_s = _LONGEST_VISIT_S * (spans & (share >= _SPANNING_SHARE))
    silence_s = np.maximum(silence_s * is_usual, visit_s)
    if sleeps.any():
        silence_s = np.where(sleeps, evidence.longest_stay_s(week), silence_s)
    return Allowance(silence_s, lag_s, sleeps > 0, (lacks_signal > 0) & (onset_s <= _AT_ONCE_S))


def _telling(rests: Records) -> Records:
    return rests.compress(rests["finished_at"] - rests["started_at"] >= _TELLING_S)


def _are_near(rows: Records, columns: Records) -> Flags:
    return squares_m2(rows[:, None], columns) <= _SAME_PLACE_M**2


def _upper_quartile(values: Floats, weights: Floats) -> float:
    order = values.argsort(kind="stable")
    reached = weights[order].cumsum()
    return float(values[order[reached.searchsorted(0.75 * reached[-1])]]) if len(values) else 0.0


def _changes(flags: Flags) -> list[int]:
    """The indices at which the share of true flags changes, by binary segmentation."""
    size, total = len(flags), np.count_nonzero(flags)
    if total in (0, size):
        return []
    count, true = np.arange(1, size + 1), np.cumsum(flags)
    parts = np.array([true, count - true, total - true, size - count - total + true])
    sizes = np.maximum([count, count, size - count, size - count], 1)
    likelihood = (parts * np.log(np.maximum(parts, 1) / sizes)).sum(axis=0)  # the last is that of no change
    cut = int(likelihood.argmax()) + 1
    if likelihood[cut - 1] - likelihood[-1] < _CHANGE_EVIDENCE:
        return []
    return [*_changes(flags[:cut]), cut, *(cut + later for later in _changes(flags[cut:]))]
