"""A phone's habits: how often it reports, and where and for how long it falls silent while the person rests."""

from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.noise import INTERVAL_BINS
from mobsim.engine.diary.stays import STAY
from mobsim.engine.diary.track import FIX, Records, joined_records, positions
from mobsim.settings.engine import Gaps
from mobsim.support.compiled import Flags, Floats

HOUR_S = 3600.0
SPARSE_S = 200.0

_FEWEST_INTERVALS = 5  # fewer are no rhythm
_EARLIER_INTERVALS = 10  # what earlier weeks count for: they give the rhythm only to a week with few fixes
_LONGEST_CYCLE_S = 1900.0
_KEPT_MASTS = 32
_KEPT_RESTS = 100  # about five weeks
_TELLING_S = 1800.0  # a shorter rest does not show whether the phone falls silent
_LONG_S = 6 * HOUR_S
_SAME_PLACE_M = 120.0
_SOON_S, _AT_ONCE_S = HOUR_S, 420.0  # from the arrival to the first silence
_WHOLLY = 0.7  # the share of a rest that one silence covers, on a phone that sleeps
# An outage starts and ends at any time. So the less a silence looks like chance, the fewer like it are needed: the
# share of silent rests for one that spans its rest exactly, one that starts soon after the arrival, and any other.
_NEEDED_SHARES = (0.15, 0.5, 0.75)
_UNKNOWN_PLACE_SHARE = 0.25
_LONGEST_VISIT_S = 14 * HOUR_S
_CHANGE_EVIDENCE = 10.0  # log likelihood ratio
_LONGEST_LAG_S = 1200.0


@dataclass
class Habit:
    """All that is remembered of a phone."""

    # Fading counts, laid out as `noise.read_track` fills them.
    intervals: Floats = field(default_factory=lambda: np.zeros((2, 2, INTERVAL_BINS)))
    masts: Records = field(default_factory=lambda: np.zeros(_KEPT_MASTS, FIX))
    # The stays that there would be if every silence were one, in parts. Joining them waits until they are needed.
    rest_parts: list[Records] = field(default_factory=lambda: [np.zeros(0, STAY)])

    def fade(self) -> None:
        """Make room for a new week's intervals."""
        self.intervals /= np.maximum(self.intervals[:, :1].sum(axis=2, keepdims=True) / _EARLIER_INTERVALS, 1)

    def rests(self) -> Records:
        """The latest rests that are over, and long enough to tell."""
        rests = joined_records(self.rest_parts)
        self.rest_parts = [rests[rests["finished_at"] - rests["started_at"] >= _TELLING_S][-_KEPT_RESTS:]]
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
    """The phone's usual intervals. On the move it is the lower quartile, as tunnels and jumps pass for long steps."""
    every, moving = habit.intervals.tolist()
    still_s = _interval_s(*every, 0.5, _FEWEST_INTERVALS)
    moving_s = min(still_s, _interval_s(*moving, 0.75, 0) or still_s)
    if moving_s < still_s / 4 < _LONGEST_CYCLE_S / 4:
        # Pauses that are all alike, and as common on the move, are a duty cycle.
        is_pause = [abs(seconds / (count or 1) - still_s) < still_s / 4 for count, seconds in zip(*every, strict=True)]
        every_share, moving_share = (sum(compress(each[1], is_pause)) / sum(each[1]) for each in (every, moving))
        if every_share > 0.6 and moving_share > 0.25:
            moving_s = still_s
    return Rhythm(still_s, moving_s)


def _interval_s(counts: list[float], seconds: list[float], longer_share: float, fewest: int) -> float:
    """A quantile by time, not by count: a logger that reports in bursts has its pauses as its interval."""
    left_s, seen = sum(seconds) * longer_share, 0.0
    for count, total_s in zip(reversed(counts), reversed(seconds), strict=True):
        left_s, seen = left_s - total_s, seen + count
        if count and left_s <= 0 and seen >= fewest:
            return total_s / count
    return 0.0


def tolerated_s(interval_s: float, settings: Gaps) -> float:
    """The longest silence that needs no explanation, on a phone with this interval."""
    scaled = min(settings.limit_intervals * interval_s, settings.max_limit_s)
    return settings.limit_s or max(settings.min_limit_s, scaled, 3 * interval_s)


