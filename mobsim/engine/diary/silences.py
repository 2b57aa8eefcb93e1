"""What each silence is: a stay, a ride, too short to matter, or a gap."""

from operator import sub
from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.habit import SPARSE_S, Allowance, Habit, Rhythm, allowance_for, tolerated_s
from mobsim.engine.diary.noise import OUTSIDE
from mobsim.engine.diary.stays import APPROACH_S
from mobsim.engine.diary.track import (
    GAP,
    RESTING,
    RIDING,
    SEEN,
    SLOW,
    SLOW_WAIT_S,
    RawFixes,
    Records,
    squares_m2,
    usual_travel_s,
)
from mobsim.model.weeks import HOUR_S
from mobsim.settings import Settings
from mobsim.support.compiled import Flags, Floats, Ints

# Each explanation of a silence and what it makes of it. The first that applies is taken.
EXPLANATIONS = (
    (GAP, "the position jumps faster than anyone travels, and stays there"),
    (GAP, "the silence is longer than gaps.limit_s"),
    (RESTING, "the phone went on reporting, though with positions that were dropped"),
    (RESTING, "this phone is silent whenever the person is still"),
    (RESTING, "this phone falls silent at rest in such places, and for this long"),
    (GAP, "the silence is longer than gaps.max_sleep_s; up to that it is a stay"),
    (SEEN, "the silence is within this phone's usual rhythm"),
    (RIDING, "the signal was lost on the way, and came back as far on as a ride gets in that time"),
    (GAP, "the silence began in an earlier week, where it was a gap"),
    (GAP, "the phone woke too far away for a late start to explain"),
    (GAP, "the silence is longer than this phone's silences at rest"),
    (GAP, "this phone would have reported, whether the person stayed or travelled"),
    (GAP, "the recording has not begun"),
)
_KINDS = np.array([kind for kind, _ in EXPLANATIONS])
JUMP, _OVERSLEPT, _OVERDUE, NOT_BEGUN = 0, 5, 10, 12

_WAKE_RADIUS_M, _WAKE_DELAY_S = 500.0, 120.0  # of any phone, before its own lag is known
_WAKING_STEPS = np.arange(1, 7)  # enough to see past a red light
_DRIVING_MPS, _FASTEST_WAKING_MPS = 3.0, 30.0
_SEEN_AT_REST_S = 1800.0  # longer intervals are inferred time, however regular they are
_TIMELY_S = 900.0
_NEIGHBOURS, _LONGEST_REGULAR_S = np.array([-4, -3, -2, -1, 1, 2, 3, 4]), 4 * HOUR_S
_FLIGHT_M, _FLIGHT_MPS = 100_000.0, 40.0


class Silences(NamedTuple):
    rows: Ints  # of the track: the fix before each silence
    explanation: Ints  # an index into `EXPLANATIONS`
    is_inferred: Flags  # not a gap, but too long to call the time seen
    limit_s: float  # the longest silence at one spot that needs no explanation
    sleeps: bool  # the phone is silent whenever the person is still, as of the end of the week


class _Steps(NamedTuple):
    """For each silence, the step from the fix before it to the next."""

    time_s: Floats
    wait_s: Floats
    is_last: Flags  # the week ends first
    hop_m: Floats
    waking_mps: Floats  # the speed just after it
    lag_s: Floats  # the least time that the hop took


class _Surroundings(NamedTuple):
    """For each silence, the rests around it."""

    at_rest: Flags  # it leaves time for a stay
    leaves_rest: Flags  # the person was seen at an activity up to it
    reaches_rest: Flags  # it ends in a stay
    allowance: Allowance
    sleeps: bool  # as of the end of the week


