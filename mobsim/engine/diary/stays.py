"""Stay points: spells in which the fixes keep close to their own centre."""

import math
from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.gaps import Silences
from mobsim.engine.diary.noise import Track
from mobsim.model.geodesy import between_m
from mobsim.settings.engine import Stays
from mobsim.support.compiled import Flags, Floats, Ints, kernel, whole

_WALK_MPS = 1.3
_APPROACH_S = 240.0  # the longest walk between the edge of a stay and its centre
_LONGEST_WEIGHT_S = 1200.0  # one fix before a silence must not decide the centre
_GOOD_ACCURACY_M = 20.0
_DENSE_S = 15.0
_SCATTERS, _MOST_STRETCH = 2.5, 2.0


class FoundStays(NamedTuple):
    first: Ints  # rows of the track, both included
    last: Ints
    started_at: Floats
    finished_at: Floats
    xyz: Floats
    weight: Floats


class _Rules(NamedTuple):
    radius_m: float
    min_duration_s: float
    drift_radius_m: float
    drift_max_s: float
    settle_m: float


def find_stays(track: Track, silences: Silences, open_weight: float, sleeps: bool, settings: Stays) -> FoundStays:
    """With an `open_weight`, the track's first row is the centre of a stay that is still going on."""
    size = len(track.time_s)
    rules = _Rules(*(float(getattr(settings, name)) for name in _Rules._fields))
    found = FoundStays(
        np.empty(size, np.int64),
        np.empty(size, np.int64),
        np.empty(size),
        np.empty(size),
        np.empty((size, 3)),
        np.empty(size),
    )
    weight = np.minimum(np.diff(track.time_s, append=track.time_s[-1:] + 1) + silences.asleep_s, _LONGEST_WEIGHT_S)
    weight *= np.square(_GOOD_ACCURACY_M / np.maximum(track.accuracy_m, _GOOD_ACCURACY_M))
    if open_weight:
        weight[0] = open_weight
    count = _find(track, weight, silences.broken_after, silences.asleep_s, open_weight > 0, sleeps, rules, found)
    return FoundStays(*(column[:count].copy() for column in found))  # type: ignore[arg-type]


@kernel
def _find(
    track: Track,
    weight: Floats,
    broken_after: Flags,
    asleep_s: Floats,
    continues: bool,
    sleeps: bool,
    rules: _Rules,
    found: FoundStays,
) -> int:
    time_s, xyz, centres = track.time_s, track.xyz, found.xyz
    size, count, start = len(time_s), whole(0), whole(0)
    while start < size:
        goes_on = continues and start == 0
        end = _grow(time_s, xyz, track.accuracy_m, weight, broken_after, start, goes_on, rules, centres, count)
        first, last, start = start, end, end + 1
        opens = first == 0 or broken_after[first - 1]
        closes = last + 1 == size or broken_after[last]
        reach_s = (time_s[last] + asleep_s[last] if closes else time_s[last + 1]) - time_s[first - (not opens)]
        if not goes_on and (reach_s < rules.min_duration_s or (first == last and not sleeps)):
            continue

        first, last, found.weight[count] = _settle(
            time_s, xyz, weight, first, last, opens, closes, rules, centres, count
        )
        started_at, finished_at = time_s[first], time_s[last] + asleep_s[last]
        # The person left and came at some time between two fixes. What travel does not need belongs to the stay.
        if not closes:
            finished_at += _spare_s(time_s, xyz, broken_after, last, whole(1), centres, count)
        follows_stay = count > 0 and not opens and found.last[count - 1] == first - 1
        spare_s = 0.0
        if not opens and not sleeps:
            spare_s = _spare_s(time_s, xyz, broken_after, first, whole(-1), centres, count)
        if follows_stay:
            spare_s = 0.0 if sleeps else (found.finished_at[count - 1] - time_s[first - 1]) / 2
        started_at -= spare_s
        if not goes_on and finished_at - started_at < rules.min_duration_s:
            continue

        if count and _is_same_stay(time_s, xyz, broken_after, found.last[count - 1], first, rules, centres, count):
            total = found.weight[count - 1] + found.weight[count]
            for axis in range(3):
                centres[count - 1, axis] += (
                    (centres[count, axis] - centres[count - 1, axis]) * found.weight[count] / total
                )
            found.last[count - 1], found.finished_at[count - 1], found.weight[count - 1] = last, finished_at, total
            continue
        if follows_stay:
            found.finished_at[count - 1] -= spare_s
        found.first[count], found.last[count] = first, last
        found.started_at[count], found.finished_at[count] = started_at, finished_at
        count += 1
    return count


