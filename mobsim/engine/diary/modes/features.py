"""What the classifier knows of a span: speeds, halts, bends, the signal, the town, and the spans around it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mobsim.engine.diary.modes.knots import Knots
from mobsim.engine.diary.modes.pieces import KnotSpans
from mobsim.engine.diary.modes.tram_towns import km_to_trams
from mobsim.engine.diary.paths import Paths
from mobsim.support.compiled import Flags, Floats, Ints
from mobsim.support.scans import group_points, offsets_of, ranges

Features = dict[str, Floats]  # a value of each of `FEATURES` for each span

_WINDOWS_S = (0, 28, 110)  # noise swamps the first, and halts vanish in the last
_PERCENTILES = (10, 25, 50, 75, 90, 98)
_FIELD_BITS = 20  # for a speed in centimetres a second, and for a time in tenths of a second
_STRIDES_M = {"street": 70.0, "line": 320.0}  # street corners show in the first, the line of a railway in the second
_END_STRIDES = 6  # cars begin and end in side streets, where no bus goes
_SILENCE_S = 50.0
_FLYING_MPS = 110.0  # faster than any train in service
_CORNER, _STRAIGHT = 0.7, 0.1  # radians
_SHORTEST_HOP_M, _LONGEST_HOP_M = 200.0, 1300.0  # between the stops of a bus or tram
_LONGEST_STOP_S = 45.0  # a longer halt is a red light or a queue

_SIZE = ("distance_m", "duration_s", "mean_speed", "directness", "fastest_step", "flown_m")
_SIGNAL = ("step_s", "silent_time", "silent_distance", "longest_step")
# Without the first and the last step, whose times are estimates if they touch a stay.
_INNER = ("inner_steps", "inner_speed", "inner_peak", "inner_spread")
_OF_NEIGHBOURS = ("duration_s", "distance_m", "pace")
_CONTEXT = tuple(f"{side}_{name}" for side in ("before", "after", "lesser") for name in _OF_NEIGHBOURS)
# What even sparse fixes show.
OUTLINE = (*_SIZE, *_SIGNAL, *_INNER, *_CONTEXT, "pause_before_s", "pause_after_s", "km_to_trams")

_SPEEDS = tuple(f"speed_{window}s_q{percent}" for window in _WINDOWS_S for percent in _PERCENTILES)
_BENDS = tuple(f"{scale}_{name}" for scale in _STRIDES_M for name in ("bend", "corners", "straight"))
_ENDS = ("end_corners", "lost_leaving_s", "lost_arriving_s", "slower_end", "faster_end", "wait_s")
_HALTS = ("halts", "halted", "halt_s", "halts_per_km", "brief_halts_per_km")
_RUNS = ("hopped", "run_m", "longest_run_m", "run_spread", "launch", "peak", "peak_spread")
_EFFORT = ("speed_change", "acceleration", "power", "ripple")
_EVENNESS = ("jitter", "jumped", "steadiness", "cruise", "plateau", "top", "weave")
_DETAILS = (*_SPEEDS, *_BENDS, *_ENDS, *_HALTS, *_RUNS, *_EFFORT, *_EVENNESS)
FEATURES = (*OUTLINE, *_DETAILS)


class _Members:
    """Things of which each span has one or more in a row, such as steps."""

    def __init__(self, counts: Ints) -> None:
        self.counts, offsets = counts, offsets_of(counts)
        self.first, self.last = offsets[:-1], offsets[1:] - 1

    def total(self, values: Floats | Flags) -> Floats:
        return np.add.reduceat(values, self.first, dtype=float)

    def most(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self.first)


class _KnotSteps(_Members):
    """The steps of some spans, from knot to knot."""

    def __init__(self, knots: Knots, first: Ints, last: Ints) -> None:
        super().__init__(last - first)
        self.knot = ranges(first, last)
        self.seconds, self.metres = knots.step_s[self.knot], knots.step_m[self.knot]
        self.speed = self.metres / self.seconds


def as_matrix(
    features: Features, spans: Ints | slice = slice(None), names: Sequence[str] = FEATURES
) -> NDArray[np.float32]:
    """One row for each of these spans, with these features."""
    return np.array([features[name][spans] for name in names], np.float32).T


@np.errstate(divide="ignore", invalid="ignore")
def features_of(knots: Knots, spans: KnotSpans) -> Features:
    """The features of each span. What it is too short to show is NaN, as is all but the `OUTLINE` of a sparse one."""
    first, last, dense = spans.first, spans.last, np.flatnonzero(~spans.is_sparse)
    span = _outline(knots, first, last)
    span |= dict.fromkeys(_DETAILS, np.full(len(first), np.nan))
    if len(dense):
        for name, values in _details(knots, first[dense], last[dense], span["step_s"][dense]).items():
            span[name] = span[name].copy()
            span[name][dense] = values
    span["mean_speed"] = (span["distance_m"] + 1) / span["duration_s"]
    span["directness"] = knots.apart_m(first, last) / (span["distance_m"] + 1)
    span["km_to_trams"] = km_to_trams((knots.at(first) + knots.at(last)) / 2)

    follows = np.diff(spans.journey, prepend=-1) == 0
    pause_s = np.where(follows, knots.time_s[first] - np.roll(knots.time_s[last], 1), np.nan)
    span["pause_before_s"], span["pause_after_s"] = pause_s, np.roll(pause_s, -1)
    span["wait_s"] = np.where(spans.is_sparse, np.nan, pause_s + np.roll(span["lost_arriving_s"], 1))
    for name in _OF_NEIGHBOURS:
        before = span[f"before_{name}"] = np.where(follows, np.roll(span[name], 1), 0)
        after = span[f"after_{name}"] = np.roll(np.where(follows, span[name], 0), -1)
        span[f"lesser_{name}"] = np.minimum(before, after)
    return span


def _outline(knots: Knots, first: Ints, last: Ints) -> Features:
    """The size of each span, and its signal."""
    steps = _KnotSteps(knots, first, last)
    total_m, total_s = steps.total(steps.metres), knots.time_s[last] - knots.time_s[first]
    is_silent, is_inner = steps.seconds > _SILENCE_S, np.ones(len(steps.knot), bool)
    is_inner[steps.first] = is_inner[steps.last] = False
    silent_s = steps.total(steps.seconds * is_silent)
    inner_m, inner_s = steps.total(steps.metres * is_inner), steps.total(steps.seconds * is_inner)
    return {
        "distance_m": total_m,
        "duration_s": total_s,
        "pace": total_m / total_s,
        "fastest_step": steps.most(steps.speed),
        "flown_m": steps.total(steps.metres * (steps.speed > _FLYING_MPS)),
        "step_s": (total_s - silent_s + _SILENCE_S / 2) / (steps.total(~is_silent) + 0.25),
        "silent_time": silent_s / total_s,
        "silent_distance": steps.total(steps.metres * is_silent) / total_m,
        "longest_step": steps.most(steps.metres) / total_m,
        "inner_steps": (steps.counts - 2).astype(float),
        "inner_speed": inner_m / inner_s,
        "inner_peak": steps.most(steps.speed * is_inner),
        "inner_spread": steps.total(steps.speed * steps.metres * is_inner) * inner_s / np.square(inner_m),
    }


def _details(knots: Knots, first: Ints, last: Ints, step_s: Floats) -> Features:
    """What only dense fixes show, with a better `distance_m` and `pace` than the outline's."""
    steps = _KnotSteps(knots, first, last)
    span = _speeds(knots, steps, first, last, step_s)
    span["pace"], total_m = span["speed_28s_q75"], steps.total(steps.metres)
    gain = np.diff(steps.speed, prepend=0)
    gain[steps.first] = 0
    acceleration = (2 * gain / (steps.seconds + np.roll(steps.seconds, 1))).clip(-2, 2)
    # Jumps and halts are judged against the span's own pace.
    is_jump = steps.speed > (3 + 2.5 * span["speed_110s_q75"]).repeat(steps.counts)
    # A heavy vehicle gains speed slowly once it is fast, and then holds it more evenly than a car does.
    pull = acceleration.clip(0) * ~is_jump
    is_cruising = np.minimum(steps.speed, steps.speed - gain) > (0.75 * span["speed_28s_q90"]).repeat(steps.counts)
    return {
        **span,
        **_bends(knots, first, last, span["pace"]),
        **_runs(steps, acceleration, 0.3 + 0.2 * span["speed_28s_q90"]),
        "jitter": steps.total(knots.jitter[steps.knot]) / steps.counts,
        "jumped": steps.total(steps.metres * is_jump) / total_m,
        "speed_change": steps.total(np.abs(gain)) * steps.total(steps.seconds) / (total_m * (steps.counts - 1)),
        "acceleration": np.sqrt(steps.total(np.square(acceleration)) / (steps.counts - 1)),
        "power": np.sqrt(steps.total(np.square(pull * steps.speed)) / steps.total(pull > 0)),
        "ripple": steps.total(np.abs(gain) * is_cruising) / steps.total(steps.speed * is_cruising),
        "steadiness": span["speed_28s_q25"] / span["speed_28s_q75"],
        "cruise": span["speed_28s_q50"] / span["speed_28s_q90"],
        "plateau": span["speed_28s_q75"] / span["speed_28s_q98"],
        "top": span["speed_110s_q90"] / span["speed_0s_q90"],
        "weave": span["speed_110s_q50"] / span["speed_28s_q50"],
    }


