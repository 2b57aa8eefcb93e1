"""What the classifier knows of a span: speeds, halts, bends, the signal, the town, and the spans around it."""

import math

import numpy as np
from numpy.typing import NDArray

from mobsim.engine.diary.modes.knots import Knots, chord_m
from mobsim.engine.diary.modes.pieces import KnotSpans
from mobsim.engine.diary.modes.tram_towns import km_to_trams
from mobsim.support.compiled import Floats, Ints, kernel

Features = NDArray[np.void]  # a record of `FEATURES` for each span

_WINDOWS_S = (0.0, 28.0, 110.0)  # noise swamps the first, and halts vanish in the last
_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9, 0.98)
_STREET_STRIDE_M, _LINE_STRIDE_M = 70.0, 350.0  # street corners show in the first, the line of a railway in the second
_END_STRIDES = 6  # cars begin and end in side streets, where no bus goes
_BINS_PER_ROOT_MPS, _BINS = 8, 128
_SILENCE_S = 50.0
_FLYING_MPS = 110.0  # faster than any train in service
_CORNER, _STRAIGHT = 0.7, 0.1  # radians
_SHORTEST_HOP_M, _LONGEST_HOP_M = 200.0, 1300.0  # between the stops of a bus or tram
_LONGEST_STOP_S = 45.0  # a longer halt is a red light or a queue

_SPEEDS = tuple(f"speed_{window:.0f}s_q{100 * q:.0f}" for window in _WINDOWS_S for q in _QUANTILES)
_BENDS = ("street_bend", "street_corners", "street_straight", "line_bend", "line_corners", "line_straight")
_ENDS = ("end_corners", "first_stride_s", "last_stride_s", "slower_end_s", "faster_end_s")
_SIGNAL = ("duration_s", "step_s", "jitter", "silent_time", "silent_distance", "longest_step", "jumped", "flown_m")
# Without the first and the last step, whose times are estimates if they touch a stay.
_INNER = ("inner_steps", "inner_speed", "inner_peak")
_HALTS = ("halts", "halted", "halt_s", "brief_halts_per_km", "hopped", "run_m", "longest_run_m", "run_spread")
_PACE = ("speed_change", "acceleration", "launch", "peak", "peak_spread")
_RATIOS = ("mean_speed", "directness", "steadiness", "cruise", "plateau", "top", "halts_per_km", "weave")
_OF_NEIGHBOURS = ("duration_s", "distance_m", "speed_28s_q75")
_CONTEXT = tuple(f"{side}_{name}" for side in ("before", "after", "lesser") for name in _OF_NEIGHBOURS)
_SETTING = ("pause_before_s", "pause_after_s", "wait_s", "km_to_trams")
# The speeds come first, as `_speeds` writes them by position.
_OWN = (*_SPEEDS, "distance_m", *_BENDS, *_ENDS, *_SIGNAL, *_INNER, *_HALTS, *_PACE, *_RATIOS)
FEATURES = (*_OWN, *_CONTEXT, *_SETTING)
_RECORD = np.dtype([(name, float) for name in FEATURES])


def as_matrix(features: Features) -> Floats:
    """The same memory, as one row for each span."""
    return features.view(float).reshape(-1, len(FEATURES))


def features_of(knots: Knots, spans: KnotSpans) -> Features:
    """The features of each span. What a span is too short to show is NaN."""
    span: Features = np.full(len(spans.first) * len(FEATURES), np.nan).view(_RECORD)
    time_s, xyz, first, last = knots.time_s, knots.xyz, spans.first, spans.last
    tables = np.array(_WINDOWS_S), np.array(_QUANTILES), np.zeros(_BINS)
    _speeds(time_s, xyz, knots.step_m, first, last, *tables, as_matrix(span))
    _bends(time_s, xyz, first, last, span)
    _steps(time_s, knots.step_m, knots.jitter, first, last, span)

    distance_m = span["distance_m"] + 1
    span["mean_speed"] = distance_m / span["duration_s"]
    span["directness"] = np.linalg.norm(xyz[last] - xyz[first], axis=1) / distance_m
    span["steadiness"] = span["speed_28s_q25"] / span["speed_28s_q75"]
    span["cruise"] = span["speed_28s_q50"] / span["speed_28s_q90"]
    span["plateau"] = span["speed_28s_q75"] / span["speed_28s_q98"]
    span["top"] = span["speed_110s_q90"] / span["speed_0s_q90"]
    span["halts_per_km"] = 1000 * span["halts"] / distance_m
    span["weave"] = span["speed_110s_q50"] / span["speed_28s_q50"]
    span["km_to_trams"] = km_to_trams((xyz[first] + xyz[last]) / 2)

    follows = np.diff(spans.journey, prepend=-1) == 0
    pause_s = np.where(follows, time_s[first] - np.roll(time_s[last], 1), np.nan)
    span["pause_before_s"], span["pause_after_s"] = pause_s, np.roll(pause_s, -1)
    span["wait_s"] = pause_s + np.roll(span["last_stride_s"], 1)
    for name in _OF_NEIGHBOURS:
        before = span[f"before_{name}"] = np.where(follows, np.roll(span[name], 1), 0)
        after = span[f"after_{name}"] = np.roll(np.where(follows, span[name], 0), -1)
        span[f"lesser_{name}"] = np.minimum(before, after)
    return span


