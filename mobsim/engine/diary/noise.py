"""Which fixes to believe. A position is false if the person cannot have got there, or was not seen to."""

import math
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from mobsim.engine.diary.isolation import isolated
from mobsim.engine.diary.track import (
    BRISK,
    GAP,
    SEEN,
    SLOW,
    SLOW_WAIT_S,
    Fix,
    RawFixes,
    Records,
    apart_m,
    record_type,
    usual_travel_s,
)
from mobsim.model.geodesy import position_at, to_xyz
from mobsim.settings.engine import Filter
from mobsim.support.compiled import Floats, inlined, kernel

REASONS = (
    "",
    "outside the study area",
    "poor accuracy",
    "isolated by the forest",
    "spike",
    "impossible speed",
    "mast",
    "jump with no way there",
    "stale position",
)
KEPT, OUTSIDE, _INACCURATE, _ISOLATED, _SPIKE, _TOO_FAST, _MAST, _NO_WAY, _STALE = range(len(REASONS))
INTERVAL_BINS = 10  # under 16 s, then by powers of two

_LONGEST_INTERVAL_S = 4500.0  # anything longer is a silence, however often it happens
_MOVING_MPS = 1.0
_REPEAT_M = 0.05  # a receiver's noise is far larger, so a smaller step is a copy
_RARELY = 0.25  # a phone that repeats itself for more of the time does so at true positions
_RECENT_S, _RECENT_STEPS = 300.0, 10  # how far back to look for the speed of stop-and-go traffic
_LONGEST_SPIKE = 3  # fixes, or spots of a longer excursion
_FAR_M = 400.0  # masts are farther than this, and indoor scatter is not
_LONGEST_FALSE_S = 3600.0  # a position that is held for longer is believed, unless it is out of all reach
_SHORTEST_MAST_S = 120.0  # a phone that is on only for trips reports for about this long on arrival
_ASLEEP_S = 600.0
_LONGEST_COPY_S = 1200.0  # a position that comes again after a longer silence was not held through it
_VAGUE_M = 50.0  # a better accuracy is that of a wifi position, which repeats too but is true
_DENSE_S = 75.0  # a fix a minute, give or take
_GROUND_MPS, _FLIGHT_M = 100.0, 50_000.0  # nothing is faster over a shorter way
_CATCHING_UP_MPS, _LONGEST_STALE_S = 40.0, 600.0


class _Limits(Protocol):
    max_mps: float
    spike_min_m: float
    spike_max_s: float
    moving_s: float  # the phone's interval on the move
    awake_s: float  # after a longer step, the phone may have missed the way
    repeats: float  # the share of the week's time in which it repeats its position
    week_end: float


def limits_for(settings: Filter) -> Records:
    """A one-row array for `drop_false`, in which the caller sets the fields that follow the phone and the week."""
    limits = np.zeros(1, record_type(_Limits))
    limits["max_mps"], limits["spike_min_m"] = settings.max_speed_kmh / 3.6, settings.spike_min_m
    limits["spike_max_s"] = settings.spike_max_s if settings.method == "rules" else 0
    return limits


def drop_unfit(fixes: RawFixes, settings: Filter) -> None:
    """Mark the fixes of a batch that are inaccurate or outside the study area."""
    fixes.dropped[fixes.accuracy_m > settings.max_accuracy_m] = _INACCURATE
    if settings.study_area_deg:
        west, south, east, north = settings.study_area_deg
        width = east - west if east >= west else east - west + 360  # the area may span the antimeridian
        outside = (fixes.latitude < south) | (fixes.latitude > north) | ((fixes.longitude - west) % 360 > width)
        fixes.dropped[outside] = OUTSIDE


def drop_isolated(fixes: RawFixes, start: int, stop: int, settings: Filter) -> None:
    """Mark the outliers that an Isolation Forest finds in one week's rows."""
    rows = start + np.flatnonzero(fixes.dropped[start:stop] == KEPT)
    outliers = isolated(fixes.time_s[rows], to_xyz(fixes.latitude[rows], fixes.longitude[rows]), settings)
    fixes.dropped[rows[outliers]] = _ISOLATED


