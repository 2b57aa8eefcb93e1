"""Stay points: spells in which the fixes keep close to their own centre."""

import math
from typing import Protocol

import numpy as np

from mobsim.engine.diary.track import (
    GAP,
    RESTING,
    SEEN,
    Fix,
    Position,
    Records,
    apart_m,
    chord_m,
    record_type,
    squares_m2,
    usual_travel_s,
)
from mobsim.settings.engine import Stays
from mobsim.support.compiled import inlined, kernel, kernel_when_hot

_WALK_MPS = 1.3
APPROACH_S = 240.0  # the longest walk between the edge of a stay and its centre
_UNSEEN_WALK_S = 400.0  # a sleeping phone notices a longer walk
_LONGEST_WEIGHT_S = 1200.0  # one fix before a silence must not decide the centre
_GOOD_ACCURACY_M = 20.0
_DENSE_S = 15.0
_NOISE_STEPS, _NOISE_LAG_S, _LONGEST_NOISE_LAG_S = 9, 50.0, 400.0
_SCATTERS = 2.5  # a stay's radius in units of its scatter
_MOST_STRETCH, _NOISE_STRETCH = 2.0, 3.0  # its bounds in units of the setting: a stroll has scatter too, but no noise
_WANDERING_M, _WANDERS = 75.0, 3.5  # from this scatter on, a position that wanders may stray this many times as far
_WATCHING_S, _WATCHED_S = 300.0, 3600.0  # the longest interval that shows it, and the least time


class FoundStay(Position, Protocol):
    """A stay and its centre. Its start may lie before the week."""

    first: int  # rows of the track, both included
    last: int
    started_at: float
    finished_at: float
    weight: float  # the evidence behind the centre
    scatter_m2: float  # the mean square of the fixes' distance from it
    # How the phone behaved, as `silences` fills in. All are 0 if it never fell silent.
    silent_s: float
    longest_silence_s: float
    silent_from: float  # the start of the first silence
    lag_s: float  # how late it noticed the departure, if that ended a silence
    week: int  # among those that are cut together


class _Rules(Protocol):
    radius_m: float
    min_duration_s: float
    drift_radius_m: float
    drift_max_s: float
    settle_m: float


STAY = record_type(FoundStay)
NO_STAYS = np.zeros(0, STAY)


def rules_for(settings: Stays) -> Records:
    """The settings as a one-row array for `find_stays`."""
    rules = np.zeros(1, record_type(_Rules))
    for name in _Rules.__annotations__:
        rules[name] = getattr(settings, name)
    return rules


def radius_of(stay: FoundStay, settings: Stays) -> float:
    """How far from its centre a stay's fixes may lie."""
    return settings.radius_m * _stretch(stay.scatter_m2, settings.radius_m)


@kernel_when_hot
def find_stays(track: Records, open_weight: float, open_scatter_m2: float, settings: Records, stays: Records) -> int:
    """Write the track's stays to `stays`, and return how many they are.

    With an `open_weight`, the track's first row is the centre of a stay that is still going on.
    """
    rules: _Rules = settings[0]
    count, start = 0, 0
    while _next_cluster(track, start, open_weight, open_scatter_m2, settings, stays, count):
        stay: FoundStay = stays[count]
        goes_on, start = open_weight > 0 and stay.first == 0, stay.last + 1
        opens = stay.first == 0 or track[stay.first - 1].after == GAP
        closes = start == len(track) or track[stay.last].after == GAP
        _trim(track, stay, opens, closes, rules)
        first, last = track[stay.first], track[stay.last]
        stay.started_at, stay.finished_at = first.time_s, last.time_s + last.asleep_s
        # The person left and came at some time between two fixes. What travel does not need belongs to the stay.
        if not closes and last.after <= RESTING:
            stay.finished_at += _spare_s(track, stay, stay.last, stay.last + 1)
        before: FoundStay = stays[count - 1]
        shared_s = 0.0
        outside: Fix = track[stay.first - 1]
        if not opens and outside.after == SEEN and outside.row >= 0 and first.after != RESTING:
            if count and before.last == stay.first - 1:
                shared_s = (before.finished_at - track[before.last].time_s) / 2
                stay.started_at -= shared_s
            else:
                stay.started_at -= _spare_s(track, stay, stay.first, stay.first - 1)
        if not goes_on and stay.finished_at - stay.started_at < rules.min_duration_s:
            continue
        if count and _is_same_stay(track, before, stay, rules):
            _pull(before, stay, stay.weight, stay.scatter_m2)
            before.last, before.finished_at = stay.last, stay.finished_at
        else:
            before.finished_at -= shared_s
            count += 1
    return count


