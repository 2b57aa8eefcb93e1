"""Which silences of a week are gaps, and which are a sleeping logger's stays."""

from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.habit import Limits, wakes_nearby
from mobsim.engine.diary.noise import Track
from mobsim.model.frames.spans import Gap
from mobsim.model.geodesy import to_degrees
from mobsim.model.weeks import LocalWeek
from mobsim.settings import Settings
from mobsim.support.compiled import Flags, Floats


class Silences(NamedTuple):
    gaps: tuple[Gap, ...]
    broken_after: Flags  # a gap follows this fix
    asleep_s: Floats  # how long the person is taken to stay after this fix, where no later fix shows it


def find_gaps(track: Track, week: LocalWeek, limits: Limits, in_gap: bool, settings: Settings) -> Silences:
    """`in_gap` says that the week before ended in a gap, which nothing can undo."""
    time_s, size, rules = track.time_s, len(track.time_s), settings.gaps
    broken_after, asleep_s = np.zeros(size, bool), np.zeros(size)
    gaps: list[Gap] = []

    def add(start: float, end: float, before: int | None, after: int | None) -> None:
        distance_m = None if before is None or after is None else float(track.step_m[after])
        kind = "spatio_temporal" if distance_m and distance_m > rules.same_spot_m else "temporal"
        ends = (None if i is None else tuple(to_degrees(track.xyz[i : i + 1])[0].tolist()) for i in (before, after))
        if end > week.start or kind == "spatio_temporal":
            gaps.append(Gap(float(max(start, week.start)), float(end), kind, distance_m, *ends))

    if not size:
        add(week.start, week.end, None, None)
        return Silences(tuple(gaps), broken_after, asleep_s)
    if time_s[0] - week.start > limits.still_s:
        add(week.start, time_s[0], None, 0)

    silence_s = np.diff(time_s, append=week.end)
    step_m = np.append(track.step_m[1:], 0)
    max_mps = settings.filter.max_speed_kmh / 3.6
    lost = step_m > np.maximum(max_mps * silence_s, rules.same_spot_m)
    for i in np.flatnonzero(lost).tolist():
        lost[i] = step_m[i] > max_mps * (silence_s[i] + _frozen_s(track, i, settings.stays.min_duration_s))
    lost[0] |= in_gap
    waking = float(rules.wake_radius_m), float(rules.wake_delay_s)
    shortest_s = min(limits.moving_s, settings.stays.min_duration_s) if limits.sleeps else limits.moving_s
    for i in np.flatnonzero(lost | (silence_s > shortest_s)).tolist():
        is_last = i + 1 == size
        if limits.sleeps and not lost[i] and (is_last or wakes_nearby(time_s, track.step_m, i + 1, *waking)):
            if is_last or silence_s[i] > rules.max_sleep_s:
                asleep_s[i] = min(silence_s[i], rules.max_sleep_s)
            if silence_s[i] <= rules.max_sleep_s:
                continue
        elif not lost[i] and silence_s[i] <= (limits.moving_s if step_m[i] > rules.same_spot_m else limits.still_s):
            continue
        broken_after[i] = True
        add(time_s[i] + asleep_s[i], week.end if is_last else time_s[i + 1], i, None if is_last else i + 1)
    return Silences(tuple(gaps), broken_after, asleep_s)


def _frozen_s(track: Track, last: int, longest_s: float) -> float:
    """How long a phone without reception repeated its position up to this fix. Longer than a halt is a stay."""
    first = int(np.searchsorted(track.time_s, track.time_s[last] - longest_s))
    moved = np.flatnonzero(track.step_m[first : last + 1])
    return float(track.time_s[last] - track.time_s[first + moved[-1]]) if len(moved) else 0.0
