"""A phone's habits: how often it reports, and where and for how long it falls silent while the person rests."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mobsim.engine.diary.masts import MAST
from mobsim.engine.diary.noise import INTERVAL_BINS
from mobsim.engine.diary.stays import NO_STAYS
from mobsim.engine.diary.track import Records, joined_records, positions, squares_m2
from mobsim.model.weeks import DAY_S, HOUR_S
from mobsim.settings.engine import Gaps
from mobsim.support.compiled import Flags, Floats, Ints
from mobsim.support.scans import offsets_of, ranges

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
_EVER_S = 1e18  # so long ago, each person's first era began
_CHANGE_EVIDENCE = 10.0  # log likelihood ratio
_PROMPT_S, _LONGEST_LAG_S = 120.0, 1200.0  # from a departure to the next fix


@dataclass
class Habit:
    """All that is remembered of a phone."""

    # Fading counts, laid out as `noise.read_track` fills them.
    intervals: Floats = field(default_factory=lambda: np.zeros((2, 2, INTERVAL_BINS)))
    masts: Records = field(default_factory=lambda: np.zeros(_KEPT_MASTS, MAST))
    # The stays that there would be if every silence were one, in parts. Joining them waits until they are needed.
    rest_parts: list[Records] = field(default_factory=lambda: [NO_STAYS])

    def rests(self) -> Records:
        """The latest rests that are over, and long enough to tell."""
        rests = joined_records(self.rest_parts)
        self.rest_parts = [_telling(rests)[-_KEPT_RESTS:]]
        return self.rest_parts[0]


class Rhythm(NamedTuple):
    """The usual intervals between fixes, of each of some phones; 0 while unknown."""

    still_s: Floats
    moving_s: Floats

    def limit_s(self, sleeps: Flags, settings: Gaps) -> Floats:
        """The longest silence at one spot that needs no explanation, given which phones are silent at every rest."""
        return tolerated_s(np.where(sleeps, self.moving_s, self.still_s), settings)


class Allowance(NamedTuple):
    """What a phone's habit explains, for each of some rests."""

    silence_s: Floats  # the longest silence; 0 where the phone is expected to report
    lag_s: Floats  # how late it may notice the departure
    sleeps: Flags  # the phone is silent wherever the person rests
    lacks_signal: Flags  # or only in some buildings, and here it fell silent at the door

    def take(self, rows: Ints) -> "Allowance":
        return Allowance._make(column[rows] for column in self)


def faded(intervals: Floats, has_fixes: Flags) -> Floats:
    """The `Habit.intervals` of some phones, with room for those of a new week wherever that has fixes."""
    counts = intervals[:, :, :1].cumsum(axis=3)[..., -1:] * has_fixes[:, None, None, None]
    return np.asarray(intervals / np.maximum(counts / _EARLIER_INTERVALS, 1))


class _Bins:
    """The number of steps and their mean interval: a row for each bin from short to long, a column for each phone."""

    def __init__(self, intervals: Floats) -> None:
        self.count, total_s = intervals.transpose(1, 2, 0)
        self.mean_s = total_s / (self.count + (self.count == 0))

    def interval_s(self, longer_share: float, heaviest_s: float, fewest: int) -> Floats:
        """The interval above which lie this share of the time and this many steps. None counts over `heaviest_s`."""
        count, mean_s = self.count[::-1], self.mean_s[::-1]
        longer_s = (count * np.minimum(mean_s, heaviest_s)).cumsum(axis=0)
        is_enough = (longer_s >= longer_share * longer_s[-1]) & (count.cumsum(axis=0) >= fewest)
        interval_s: Floats = (mean_s * is_enough).max(axis=0)
        return interval_s

    def is_mostly(self, is_counted: Flags, weight: Floats | float, share: float) -> Flags:
        """Whether some bins hold more than this share of the steps, which have these weights."""
        steps = self.count * weight
        return np.asarray(sum(steps * is_counted) > share * sum(steps))  # in one order, however many phones there are

    def is_often_near(self, interval_s: Floats, share: float) -> Flags:
        """Whether more than this share of the time passes in steps of about this interval."""
        return self.is_mostly(np.abs(self.mean_s - interval_s) < interval_s / 4, self.mean_s, share)


