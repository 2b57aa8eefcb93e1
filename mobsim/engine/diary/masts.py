"""Masts: the far spots that a phone reports in place of its position, while the person rests."""

import math
from typing import Protocol

from mobsim.engine.diary.limits import (
    ASLEEP_S,
    DENSE_S,
    FAR_M,
    LONGEST_COPY_S,
    LONGEST_FALSE_S,
    RARELY,
    REPEAT_M,
    Limits,
)
from mobsim.engine.diary.track import (
    BRISK,
    SLOW,
    SLOW_WAIT_S,
    Fix,
    Position,
    Records,
    chord_m,
    record_type,
    usual_travel_s,
)
from mobsim.model.weeks import DAY_S, HOUR_S
from mobsim.support.compiled import inlined

_VAGUE_M = 50.0  # a better accuracy is that of a wifi position, which repeats too but is true
_NEAR_M = FAR_M / 2  # how far a mast's position wavers
_BURST = 3  # fixes
_NOTICING_S, _WAKING_S = 300.0, 600.0  # until a phone that is quick on the move sees a departure, awake or dozing
_METRO_MPS = 40.0  # the most from one station to another
_LEAST_UNSEEN = 0.2  # any trip may go unseen this often, in a tunnel or a pocket

# Evidence that a spot is a mast, as a log likelihood ratio.
_SURE = 6.0
_WORTH_A_LOOK = 0.6  # a round trip with less does not start a search of the week
_SEEN_ON_THE_WAY, _AT_NIGHT = -1.0, 2.0
_PER_KNOWN_MAST, _MOST_FROM_OTHERS = 1.5, 4.5  # a phone that has shown some has more


class _Mast(Position, Protocol):
    """A row of the list of a phone's last masts, which has the newest first and zeros in its empty rows."""

    wavers: bool  # its position varies from fix to fix


MAST = record_type(_Mast)


@inlined
def _remember(masts: Records, fix: Fix, wavers: bool) -> None:
    for i in range(len(masts) - 1, 0, -1):
        masts[i] = masts[i - 1]
    mast: _Mast = masts[0]
    mast.x, mast.y, mast.z, mast.wavers = fix.x, fix.y, fix.z, wavers


@inlined
def _recall(masts: Records, fix: Fix, within_m: float) -> tuple[bool, int]:
    """Whether a mast is known this near to a fix, and how many of the known ones waver."""
    is_known, wavering = False, 0
    for i in range(len(masts)):
        mast: _Mast = masts[i]
        if mast.x == 0:
            break
        is_known, wavering = is_known or chord_m(mast, fix) < within_m, wavering + mast.wavers
    return is_known, wavering


@inlined
def is_fixed_mast(track: Records, first: int, masts: Records, limits: Limits) -> bool:
    """Whether a jump lands on the very same position again and again, for a short while, between two jumps.

    A new mast is added to `masts`.
    """
    fix: Fix = track[first]
    if _recall(masts, fix, REPEAT_M)[0]:
        return True
    back, held_s = first + 1, 0.0
    while back < len(track) and track[back].step_m < REPEAT_M:
        held_s += min(track[back].time_s - track[back - 1].time_s, LONGEST_COPY_S)
        back += 1
    is_vague = min(limits.moving_s, held_s / (back - first) / 3) <= DENSE_S or not 0 < fix.accuracy_m <= _VAGUE_M
    jumps_back = back == len(track) or track[back].step_m >= FAR_M
    if not (held_s <= LONGEST_FALSE_S and jumps_back and limits.repeats < RARELY):
        return False
    recurs = held_s > 0 and is_vague
    if limits.moving_s > DENSE_S:  # a sparse phone gets one fix each time
        while not recurs and back < len(track):
            recurs = track[back].x == fix.x and track[back].y == fix.y and track[back].step_m >= FAR_M
            back += 1
    if recurs:
        _remember(masts, fix, False)
    return recurs


