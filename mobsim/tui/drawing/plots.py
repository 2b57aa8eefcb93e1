"""Sparklines, charts, gauges and bars. A week without a value is a hole, never a zero."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from mobsim.charts.features import Point
from mobsim.tui.drawing.axis import Slot, WeekAxis
from mobsim.tui.drawing.braille import draw_lines
from mobsim.tui.drawing.canvas import Canvas, fit

_BARS = "▁▂▃▄▅▆▇"
_FINE_ROWS = 10  # in a lower chart, a round value may lie far from the row that it would label
_LONGEST_TITLE = 20
SEEN, INFERRED, MISSING = "■", "▒", "╌"


def sparkline(canvas: Canvas, axis: WeekAxis, points: Sequence[Point], least_top: float = 0.0) -> None:
    """Bars from zero, on the canvas's first row."""
    shown = _by_slot(axis, points)
    top = max([least_top, *(each.value for each in shown.values() if each.value and math.isfinite(each.value))]) or 1.0
    pieces = []
    for slot, (value, _, flag, is_rejected) in shown.items():
        if value is None:
            glyphs, ink = " " * slot.width, "bad" if is_rejected else "faint"
        else:
            bar = _BARS[round(min(1.0, max(0.0, value / top)) * (len(_BARS) - 1))]
            glyphs, ink = (bar * (slot.width - (axis.width >= 3 * len(axis.slots)))).ljust(slot.width), "accent"
        if mark := flag or ("" if value is not None else "×" if is_rejected else "·"):
            glyphs = glyphs[: slot.middle - slot.x] + mark + glyphs[slot.middle - slot.x + 1 :]
        pieces.append((axis.faded(slot, "warn" if flag else "text" if axis.current in slot.weeks else ink), glyphs))
    axis.put_row(canvas, pieces)


def gauge(canvas: Canvas, seen: float, inferred: float, needed: float, ink: str) -> None:
    """A bar of the shares that were seen and inferred, with a tick at the share that the two must reach."""
    canvas.put(0, 0, MISSING * canvas.width, "faint")
    canvas.put(0, 0, INFERRED * round((seen + inferred) * canvas.width), ink)
    canvas.put(0, 0, SEEN * round(seen * canvas.width), ink)
    canvas.put(max(0, round(needed * canvas.width) - 1), 0, "┃", "text")


def titled_bar(canvas: Canvas, x: int, y: int, glyphs: str, title: str, ink: str) -> None:
    """A stay or a gap along a row of time, with its title in the middle if that fits."""
    canvas.put(x, y, glyphs, ink)
    if title and len(title := fit(title, _LONGEST_TITLE)) + 2 <= len(glyphs):
        canvas.put(x + (len(glyphs) - len(title) + 1) // 2, y, title, ink)


def draw_scale(canvas: Canvas, left: int, rows: int, labels: Mapping[int, str]) -> None:
    """The y axis of a plot that begins at column `left`, with labels by row."""
    for row in range(rows):
        canvas.put_right(left - 1, row, labels.get(row, ""), "dim")
        canvas.put(left - 1, row, "┤" if row in labels else "│", "faint")


def chart(
    canvas: Canvas,
    axis: WeekAxis,
    points: Sequence[Point],
    label: Callable[[float], str],
    ceiling: float = math.inf,
    unit: float = 1.0,
) -> None:
    """A line over its band, with a scale. Values past `ceiling` are drawn at the top. Ticks are round in `unit`s."""
    shown, rows = _by_slot(axis, points), canvas.height
    levels = [value for point in shown.values() for value in (point.value, *(point.band or ())) if value is not None]
    values = [point.value for point in shown.values() if point.value is not None and math.isfinite(point.value)]
    bottom = min([0.0, *values])
    top = min(ceiling, max(filter(math.isfinite, levels), default=0.0))
    top = top if top > bottom + 1e-9 else bottom + 1
    if rows < 1:
        return

    def row_of(value: float) -> float:
        return (rows - 1) * (top - min(top, max(bottom, value))) / (top - bottom)

    if rows < _FINE_ROWS:
        ticks = {row: label(top - (top - bottom) * row / max(1, rows - 1)) for row in {0, (rows - 1) // 2, rows - 1}}
        edges = {edge for point in shown.values() for edge in point.band or () if bottom < edge < top}
        if len(edges) == 1 and 0 < round(row_of(threshold := edges.pop())) < rows - 1:
            ticks = {0: ticks[0], round(row_of(threshold)): label(threshold), rows - 1: ticks[rows - 1]}
    else:
        ticks = {round(row_of(value)): label(value) for value in _round_values(bottom, top, rows // 3, unit)}
    if any(point.value is not None and point.value > top for point in shown.values()):
        ticks[0] = f"≥{label(top)}"
    draw_scale(canvas, axis.left, rows, ticks)

    def link(*ends: Slot) -> list[float]:
        return [dot for slot in ends for dot in (2 * slot.middle + 0.4, 4 * row_of(shown[slot].value or 0.0) + 1.5)]

    for slot, point in shown.items():
        for row in {round(row_of(edge)) for edge in point.band or () if bottom < edge <= top}:
            canvas.put(slot.x, row, "╌" * slot.width, axis.faded(slot, "dim"))
    pairs = [pair for pair in pairwise(shown) if all(shown[slot].value is not None for slot in pair)]
    inks = {"accent ahead": True, "accent": False}
    lines = {ink: [link(*pair) for pair in pairs if (pair[1].weeks.start > axis.current) == inks[ink]] for ink in inks}
    draw_lines(canvas, [(np.array(segments).reshape(-1, 4), ink, 1) for ink, segments in lines.items()])
    for slot, point in shown.items():
        is_now = axis.current in slot.weeks
        if point.value is not None and (point.flag or is_now or slot.width > 1):
            ink = "warn bold" if point.flag else "text" if is_now else "accent"
            axis.put(canvas, slot, round(row_of(point.value)), point.flag or "●", ink)
        elif point.value is None and point.is_rejected:
            axis.put(canvas, slot, rows - 1, "×", "bad")
        if point.band:
            low, high = (round(row_of(edge)) for edge in point.band)
            canvas.tint(slot.x, high, slot.width, low - high + 1, "on-faint")


def _by_slot(axis: WeekAxis, points: Sequence[Point]) -> dict[Slot, Point]:
    groups = ((slot, points[slot.weeks.start : slot.weeks.stop]) for slot in axis.slots)
    return {slot: group[0] if len(group) == 1 else _merged(group) for slot, group in groups if group}


def _merged(points: Sequence[Point]) -> Point:
    """Several weeks in one column: their mean, and a flag if one has it."""
    values = [point.value for point in points if point.value is not None]
    flag = next((point.flag for point in points if point.flag), "")
    return Point(sum(values) / len(values) if values else None, points[-1].band, flag, points[-1].is_rejected)


def _round_values(bottom: float, top: float, most_steps: int, unit: float) -> list[float]:
    least = (top - bottom) / unit / (most_steps + 1)
    power = 10.0 ** math.floor(math.log10(least))
    step = unit * next(power * digit for digit in (1, 2, 5, 10) if power * digit >= least)
    return [step * multiple for multiple in range(math.ceil(bottom / step), math.floor(top / step) + 1)]
