"""Which fixes to believe. A position is false if the person cannot have got there, or was not seen to."""

import math
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from mobsim.engine.diary.isolation import isolated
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
from mobsim.engine.diary.masts import end_of_wavering_mast, is_fixed_mast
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
from mobsim.model.geodesy import half_tangent, position_from, to_xyz
from mobsim.settings.engine import Filter
from mobsim.support.compiled import Floats, inlined, kernel, kernel_when_hot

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
_RECENT_S, _RECENT_STEPS = 300.0, 10  # how far back to look for the speed of stop-and-go traffic
_LONGEST_SPIKE = 3  # fixes, or spots of a longer excursion
_SHORTEST_MAST_S = 120.0  # a phone that is on only for trips reports for about this long on arrival
_AWAKE_S = 360.0  # a phone with longer intervals at rest may miss a whole trip
_GROUND_MPS, _FLIGHT_M = 100.0, 50_000.0  # nothing is faster over a shorter way
_CATCHING_UP_MPS, _LONGEST_STALE_S = 40.0, 600.0


class _Scan(Limits, Protocol):
    """How far a track is filtered."""

    kept: int  # how many rows are believed so far; they are moved to its front
    row: int  # the next to look at
    believed: int  # the last row with a jump that proved true
    recent_mps: float  # the top speed just before the jump to `row`
    is_travel: bool  # that speed explains the jump
    usual_s: float  # the interval on the move in the week as a whole
    lately_s: float  # and in the last few steps
    before_s: float  # the interval of the last step
    moved: bool  # in the last step
    longest_wait_s: float


def scan_for(settings: Filter) -> Records:
    """The settings as a one-row array for `drop_false` to work in."""
    scans = np.zeros(1, record_type(_Scan))
    scans["max_mps"], scans["spike_min_m"] = settings.max_speed_kmh / 3.6, settings.spike_min_m
    scans["spike_max_s"] = settings.spike_max_s if settings.method == "rules" else 0
    return scans


def drop_unfit(fixes: RawFixes, settings: Filter) -> None:
    """Mark the fixes that are inaccurate or outside the study area."""
    fixes.dropped[fixes.accuracy_m > settings.max_accuracy_m] = _INACCURATE
    if settings.study_area_deg:
        west, south, east, north = settings.study_area_deg
        width = east - west if east >= west else east - west + 360  # the area may span the antimeridian
        outside = (fixes.latitude < south) | (fixes.latitude > north) | ((fixes.longitude - west) % 360 > width)
        fixes.dropped[outside] = OUTSIDE


def drop_isolated(fixes: RawFixes, settings: Filter) -> None:
    """Mark the outliers that an Isolation Forest finds in one week's fixes."""
    rows = np.flatnonzero(fixes.dropped == KEPT)
    outliers = isolated(fixes.time_s[rows], to_xyz(fixes.latitude[rows], fixes.longitude[rows]), settings)
    fixes.dropped[rows[outliers]] = _ISOLATED


def read_track(fixes: RawFixes, track: Records, size: int, intervals: Floats) -> tuple[Records, float]:
    """Append a week's fixes to the first `size` rows of a track, and count their intervals.

    `intervals[0]` holds the number and the seconds of all steps in each bin, and `intervals[1]` of those on the move.
    Returns the rows that are filled, and the share of the time in which the position is repeated.
    """
    north, east = half_tangent(fixes.latitude), half_tangent(fixes.longitude)
    size, repeated_s = _read(
        fixes.time_s, north, east, fixes.accuracy_m, fixes.dropped, fixes.first_row, track, size, intervals
    )
    time_s = track["time_s"]
    return track[:size], repeated_s and repeated_s / max(time_s[size - 1] - time_s[0], 1.0)