@inlined
def end_of_wavering_mast(track: Records, last: int, first: int, masts: Records, limits: Limits) -> int:
    """The end of the rows at a mast to which the position jumps from row `last`, or `first` if it is none.

    One such round trip looks like a short visit. But a phone would show some of the ways to a true place, and nobody
    goes there night after night. A new mast is added to `masts`.
    """
    anchor, fix, back = track[last], track[first], first + 1
    if anchor.step_m < REPEAT_M and limits.repeats < RARELY:
        return first  # the fix before was frozen, and this one is the truth
    while back < len(track) and chord_m(fix, track[back]) < min(fix.step_m / 2, 1.5 * FAR_M):
        if back - first >= _BURST and track[back].time_s - track[back - 1].time_s > LONGEST_COPY_S:
            break
        if track[back].time_s - fix.time_s > LONGEST_FALSE_S:
            return first
        back += 1
    if back == len(track):
        return first
    end, home = track[back - 1], track[back]
    # A mast may wake a dozing phone, whose next fix is then hours later, and perhaps at a mast again.
    is_quick = back - first >= _BURST and end.time_s - fix.time_s < (back - first) * DENSE_S
    is_burst = is_quick and home.time_s - end.time_s > ASLEEP_S
    if home.step_m < FAR_M and not is_burst:
        return first
    is_known, wavering = _recall(masts, fix, _NEAR_M)
    is_known = is_known and (is_burst or home.time_s - fix.time_s <= LONGEST_FALSE_S)
    # Some phones report more often on the move, and so show that the person was on the way to a station.
    was_under_way = last > 0 and track[last - 1].wait_s < limits.still_s / 2 and limits.still_s <= 2 * ASLEEP_S
    if not is_known and (was_under_way or chord_m(anchor, home) > _NEAR_M):
        return first

    evidence = _of_arrival(anchor, fix, is_burst, limits) + _of_unseen_way(end, home, is_burst, limits)
    if _WORTH_A_LOOK <= evidence < _SURE or (is_known and evidence < _SURE):
        evidence = _of_all_visits(track, last, first, is_burst, limits)
    if evidence >= _SURE and not is_known:
        _remember(masts, fix, True)
    prior = _SURE if is_known else min(wavering * _PER_KNOWN_MAST, _MOST_FROM_OTHERS)
    return back if prior + evidence >= _SURE else first


@inlined
def _of_all_visits(track: Records, last: int, first: int, is_burst: bool, limits: Limits) -> float:
    """The evidence from all the week's comings and goings at the spot of row `first`."""
    spot, before = track[first], track[0]
    evidence, is_there, since = 0.0, False, 0.0
    for i in range(1, len(track)):
        if last < i < first:
            continue  # these rows were dropped, or moved to the front
        fix: Fix = track[i]
        if not is_there:
            if chord_m(fix, spot) < _NEAR_M:
                is_there, since = True, fix.time_s
                is_unseen = _is_unseen(before, fix, before.step_m)
                evidence += _of_arrival(before, fix, is_burst, limits) if is_unseen else _SEEN_ON_THE_WAY
        elif chord_m(fix, spot) > FAR_M:
            is_there = False
            is_unseen = _is_unseen(before, fix, track[i + 1].step_m if i + 1 < len(track) else 0.0)
            evidence += _of_unseen_way(before, fix, is_burst, limits) if is_unseen else _SEEN_ON_THE_WAY
        elif is_burst and fix.time_s - before.time_s > LONGEST_COPY_S:
            since = fix.time_s
        elif fix.time_s - since > LONGEST_FALSE_S:
            return -math.inf
        before = fix
    return evidence


@inlined
def _is_unseen(before: Fix, fix: Fix, outer_step_m: float) -> bool:
    """Whether a step is the whole way to or from a spot, given the step beyond its other end."""
    return fix.step_m >= FAR_M and (outer_step_m < _NEAR_M or fix.time_s - before.time_s > 2 * LONGEST_COPY_S)


@inlined
def _of_arrival(before: Fix, fix: Fix, is_burst: bool, limits: Limits) -> float:
    clock_s = (fix.time_s - limits.week_end) % DAY_S
    return _of_unseen_way(before, fix, is_burst, limits) + _AT_NIGHT * (2 * HOUR_S <= clock_s < 6 * HOUR_S)


@inlined
def _of_unseen_way(before: Fix, fix: Fix, is_burst: bool, limits: Limits) -> float:
    """The evidence in one step that has no fix on the way: how unlikely that is, had the person travelled briskly."""
    usual_s, interval_s = usual_travel_s(fix.step_m), fix.time_s - before.time_s
    way_s = BRISK * usual_s * max(0.0, 1 - FAR_M / fix.step_m)  # a fix near an end shows nothing
    is_quick = limits.moving_s <= DENSE_S
    is_regular = is_quick and interval_s <= 1.5 * limits.still_s <= 2 * ASLEEP_S
    is_silence = not is_regular and interval_s > 2.2 * limits.moving_s
    if is_silence and fix.step_m / _METRO_MPS < interval_s <= SLOW * usual_s + SLOW_WAIT_S:
        return 0.0  # it is as long as a ride without signal
    if interval_s < way_s:
        return _SURE / 2
    if is_regular:
        interval_s = min(interval_s, limits.moving_s + _NOTICING_S)
    elif is_quick and is_burst:
        interval_s = min(interval_s, limits.moving_s + _WAKING_S)
    return -math.log(max(1 - way_s / interval_s, _LEAST_UNSEEN))