def allowance_for(week: Records, silent_from: Floats, woke_at: Floats, earlier: Records, settings: Gaps) -> Allowance:
    """Judge each of a week's rests by the others and by the earlier ones, as far as the phone was the same.

    Args:
        week: The week's rests, each as far as a later fix confirms it.
        silent_from: When the phone first fell silent in each, also if it has not woken yet.
        woke_at: When it last woke at the same spot in each; 0 if it did not.
        earlier: The rests of earlier weeks.
        settings: The longest sleep.
    """
    rests = joined_records([earlier, week])
    duration_s = np.maximum(rests["finished_at"] - rests["started_at"], 1)
    tells, is_silent = duration_s >= _TELLING_S, rests["silent_s"] > 0.4 * duration_s
    is_early = is_silent & (rests["silent_from"] - rests["started_at"] <= _SOON_S)
    is_whole = is_early & (rests["longest_silence_s"] >= _WHOLLY * duration_s)
    is_long = is_early & (duration_s >= _LONG_S)  # only these tell sleeping from dozing
    cuts = np.union1d(
        *(np.flatnonzero(among)[_changes(flags[among])] for flags, among in ((is_early, tells), (is_whole, is_long)))
    )
    cuts -= is_silent[cuts - 1] & ~is_early[cuts - 1]  # the phone changed in the middle of that rest
    era = np.searchsorted(cuts, np.arange(len(rests)), "right")

    # How often is the phone silent at this place? Where it has not been, every other place has one vote.
    own = np.arange(len(earlier), len(rests))
    xyz = positions(rests) - positions(rests[:1])
    square = np.square(xyz).sum(axis=1)
    is_near = square[:, None] + square - 2 * xyz @ xyz.T <= _SAME_PLACE_M**2
    counts = (era[own, None] == era) & tells & (own[:, None] != np.arange(len(rests)))
    counts = counts * np.minimum(duration_s / np.minimum(duration_s[own, None], 3 * HOUR_S), 1) ** 2
    here, votes = counts * is_near[own], counts / np.maximum((is_near & tells & (era[:, None] == era)).sum(axis=1), 1)
    elsewhere = (votes @ is_silent + _UNKNOWN_PLACE_SHARE / 2) / (votes.sum(axis=1) + 0.5)
    onset_s = silent_from - week["started_at"]
    spans = (onset_s <= _AT_ONCE_S) & (week["finished_at"] - woke_at <= _AT_ONCE_S)
    elsewhere[spans] = np.maximum(elsewhere[spans], _UNKNOWN_PLACE_SHARE)
    share = (here @ is_silent + elsewhere) / (here.sum(axis=1) + 1)
    is_usual = share >= np.take(_NEEDED_SHARES, np.where(spans, 0, 1 + (onset_s > _SOON_S)))

    is_bare = is_whole & (rests["lag_s"] <= _AT_ONCE_S / 3)
    allowance = Allowance(*np.zeros((2, len(week))), np.zeros(len(week), bool), onset_s <= _AT_ONCE_S)
    weight = np.minimum(duration_s, 24 * HOUR_S) * tells
    for number in range(era[own[0]], era[-1] + 1):
        mine, its_weight = era[own] == number, weight * (era == number)
        is_mostly_silent = its_weight @ (rests["silent_s"] / duration_s) > 0.7 * its_weight.sum()
        wholly = its_weight[is_whole]
        sleeps = is_mostly_silent and np.count_nonzero(wholly) >= 2 and wholly.sum() > its_weight.sum() / 2
        longest = rests["longest_silence_s"] * (its_weight > 0) * is_silent
        longest = np.minimum(longest, max([_LONGEST_VISIT_S / 2, *np.sort(longest)[-2:-1]]))  # none vouches for itself
        longest_s = 2 * _upper_quartile(longest, np.minimum(its_weight, 12 * HOUR_S) * is_silent)
        silence_s = np.maximum(longest_s, spans[mine] * _LONGEST_VISIT_S) * is_usual[mine]
        allowance.silence_s[mine] = settings.max_sleep_s if sleeps else np.minimum(silence_s, settings.max_sleep_s)
        allowance.sleeps[mine] = sleeps
        allowance.lacks_signal[mine] &= not is_mostly_silent and np.count_nonzero(its_weight[is_bare]) >= 2
        wakes = (its_weight > 0) & is_early & (rests["lag_s"] > 0) & (rests["lag_s"] <= _LONGEST_LAG_S)
        if np.count_nonzero(wakes) >= 3:
            lag_s = _upper_quartile(rests["lag_s"], 1.0 * wakes)
            allowance.lag_s[mine] = min(5 * lag_s, 3 * lag_s + 120, _LONGEST_LAG_S)
    return allowance


def _upper_quartile(values: Floats, weights: Floats) -> float:
    order = np.argsort(values, kind="stable")
    reached = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(reached, 0.75 * reached[-1])]]) if reached[-1] else 0.0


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