def silent_rows(track: Records, longest_wait_s: float, rhythm: Rhythm, in_gap: bool, settings: Settings) -> Ints:
    """The fixes after which the phone was silent for long enough to hide a stay, or that a gap must follow."""
    hiding_s = max(settings.stays.min_duration_s, 2.2 * rhythm.moving_s)
    shortest_s = min(hiding_s, tolerated_s(rhythm.moving_s, settings.gaps))
    if longest_wait_s <= shortest_s and not in_gap:
        return np.zeros(0, np.int64)
    is_silent = track["wait_s"] > shortest_s
    is_silent[:1] |= in_gap
    return np.flatnonzero(is_silent | (track["after"] == GAP))


def explain(
    track: Records,
    rows: Ints,
    rests: Records,
    unheard_s: Floats,
    in_gap: bool,
    habit: Habit,
    rhythm: Rhythm,
    settings: Settings,
) -> Silences:
    """Decide what the silences are, and mark them in the track.

    Args:
        track: The week's track.
        rows: The fix before each silence.
        rests: The stays that there would be if every silence were one. Their silences are filled in.
        unheard_s: The longest part of each silence without even a dropped fix.
        in_gap: The week before ended in a gap, which only a ride can bridge.
        habit: What is known of the phone from earlier weeks.
        rhythm: Its intervals.
        settings: The engine's settings.
    """
    rules, steps = settings.gaps, _steps_after(track, rows)
    _, wait_s, is_last, hop_m, waking_mps, lag_s = steps
    moves, usual_s = hop_m > rules.same_spot_m, usual_travel_s(hop_m)
    at_rest, leaves_rest, reaches_rest, allowance, sleeps = _rests_around(track, rows, steps, rests, habit, settings)
    allowed_s, asleep = np.minimum(allowance.silence_s, rules.max_sleep_s), allowance.sleeps
    if rules.logger != "auto":
        sleeps = rules.logger == "sleeps"
        asleep, allowed_s = np.full(len(rows), sleeps), np.full(len(rows), sleeps * rules.max_sleep_s)

    is_under_way = ~leaves_rest & ~reaches_rest  # then even a slow ride is likelier than an outage that fits so well
    may_ride = moves & (wait_s <= (SLOW + is_under_way) * usual_s + SLOW_WAIT_S)
    is_timely = rhythm.moving_s <= _TIMELY_S  # else the last fix before a silence may be far short of the stay
    delay_s = _WAKE_DELAY_S if rules.wake_delay_s is None else rules.wake_delay_s
    wakes_nearby = hop_m <= (rules.wake_radius_m or _WAKE_RADIUS_M) + waking_mps * delay_s
    if rules.wake_radius_m is None and rules.wake_delay_s is None:
        wakes_nearby |= is_timely & (allowance.lag_s > 0) & (lag_s <= allowance.lag_s + 2 * rhythm.moving_s)
        # No signal in the building, nor on the ride, unless the ride alone explains the silence.
        wakes_nearby |= allowance.lacks_signal & (waking_mps > 1) & ~may_ride
    # A departure is noticed only at the next report, so a sparse rhythm at rest holds for travel too.
    limit_s = tolerated_s(rhythm.moving_s if sleeps else rhythm.still_s, rules)
    moving_limit_s = limit_s if rhythm.still_s > SPARSE_S else tolerated_s(rhythm.moving_s, rules)
    is_open = (rows > 0) | (not in_gap)
    was_heard = (unheard_s < wait_s) & (unheard_s <= limit_s)
    may_rest = at_rest & wakes_nearby & is_open & (is_timely | ~is_last | (track["step_m"][rows] <= rules.same_spot_m))
    is_flight = (hop_m > _FLIGHT_M) & (hop_m > _FLIGHT_MPS * wait_s)
    is_regular = _is_regular(track, rows) & (rules.logger == "auto") & (~moves | (wait_s <= _SEEN_AT_REST_S))
    is_usual = (wait_s <= np.where(moves, moving_limit_s, limit_s)) | is_regular | (is_last & was_heard)
    was_driving = (rows > 0) & (track["step_m"][rows] > _DRIVING_MPS * track["wait_s"][rows - 1])
    is_lost = was_driving & (waking_mps > _DRIVING_MPS) & may_ride & (wait_s > 3 * rhythm.moving_s) & ~is_regular
    applies = [
        track["after"][rows] == GAP,
        (unheard_s > (rules.limit_s or np.inf)) & (rules.logger != "sleeps"),
        may_rest & was_heard & (leaves_rest | ~is_last),
        may_rest & asleep & (wait_s <= allowed_s),
        may_rest & (unheard_s <= allowed_s) & ~asleep,
        may_rest & asleep & (allowed_s == rules.max_sleep_s),
        is_open & is_usual & ~is_lost,
        # A silence from one stay to the next is a logger that missed the trip, and perhaps more.
        may_ride & ((was_heard & (unheard_s < wait_s / 2)) | is_flight | ~(leaves_rest & reaches_rest)),
        ~is_open,
        at_rest & (allowed_s > 0) & ~wakes_nearby,
        may_rest & (allowed_s > 0),
        np.ones(len(rows), bool),
    ]
    explanation = np.argmax(applies, axis=0)
    track["after"][rows] = kind = _KINDS[explanation]
    # Where the phone falls silent on arrival, the visit is not lost with the gap, but lasts as long as most do.
    visit_s = np.where(explanation == _OVERDUE, allowed_s / 2 * ~leaves_rest, wait_s * is_last * (kind == RESTING))
    track["asleep_s"][rows] = np.where(explanation == _OVERSLEPT, allowed_s, visit_s)
    rest_s = max(rules.min_limit_s, 3 * rhythm.moving_s, min(3 * rhythm.still_s, _SEEN_AT_REST_S))
    seen_s = np.where(asleep | moves, 3 * rhythm.moving_s, np.maximum(rest_s, is_regular * _SEEN_AT_REST_S))
    is_inferred = (wait_s > seen_s) | (kind == RIDING)
    is_inferred &= (kind != GAP) & ~(is_last & (kind == SEEN))
    return Silences(rows, explanation, is_inferred, limit_s, sleeps)


