"""A value per week, as a sparkline or a chart. A week without one is a hole, never a zero."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mobsim.tui.drawing.axis import WeekAxis
from mobsim.tui.drawing.braille import draw_lines
from mobsim.tui.drawing.canvas import Canvas

_BARS = "▁▂▃▄▅▆▇"
_FINE_ROWS = 10  # in a lower chart, a round value may lie far from the row that it would label


class Point(NamedTuple):
    value: float | None
    band: tuple[float, float] | None = None  # what would not have stood out
    flag: str = ""  # ▲ or ▼
    is_rejected: bool = False


def sparkline(canvas: Canvas, axis: WeekAxis, points: Sequence[Point], least_top: float = 0.0) -> None:
    """Bars from zero, on the canvas's first row."""
    top = max([least_top, *(point.value for point in points if point.value and math.isfinite(point.value))]) or 1.0
    for week in axis.weeks[: max(0, len(points) - axis.weeks.start)]:
        value, _, flag, is_rejected = points[week]
        if value is None:
            glyphs, ink = (
                (flag or ("×" if is_rejected else "·")).center(axis.slot(week)),
                "warn" if flag else "bad" if is_rejected else "faint",
            )
        else:
            bar = _BARS[round(min(1.0, max(0.0, value / top)) * (len(_BARS) - 1))]
            glyphs, ink = ((flag or bar) + bar * (axis.slot(week) - 1), "warn" if flag else "accent")
        if week == axis.current and not flag:
            ink = "text"
        canvas.put(axis.left(week), 0, glyphs, f"{ink} ahead" if week > axis.current else ink)


def gauge(canvas: Canvas, share: float, limit_share: float, ink: str) -> None:
    """A bar over the canvas's width, with a tick at the limit."""
    canvas.put(0, 0, "╌" * canvas.width, "faint")
    canvas.put(0, 0, "■" * math.ceil(min(1.0, share) * canvas.width), ink)
    canvas.put(min(canvas.width - 1, math.ceil(limit_share * canvas.width)), 0, "┃", "text")


def chart(
    canvas: Canvas,
    points: Sequence[Point],
    count: int,
    current: int,
    label: Callable[[float], str],
    seek: Callable[[int], object],
    ceiling: float = math.inf,
    unit: float = 1.0,
) -> None:
    """A line over its band, with both axes. Values past `ceiling` are drawn at the top. Ticks are round in `unit`s."""
    levels = [value for point in points for value in (point.value, *(point.band or ())) if value is not None]
    values = [point.value for point in points if point.value is not None and math.isfinite(point.value)]
    bottom = min([0.0, *values])
    top = min(ceiling, max(filter(math.isfinite, levels), default=0.0))
    top = top if top > bottom + 1e-9 else bottom + 1
    rows = canvas.height - 1
    if rows < 1:
        return

    def row_of(value: float) -> float:
        return (rows - 1) * (top - min(top, max(bottom, value))) / (top - bottom)

    if rows < _FINE_ROWS:
        ticks = {row: label(top - (top - bottom) * row / max(1, rows - 1)) for row in {0, (rows - 1) // 2, rows - 1}}
    else:
        ticks = {round(row_of(value)): label(value) for value in _round_values(bottom, top, rows // 3, unit)}
    if any(point.value is not None and point.value > top for point in points):
        ticks[0] = f"≥{label(top)}"
    margin = max(map(len, ticks.values()), default=0) + 1
    for row in range(rows):
        canvas.put_right(margin - 1, row, ticks.get(row, ""), "dim")
        canvas.put(margin - 1, row, "┤" if row in ticks else "│", "faint")
    plot = canvas.part(margin)
    axis = WeekAxis(plot.width, count, current, stretch=True)
    shown = {week: points[week] for week in axis.weeks if week < len(points)}

    def link(before: int, after: int) -> list[float]:
        ends = [(week, shown[week].value or 0.0) for week in (before, after)]
        return [dot for week, value in ends for dot in (2 * axis.middle(week) + 0.5, 4 * row_of(value) + 1.5)]

    bands = {week: [round(row_of(edge)) for edge in point.band] for week, point in shown.items() if point.band}
    for week, point in shown.items():
        for row in {round(row_of(edge)) for edge in point.band or () if bottom < edge <= top}:
            plot.put(axis.left(week), row, "╌" * axis.slot(week), "dim" if week <= current else "faint")
    pairs = [pair for pair in pairwise(shown) if all(shown[week].value is not None for week in pair)]
    past, ahead = ([link(*pair) for pair in pairs if (pair[1] > current) == later] for later in (False, True))
    layers = [(np.array(ahead).reshape(-1, 4), "accent ahead", 1), (np.array(past).reshape(-1, 4), "accent", 1)]
    draw_lines(plot.part(height=rows), layers)
    for week, point in shown.items():
        if point.value is not None:
            ink = "warn bold" if point.flag else "text" if week == current else "accent"
            axis.put(plot, week, round(row_of(point.value)), point.flag or "●", ink)
        elif point.is_rejected:
            axis.put(plot, week, rows - 1, "×", "bad")
    for week, (low, high) in bands.items():
        plot.tint(axis.left(week), high, axis.slot(week), low - high + 1, "on-faint")
    axis.ruler(plot, rows)
    axis.activate(plot, seek)


def _round_values(bottom: float, top: float, most_steps: int, unit: float) -> list[float]:
    least = (top - bottom) / unit / (most_steps + 1)
    power = 10.0 ** math.floor(math.log10(least))
    step = unit * next(power * digit for digit in (1, 2, 5, 10) if power * digit >= least)
    return [step * multiple for multiple in range(math.ceil(bottom / step), math.floor(top / step) + 1)]