@kernel
def _speeds(
    time_s: Floats,
    xyz: Floats,
    step_m: Floats,
    first: Ints,
    last: Ints,
    windows_s: Floats,
    quantiles: Floats,
    seconds: Floats,
    rows: Floats,
) -> None:
    """Quantiles by time, from a histogram of the root of the speed."""
    for k in range(len(first)):
        for scale in range(len(windows_s)):
            j, total_s, top = first[k], 0.0, 0
            for i in range(first[k], last[k]):
                while j < last[k] and (j <= i or time_s[j] - time_s[i] < windows_s[scale]):
                    j += 1
                moved_m = step_m[i] if j == i + 1 else chord_m(xyz, i, j)
                level = math.sqrt(moved_m / (time_s[j] - time_s[i])) * _BINS_PER_ROOT_MPS
                bin_ = int(level) if level < _BINS else _BINS - 1
                step_s = time_s[i + 1] - time_s[i]
                seconds[bin_] += step_s
                total_s += step_s
                top = bin_ if bin_ > top else top
                if j == last[k] and time_s[j] - time_s[i + 1] < windows_s[scale]:
                    break
            q, below_s = 0, 0.0
            for bin_ in range(top + 1):
                while q < len(quantiles) and below_s + seconds[bin_] > quantiles[q] * total_s:
                    root = (bin_ + (quantiles[q] * total_s - below_s) / seconds[bin_]) / _BINS_PER_ROOT_MPS
                    rows[k, scale * len(quantiles) + q] = root * root
                    q += 1
                below_s += seconds[bin_]
                seconds[bin_] = 0.0


@kernel
def _bends(time_s: Floats, xyz: Floats, first: Ints, last: Ints, spans: Features) -> None:
    """The turns between strides of a fixed length, so that jitter at a halt is no turn and no distance."""
    for k in range(len(first)):
        span, start, end = spans[k], first[k], last[k]
        for scale in range(2):
            shortest_m = _LINE_STRIDE_M if scale else _STREET_STRIDE_M
            a = b = start
            before_m = length_m = turns = bend = corners = straight = early_corners = late_corners = 0.0
            for i in range(start + 1, end + 1):
                stride_m = chord_m(xyz, b, i)
                if stride_m < shortest_m:
                    continue
                if before_m > 0:
                    across_m, both_m = chord_m(xyz, a, i), before_m + stride_m
                    turn = math.sqrt(abs(both_m * both_m - across_m * across_m) / (before_m * stride_m))  # its chord
                    is_corner = 1.0 if turn >= _CORNER else 0.0
                    turns, corners, bend = turns + 1, corners + is_corner, bend + turn * (1 - is_corner)
                    straight += 1.0 if turn < _STRAIGHT else 0.0
                    early_corners = corners if turns <= _END_STRIDES else early_corners
                    late_corners = late_corners * (1 - 1 / _END_STRIDES) + is_corner
                a, b, before_m, length_m = b, i, stride_m, length_m + stride_m
            bend, corners, straight = bend / (turns - corners), corners / turns, straight / turns
            if scale:
                span["line_bend"], span["line_corners"], span["line_straight"] = bend, corners, straight
            else:
                span["street_bend"], span["street_corners"], span["street_straight"] = bend, corners, straight
                span["distance_m"], span["end_corners"] = length_m + chord_m(xyz, b, end), early_corners + late_corners

        # The time that the first and the last stride took: short ones show a wait, long ones a car park.
        a, b = start + 1, end - 1
        for scale in range(2):
            shortest_m = _LINE_STRIDE_M if scale else _STREET_STRIDE_M
            while a < end and chord_m(xyz, start, a) < shortest_m:
                a += 1
            while b > start and chord_m(xyz, b, end) < shortest_m:
                b -= 1
            leaving_s, arriving_s = time_s[a] - time_s[start], time_s[end] - time_s[b]
            if scale:
                span["slower_end_s"], span["faster_end_s"] = max(leaving_s, arriving_s), min(leaving_s, arriving_s)
            else:
                span["first_stride_s"], span["last_stride_s"] = leaving_s, arriving_s


