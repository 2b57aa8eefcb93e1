"""What the classifier knows of a span: speeds, halts, bends, the signal, and the spans around it."""

import math

import numpy as np

from mobsim.engine.diary.modes.knots import Knots, chord_m
from mobsim.engine.diary.modes.pieces import Spans
from mobsim.support.compiled import Floats, Ints, kernel

_WINDOWS_S = (0.0, 28.0, 110.0)  # noise swamps the first, and halts vanish in the last
_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9, 0.98)
_STRIDES_M = (70.0, 350.0)  # street corners show in the first, the line of a railway in the second
_BINS_PER_ROOT_MPS, _BINS = 8, 128
_SILENCE_S = 50.0
_FLYING_MPS = 110.0  # faster than any train in service
_CORNER = 0.7  # radians

_SPEEDS = tuple(f"speed_{window:.0f}s_q{100 * q:.0f}" for window in _WINDOWS_S for q in _QUANTILES)
_BENDS = tuple(f"{name}_{stride:.0f}m" for stride in _STRIDES_M for name in ("bend", "corners", "straight"))
_SIGNAL = ("duration_s", "step_s", "jitter", "silent_time", "silent_distance", "longest_step", "flown_m")
_HALTS = ("speed_change", "acceleration", "halts", "halted", "halt_s", "run_m", "run_spread", "peak", "peak_spread")
_OWN = (*_SPEEDS, *_BENDS, "distance_m", *_SIGNAL, *_HALTS)
_RATIOS = ("mean_speed", "directness", "steadiness", "cruise", "top", "halts_per_km", "weave")
_OF_NEIGHBOURS = ("duration_s", "distance_m", "speed_28s_q75")
_CONTEXT = tuple(f"{side}_{name}" for side in ("before", "after", "lesser") for name in _OF_NEIGHBOURS)
FEATURES = (*_OWN, *_RATIOS, *_CONTEXT, "pause_before_s", "pause_after_s")

_BENDS_AT, _DISTANCE_AT, _SIGNAL_AT, _HALTS_AT = (
    _OWN.index(n) for n in (_BENDS[0], "distance_m", _SIGNAL[0], _HALTS[0])
)
_FAST_AT = _OWN.index("speed_28s_q90")


def describe(knots: Knots, spans: Spans) -> Floats:
    """A row of `FEATURES` for each span. What a span is too short to show is NaN."""
    rows = np.full((len(spans.first), len(FEATURES)), np.nan)
    where = knots.time_s, knots.xyz, spans.first, spans.last
    _speeds(*where, np.array(_WINDOWS_S), np.array(_QUANTILES), np.zeros(_BINS), rows)
    _bends(knots.xyz, spans.first, spans.last, np.array(_STRIDES_M), rows)
    _steps(*where, knots.jitter, rows)

    column = dict(zip(FEATURES, rows.T, strict=True))
    distance_m, fast = column["distance_m"] + 1, column["speed_28s_q90"]
    column["mean_speed"][:] = distance_m / column["duration_s"]
    column["directness"][:] = np.linalg.norm(knots.xyz[spans.last] - knots.xyz[spans.first], axis=1) / distance_m
    column["steadiness"][:] = column["speed_28s_q25"] / column["speed_28s_q75"]
    column["cruise"][:] = column["speed_28s_q50"] / fast
    column["top"][:] = column["speed_110s_q90"] / column["speed_0s_q90"]
    column["halts_per_km"][:] = 1000 * column["halts"] / distance_m
    column["weave"][:] = column["speed_110s_q50"] / column["speed_28s_q50"]
    follows = np.diff(spans.journey, prepend=-1) == 0
    pause_s = np.where(follows, knots.time_s[spans.first] - np.roll(knots.time_s[spans.last], 1), np.nan)
    column["pause_before_s"][:], column["pause_after_s"][:] = pause_s, np.roll(pause_s, -1)
    for name in _OF_NEIGHBOURS:
        before = column[f"before_{name}"][:] = np.where(follows, np.roll(column[name], 1), 0)
        after = column[f"after_{name}"][:] = np.roll(np.where(follows, column[name], 0), -1)
        column[f"lesser_{name}"][:] = np.minimum(before, after)
    return rows


