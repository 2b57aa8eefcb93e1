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
_EIGHTHS = " ▏▎▍▌▋▊▉"


class Point(NamedTuple):
    value: float | None
    band: tuple[float, float] | None = None  # what would not have stood out
    flag: str = ""  # ▲ or ▼
    is_rejected: bool = False


def sparkline(canvas: Canvas, axis: WeekAxis, points: Sequence[Point]) -> None:
    """Bars from zero, on the canvas's first row."""
    top = max((point.value for point in points if point.value and math.isfinite(point.value)), default=1.0)
    for week in axis.weeks[: max(0, len(points) - axis.weeks.start)]:
        value, _, flag, is_rejected = points[week]
        if value is None:
            glyphs, ink = flag or ("×" if is_rejected else "·"), "warn" if flag else "faint"
        else:
            bar = _BARS[round(min(1.0, max(0.0, value / top)) * (len(_BARS) - 1))]
            glyphs, ink = (flag + bar * (axis.step - 1), "warn") if flag else (bar * axis.step, "accent")
        if week == axis.current and not flag:
            ink = "text"
        canvas.put(axis.left(week), 0, glyphs, f"{ink} ahead" if week > axis.current else ink)


def gauge(canvas: Canvas, share: float, limit_share: float, ink: str) -> None:
    """A bar over the canvas's width, with a tick at the limit."""
    whole, eighths = divmod(round(min(1.0, share) * canvas.width * 8), 8)
    canvas.put(0, 0, ("█" * whole + _EIGHTHS[eighths]).ljust(canvas.width), f"{ink} on-dim")
    tick = min(canvas.width - 1, int(limit_share * canvas.width))
    canvas.put(tick, 0, "┃", f"text on-{ink if tick < whole else 'dim'}")


def chart(
    canvas: Canvas,
    points: Sequence[Point],
    count: int,
    current: int,
    label: Callable[[float], str],
    seek: Callable[[int], object],
    ceiling: float = math.inf,
) -> None:
    """A line over its band, with both axes. Values past `ceiling` are drawn at the top."""
    levels = [value for point in points for value in (point.value, *(point.band or ())) if value is not None]
    values = [point.value for point in points if point.value is not None and math.isfinite(point.value)]
    bottom = min([0.0, *values])
    top = min(ceiling, max(filter(math.isfinite, levels), default=0.0))
    top = top if top > bottom else bottom + 1
    rows = canvas.height - 1
    if rows < 1:
        return
    ticks = {row: label(top - (top - bottom) * row / max(1, rows - 1)) for row in _tick_rows(rows)}
    margin = max(map(len, ticks.values())) + 1
    for row in range(rows):
        canvas.put_right(margin - 1, row, ticks.get(row, ""), "dim")
        canvas.put(margin - 1, row, "┤" if row in ticks else "│", "faint")
    plot = canvas.part(margin)
    axis = WeekAxis(plot.width, count, current)
    shown = {week: points[week] for week in axis.weeks if week < len(points)}

    def row_of(value: float) -> float:
        return (rows - 1) * (top - min(top, max(bottom, value))) / (top - bottom)

    def link(before: int, after: int) -> list[float]:
        ends = [(week, shown[week].value or 0.0) for week in (before, after)]
        return [dot for week, value in ends for dot in (2 * axis.middle(week) + 0.5, 4 * row_of(value) + 1.5)]

    bands = {week: [round(row_of(edge)) for edge in point.band] for week, point in shown.items() if point.band}
    for week, (low, high) in bands.items():
        for row in {high, low} if low < rows - 1 else {high}:
            axis.put(plot, week, row, "╌" * axis.step, "faint")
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
        plot.tint(axis.left(week), high, axis.step, low - high + 1, "on-faint")
    axis.ruler(plot, rows)
    axis.activate(plot, seek)


def _tick_rows(rows: int) -> set[int]:
    steps = max(1, min(4, (rows - 1) // 3))
    return {round(step * (rows - 1) / steps) for step in range(steps + 1)}