@kernel
def _steps(time_s: Floats, steps_m: Floats, jitter: Floats, first: Ints, last: Ints, spans: Features) -> None:
    """The signal, and the runs between halts. Halts and jumps are judged against the span's own pace."""
    for k in range(len(first)):
        span, steps, duration_s = spans[k], last[k] - first[k], time_s[last[k]] - time_s[first[k]]
        slow, jumping = 0.3 + 0.2 * span["speed_28s_q90"], 3 + 2.5 * span["speed_110s_q75"]
        jitters = silent_s = silent_m = total_m = longest_m = flown_m = jumped_m = heard = 0.0
        change = squares = before = launch = launches = peak = peaks = peak_squares = 0.0
        halts = halt_s = halted_s = brief_halts = run_m = runs_m = run_squares = longest_run_m = hopped_m = 0.0
        inner_m = inner_s = inner_peak = 0.0
        running = False
        for i in range(first[k], last[k]):
            step_s, step_m = time_s[i + 1] - time_s[i], steps_m[i]
            speed = step_m / step_s
            jitters, total_m, longest_m = jitters + jitter[i], total_m + step_m, max(longest_m, step_m)
            flown_m += step_m if speed > _FLYING_MPS else 0.0
            jumped_m += step_m if speed > jumping else 0.0
            if step_s > _SILENCE_S:
                silent_s, silent_m = silent_s + step_s, silent_m + step_m
            else:
                heard += 1
            if first[k] < i < last[k] - 1:
                inner_m, inner_s, inner_peak = inner_m + step_m, inner_s + step_s, max(inner_peak, speed)
            if i > first[k]:
                acceleration = min(2 * (speed - before) / (time_s[i + 1] - time_s[i - 1]), 2.0)
                change, launch = change + abs(speed - before), max(launch, acceleration)
                squares += min(acceleration * acceleration, 4.0)
            before, run_m, peak = speed, run_m + step_m, max(peak, speed)
            if speed < slow:
                halt_s, halted_s = halt_s + step_s, halted_s + step_s
            if running and (speed < slow or i + 1 == last[k]):
                running, halts, launches = False, halts + 1, launches + launch
                runs_m, run_squares = runs_m + run_m, run_squares + run_m * run_m
                longest_run_m, peaks, peak_squares = max(longest_run_m, run_m), peaks + peak, peak_squares + peak * peak
                hopped_m += run_m if _SHORTEST_HOP_M < run_m < _LONGEST_HOP_M else 0.0
                run_m = peak = launch = 0.0
            elif not running and speed > 2 * slow:
                brief_halts += 1.0 if 0 < halt_s <= _LONGEST_STOP_S else 0.0
                running, halt_s = True, 0.0
        span["duration_s"], span["jitter"], span["flown_m"] = duration_s, jitters / steps, flown_m
        span["step_s"] = (duration_s - silent_s + _SILENCE_S / 2) / (heard + 0.25)
        span["silent_time"], span["silent_distance"] = silent_s / duration_s, silent_m / total_m
        span["longest_step"], span["jumped"] = longest_m / total_m, jumped_m / total_m
        span["inner_steps"], span["inner_speed"], span["inner_peak"] = steps - 2, inner_m / inner_s, inner_peak
        span["speed_change"] = change * duration_s / (total_m * (steps - 1))
        span["acceleration"], span["launch"] = math.sqrt(squares / (steps - 1)), launches / halts
        span["halts"], span["halted"], span["halt_s"] = halts, halted_s / duration_s, halted_s / max(halts, 1.0)
        span["brief_halts_per_km"], span["hopped"] = 1000 * brief_halts / total_m, hopped_m / total_m
        span["run_m"], span["longest_run_m"], span["peak"] = runs_m / halts, longest_run_m, peaks / halts
        if halts > 2:
            span["run_spread"] = halts * run_squares / (runs_m * runs_m)
            span["peak_spread"] = halts * peak_squares / (peaks * peaks)