@kernel
def _read(
    time_s: Floats,
    north: Floats,
    east: Floats,
    accuracy_m: Floats,
    dropped: NDArray[np.int8],
    first_row: int,
    track: Records,
    size: int,
    intervals: Floats,
) -> tuple[int, float]:
    start = size if size else 1
    for i in range(len(time_s)):  # a loop without branches that are hard to foresee is much faster
        if not dropped[i]:
            fix: Fix = track[size]
            fix.x, fix.y, fix.z = position_from(north[i], east[i])
            fix.time_s, fix.accuracy_m, fix.row = time_s[i], accuracy_m[i], first_row + i
            fix.step_m, fix.after, fix.asleep_s = math.inf, SEEN, 0.0
            size += 1
    repeated_s, moves = 0.0, False
    for i in range(start, size):
        last, fix = track[i - 1], track[i]
        fix.step_m, interval_s = apart_m(last, fix), fix.time_s - last.time_s
        if fix.step_m < REPEAT_M:
            repeated_s += min(interval_s, LONGEST_COPY_S)
        moves, moved = fix.step_m > _MOVING_MPS * interval_s, moves | (last.step_m > FAR_M)
        if interval_s <= _LONGEST_INTERVAL_S:
            octave = 0
            while interval_s >= 16 << octave:
                octave += 1
            intervals[0, 0, octave] += 1.0
            intervals[0, 1, octave] += interval_s
            # One step alone may be a jump, and so may one that goes back. With noise, `moves` is hard to foresee.
            goes_on = (moves & moved) and (i < 2 or apart_m(track[i - 2], fix) > fix.step_m / 2)
            weight = moves * (1.0 if goes_on else 0.03)
            intervals[1, 0, octave] += weight
            intervals[1, 1, octave] += weight * interval_s
    return size, repeated_s


@kernel_when_hot
def drop_false(
    track: Records,
    masts: Records,
    dropped: NDArray[np.int8],
    scans: Records,
    moving_s: float,
    still_s: float,
    repeats: float,
    week_end: float,
) -> tuple[int, float]:
    """Move the fixes that are believed to the front of a track.

    Args:
        track: From `read_track`.
        masts: The last few masts, newest first. They are brought up to date.
        dropped: The batch's, in which the other fixes are marked.
        scans: From `scan_for`.
        moving_s: The phone's interval on the move.
        still_s: Its interval at rest, or 0.
        repeats: From `read_track`.
        week_end: When the wait after the last fix ends.

    Returns:
        How many are believed, and a time that no wait exceeds. It is infinite if a gap is marked.
    """
    scan: _Scan = scans[0]
    scan.moving_s, scan.still_s, scan.repeats, scan.week_end = moving_s, still_s, repeats, week_end
    scan.kept = scan.row = int(len(track) > 0 and track[0].row < 0)  # an earlier week's fix is believed already
    scan.believed, scan.usual_s, scan.moved, scan.longest_wait_s = -1, moving_s, False, 0.0
    scan.lately_s = scan.before_s = min(moving_s, _LONGEST_STALE_S)
    while _keep_until_jump(track, scans):
        last, first = scan.kept - 1, scan.row
        scan.row, reason = (first, KEPT) if scan.is_travel else _false_run(track, last, first, masts, scan)
        is_far = last >= 0 and not scan.is_travel and track[first].step_m >= FAR_M
        if is_far and reason in (KEPT, _NO_WAY):
            end = end_of_wavering_mast(track, last, first, masts, scan)
            if end > first:
                scan.row, reason = end, reason or _MAST
        for i in range(first, scan.row):
            dropped[track[i].row] = reason
        if reason == KEPT:
            scan.believed = first
            if last >= 0:
                _drop_after(_last_fresh(track, last, first, scan), track, dropped, scan)
                if track[last].after == GAP:
                    scan.longest_wait_s = math.inf
    if not scan.kept:
        return 0, 0.0

    # A position that froze on a ride and has not thawed by the end of the week.
    fresh = _repeated_from(track, scan.kept - 1)
    is_recent = fresh > 0 and repeats < RARELY and week_end - track[fresh].time_s < LONGEST_FALSE_S
    if is_recent and _speed(track[fresh - 1], track[fresh]) > 3 * _MOVING_MPS:
        _drop_after(fresh, track, dropped, scan)
    fix: Fix = track[scan.kept - 1]
    fix.wait_s = week_end - fix.time_s
    return scan.kept, max(scan.longest_wait_s, fix.wait_s)