def _speeds(knots: Knots, steps: _KnotSteps, first: Ints, last: Ints, step_s: Floats) -> Features:
    """Percentiles, by time, of the speed of each step, and of that over longer windows that overlap by half."""
    found = [_percentiles(steps, steps.speed, steps.seconds)]
    for window_s in _WINDOWS_S[1:]:
        reach = np.minimum(np.ceil(window_s / step_s).astype(np.int64), steps.counts)
        hop = (reach + 1) // 2
        windows = _Members((steps.counts - reach + hop - 1) // hop + 1)
        start = ranges(0 * hop, windows.counts) * hop.repeat(windows.counts) + first.repeat(windows.counts)
        start[windows.last] = last - reach
        end = start + reach.repeat(windows.counts)
        seconds = knots.time_s[end] - knots.time_s[start]
        found.append(_percentiles(windows, knots.apart_m(start, end) / seconds, seconds))
    return dict(zip(_SPEEDS, np.vstack(found), strict=True))


def _percentiles(members: _Members, speed: Floats, seconds: Floats) -> Floats:
    """A row for each of `_PERCENTILES`: the speed below which each span spends that share of its time."""
    # One sort orders all spans by speed, and sums of whole numbers are the same whatever comes before them.
    largest = (1 << _FIELD_BITS) - 1
    tenths, centimetres = (np.minimum(each, largest).astype(np.int64) for each in (10 * seconds + 1, 100 * speed))
    keys = (np.arange(len(members.counts)) << 2 * _FIELD_BITS).repeat(members.counts)
    keys |= centimetres << _FIELD_BITS | tenths
    keys.sort()
    below = offsets_of(keys & largest)
    start, end = below[members.first, None], below[members.last + 1, None]
    found = keys[np.searchsorted(below, start + (end - start) * _PERCENTILES // 100, "right") - 1]
    speeds: Floats = ((found.T >> _FIELD_BITS & largest) + 0.5) / 100
    return speeds


def _bends(knots: Knots, first: Ints, last: Ints, pace: Floats) -> Features:
    """The turns between strides of a fixed length, so that jitter at a halt is no turn and no distance."""
    span: Features = {}
    line: Paths = knots
    start, end = first, last
    for scale, shortest_m in _STRIDES_M.items():  # each is made of the one before
        rows, _, _, offsets = group_points(line.time_s, line.axes, start, end, least_m=shortest_m)
        points = _Members(np.diff(offsets))
        line, start, end = Paths(line.time_s[rows], line.at(rows), offsets), points.first, points.last
        before_m, after_m = np.roll(line.step_m, 1), line.step_m
        across_m, is_turn = np.pad(line.apart_m(np.s_[:-2], np.s_[2:]), 1)[: len(rows)], before_m * after_m > 0
        turn = np.sqrt(np.abs(np.square(before_m + after_m) - np.square(across_m)) / (before_m * after_m + ~is_turn))
        is_corner, turns = is_turn & (turn >= _CORNER), points.total(is_turn)
        corners = points.total(is_corner)
        span[f"{scale}_bend"] = points.total(turn * (is_turn & ~is_corner)) / (turns - corners)
        span[f"{scale}_corners"] = corners / turns
        span[f"{scale}_straight"] = points.total(is_turn & (turn < _STRAIGHT)) / turns
        if scale == "street":
            span["distance_m"] = points.total(line.step_m) + knots.apart_m(rows[points.last], last)
            span |= _ends(knots, first, last, pace, rows, points, is_corner)
    return span


def _ends(
    knots: Knots, first: Ints, last: Ints, pace: Floats, rows: Ints, points: _Members, is_corner: Flags
) -> Features:
    """How a span begins and ends: time lost in one stride shows a wait, and slowness over several a car park."""
    corners = offsets_of(is_corner)

    def in_from_ends(strides: int) -> tuple[Ints, Ints]:
        return np.minimum(points.first + strides, points.last), np.maximum(points.last - strides, points.first)

    def way(start: Ints, end: Ints) -> tuple[Floats, Floats]:
        return knots.apart_m(start, end), knots.time_s[end] - knots.time_s[start]

    early, late = in_from_ends(1)
    (leaving_m, leaving_s), (arriving_m, arriving_s) = way(first, rows[early]), way(rows[late], last)
    early, late = in_from_ends(_END_STRIDES)
    speeds = np.divide(*way(first, rows[early])), np.divide(*way(rows[late], last))
    return {
        "lost_leaving_s": leaving_s - leaving_m / pace,
        "lost_arriving_s": arriving_s - arriving_m / pace,
        "slower_end": np.minimum(*speeds),
        "faster_end": np.maximum(*speeds),
        "end_corners": 1.0 * corners[early + 1] - corners[points.first] + corners[points.last + 1] - corners[late],
    }


def _runs(steps: _KnotSteps, acceleration: Floats, slow_mps: Floats) -> Features:
    """The halts, and the runs between them. A halt begins below `slow_mps`, and ends above twice that."""
    slow = slow_mps.repeat(steps.counts)
    is_slow, is_fast = steps.speed < slow, steps.speed > 2 * slow
    is_first = np.zeros(len(slow), bool)
    is_first[steps.first] = True
    telling = np.flatnonzero(is_slow | is_fast | is_first)
    # Each stretch is a halt and the run after it. A span's last may have no run.
    starts = telling[is_first[telling] | (is_slow[telling] & np.roll(is_fast[telling], 1))]
    of_stretch = _Members(np.diff(starts, append=len(slow)))
    stretches = _Members(np.diff(np.flatnonzero(is_first[starts]), append=len(starts)))
    metres, halt_s, peak = (
        of_stretch.total(steps.metres),
        of_stretch.total(steps.seconds * is_slow),
        of_stretch.most(steps.speed),
    )
    is_run = peak > 2 * slow[starts]
    run_m, peak = metres * is_run, peak * is_run
    total_m, runs, halted_s = stretches.total(metres), stretches.total(is_run), stretches.total(halt_s)

    def spread(values: Floats) -> Floats:
        return np.where(
            runs > 2, runs * stretches.total(np.square(values)) / np.square(stretches.total(values)), np.nan
        )

    return {
        "halts": np.maximum(runs - 1, 0),
        "halted": halted_s / steps.total(steps.seconds),
        "halt_s": halted_s / np.maximum(runs, 1),
        "halts_per_km": 1000 * runs / total_m,
        "brief_halts_per_km": 1000 * stretches.total(is_run & (halt_s > 0) & (halt_s <= _LONGEST_STOP_S)) / total_m,
        "hopped": stretches.total(run_m * ((run_m > _SHORTEST_HOP_M) & (run_m < _LONGEST_HOP_M))) / total_m,
        "run_m": stretches.total(run_m) / runs,
        "longest_run_m": stretches.most(run_m),
        "run_spread": spread(run_m),
        "launch": stretches.total(of_stretch.most(acceleration) * is_run) / runs,
        "peak": stretches.total(peak) / runs,
        "peak_spread": spread(peak),
    }