@kernel
def _grow(
    time_s: Floats,
    xyz: Floats,
    accuracy_m: Floats,
    weight: Floats,
    broken_after: Flags,
    first: int,
    established: bool,
    rules: _Rules,
    centres: Floats,
    k: int,
) -> int:
    """The last row of the cluster that begins at `first`. Its weighted centre is left in `centres[k]`."""
    for axis in range(3):
        centres[k, axis] = xyz[first, axis]
    total, last, i = weight[first], first, first
    mean_square, stretch = 0.0, 1.0
    while i + 1 < len(time_s) and not broken_after[i]:
        i += 1
        away_m = between_m(xyz, i, centres, k)
        established = established or time_s[last] - time_s[first] >= rules.min_duration_s
        if established:  # where reception is poor, both radii widen with the scatter
            stretch = min(max(1.0, _SCATTERS * math.sqrt(mean_square) / rules.radius_m), _MOST_STRETCH)
        if away_m <= max(rules.radius_m * stretch, accuracy_m[i]):
            total += weight[i]
            share = weight[i] / total
            for axis in range(3):
                centres[k, axis] += (xyz[i, axis] - centres[k, axis]) * share
            mean_square += (away_m * away_m - mean_square) * share
            last = i
        elif (
            away_m > rules.drift_radius_m * stretch
            or time_s[i] - time_s[last + 1] >= rules.drift_max_s
            or not established
        ):
            return last
    return i  # the fixes ran out before an excursion proved to be more than drift


@kernel
def _settle(
    time_s: Floats,
    xyz: Floats,
    weight: Floats,
    first: int,
    last: int,
    opens: bool,
    closes: bool,
    rules: _Rules,
    centres: Floats,
    k: int,
) -> tuple[int, int, float]:
    """A cluster's rows without the walk in and out, and its weight."""
    total, squares = 0.0, 0.0
    for i in range(first, last + 1):
        total += weight[i]
        squares += weight[i] * min(between_m(xyz, i, centres, k), rules.radius_m) ** 2
    core_m = max(rules.settle_m, math.sqrt(squares / total))
    entered_at, left_at = time_s[first], time_s[last]
    while not opens and first < last and time_s[first + 1] - entered_at <= _APPROACH_S:
        if between_m(xyz, first, centres, k) <= core_m:
            break
        first += 1
    while not closes and first < last and left_at - time_s[last - 1] <= _APPROACH_S:
        if between_m(xyz, last, centres, k) <= core_m:
            break
        last -= 1
    return first, last, total


@kernel
def _spare_s(time_s: Floats, xyz: Floats, broken_after: Flags, edge: int, way: int, centres: Floats, k: int) -> float:
    """The time between a stay's edge and the next fix that way, less the time needed to get there."""
    near, far = edge + way, edge + 2 * way
    speed_mps = _WALK_MPS
    if 0 <= far < len(time_s) and not broken_after[min(near, far)]:
        speed_mps = max(speed_mps, between_m(xyz, near, xyz, far) / abs(time_s[far] - time_s[near]))
    interval_s = abs(time_s[near] - time_s[edge])
    # Dense fixes at the edge are still on their way to the centre, so the result can be negative.
    least_s = -between_m(xyz, edge, centres, k) / speed_mps if interval_s <= _DENSE_S else 0.0
    return max(least_s, interval_s - max(1.0, between_m(xyz, near, centres, k) / speed_mps))


@kernel
def _is_same_stay(
    time_s: Floats, xyz: Floats, broken_after: Flags, left: int, came: int, rules: _Rules, centres: Floats, k: int
) -> bool:
    """Whether only drift separates stay `k`, which begins at row `came`, from the one before."""
    if between_m(centres, k - 1, centres, k) > rules.radius_m:
        return False
    outside_since = math.inf
    for i in range(left, came):
        away_m = between_m(xyz, i + 1, centres, k)
        outside_since = min(outside_since, time_s[i + 1]) if away_m > rules.radius_m else math.inf
        if broken_after[i] or away_m > rules.drift_radius_m or time_s[i + 1] - outside_since >= rules.drift_max_s:
            return False
    return True
