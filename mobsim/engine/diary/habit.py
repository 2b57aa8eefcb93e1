"""A logger's habit: how often it reports, whether it sleeps, and so which silences are gaps."""

import math
from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.noise import Track
from mobsim.engine.diary.state import HABIT_BINS, Habit
from mobsim.model.geodesy import between_m
from mobsim.settings.engine import Gaps
from mobsim.support.compiled import Floats, kernel

_LONGEST_INTERVAL_S = 4500.0  # anything longer is a silence, however often it happens
_FEWEST_INTERVALS = 5  # fewer are no habit
_MOVING_MPS = 1.0
_SPARSE_S = 200.0
_WEEKLY_FADE = 0.7  # people change phones
_SPELL_S = 1800.0  # a rest this long shows whether the logger sleeps
_DOZE_S = 1200.0  # a sleeping logger falls silent within this time, for at least as long
_WAKING_STEPS = 6  # enough to see past a red light
_FASTEST_WAKING_MPS = 30.0
_SPELL_WEIGHT_S = 8 * 3600.0  # one long outage must not outvote the ordinary rests


class Limits(NamedTuple):
    """The longest silences that are no gap."""

    still_s: float
    moving_s: float
    sleeps: bool


def learn(habit: Habit, track: Track, settings: Gaps) -> Habit:
    if len(track.time_s) < 2:
        return habit
    counts = np.array([habit.steps, habit.step_s, habit.moving_steps, habit.moving_step_s]) * _WEEKLY_FADE
    _count_intervals(track.time_s, track.step_m, counts)
    sleeps, slept_s, reported_s = _weigh_rests(
        track.time_s,
        track.xyz,
        track.step_m,
        float(settings.same_spot_m),
        float(settings.wake_radius_m),
        float(settings.wake_delay_s),
    )
    steps, step_s, moving_steps, moving_step_s = map(tuple, counts.tolist())
    return Habit(
        steps,
        step_s,
        moving_steps,
        moving_step_s,
        habit.sleeps * _WEEKLY_FADE + sleeps,
        habit.slept_s * _WEEKLY_FADE + slept_s,
        habit.reported_s * _WEEKLY_FADE + reported_s,
    )


def limits_of(habit: Habit, settings: Gaps) -> Limits:
    def limit(interval_s: float) -> float:
        scaled = min(settings.limit_intervals * interval_s, settings.max_limit_s)
        return settings.limit_s or max(settings.min_limit_s, scaled, 3 * interval_s)

    usual_s = _usual_interval(habit.steps, habit.step_s) or 0.0
    moving_s = _usual_interval(habit.moving_steps, habit.moving_step_s) or usual_s
    seems_to_sleep = habit.sleeps >= 1.5 and habit.slept_s > 2 * habit.reported_s and moving_s < _SPARSE_S
    if settings.logger == "sleeps" or (settings.logger == "auto" and seems_to_sleep):
        return Limits(limit(moving_s), limit(moving_s), True)
    # A departure is noticed only at the next report, so a sparse rhythm at rest holds for travel too.
    return Limits(limit(usual_s), limit(usual_s if usual_s > _SPARSE_S else min(usual_s, moving_s)), False)


def _usual_interval(steps: tuple[float, ...], step_s: tuple[float, ...]) -> float | None:
    """The median by time, not by count: a logger that reports in bursts has its pauses as its interval."""
    half_s, seen_s, seen = sum(step_s) / 2, 0.0, 0.0
    for count, seconds in zip(reversed(steps), reversed(step_s), strict=True):
        seen_s, seen = seen_s + seconds, seen + count
        if count and seen_s >= half_s and seen >= _FEWEST_INTERVALS:
            return seconds / count
    return None


@kernel
def _count_intervals(time_s: Floats, step_m: Floats, counts: Floats) -> None:
    for i in range(1, len(time_s)):
        interval_s = time_s[i] - time_s[i - 1]
        if interval_s > _LONGEST_INTERVAL_S:
            continue
        octave = 0 if interval_s < 16 else min(int(math.log2(interval_s)) - 3, HABIT_BINS - 1)
        counts[0, octave] += 1
        counts[1, octave] += interval_s
        if step_m[i] > _MOVING_MPS * interval_s:
            counts[2, octave] += 1
            counts[3, octave] += interval_s


@kernel
def _weigh_rests(
    time_s: Floats, xyz: Floats, step_m: Floats, same_spot_m: float, wake_radius_m: float, wake_delay_s: float
) -> tuple[int, float, float]:
    """How many long rests the logger slept through, their time, and the time of those it reported in."""
    sleeps, slept_s, reported_s = 0, 0.0, 0.0
    first, size = 0, len(time_s)
    while first < size - 1:
        last, longest_s, dozed_at = first, 0.0, math.inf
        while last + 1 < size:
            silence_s = time_s[last + 1] - time_s[last]
            leaves = between_m(xyz, first, xyz, last + 1) > same_spot_m
            if leaves and (
                silence_s < _DOZE_S or not wakes_nearby(time_s, step_m, last + 1, wake_radius_m, wake_delay_s)
            ):
                break
            if silence_s >= _DOZE_S:
                longest_s, dozed_at = max(longest_s, silence_s), min(dozed_at, time_s[last])
            last += 1
            if leaves:
                break
        spell_s = time_s[last] - time_s[first]
        if spell_s >= _SPELL_S:
            if dozed_at - time_s[first] < _DOZE_S and longest_s > min(0.6 * spell_s, _LONGEST_INTERVAL_S):
                sleeps += 1
                slept_s += min(spell_s, _SPELL_WEIGHT_S)
            else:
                reported_s += min(spell_s, _SPELL_WEIGHT_S)
        first = last + 1
    return sleeps, slept_s, reported_s


@kernel
def wakes_nearby(time_s: Floats, step_m: Floats, woke: int, radius_m: float, delay_s: float) -> bool:
    """Whether the fix that ends a silence is near the one before, or as far from it as a slow start explains."""
    speed_mps = 0.0
    for i in range(woke + 1, min(woke + _WAKING_STEPS + 1, len(time_s))):
        speed_mps = max(speed_mps, step_m[i] / (time_s[i] - time_s[i - 1]))
    return bool(step_m[woke] <= radius_m + min(speed_mps, _FASTEST_WAKING_MPS) * delay_s)
