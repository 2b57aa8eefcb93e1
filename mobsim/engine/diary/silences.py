"""What each silence is: a stay, a ride, too short to matter, or a gap."""

from collections.abc import Sequence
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
    Tracks,
    positions,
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
JUMP, _OVERSLEPT, _OVERDUE, _NOT_BEGUN = 0, 5, 10, 12

_WAKE_RADIUS_M, _WAKE_DELAY_S = 500.0, 120.0  # of any phone, before its own lag is known
_WAKING_STEPS = np.arange(1, 7)[:, None]  # enough to see past a red light
_DRIVING_MPS, _FASTEST_WAKING_MPS = 3.0, 30.0
_SEEN_AT_REST_S = 1800.0  # longer intervals are inferred time, however regular they are
_TIMELY_S = 900.0
_NEIGHBOURS, _LONGEST_REGULAR_S = np.array([-4, -3, -2, -1, 1, 2, 3, 4])[:, None], 4 * HOUR_S
_FLIGHT_M, _FLIGHT_MPS = 100_000.0, 40.0

SILENCE = np.dtype(
    [
        ("week", np.int64),
        ("started_at", float),  # it may lie before the week
        ("finished_at", float),
        ("asleep_s", float),  # the first part of a gap, which counts as a stay
        ("before", float, 3),  # the positions at its ends; NaN where there is no fix
        ("after", float, 3),
        ("explanation", np.int32),  # an index into `EXPLANATIONS`
        ("is_gap", bool),
        ("is_inferred", bool),  # not a gap, but too long to call the time seen
    ],
    align=True,
)


class SilentRows(NamedTuple):
    """The fix before each silence."""

    rows: Ints  # of the tracks
    week: Ints
    is_last: Flags  # the week ends before the silence does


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
    sleeps: Flags  # for each week: as of its end


def silent_rows(tracks: Tracks, longest_wait_s: Floats, rhythm: Rhythm, settings: Settings) -> SilentRows:
    """The fixes after which the phone was silent for long enough to hide a stay, or that a gap must follow."""
    hiding_s = np.maximum(settings.stays.min_duration_s, 2.2 * rhythm.moving_s)
    shortest_s = np.minimum(hiding_s, tolerated_s(rhythm.moving_s, settings.gaps))
    weeks, found = np.flatnonzero((longest_wait_s > shortest_s) | tracks.in_gap), []
    for number in weeks.tolist():
        track = tracks.of(number)
        is_silent = (track["wait_s"] > shortest_s[number]) | (track["after"] == GAP)
        is_silent[0] |= tracks.in_gap[number]
        found.append(is_silent.nonzero()[0])
    week = weeks.repeat([len(rows) for rows in found])
    rows = np.concatenate([week[:0], *found]) + tracks.start[week]
    return SilentRows(rows, week, rows == tracks.stop[week] - 1)


def gaps_between(week: Ints, started_at: Floats, finished_at: Floats, explanation: int) -> Records:
    """Silences that are gaps throughout, as yet without the positions at their ends."""
    gaps = np.zeros(len(week), SILENCE)
    gaps["week"], gaps["started_at"], gaps["finished_at"] = week, started_at, finished_at
    gaps["explanation"], gaps["is_gap"], gaps["before"], gaps["after"] = explanation, True, np.nan, np.nan
    return gaps


def unrecorded(tracks: Tracks, limit_s: Floats) -> Records:
    """The gaps before people's first fixes, where they are longer than each week's limit."""
    is_empty = tracks.start == tracks.stop
    first_at = np.where(is_empty, tracks.finished_at, tracks.fixes["time_s"][tracks.start])
    week = np.flatnonzero((first_at - tracks.started_at > limit_s) | is_empty)
    gaps = gaps_between(week, tracks.started_at[week], first_at[week], _NOT_BEGUN)
    gaps["after"] = np.where(is_empty[week, None], np.nan, positions(tracks.fixes.take(tracks.start[week])))
    return gaps