@kernel
def _speeds(
    time_s: Floats,
    xyz: Floats,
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
                level = math.sqrt(chord_m(xyz, i, j) / (time_s[j] - time_s[i])) * _BINS_PER_ROOT_MPS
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
def _bends(xyz: Floats, first: Ints, last: Ints, strides_m: Floats, rows: Floats) -> None:
    """The turns between strides of a fixed length, so that jitter at a halt is no turn and no distance."""
    for k in range(len(first)):
        for scale in range(len(strides_m)):
            a = b = first[k]
            before_m = length_m = turns = bend = corners = straight = 0.0
            for i in range(first[k] + 1, last[k] + 1):
                stride_m = chord_m(xyz, b, i)
                if stride_m < strides_m[scale]:
                    continue
                if before_m > 0:
                    across_m = chord_m(xyz, a, i)
                    both_m = before_m + stride_m
                    turn = math.sqrt(abs(both_m * both_m - across_m * across_m) / (before_m * stride_m))  # its chord
                    turns += 1
                    bend += turn if turn < _CORNER else 0.0
                    corners += turn >= _CORNER
                    straight += turn < 0.1
                a, b, before_m, length_m = b, i, stride_m, length_m + stride_m
            at = _BENDS_AT + 3 * scale
            rows[k, at], rows[k, at + 1] = bend / (turns - corners), corners / turns
            rows[k, at + 2] = straight / turns
            if scale == 0:
                rows[k, _DISTANCE_AT] = length_m + chord_m(xyz, b, last[k])


@kernel
def _steps(time_s: Floats, xyz: Floats, first: Ints, last: Ints, jitter: Floats, rows: Floats) -> None:
    """The signal, and the runs between halts. A halt is judged against the span's own pace."""
    for k in range(len(first)):
        steps, duration_s = last[k] - first[k], time_s[last[k]] - time_s[first[k]]
        slow = 0.3 + 0.2 * rows[k, _FAST_AT]
        jitters = silent_s = silent_m = total_m = longest_m = flown_m = heard = change = squares = before = 0.0
        halts = halted_s = run_m = runs_m = run_squares = peak = peaks = peak_squares = 0.0
        running = False
        for i in range(first[k], last[k]):
            step_s, step_m = time_s[i + 1] - time_s[i], chord_m(xyz, i, i + 1)
            speed = step_m / step_s
            jitters += jitter[i]
            total_m += step_m
            longest_m = max(longest_m, step_m)
            flown_m += step_m if speed > _FLYING_MPS else 0.0
            if step_s > _SILENCE_S:
                silent_s, silent_m = silent_s + step_s, silent_m + step_m
            else:
                heard += 1
            if i > first[k]:
                change += abs(speed - before)
                acceleration = 2 * (speed - before) / (time_s[i + 1] - time_s[i - 1])
                squares += min(acceleration * acceleration, 4.0)
            before, run_m, peak = speed, run_m + step_m, max(peak, speed)
            halted_s += step_s if speed < slow else 0.0
            if running and (speed < slow or i + 1 == last[k]):
                halts, runs_m, run_squares = halts + 1, runs_m + run_m, run_squares + run_m * run_m
                peaks, peak_squares = peaks + peak, peak_squares + peak * peak
                run_m = peak = 0.0
            running = speed >= slow if running else speed > 2 * slow
        row = rows[k, _SIGNAL_AT:]
        row[0], row[1], row[2] = duration_s, (duration_s - silent_s + _SILENCE_S / 2) / (heard + 0.25), jitters / steps
        row[3], row[4], row[5], row[6] = silent_s / duration_s, silent_m / total_m, longest_m / total_m, flown_m
        row = rows[k, _HALTS_AT:]
        row[0], row[1] = change * duration_s / (total_m * (steps - 1)), math.sqrt(squares / (steps - 1))
        row[2], row[3], row[4], row[5] = halts, halted_s / duration_s, halted_s / max(halts, 1.0), runs_m / halts
        row[7] = peaks / halts
        if halts > 2:
            row[6], row[8] = halts * run_squares / (runs_m * runs_m), halts * peak_squares / (peaks * peaks)