@kernel
def _next_cluster(
    track: Records, start: int, open_weight: float, open_scatter_m2: float, settings: Records, stays: Records, slot: int
) -> bool:
    """Write to a slot of `stays` the first cluster from row `start` on that may be a stay, if there is one."""
    rules: _Rules = settings[0]
    stay: FoundStay = stays[slot]
    while start < len(track):
        first: Fix = track[start]
        goes_on = (open_weight > 0) & (start == 0)
        stay.first, stay.x, stay.y, stay.z = start, first.x, first.y, first.z
        stay.weight = open_weight if goes_on else _weight(track, start)
        stay.scatter_m2 = open_scatter_m2 * goes_on
        _grow(track, stay, goes_on, rules)

        last: Fix = track[stay.last]
        opens = (start == 0) | (track[start - 1].after == GAP)
        closes = (stay.last + 1 == len(track)) | (last.after == GAP)
        longest_s = last.time_s + (last.asleep_s if closes else last.wait_s) - track[start - (not opens)].time_s
        is_lone = (start == stay.last) & (last.after != RESTING) & (last.asleep_s == 0)
        if goes_on | ((longest_s >= rules.min_duration_s) & (not is_lone)):
            return True
        start = stay.last + 1
    return False


@inlined
def _weight(track: Records, row: int) -> float:
    """A fix's share in the centre of a stay."""
    fix: Fix = track[row]
    held_s = fix.wait_s if (row + 1 < len(track)) & (fix.after != GAP) else 1 + fix.asleep_s
    sharpness = _GOOD_ACCURACY_M / max(fix.accuracy_m, _GOOD_ACCURACY_M)
    return min(held_s, _LONGEST_WEIGHT_S) * (sharpness * sharpness)


@inlined
def _stretch(scatter_m2: float, radius_m: float) -> float:
    """Where reception is poor, a stay's radii widen with its scatter."""
    return min(max(1.0, _SCATTERS * math.sqrt(scatter_m2) / radius_m), _MOST_STRETCH)


@inlined
def _pull(stay: FoundStay, to: Position, weight: float, square_m2: float) -> None:
    """Add a position to the stay's centre and scatter."""
    stay.weight += weight
    share = weight / stay.weight
    stay.x += (to.x - stay.x) * share
    stay.y += (to.y - stay.y) * share
    stay.z += (to.z - stay.z) * share
    stay.scatter_m2 += (square_m2 - stay.scatter_m2) * share


@inlined
def _grow(track: Records, stay: FoundStay, established: bool, rules: _Rules) -> None:
    """Add the fixes that follow a cluster's first, for as long as they keep to it."""
    i = stay.last = stay.first
    first: Fix = track[i]
    noise_stretch = min(_SCATTERS * math.sqrt(max(_noise_m2(track, i, rules), 0.0)) / rules.radius_m, _NOISE_STRETCH)
    while i + 1 < len(track) and track[i].after != GAP:
        i += 1
        fix: Fix = track[i]
        away_m2, stretch = squares_m2(fix, stay), 1.0
        established = established or track[stay.last].time_s - first.time_s >= rules.min_duration_s
        if away_m2 > rules.radius_m * rules.radius_m:
            stretch = max(_stretch(stay.scatter_m2 * established, rules.radius_m), noise_stretch)
        within_m = max(rules.radius_m * stretch, fix.accuracy_m)
        if away_m2 <= within_m * within_m:
            _pull(stay, fix, _weight(track, i), away_m2)
            stay.last = i
        elif (
            math.sqrt(away_m2) > rules.drift_radius_m * stretch
            or fix.time_s - track[stay.last + 1].time_s >= rules.drift_max_s
            or not established
        ):
            return
    stay.last = i  # the fixes ran out before an excursion proved to be more than drift