def explain(
    tracks: Tracks,
    silent: SilentRows,
    rests: Records,
    unheard_s: Floats,
    habits: Sequence[Habit],
    rhythms: Rhythm,
    settings: Settings,
) -> tuple[Records, Flags]:
    """Decide what the silences are, and mark them in the tracks.

    Args:
        tracks: Of one week each of some people.
        silent: The fix before each silence.
        rests: The stays that there would be if every silence were one. Their silences are filled in.
        unheard_s: The longest part of each silence without even a dropped fix.
        habits: What is known of each week's phone from earlier weeks.
        rhythms: Their intervals.
        settings: The engine's settings.

    Returns:
        The silences, and for each week whether by its end the phone is silent whenever the person is still.
    """
    rules, track, (rows, week, _), steps = settings.gaps, tracks.fixes, silent, _steps_after(tracks, silent)
    _, wait_s, is_last, hop_m, waking_mps, lag_s = steps
    rhythm, is_first = Rhythm(rhythms.still_s[week], rhythms.moving_s[week]), rows == tracks.start[week]
    moves, usual_s = hop_m > rules.same_spot_m, usual_travel_s(hop_m)
    at_rest, leaves_rest, reaches_rest, allowance, sleeps = _rests_around(track, silent, steps, rests, habits, settings)
    allowed_s, asleep = np.minimum(allowance.silence_s, rules.max_sleep_s), allowance.sleeps
    if rules.logger != "auto":
        sleeps[week] = asleep[:] = rules.logger == "sleeps"
        allowed_s = asleep * rules.max_sleep_s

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
    limit_s = rhythm.limit_s(sleeps[week], rules)
    moving_limit_s = np.where(rhythm.still_s > SPARSE_S, limit_s, tolerated_s(rhythm.moving_s, rules))
    is_open = ~(is_first & tracks.in_gap[week])
    was_heard = (unheard_s < wait_s) & (unheard_s <= limit_s)
    may_rest = at_rest & wakes_nearby & is_open & (is_timely | ~is_last | (track["step_m"][rows] <= rules.same_spot_m))
    is_flight = (hop_m > _FLIGHT_M) & (hop_m > _FLIGHT_MPS * wait_s)
    is_regular = _is_regular(tracks, silent) & (rules.logger == "auto") & (~moves | (wait_s <= _SEEN_AT_REST_S))
    is_usual = (wait_s <= np.where(moves, moving_limit_s, limit_s)) | is_regular | (is_last & was_heard)
    was_driving = ~is_first & (track["step_m"][rows] > _DRIVING_MPS * track["wait_s"][rows - 1])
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
    rest_s = np.maximum(3 * rhythm.moving_s, np.minimum(3 * rhythm.still_s, _SEEN_AT_REST_S)).clip(rules.min_limit_s)
    seen_s = np.where(asleep | moves, 3 * rhythm.moving_s, np.maximum(rest_s, is_regular * _SEEN_AT_REST_S))
    is_inferred = (wait_s > seen_s) | (kind == RIDING)
    is_inferred &= (kind != GAP) & ~(is_last & (kind == SEEN))
    return _listed(tracks, silent, explanation, is_inferred), sleeps


def _listed(tracks: Tracks, silent: SilentRows, explanation: Ints, is_inferred: Flags) -> Records:
    fixes, following = tracks.fixes.take(silent.rows), tracks.fixes.take(silent.rows + 1)
    silences = np.zeros(len(fixes), SILENCE)
    silences["week"], silences["started_at"], silences["asleep_s"] = silent.week, fixes["time_s"], fixes["asleep_s"]
    silences["finished_at"] = np.where(silent.is_last, tracks.finished_at[silent.week], following["time_s"])
    silences["before"] = positions(fixes)
    silences["after"] = np.where(silent.is_last[:, None], np.nan, positions(following))
    silences["explanation"], silences["is_gap"], silences["is_inferred"] = (
        explanation,
        fixes["after"] == GAP,
        is_inferred,
    )
    return silences


def _steps_after(tracks: Tracks, silent: SilentRows) -> _Steps:
    track, (rows, week, is_last) = tracks.fixes, silent
    following = rows + ~is_last
    hop_m = np.where(is_last, 0, track["step_m"][following])
    onward = np.minimum(following + _WAKING_STEPS, tracks.stop[week] - 1)
    speeds = np.divide(
        track["step_m"][onward], track["wait_s"][onward - 1], out=np.zeros(onward.shape), where=following < onward
    )
    waking_mps = np.minimum(speeds.max(axis=0), _FASTEST_WAKING_MPS)
    lag_s = np.minimum(hop_m / np.maximum(waking_mps, 0.1), usual_travel_s(hop_m))
    return _Steps(track["time_s"][rows], track["wait_s"][rows], is_last, hop_m, waking_mps, lag_s)