@kernel
def read_track(
    time_s: Floats,
    latitude: Floats,
    longitude: Floats,
    accuracy_m: Floats,
    dropped: NDArray[np.int8],
    start: int,
    stop: int,
    track: Records,
    size: int,
    intervals: Floats,
) -> tuple[int, float]:
    """Append rows `start:stop` of a batch to the `size` fixes of a track, and count their intervals.

    `intervals[0]` holds the number and the seconds of all steps in each bin, and `intervals[1]` of those on the move.
    Returns the new size, and the share of the time in which the position is repeated.
    """
    repeated_s, moves = 0.0, False
    for row in range(start, stop):
        if dropped[row]:
            continue
        fix: Fix = track[size]
        fix.x, fix.y, fix.z = position_at(latitude[row], longitude[row])
        fix.time_s, fix.accuracy_m, fix.row, fix.step_m = time_s[row], accuracy_m[row], row, math.inf
        if size:
            fix.step_m = apart_m(track[size - 1], fix)
            interval_s = fix.time_s - track[size - 1].time_s
            repeated_s += min(interval_s, _LONGEST_COPY_S) * (fix.step_m < _REPEAT_M)
            moves, moved = fix.step_m > _MOVING_MPS * interval_s, moves or track[size - 1].step_m > _FAR_M
            moved = moved and (size < 2 or apart_m(track[size - 2], fix) > fix.step_m / 2)  # it may be the jump back
            if interval_s <= _LONGEST_INTERVAL_S:
                octave = 0
                while interval_s >= 16 << octave:
                    octave += 1
                for kind in range(1 + moves):
                    weight = 1.0 if moved or not kind else 0.03  # one step alone may be a jump
                    intervals[kind, 0, octave] += weight
                    intervals[kind, 1, octave] += weight * interval_s
        size += 1
    return size, repeated_s / max(track[size - 1].time_s - track[0].time_s, 1.0)


@kernel
def drop_false(track: Records, masts: Records, dropped: NDArray[np.int8], rules: Records) -> int:
    """Move the fixes that are believed to the front of the track, and return how many they are.

    The others are marked in `dropped`. `masts` holds the last few masts, newest first, and is brought up to date.
    """
    limits: _Limits = rules[0]
    size, kept, i, usual_s, moved = len(track), 0, 0, limits.moving_s, False
    lately_s = before_s = min(usual_s, _LONGEST_STALE_S)
    while i < size:
        fix: Fix = track[i]
        fix.after, fix.asleep_s = SEEN, 0.0
        if kept and track[kept - 1].row + 1 != fix.row:
            fix.step_m = apart_m(track[kept - 1], fix)
        if fix.row >= 0 and fix.step_m >= limits.spike_min_m:
            end, reason = _false_run(track, kept - 1, i, masts, limits)
            if reason:
                while i < end:
                    dropped[track[i].row] = reason
                    i += 1
                continue
            if kept:
                fresh = _last_fresh(track, kept - 1, i, limits)
                while kept > fresh + 1:
                    kept -= 1
                    dropped[track[kept].row] = _STALE
                fix.step_m = apart_m(track[fresh], fix)
        if kept:  # the phone may have changed in mid-week
            interval_s = fix.time_s - track[kept - 1].time_s
            moves = fix.step_m > _MOVING_MPS * interval_s
            if moves and moved:  # one long step alone is a tunnel, or the arrival
                lately_s += (min(interval_s, before_s, _LONGEST_STALE_S) - lately_s) / 3
                limits.moving_s = max(usual_s, lately_s)
            moved, before_s = moves or fix.step_m > _FAR_M, interval_s
        if kept < i:
            track[kept] = fix
        kept += 1
        i += 1

    # A position that froze on a ride and has not thawed by the end of the week.
    fresh = kept - 1
    while fresh > 0 and track[fresh].step_m < _REPEAT_M:
        fresh -= 1
    if fresh > 0 and limits.repeats < _RARELY and limits.week_end - track[fresh].time_s < _LONGEST_FALSE_S:
        while kept > fresh + 1 and _speed(track[fresh - 1], track[fresh]) > 3 * _MOVING_MPS:
            kept -= 1
            dropped[track[kept].row] = _STALE
    for i in range(kept):
        track[i].wait_s = (track[i + 1].time_s if i + 1 < kept else limits.week_end) - track[i].time_s
    return kept


@inlined
def _speed(a: Fix, b: Fix) -> float:
    return apart_m(a, b) / abs(b.time_s - a.time_s)