@inlined
def _noise_m2(track: Records, first: int, rules: _Rules) -> float:
    """The scatter of the next few fixes, from how each step undoes the one before. Travel does not."""
    before: Fix = track[first]
    middle, count, total = before, 0, 0.0
    for i in range(first + 1, len(track)):
        fix: Fix = track[i]
        if fix.time_s - middle.time_s >= _NOISE_LAG_S:
            if (
                fix.time_s - middle.time_s > _LONGEST_NOISE_LAG_S
                or math.sqrt(squares_m2(track[first], fix)) > 2 * rules.drift_radius_m
            ):
                break
            total += (
                (middle.x - before.x) * (middle.x - fix.x)
                + (middle.y - before.y) * (middle.y - fix.y)
                + (middle.z - before.z) * (middle.z - fix.z)
            )
            before, middle, count = middle, fix, count + 1
            if count > _NOISE_STEPS:
                return total / _NOISE_STEPS
    return 0.0


@inlined
def _trim(track: Records, stay: FoundStay, opens: bool, closes: bool, rules: _Rules) -> None:
    """Take the walk in and out off a cluster."""
    core_m = max(rules.settle_m, math.sqrt(stay.scatter_m2))
    entered_at, left_at = track[stay.first].time_s, track[stay.last].time_s
    while not opens and stay.first < stay.last and track[stay.first + 1].time_s - entered_at <= APPROACH_S:
        if chord_m(track[stay.first], stay) <= core_m:
            break
        stay.first += 1
    while not closes and stay.first < stay.last and left_at - track[stay.last - 1].time_s <= APPROACH_S:
        if chord_m(track[stay.last], stay) <= core_m:
            break
        stay.last -= 1


@inlined
def _spare_s(track: Records, stay: FoundStay, edge: int, near: int) -> float:
    """The time between the row at a stay's edge and its neighbour outside, less the time needed to get there."""
    far, speed_mps = 2 * near - edge, _WALK_MPS
    if 0 <= far < len(track) and track[min(near, far)].after == SEEN:
        speed_mps = max(speed_mps, track[max(near, far)].step_m / track[min(near, far)].wait_s)
    step: Fix = track[min(edge, near)]
    distance_m = apart_m(track[near], stay)
    travel_s = max(1.0, distance_m / speed_mps)
    if step.after == RESTING:
        travel_s = min(travel_s, max(_UNSEEN_WALK_S, usual_travel_s(distance_m)))
    # Dense fixes at the edge are still on their way to the centre, so the result can be negative.
    least_s = -chord_m(track[edge], stay) / speed_mps if step.wait_s <= _DENSE_S else 0.0
    return max(least_s, step.wait_s - travel_s)


@inlined
def _is_same_stay(track: Records, before: FoundStay, stay: FoundStay, rules: _Rules) -> bool:
    """Whether only drift separates a stay from the one before."""
    stretch = _stretch(max(before.scatter_m2, stay.scatter_m2), rules.radius_m)
    radius_m, outside_since = rules.radius_m * stretch, math.inf
    wide = before if before.scatter_m2 > stay.scatter_m2 else stay
    if wide.scatter_m2 > _WANDERING_M**2 and _wanders(track, wide):
        radius_m = max(radius_m, _WANDERS * math.sqrt(wide.scatter_m2))
    # With no fix between them, two stays may be apart by no more than their own scatter makes them.
    slack_m = math.sqrt(before.scatter_m2 + stay.scatter_m2) * (before.last + 1 == stay.first)
    if chord_m(before, stay) > max(radius_m, rules.radius_m + slack_m):
        return False
    for i in range(before.last, stay.first):
        fix: Fix = track[i + 1]
        away_m = chord_m(fix, stay)
        outside_since = min(outside_since, fix.time_s) if away_m > radius_m else math.inf
        is_outing = away_m > rules.drift_radius_m * stretch or fix.time_s - outside_since >= rules.drift_max_s
        if is_outing or track[i].after == GAP:
            return False
    return True


@inlined
def _wanders(track: Records, stay: FoundStay) -> bool:
    """Whether a stay's scatter is a slow drift that goes on all through it, so that a part may seem to lie elsewhere.

    A few fixes on the way in and out give scatter too. So does quick noise, but that leaves the centre true.
    """
    watched_s, steps_m2 = 0.0, 0.0
    for i in range(stay.first, stay.last):
        if track[i].wait_s <= _WATCHING_S:
            watched_s += track[i].wait_s
            steps_m2 += track[i].wait_s * track[i + 1].step_m ** 2
    is_watched = watched_s >= max(_WATCHED_S, (track[stay.last].time_s - track[stay.first].time_s) / 2)
    return is_watched and steps_m2 / watched_s < 1.5 * stay.scatter_m2  # it is twice that if each fix errs anew