@kernel
def _keep_until_jump(track: Records, scans: Records) -> bool:
    """Believe fixes up to the next jump that is in doubt, and return whether there is one.

    It uses `&` and `|`, which compile faster than `and` and `or`.
    """
    scan: _Scan = scans[0]
    kept = scan.kept
    for i in range(scan.row, len(track)):
        fix: Fix = track[i]
        last: Fix = track[kept - 1]
        interval_s = fix.time_s - last.time_s
        if (kept > 0) & (last.row + 1 != fix.row):
            fix.step_m = apart_m(last, fix)
        if (fix.step_m >= scan.spike_min_m) & (i > scan.believed):
            recent_mps, is_travel, j = 0.0, False, kept - 1
            while (j > 0) & (j >= kept - _RECENT_STEPS) & (fix.time_s - track[j].time_s <= _RECENT_S) & (not is_travel):
                recent_mps = max(recent_mps, track[j].step_m / track[j - 1].wait_s)
                is_travel = fix.step_m < min(1.5 * recent_mps, scan.max_mps) * interval_s
                j -= 1
            # Even travel is in doubt after a repeat or at a great speed, as the fixes before may be stale.
            if (not is_travel) | (last.step_m < REPEAT_M) | (fix.step_m > 2 * _CATCHING_UP_MPS * interval_s):
                scan.kept, scan.row, scan.recent_mps, scan.is_travel = kept, i, recent_mps, is_travel
                return True
        if kept:
            last.wait_s, scan.longest_wait_s = interval_s, max(scan.longest_wait_s, interval_s)
            # The phone may have changed in mid-week. One long step alone is a tunnel, or the arrival.
            moves = fix.step_m > _MOVING_MPS * interval_s
            if moves & scan.moved:
                scan.lately_s += (min(min(interval_s, scan.before_s), _LONGEST_STALE_S) - scan.lately_s) / 3
                scan.moving_s = max(scan.usual_s, scan.lately_s)
            scan.moved, scan.before_s = moves | (fix.step_m > FAR_M), interval_s
        if kept < i:
            track[kept] = fix
        kept += 1
    scan.kept = kept
    return False


@inlined
def _drop_after(fresh: int, track: Records, dropped: NDArray[np.int8], scan: _Scan) -> None:
    """Take back the rows that were believed after this one, as stale."""
    for i in range(fresh + 1, scan.kept):
        dropped[track[i].row] = _STALE
    scan.kept = fresh + 1


@inlined
def _repeated_from(track: Records, row: int) -> int:
    """The first row of those up to this one that have the very same position."""
    while row > 0 and track[row].step_m < REPEAT_M:
        row -= 1
    return row


@inlined
def _speed(a: Fix, b: Fix) -> float:
    return apart_m(a, b) / abs(b.time_s - a.time_s)