@inlined
def _false_run(track: Records, last: int, first: int, masts: Records, limits: _Limits) -> tuple[int, int]:
    """Whether the jump from row `last` to row `first` starts a run of false fixes: its end and the reason, or KEPT.

    Such a run sits on a few spots, and then jumps back. At either end of the track, one jump has to tell.
    """
    size, fix = len(track), track[first]
    anchor, recent_mps = track[max(last, 0)], 0.0
    out_s = fix.time_s - anchor.time_s
    for i in range(last, max(last - _RECENT_STEPS, 0), -1):
        if fix.time_s - track[i].time_s > _RECENT_S:
            break
        recent_mps = max(recent_mps, track[i].step_m / (track[i].time_s - track[i - 1].time_s))
        if fix.step_m < min(1.5 * recent_mps, limits.max_mps) * out_s:
            return first, KEPT  # travel goes on
    if last >= 0 and fix.step_m >= _FAR_M and _is_mast(track, first, masts, limits):
        return first + 1, _MAST

    spot, spots, back = fix, 0, first
    is_remote = fix.step_m > max(_GROUND_MPS * out_s, _FLIGHT_M)
    spot_m = fix.step_m / 10 if is_remote else min(fix.step_m / 5, _FAR_M / 2)
    spot_m = max(spot_m, limits.spike_min_m) if last >= 0 else _FAR_M / 2
    while back < size and spots < _LONGEST_SPIKE:
        back += 1
        end, out_m = track[back - 1], fix.step_m
        held_s = end.time_s - fix.time_s
        if held_s > _LONGEST_FALSE_S and (last < 0 or back == size or out_m < _GROUND_MPS * out_s):
            break
        home, back_m, back_s = anchor, out_m, out_s
        if back < size:
            home = track[back]
            back_m, back_s = home.step_m, home.time_s - end.time_s
            if apart_m(spot, home) < spot_m:
                continue
            if back_m < _FAR_M and back + 1 < size and apart_m(spot, track[back + 1]) < spot_m:
                continue  # one fix strays
            if back_m < limits.spike_min_m:
                break  # the person is seen to move on from there
        is_edge = last < 0 or back == size
        if last < 0:  # of two spots, the one that is held for longer is true
            anchor, out_m, out_s = home, back_m, back_s
            if apart_m(home, track[min(2 * back - first, size - 1)]) > out_m / 2:
                break
        if is_edge and (spots or out_s == 0):
            break
        if back == size and anchor.step_m >= _FAR_M and out_m < _GROUND_MPS * out_s:
            break  # the person was under way, and has arrived
        spot, spots, count = home, spots + 1, back - first
        after_mps = _speed(home, track[back + 1]) if back + 1 < size else recent_mps
        missed_m, near_m = apart_m(anchor, home), min(out_m, back_m)
        slower_mps, faster_mps = min(out_m / out_s, back_m / back_s), max(out_m / out_s, back_m / back_s)
        returns, is_back, total_s = missed_m < near_m / 2, missed_m < _FAR_M / 2, out_s + held_s + back_s
        if count <= _LONGEST_SPIKE and total_s <= limits.spike_max_s:
            turns = returns or (count == 1 and out_m + back_m >= 2 * missed_m + limits.spike_min_m)
            if is_edge and size > 2 and count == 1 and faster_mps > 2 + 5 * max(recent_mps, after_mps):
                return back, _SPIKE
            if not is_edge and turns and faster_mps > 2 * min(recent_mps, after_mps):
                return back, _SPIKE
        if near_m < _FAR_M:
            continue
        dozes = last > 0 and anchor.step_m < limits.spike_min_m and anchor.time_s - track[last - 1].time_s > _ASLEEP_S
        if not is_edge and limits.moving_s <= max(_DENSE_S, dozes * usual_travel_s(near_m) / 2):
            if back_s < 1.5 * limits.moving_s and back_m / back_s < 1.5 * after_mps:
                break  # the recording resumes on the way
            # A true visit would have woken this phone, and so would the way back.
            if count == 1 and out_m + back_m > 1.5 * missed_m:
                return back, _NO_WAY
            sleeps_on = back + 1 < size and track[back + 1].time_s - home.time_s > _ASLEEP_S
            if sleeps_on and is_back and _SHORTEST_MAST_S < held_s <= _LONGEST_FALSE_S:
                return back, _NO_WAY
        if not returns or (held_s > _LONGEST_FALSE_S and not (is_back or is_remote)):
            continue
        if anchor.step_m < _REPEAT_M and limits.repeats < _RARELY:
            break  # the fix before was frozen, and this one is the truth
        top_mps = limits.max_mps if is_edge or near_m > _FLIGHT_M else _GROUND_MPS
        if slower_mps > top_mps or (faster_mps > top_mps and total_s <= _LONGEST_FALSE_S):
            return back, _TOO_FAST
        if max(recent_mps, after_mps) < 0.3 * slower_mps:
            brisk_s, slower_s = BRISK * usual_travel_s(near_m), max(out_s, back_s)
            would_show = slower_s <= limits.awake_s and 3 * limits.moving_s < brisk_s
            leaves_no_time = count == 1 and not is_edge and total_s < 2 * brisk_s + _RECENT_S
            if slower_s < brisk_s or would_show or leaves_no_time:
                return back, _NO_WAY
        break
    return first, KEPT


