"""The noise filter."""

from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.isolation import isolated
from mobsim.engine.diary.state import LastSeen
from mobsim.model.geodesy import between_m, to_xyz
from mobsim.settings.engine import Filter
from mobsim.support.compiled import Floats, Ints, kernel

_LONGEST_JUMP = 10  # fixes; a position that lasts longer is believed
_LONGEST_SPIKE = 3
_SPIKE_SPEED_MPS = 50.0  # out and back this fast is never an outing
_TRAFFIC_S, _TRAFFIC_STEPS = 300.0, 10  # how far to look for the speed of stop-and-go traffic
_MOVING_MPS = 0.7


class RawFixes(NamedTuple):
    time_s: Floats
    latitude: Floats
    longitude: Floats
    accuracy_m: Floats  # 0 where unknown


class Track(NamedTuple):
    """A week's clean fixes, led by the last one before the week if there is one."""

    time_s: Floats
    xyz: Floats
    accuracy_m: Floats
    step_m: Floats  # from the fix before
    row: Ints  # in the batch; -1 for the fix from before the week


def clean(fixes: RawFixes, rows: slice, last: LastSeen | None, settings: Filter) -> tuple[Track, dict[str, int]]:
    """The track of one week's rows, and how many fixes were dropped for which reason."""
    week = RawFixes(*(column[rows] for column in fixes))
    row = np.arange(rows.start, rows.stop)
    outside = _outside(week, settings.study_area_deg)
    unfit = outside | (week.accuracy_m > settings.max_accuracy_m)
    if unfit.any():
        week, row = RawFixes(*(column[~unfit] for column in week)), row[~unfit]
    outliers, spike_max_s = 0, float(settings.spike_max_s)
    if settings.method == "isolation_forest":
        is_usual = ~isolated(week.time_s, to_xyz(week.latitude, week.longitude), settings)
        week, row = RawFixes(*(column[is_usual] for column in week)), row[is_usual]
        outliers, spike_max_s = len(is_usual) - len(row), 0.0

    carried = int(last is not None)
    size = len(row) + carried
    track = Track(np.empty(size), np.empty((size, 3)), np.zeros(size), np.zeros(size), np.full(size, -1))
    if last:
        track.time_s[0], track.xyz[0] = last.time_s, last.xyz
    track.time_s[carried:], track.accuracy_m[carried:], track.row[carried:] = week.time_s, week.accuracy_m, row
    track.xyz[carried:] = to_xyz(week.latitude, week.longitude)

    kept, too_fast, spikes = _drop_jumps(
        *track, carried, settings.max_speed_kmh / 3.6, float(settings.spike_min_m), spike_max_s
    )
    dropped = {
        "outside the study area": int(np.count_nonzero(outside)),
        "poor accuracy": int(np.count_nonzero(unfit) - np.count_nonzero(outside)),
        "impossible speed": too_fast,
        "spike": spikes,
        "isolated by the forest": outliers,
    }
    return Track(*(column[:kept] for column in track)), {reason: n for reason, n in dropped.items() if n}  # type: ignore[arg-type]


def _outside(fixes: RawFixes, area: tuple[float, float, float, float] | None) -> np.ndarray:
    if area is None:
        return np.zeros(len(fixes.time_s), bool)
    west, south, east, north = area
    width = east - west if east >= west else east - west + 360  # the area may span the antimeridian
    return (fixes.latitude < south) | (fixes.latitude > north) | ((fixes.longitude - west) % 360 > width)