def _steps_after(track: Records, rows: Ints) -> _Steps:
    last = len(track) - 1
    is_last, following = rows == last, np.minimum(rows + 1, last)
    hop_m = np.where(is_last, 0, track["step_m"][following])
    onward = np.minimum(following[:, None] + _WAKING_STEPS, last)
    speeds = np.where(following[:, None] < onward, track["step_m"][onward] / track["wait_s"][onward - 1], 0)
    waking_mps = np.minimum(speeds.max(axis=1), _FASTEST_WAKING_MPS)
    lag_s = np.minimum(hop_m / np.maximum(waking_mps, 0.1), usual_travel_s(hop_m))
    return _Steps(track["time_s"][rows], track["wait_s"][rows], is_last, hop_m, waking_mps, lag_s)


def _rests_around(
    track: Records, rows: Ints, steps: _Steps, rests: Records, habit: Habit, settings: Settings
) -> _Surroundings:
    if not len(rests):
        never, zero = np.zeros(len(rows), bool), np.zeros(len(rows))
        return _Surroundings(never, never, never, Allowance(zero, zero, never, never), False)
    begun = rests["first"].searchsorted(rows, "right")
    rest, next_rest = np.maximum(begun - 1, 0), np.minimum(begun, len(rests) - 1)
    at_rest = (rests["first"][rest] <= rows) & (rows <= rests["last"][rest])
    silent_from, woke_at = _note_silences(rests, rest[at_rest], _Steps._make(column[at_rest] for column in steps))
    allowance = allowance_for(rests, silent_from, woke_at, habit.rests())
    if not habit.intervals.any():  # a phone that was never seen awake has shown no habit
        allowance.silence_s[:] = allowance.sleeps[:] = 0
    is_long = steps.time_s - rests["started_at"][rest] >= settings.stays.min_activity_s
    return _Surroundings(
        at_rest,
        is_long & _is_at(track.take(rows), rests.take(rest), settings.stays.radius_m),
        _is_at(track.take(rows + ~steps.is_last), rests.take(next_rest), settings.stays.radius_m),
        Allowance._make(column[rest] for column in allowance),
        bool(allowance.sleeps[-1]),
    )