def rhythm_of(intervals: Floats) -> Rhythm:
    """From the `Habit.intervals` of some phones. It goes by time: a logger that reports in bursts has its pauses."""
    every, moving = _Bins(intervals[:, 0]), _Bins(intervals[:, 1])
    still_s = every.interval_s(0.5, math.inf, _FEWEST_INTERVALS)
    # Tunnels and short stays pass for long steps on the move, so there the short ones are favoured.
    moving_s = moving.interval_s(0.75, _HEAVIEST_STEP_S, 0)
    moving_s = np.where(moving_s > 0, np.minimum(still_s, moving_s), still_s)
    # But pauses that are all alike, and common on the move too, are a duty cycle.
    is_cycle = (np.maximum(4 * moving_s, SPARSE_S) < still_s) & (still_s < _LONGEST_CYCLE_S)
    if is_cycle.any():
        # So are they if quick steps are too few to be trips: a sparse phone takes a stray extra fix now and then.
        is_rarely_quick = every.is_mostly(every.mean_s >= still_s / 4, 1, 1 - _STRAY_SHARE)
        is_cycle &= every.is_often_near(still_s, 0.6) & (is_rarely_quick | moving.is_often_near(still_s, 0.25))
    return Rhythm(still_s, np.where(is_cycle, still_s, moving_s))


def tolerated_s(interval_s: Floats, settings: Gaps) -> Floats:
    """The longest silence that needs no explanation, on phones with these intervals."""
    if settings.limit_s:
        return np.full(len(interval_s), float(settings.limit_s))
    scaled = np.minimum(settings.limit_intervals * interval_s, settings.max_limit_s)
    return np.maximum(np.maximum(settings.min_limit_s, scaled), 3 * interval_s)


def allowance_for(
    rests: Records, judged: Ints, silent_from: Floats, woke_at: Floats, habits: Sequence[Habit]
) -> Allowance:
    """Judge rests by the others of their week and by the earlier ones, as far as the phone was the same.

    Args:
        rests: Those of one week each of some people, each as far as a later fix confirms it.
        judged: The rows of those to judge, rising.
        silent_from: When the phone first fell silent in each of these, also if it has not woken yet; else infinite.
        woke_at: When it last woke at the same spot in each; 0 if it did not.
        habits: Each week's.
    """
    evidence, rests = _Evidence(rests, np.unique(rests["week"][judged]), habits), rests.take(judged)
    era, onset_s = evidence.era_of(rests), silent_from - rests["started_at"]
    silence_s, lag_s, sleeps, lacks_signal = evidence.phones().take(era)

    spans = (onset_s <= _AT_ONCE_S) & (rests["finished_at"] - woke_at <= _AT_ONCE_S)
    share, asked = np.zeros(len(rests)), np.isfinite(onset_s) & ~sleeps
    if asked.any():
        share[asked] = evidence.silent_share(rests.compress(asked), _UNKNOWN_PLACE_SHARE * spans[asked])
    is_usual = share >= np.where(onset_s <= _SOON_S, _EARLY_SHARE, _LATE_SHARE)
    visit_s = _LONGEST_VISIT_S * (spans & (share >= _SPANNING_SHARE))
    silence_s = np.maximum(silence_s * is_usual, visit_s)
    if sleeps.any():
        silence_s[sleeps] = evidence.longest_stay_s(rests.compress(sleeps))
    return Allowance(silence_s, lag_s, sleeps, lacks_signal & (onset_s <= _AT_ONCE_S))