@kernel
def _drop_jumps(
    time_s: Floats,
    xyz: Floats,
    accuracy_m: Floats,
    step_m: Floats,
    row: Ints,
    carried: int,
    max_speed_mps: float,
    spike_min_m: float,
    spike_max_s: float,
) -> tuple[int, int, int]:
    """Move the plausible fixes to the front of the arrays. Returns how many were kept, too fast and spikes."""
    size, kept, too_fast, spikes = len(time_s), carried, 0, 0
    i = carried
    while i < size:
        last = kept - 1
        out_m = between_m(xyz, last, xyz, i) if kept else 0.0
        skip = 0
        if out_m >= spike_min_m or not kept:
            before_mps = step_m[last] / (time_s[last] - time_s[last - 1]) if kept > 1 else 0.0
            skip = _spike_length(time_s, xyz, last, i, before_mps, spike_min_m, spike_max_s)
            spikes += skip
            if not skip and kept and out_m > max_speed_mps * (time_s[i] - time_s[last]):
                for j in range(i + 1, min(i + _LONGEST_JUMP, size) + 1):
                    if j == size or between_m(xyz, last, xyz, j) < out_m / 2:
                        skip = j - i
                        break
                too_fast += skip
        if skip:
            i += skip
            continue
        time_s[kept], accuracy_m[kept], step_m[kept], row[kept] = time_s[i], accuracy_m[i], out_m, row[i]
        xyz[kept, 0], xyz[kept, 1], xyz[kept, 2] = xyz[i, 0], xyz[i, 1], xyz[i, 2]
        kept += 1
        i += 1
    return kept, too_fast, spikes


@kernel
def _spike_length(time_s: Floats, xyz: Floats, last: int, i: int, before_mps: float, min_m: float, max_s: float) -> int:
    """How many fixes from `i` jump away from fix `last` and come back, much faster than the travel around them."""
    size = len(time_s)
    if last < 0:  # nothing to come back to: only the fixes that follow can tell
        if i + 2 >= size:
            return 0
        jump_m = between_m(xyz, i, xyz, i + 1)
        jump_mps = jump_m / (time_s[i + 1] - time_s[i])
        onward_mps = between_m(xyz, i + 1, xyz, i + 2) / (time_s[i + 2] - time_s[i + 1])
        if _is_traffic(time_s, xyz, jump_mps, i + 1, min(i + 1 + _TRAFFIC_STEPS, size - 1)):
            return 0
        return int(jump_m >= min_m and time_s[i + 1] - time_s[i] < max_s / 2 and jump_mps > 2 + 5 * onward_mps)
    recent = max(0, last - _TRAFFIC_STEPS)
    out_m = between_m(xyz, last, xyz, i)
    out_mps = out_m / (time_s[i] - time_s[last])
    if i + 1 == size:  # unconfirmed; if it is real, the next week's first fix tells the same story
        if _is_traffic(time_s, xyz, out_mps, last, recent):
            return 0
        return int(last > 0 and time_s[i] - time_s[last] < max_s / 2 and out_mps > 2 + 5 * before_mps)
    for back in range(i + 1, min(i + _LONGEST_SPIKE + 1, size)):
        back_m = between_m(xyz, back - 1, xyz, back)
        if back_m < min_m or min(out_m, back_m) * 2 < max(out_m, back_m) / 2:
            continue
        if out_m + back_m < 2 * between_m(xyz, last, xyz, back) + min_m:
            continue
        if back > i + 1 and between_m(xyz, last, xyz, back) > min(out_m, back_m) / 2:
            continue
        fastest_mps = max(out_mps, back_m / (time_s[back] - time_s[back - 1]))
        after_mps = before_mps
        if back + 1 < size:
            after_mps = between_m(xyz, back, xyz, back + 1) / (time_s[back + 1] - time_s[back])
        if not last:  # no speed is known yet
            before_mps = after_mps
        if max(before_mps, after_mps) > _MOVING_MPS and _is_traffic(time_s, xyz, fastest_mps, last, recent):
            continue  # such as a U-turn after a red light
        brief = time_s[back] - time_s[last] <= max_s or (back == i + 1 and fastest_mps > _SPIKE_SPEED_MPS)
        if brief and fastest_mps > 2 * min(before_mps, after_mps):
            return back - i
    return 0


@kernel
def _is_traffic(time_s: Floats, xyz: Floats, speed_mps: float, near: int, far: int) -> bool:
    """Whether the person went about this fast just before or after, between rows `near` and `far`."""
    for i in range(min(near, far), max(near, far)):
        if max(abs(time_s[i] - time_s[near]), abs(time_s[i + 1] - time_s[near])) <= _TRAFFIC_S:
            step_mps = between_m(xyz, i, xyz, i + 1) / (time_s[i + 1] - time_s[i])
            if speed_mps < min(1.5 * step_mps, _SPIKE_SPEED_MPS):
                return True
    return False