@inlined
def _false_run(track: Records, last: int, first: int, masts: Records, limits: _Scan) -> tuple[int, int]:
    """Whether the jump from row `last` to row `first` starts a run of false fixes: its end and the reason, or KEPT.

    Such a run sits on a few spots, and then jumps back. At either end of the track, one jump has to tell.
    """
    size, fix = len(track), track[first]
    anchor, recent_mps = track[max(last, 0)], limits.recent_mps
    out_s = fix.time_s - anchor.time_s
    if last >= 0 and fix.step_m >= FAR_M and is_fixed_mast(track, first, masts, limits):
        return first + 1, _MAST

    spot, spots, back = fix, 0, first
    is_remote = fix.step_m > max(_GROUND_MPS * out_s, _FLIGHT_M)
    spot_m = fix.step_m / 10 if is_remote else min(fix.step_m / 5, FAR_M / 2)
    spot_m = max(spot_m, limits.spike_min_m) if last >= 0 else FAR_M / 2
    while back < size and spots < _LONGEST_SPIKE:
        back += 1
        end, out_m = track[back - 1], fix.step_m
        held_s = end.time_s - fix.time_s
        if held_s > LONGEST_FALSE_S and (last < 0 or back == size or out_m < _GROUND_MPS * out_s):
            break
        home, back_m, back_s = anchor, out_m, out_s
        if back < size:
            home = track[back]
            back_m, back_s = home.step_m, home.time_s - end.time_s
            if apart_m(spot, home) < spot_m:
                continue
            if back_m < FAR_M and back + 1 < size and apart_m(spot, track[back + 1]) < spot_m:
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
        if back == size and anchor.step_m >= FAR_M and out_m < _GROUND_MPS * out_s:
            break  # the person was under way, and has arrived
        spot, spots, count = home, spots + 1, back - first
        after_mps = _speed(home, track[back + 1]) if back + 1 < size else recent_mps
        missed_m, near_m = apart_m(anchor, home), min(out_m, back_m)
        slower_mps, faster_mps = min(out_m / out_s, back_m / back_s), max(out_m / out_s, back_m / back_s)
        returns, is_back, total_s = missed_m < near_m / 2, missed_m < FAR_M / 2, out_s + held_s + back_s
        if count <= _LONGEST_SPIKE and total_s <= limits.spike_max_s:
            turns = returns or (count == 1 and out_m + back_m >= 2 * missed_m + limits.spike_min_m)
            if is_edge and size > 2 and count == 1 and faster_mps > 2 + 5 * max(recent_mps, after_mps):
                return back, _SPIKE
            if not is_edge and turns and faster_mps > 2 * min(recent_mps, after_mps):
                return back, _SPIKE
        if near_m < FAR_M:
            continue
        dozes = last > 0 and anchor.step_m < limits.spike_min_m and anchor.time_s - track[last - 1].time_s > ASLEEP_S
        if not is_edge and limits.moving_s <= max(DENSE_S, dozes * usual_travel_s(near_m) / 2):
            if back_s < 1.5 * limits.moving_s and back_m / back_s < 1.5 * after_mps:
                break  # the recording resumes on the way
            # A true visit would have woken this phone, and so would the way back.
            if count == 1 and out_m + back_m > 1.5 * missed_m:
                return back, _NO_WAY
            sleeps_on = back + 1 < size and track[back + 1].time_s - home.time_s > ASLEEP_S
            if sleeps_on and is_back and _SHORTEST_MAST_S < held_s <= LONGEST_FALSE_S:
                return back, _NO_WAY
        if not returns or (held_s > LONGEST_FALSE_S and not (is_back or is_remote)):
            continue
        if anchor.step_m < REPEAT_M and limits.repeats < RARELY:
            break  # the fix before was frozen, and this one is the truth
        top_mps = limits.max_mps if is_edge or near_m > _FLIGHT_M else _GROUND_MPS
        if slower_mps > top_mps or (faster_mps > top_mps and total_s <= LONGEST_FALSE_S):
            return back, _TOO_FAST
        if max(recent_mps, after_mps) < 0.3 * slower_mps:
            brisk_s, slower_s = BRISK * usual_travel_s(near_m), max(out_s, back_s)
            would_show = (
                slower_s <= 2.2 * limits.still_s and limits.still_s <= _AWAKE_S and 3 * limits.moving_s < brisk_s
            )
            leaves_no_time = count == 1 and not is_edge and total_s < 2 * brisk_s + _RECENT_S
            if slower_s < brisk_s or would_show or leaves_no_time:
                return back, _NO_WAY
        break
    return first, KEPT


@inlined
def _last_fresh(track: Records, last: int, i: int, limits: Limits) -> int:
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
    fresh, usual_s = _repeated_from(track, last), usual_travel_s(fix.step_m)
    was_moving = fresh > 0 and _speed(track[fresh - 1], track[fresh]) > _MOVING_MPS
    if fresh < last and fix.step_m < speed_mps * BRISK * usual_s and (was_moving or limits.repeats < RARELY):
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
        if fix.step_m > FAR_M:
            track[last].after = GAP
    return last