class _Evidence:
    """Some people's rests that are long enough to show what the phone does, by person and in order of time.

    An era is a person's time from one change of habit to the next. Eras are numbered through all people.
    """

    def __init__(self, latest: Records, weeks: Ints, habits: Sequence[Habit]) -> None:
        """From the `latest` rests of these `weeks`, and the earlier ones in their habits."""
        earlier, latest = [habits[week].rests() for week in weeks.tolist()], _telling(latest)
        bounds = latest["week"].searchsorted([weeks, weeks + 1]).T.tolist()
        parts = [part for own, (start, stop) in zip(earlier, bounds, strict=True) for part in (own, latest[start:stop])]
        offsets = offsets_of([len(part) for part in parts])[::2]
        self.rests = rests = joined_records(parts)
        rests["week"] = weeks.repeat(np.diff(offsets))

        self.duration_s = duration_s = rests["finished_at"] - rests["started_at"]
        self.is_silent = rests["silent_s"] > _SILENT * duration_s
        self.is_early = self.is_silent & (rests["silent_from"] - rests["started_at"] <= _SOON_S)
        self.is_whole = self.is_early & (rests["longest_silence_s"] >= _WHOLLY * duration_s)
        # The habit changes where the phone begins or ceases to fall silent, or to do so wholly.
        long = np.flatnonzero(self.is_early & (duration_s >= _LONG_S))
        cuts = np.union1d(
            self._changes_of_phone(offsets), long[_changes(self.is_whole[long], long.searchsorted(offsets))]
        )
        cuts -= self.is_silent[cuts - 1] & ~self.is_early[cuts - 1]  # it changed in the middle of that rest
        self._era_starts = np.sort(np.append(weeks - _EVER_S * 1j, _in_order(rests.take(cuts))))
        self.era = self.era_of(rests)

    def _changes_of_phone(self, offsets: Ints) -> Ints:
        """New silences at one place alone, such as those of a battery that dies each night, are no new phone."""
        starts, cuts = _changes(self.is_early, offsets), []
        ends = np.union1d(starts, offsets)
        for start, end in zip(starts.tolist(), ends[ends.searchsorted(starts, "right")].tolist(), strict=True):
            rests, is_early = self.rests[start:end], self.is_early[start:end]
            silent = rests.compress(is_early & (rests["lag_s"] <= _PROMPT_S))
            is_rare = len(silent) > 1 and 2 * np.count_nonzero(is_early) < len(rests)
            if not (is_rare and squares_m2(silent, silent[:1]).max() <= _SAME_PLACE_M**2):
                cuts.append(start)
        return np.array(cuts, np.int64)

    def era_of(self, rests: Records) -> Ints:
        """The era in which each rest starts."""
        return self._era_starts.searchsorted(_in_order(rests), "right") - 1

    def silent_share(self, rests: Records, least_prior: Floats) -> Floats:
        """How often the phone is silent at each rest's place, going by its other rests of the same era.

        The prior has the weight of one rest. It comes from all places, of which each has one vote.
        """
        spots, known = _Spots(rests), _Spots(self.rests)
        squares_s2, outcomes = np.square(self.duration_s), np.column_stack([self.is_silent, np.ones(len(self.rests))])
        full_s2 = np.square(np.clip(rests["finished_at"] - rests["started_at"], 1, _LONG_S / 2))[:, None]
        anywhere, here = np.zeros((2, len(rests), 2))
        for rows, others in _paired(self.era_of(rests), self.era):
            counts = np.minimum(squares_s2[others] / full_s2[rows], 1)  # a shorter rest says less
            counts *= spots.started_at[rows, None] != known.started_at[others]
            anywhere[rows] = counts @ (outcomes[others] / known.are_near(others, known, others).sum(1, keepdims=True))
            here[rows] = (counts * spots.are_near(rows, known, others)) @ outcomes[others]
        (silent_votes, votes), (silent_here, all_here) = anywhere.T, here.T
        prior = (silent_votes + _UNKNOWN_PLACE_SHARE / 2) / (votes + 0.5)
        share: Floats = (silent_here + np.maximum(prior, least_prior)) / (all_here + 1)
        return share

    def longest_stay_s(self, rests: Records) -> Floats:
        """How long each rest may last, going by the person's others at its place, or anywhere if it is new.

        It is a multiple of the longest and at least a day, and endless while little is known.
        """
        spots, known = _Spots(rests), _Spots(self.rests)
        longest_s, total_s = np.zeros((2, len(rests)))
        for rows, others in _paired(rests["week"], self.rests["week"]):
            is_other = spots.started_at[rows, None] != known.started_at[others]
            others_s, is_here = self.duration_s[others] * is_other, is_other & spots.are_near(rows, known, others)
            is_new = is_here.sum(axis=1, keepdims=True) < _KNOWN_PLACE_RESTS
            longest_s[rows] = (others_s * (is_here | is_new)).max(axis=1, initial=0)
            total_s[rows] = others_s.sum(axis=1)
        return np.where(total_s >= _KNOWN_PERSON_S, np.maximum(_TIMES_LONGEST * longest_s, DAY_S), np.inf)

    def phones(self) -> Allowance:
        """The allowance of the phone of each era, wherever it is silent."""
        rests, eras, weight = self.rests, len(self._era_starts), np.minimum(self.duration_s, DAY_S)
        lag_s, is_silent, is_whole = rests["lag_s"], self.is_silent, self.is_whole

        def total(values: Floats | Flags) -> Floats:
            return np.bincount(self.era, values, eras).astype(float)

        all_s = total(weight)
        is_mostly_silent = total(weight * (rests["silent_s"] / self.duration_s)) > _WHOLLY * all_s
        sleeps = is_mostly_silent & (total(is_whole) >= 2) & (total(weight * is_whole) > all_s / 2)
        lacks_signal = ~is_mostly_silent & (total(is_whole & (lag_s <= _PROMPT_S)) >= 2)

        longest = _Ranked(rests["longest_silence_s"][is_silent], self.era[is_silent], eras)
        weight_ms = np.rint(1000 * np.minimum(weight[is_silent], 12 * HOUR_S)).astype(np.int64)
        vouched_s = np.maximum(_LONGEST_VISIT_S / 2, longest.second_largest())  # none vouches for itself
        silence_s = 2 * np.minimum(longest.upper_quartile(weight_ms), vouched_s)
        is_late = self.is_early & (lag_s > 0) & (lag_s <= _LONGEST_LAG_S)
        lags = _Ranked(lag_s[is_late], self.era[is_late], eras)
        lag_s = lags.upper_quartile(np.ones(is_late.sum(), np.int64)) * (lags.counts >= 3)
        lag_s = np.minimum(np.minimum(5 * lag_s, 3 * lag_s + _PROMPT_S), _LONGEST_LAG_S)
        return Allowance(silence_s, lag_s, sleeps, lacks_signal)