@inlined
def _is_mast(track: Records, first: int, masts: Records, limits: _Limits) -> bool:
    """Whether a jump lands on a mast: the very same position again and again, for a short while, between two jumps.

    A new one is added to `masts`.
    """
    fix: Fix = track[first]
    for i in range(len(masts)):
        if apart_m(masts[i], fix) < _REPEAT_M:
            return True
    back, held_s = first + 1, 0.0
    while back < len(track) and track[back].step_m < _REPEAT_M:
        held_s += min(track[back].time_s - track[back - 1].time_s, _LONGEST_COPY_S)
        back += 1
    is_vague = min(limits.moving_s, held_s / (back - first) / 3) <= _DENSE_S or not 0 < fix.accuracy_m <= _VAGUE_M
    jumps_back = back == len(track) or track[back].step_m >= _FAR_M
    if not (held_s <= _LONGEST_FALSE_S and jumps_back and limits.repeats < _RARELY):
        return False
    recurs = held_s > 0 and is_vague
    for i in range(back, len(track) if limits.moving_s > _DENSE_S else 0):  # a sparse phone gets one fix each time
        recurs = recurs or (track[i].x == fix.x and track[i].y == fix.y and track[i].step_m >= _FAR_M)
    if not recurs:
        return False
    for i in range(len(masts) - 1, 0, -1):
        masts[i] = masts[i - 1]
    masts[0] = fix
    return True


@inlined
def _last_fresh(track: Records, last: int, i: int, limits: _Limits) -> int:
    """The last row up to `last` that was up to date, given the jump from there to row `i`.

    A phone without reception repeats its position, or drifts around it, and then catches up in one step. A jump that
    nothing explains is marked as a gap.
    """
    fix = track[i]
    speed_mps = fix.step_m / (fix.time_s - track[last].time_s)
    onward_mps = _speed(fix, track[i + 1]) if i + 1 < len(track) else 0.0
    is_impossible = speed_mps > limits.max_mps
    if speed_mps < 2 * onward_mps and not is_impossible:
        return last
    fresh, usual_s = last, usual_travel_s(fix.step_m)
    while fresh > 0 and track[fresh].step_m < _REPEAT_M:
        fresh -= 1
    was_moving = fresh > 0 and _speed(track[fresh - 1], track[fresh]) > _MOVING_MPS
    if fresh < last and fix.step_m < speed_mps * BRISK * usual_s and (was_moving or limits.repeats < _RARELY):
        if fix.time_s - track[fresh].time_s > SLOW * usual_s + SLOW_WAIT_S:  # most of the repeats were a true stay
            while fresh < last and fix.time_s - track[fresh + 1].time_s > usual_s:
                fresh += 1
        if _speed(track[fresh], fix) < (limits.max_mps if fix.step_m > _FLIGHT_M else _GROUND_MPS):
            return fresh
    before_mps = _speed(track[last - 1], track[last]) if last else 0.0
    if is_impossible or (speed_mps > max(2 * _CATCHING_UP_MPS, 3 * before_mps) and fix.step_m < _FLIGHT_M):
        for fresh in range(last - 1, -1, -1):
            if fix.time_s - track[fresh + 1].time_s > _LONGEST_STALE_S:
                break
            if _speed(track[fresh], fix) < max(_CATCHING_UP_MPS, min(1.5 * onward_mps, limits.max_mps)):
                return fresh
        if fix.step_m > _FAR_M:
            track[last].after = GAP
    return last