def _rests_around(
    track: Records, silent: SilentRows, steps: _Steps, rests: Records, habits: Sequence[Habit], settings: Settings
) -> _Surroundings:
    rows, week, _ = silent
    bounds, sleeps = rests["week"].searchsorted(np.arange(len(habits) + 1)), np.zeros(len(habits), bool)
    first, last = bounds[week], bounds[week + 1] - 1
    if not (has_rests := first <= last).any():
        never, zero = np.zeros(len(rows), bool), np.zeros(len(rows))
        return _Surroundings(never, never, never, Allowance(zero, zero, never.copy(), never), sleeps)
    begun = rests["first"].searchsorted(rows, "right")
    rest, next_rest = np.minimum(np.maximum(begun - 1, first), last), np.minimum(begun, last)
    at_rest = (rests["first"][rest] <= rows) & (rows <= rests["last"][rest])
    silent_from, woke_at = _note_silences(rests, rest[at_rest], _Steps._make(column[at_rest] for column in steps))

    judged = np.union1d(rest[has_rests], last[has_rests])
    allowance = allowance_for(rests, judged, silent_from[judged], woke_at[judged], habits)
    # A phone that was never seen awake has shown no habit.
    was_awake = np.take(np.any([habit.intervals for habit in habits], axis=(1, 2, 3)), rests["week"][judged])
    allowance.silence_s[~was_awake] = allowance.sleeps[~was_awake] = 0
    sleeps[week[has_rests]] = allowance.sleeps[judged.searchsorted(last[has_rests])]
    own, radius_m = judged.searchsorted(rest) * has_rests, settings.stays.radius_m
    is_long = steps.time_s - rests["started_at"][rest] >= settings.stays.min_activity_s
    return _Surroundings(
        at_rest,
        has_rests & is_long & _is_at(track.take(rows), rests.take(rest), radius_m),
        has_rests & _is_at(track.take(rows + ~steps.is_last), rests.take(next_rest), radius_m),
        Allowance._make(np.where(has_rests, column, False) for column in allowance.take(own)),
        sleeps,
    )


def _is_at(fixes: Records, rests: Records, radius_m: float) -> Flags:
    """Whether each fix is part of its rest, or of the few steps in or out."""
    outside_s = np.maximum(rests["started_at"] - fixes["time_s"], fixes["time_s"] - rests["finished_at"])
    is_near = squares_m2(fixes, rests) <= np.maximum(radius_m**2, 9 * rests["scatter_m2"])
    is_at: Flags = (outside_s <= 0) | (is_near & (outside_s <= APPROACH_S))
    return is_at


def _is_regular(tracks: Tracks, silent: SilentRows) -> Flags:
    """Whether the steps around each silence are about as long, as after a change to a slower rhythm."""
    last = tracks.stop[silent.week] - 1  # its step is still open
    around = np.minimum(silent.rows + _NEIGHBOURS, last)
    wait_s, around_s = tracks.fixes["wait_s"][silent.rows], tracks.fixes["wait_s"][around]
    is_alike = (tracks.start[silent.week] <= around) & (around < last)
    is_alike &= (around_s > wait_s / 3) & (around_s <= _LONGEST_REGULAR_S)
    is_regular: Flags = (is_alike.sum(axis=0) >= len(_NEIGHBOURS) // 2) & (wait_s <= _LONGEST_REGULAR_S)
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


def longest_unheard_s(tracks: Tracks, silent: SilentRows, fixes: Sequence[RawFixes], heard_at: Floats) -> Floats:
    """The longest part of each silence in which the phone sent no fix at all, not even one that was dropped.

    `fixes` are each week's, and `heard_at` is the time of the phone's last fix before them.
    """
    (rows, week, is_last), row = silent, tracks.fixes["row"]
    unheard_s: Floats = tracks.fixes["wait_s"][rows]
    time_s = tracks.fixes["time_s"][rows]
    since, until = np.where(row[rows] < 0, heard_at[week], time_s), time_s + unheard_s
    first_row, size = np.array([(own.first_row, len(own.time_s)) for own in fixes]).T[:, week]
    starts = np.maximum(row[rows] + 1 - first_row, 0)  # of the dropped fixes in each silence
    stops = np.where(is_last, size, row[rows + 1] - first_row)
    for k in np.flatnonzero((starts < stops) | (since > time_s)).tolist():
        own, between = fixes[week[k]], slice(starts[k], stops[k])
        heard = own.time_s[between][own.dropped[between] != OUTSIDE].tolist()
        if heard or since[k] > time_s[k]:
            unheard_s[k] = max(map(sub, [*heard, until[k]], [since[k], *heard]))
    return unheard_s