class _Spots:
    """Where and when rests began, laid out so that a single product of matrices compares many with many."""

    def __init__(self, rests: Records) -> None:
        x, y, z = positions(rests).T
        squares, ones = x * x + y * y + z * z, np.ones(len(rests))
        self.started_at = rests["started_at"].copy()
        self._left, self._right = (
            np.array([x, y, z, squares, ones]).T,
            np.array([-2 * x, -2 * y, -2 * z, ones, squares]),
        )

    def are_near(self, rows: slice, others: "_Spots", other_rows: slice) -> Flags:
        """Which of some of these are at the same place as which of the others."""
        return self._left[rows] @ others._right[:, other_rows] <= _SAME_PLACE_M**2


class _Ranked:
    """Values in numbered groups, sorted within each. What a group has too few for is 0."""

    def __init__(self, values: Floats, group: Ints, groups: int) -> None:
        self.counts, self._order = np.bincount(group, minlength=groups), np.lexsort((values, group))
        self._offsets, self._values = offsets_of(self.counts), np.append(values[self._order], 0)

    def second_largest(self) -> Floats:
        return np.where(self.counts >= 2, self._values.take(self._offsets[1:] - 2, mode="clip"), 0)

    def upper_quartile(self, weights: Ints) -> Floats:
        """The weights are whole numbers, whose sums are the same whatever comes before them."""
        below = offsets_of(weights[self._order])
        start, end = below[self._offsets[:-1]], below[self._offsets[1:]]
        return np.where(self.counts > 0, self._values[(4 * below).searchsorted(start + 3 * end) - 1], 0)


def _telling(rests: Records) -> Records:
    return rests.compress(rests["finished_at"] - rests["started_at"] >= _TELLING_S)


def _in_order(rests: Records) -> NDArray[np.complex128]:
    """Keys that sort by person and then by time, as complex numbers do by their two parts."""
    keys: NDArray[np.complex128] = rests["week"] + 1j * rests["started_at"]
    return keys


def _paired(groups: Ints, others: Ints) -> Iterator[tuple[slice, slice]]:
    """For each number in `groups`, its rows there and in `others`. Both rise."""
    numbers = np.unique(groups)
    own, other = (each.searchsorted([numbers, numbers + 1]).tolist() for each in (groups, others))
    return zip(map(slice, *own), map(slice, *other), strict=True)


def _changes(flags: Flags, offsets: Ints) -> Ints:
    """The indices at which the share of true flags changes within each stretch, by binary segmentation."""
    below, cuts = offsets_of(flags), [np.zeros(0, np.int64)]

    def likelihood(start: Ints, stop: Ints) -> Floats:
        """The log likelihood of the flags of each stretch, given their own share. It is 0 at most."""
        size, true = stop - start, below[stop] - below[start]
        counts = np.array([true, size - true])
        total: Floats = (counts * np.log(np.maximum(counts, 1) / np.maximum(size, 1))).sum(axis=0)
        return total

    start, stop = offsets[:-1], offsets[1:]
    while (may_change := (needed := likelihood(start, stop) + _CHANGE_EVIDENCE) <= 0).any():
        start, stop, needed = start[may_change], stop[may_change], needed[may_change]
        sizes, cut = stop - start, ranges(start, stop)
        heads, end = offsets_of(sizes)[:-1], stop.repeat(sizes)
        split = likelihood(start.repeat(sizes), cut) + likelihood(cut, end)
        best = np.maximum.reduceat(split, heads)
        is_change = best >= needed
        cut = np.minimum.reduceat(np.where(split == best.repeat(sizes), cut, end), heads)[is_change]
        start, stop = np.concatenate([start[is_change], cut]), np.concatenate([cut, stop[is_change]])
        cuts.append(cut)
    return np.sort(np.concatenate(cuts))