def _is_at(fixes: Records, rests: Records, radius_m: float) -> Flags:
    """Whether each fix is part of its rest, or of the few steps in or out."""
    outside_s = np.maximum(rests["started_at"] - fixes["time_s"], fixes["time_s"] - rests["finished_at"])
    is_near = squares_m2(fixes, rests) <= np.maximum(radius_m**2, 9 * rests["scatter_m2"])
    is_at: Flags = (outside_s <= 0) | (is_near & (outside_s <= APPROACH_S))
    return is_at


def _is_regular(track: Records, rows: Ints) -> Flags:
    """Whether the steps around each silence are about as long, as after a change to a slower rhythm."""
    around = np.minimum(np.maximum(rows[:, None] + _NEIGHBOURS, -1), len(track) - 1)  # either is the open last step
    wait_s, around_s = track["wait_s"][rows, None], track["wait_s"][around]
    is_alike = (around % len(track) < len(track) - 1) & (around_s > wait_s / 3) & (around_s <= _LONGEST_REGULAR_S)
    is_regular: Flags = (is_alike.sum(axis=1) >= len(_NEIGHBOURS) // 2) & (wait_s[:, 0] <= _LONGEST_REGULAR_S)
    return is_regular


def _note_silences(rests: Records, rest: Ints, steps: _Steps) -> tuple[Floats, Floats]:
    """Add silences to their rests. Returns when each rest's first one began, and its last one ended on the spot.

    A silence that is still going on is no evidence yet.
    """
    silent_from, woke_at = np.where(rests["silent_s"] > 0, rests["silent_from"], np.inf), np.zeros(len(rests))
    np.minimum.at(silent_from, rest, steps.time_s)
    rests["finished_at"][rest[steps.is_last]] = steps.time_s[steps.is_last]
    rest, steps = rest[~steps.is_last], _Steps._make(column[~steps.is_last] for column in steps)
    silent_s = np.clip(rests["finished_at"][rest] - steps.time_s, 0, steps.wait_s)
    np.add.at(rests["silent_s"], rest, silent_s)
    np.maximum.at(rests["longest_silence_s"], rest, silent_s)
    np.maximum.at(rests["lag_s"], rest, steps.lag_s)
    rests["silent_from"][rest] = silent_from[rest]
    np.maximum.at(woke_at, rest, steps.time_s + steps.wait_s)
    woke_at[rest[steps.hop_m > _WAKE_RADIUS_M + steps.waking_mps * _WAKE_DELAY_S]] = 0
    return silent_from, woke_at


def longest_unheard_s(track: Records, rows: Ints, fixes: RawFixes, heard_at: float) -> Floats:
    """The longest part of each silence in which the phone sent no fix at all, not even one that was dropped.

    `fixes` are the week's, and `heard_at` is the time of the phone's last fix before them.
    """
    unheard_s: Floats = track["wait_s"][rows]
    row = track["row"]
    starts = np.maximum(row[rows] + 1 - fixes.first_row, 0)  # of the dropped fixes in each silence
    stops = np.where(rows + 1 < len(row), row.take(rows + 1, mode="clip") - fixes.first_row, len(fixes.time_s))
    for k in np.flatnonzero((starts < stops) | (row[rows] < 0)).tolist():
        fix, between = track[rows[k]], slice(starts[k], stops[k])
        heard = fixes.time_s[between][fixes.dropped[between] != OUTSIDE].tolist()
        since = heard_at if fix.row < 0 else fix.time_s
        if heard or since > fix.time_s:
            unheard_s[k] = max(map(sub, [*heard, fix.time_s + fix.wait_s], [since, *heard]))
    return unheard_s
