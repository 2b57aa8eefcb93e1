"""Speed against time, over the diary, the fixes and the truth."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from textual import events

from mobsim.model.frames.spans import Gap, Leg, Stay
from mobsim.support.compiled import Floats, Ints
from mobsim.tui.clock import day_and_clock
from mobsim.tui.drawing.canvas import Canvas, Span
from mobsim.tui.drawing.plots import titled_bar
from mobsim.tui.inspection import WeekFixes
from mobsim.tui.inspector.base import SteppingPanel, ink_of
from mobsim.tui.inspector.moving import move_to
from mobsim.tui.inspector.position import CursorPosition, overlaps
from mobsim.tui.looks import leg_bar, purpose_ink
from mobsim.tui.scene import Scene

_LEFT = 9  # columns for the scale and the names of the rows
_BEYOND_FIXES = 100  # enough to find a kept fix on either side of the window
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_TICKS_S = (10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400)
_TOPS_KMH = (10, 20, 30, 40, 60, 80, 100, 120, 160, 200, 300, 400, 600, 1000, 1400)
_HINTS = {"day": ("day", "to the trip"), "trip": ("trip", "to a fix"), "fix": ("fix", "")}


class TimeAxis:
    """The window's time over the columns of a plot."""

    def __init__(self, position: CursorPosition, width: int) -> None:
        self.start, end = position.window
        self.width, self.column_s = width, max(1e-3, end - self.start) / max(1, width)
        self.edges: Floats = self.start + self.column_s * np.arange(width + 1)

    def column(self, instant: float) -> int:
        return max(0, min(self.width - 1, math.floor((instant - self.start) / self.column_s)))

    def columns(self, instants: Floats) -> Ints:
        return ((instants - self.start) // self.column_s).astype(np.int64).clip(0, self.width - 1)

    def cells(self, started_at: float, finished_at: float, narrowest: int = 1) -> tuple[int, int]:
        """The first column of a span, and how many it has."""
        x, end = (max(0, min(self.width, round((at - self.start) / self.column_s))) for at in (started_at, finished_at))
        x = min(x, self.width - narrowest)
        return x, max(narrowest, end - x)


class SpeedChart(SteppingPanel):
    """The highest speed in each column, over 10 s or more, in the colour of the stay or leg; ░ where it is inferred.
    ┊ is a cut between two of them. Below come the diary, the fixes (• kept, × some dropped, ░ a silence that was
    bridged, ╳ a gap) and, in a scenario, the truth. Click or drag to move the cursor. Left and Right step by day,
    trip or fix; Enter goes down a level and Esc up; Space plays; n finds the next dropped fix.
    """

    heading = "Speed"

    def title(self, scene: Scene) -> str:
        return f"Week {scene.week + 1} › {CursorPosition(scene).trail}"

    def caption(self, scene: Scene) -> Sequence[Span]:
        key, (unit, below) = self.host.key_for, _HINTS[scene.cursor.level]
        hints = [
            (key("step_back") + key("step"), unit),
            (key("earlier_span") + key("later_span"), "stay/leg"),
            (key("go_down"), below),
            (key("back"), "up"),
            (key("correct"), "correct"),
            (key("try_settings"), "settings"),
            (key("next_alarm"), "dropped"),
        ]
        return [Span(f"{keys} {does}  ", "accent") for keys, does in hints if does]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        position, plot = CursorPosition(scene), canvas.part(_LEFT)
        strips = [("diary", _draw_diary), ("fixes", _draw_fixes), *[("truth", _draw_truth)] * bool(position.truth)]
        axis, rows = TimeAxis(position, plot.width), max(0, canvas.height - len(strips) - 1)
        if plot.width < 1:
            return
        _draw_speed(canvas.part(height=rows), axis, position)
        for y, (name, draw) in enumerate(strips, rows):
            canvas.put_right(_LEFT - 1, y, name, "dim")
            draw(plot.part(y=y, height=1), axis, position)
        _draw_ruler(plot.part(y=canvas.height - 1), axis, position)
        x = axis.column(position.at)
        for y in range(rows):
            if plot.is_blank(x, y, 1) or y == 0:
                plot.put(x, y, "│" if y else "▼", "accent bold")
        plot.tint(x, 0, 1, canvas.height - 1, "on-accent")
        for x, instant in enumerate((axis.edges[:-1] + axis.column_s / 2).tolist()):
            plot.link(x, 0, 1, canvas.height, partial(move_to, self.player, instant))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        """A drag stays in what is shown, as the window would move from under the pointer."""
        scene = self.player.scene
        if event.button and scene.week_count:
            position = CursorPosition(scene)
            axis = TimeAxis(position, self.room.width - 2 - _LEFT)
            start, end = position.window if position.level == "day" else position.episode
            instant = axis.start + (event.x - 1.5 - _LEFT) * axis.column_s
            move_to(self.player, max(start, min(instant, end - 1)))


def _draw_speed(canvas: Canvas, axis: TimeAxis, position: CursorPosition) -> None:
    plot, rows = canvas.part(_LEFT), canvas.height
    spans = position.spans_in(position.window)
    speeds, instants = _top_speeds(position.fixes, position.rows, axis)
    kmh, inks, is_inferred = 3.6 * speeds, ["dim"] * axis.width, np.full(axis.width, not position.fixes)
    has_fix = np.bincount(axis.columns(_kept_times(position)), minlength=axis.width) > 0
    for silence in position.diary.inferred:
        is_inferred |= (silence.started_at <= instants) & (instants < silence.finished_at)
    for span in spans:
        within = slice(*instants.searchsorted((span.started_at, span.finished_at)).tolist())
        inks[within] = [ink_of(position, span)] * (within.stop - within.start)
        if isinstance(span, Gap):
            kmh[within] = 0
        elif isinstance(span, Stay):
            kmh[within] *= ~is_inferred[within]
        elif not position.fixes or 2 * span.inferred_m > span.distance_m:
            is_inferred[within] |= ~has_fix[within]
            kmh[within][is_inferred[within]] = 3.6 * span.distance_m / max(1.0, span.finished_at - span.started_at)
    top = next((top for top in _TOPS_KMH if top >= kmh.max()), _TOPS_KMH[-1])
    for y in range(rows):
        label = f"{top} km/h" if y == 0 else f"{top * (rows - y) / rows:.0f}" if y == rows // 2 > 1 else ""
        canvas.put_right(_LEFT - 1, y, label if len(label) < _LEFT else str(top), "dim")
        for span in spans:
            if span.started_at > axis.start:
                plot.put(axis.cells(span.started_at, span.finished_at)[0], y, "┊", "faint")
    for x, eighths in enumerate(np.rint(np.minimum(1, kmh / top) * 8 * rows).astype(int).tolist()):
        for level in range(math.ceil(eighths / 8)):
            glyph = "░" if is_inferred[x] else _EIGHTHS[min(8, eighths - 8 * level)]
            plot.put(x, rows - 1 - level, glyph, inks[x])


def _top_speeds(fixes: WeekFixes | None, rows: slice, axis: TimeAxis) -> tuple[Floats, Floats]:
    """For each column, the speed of its fastest step between two kept fixes, and an instant of that step in it."""
    speeds, instants = np.zeros(axis.width), axis.edges[:-1] + axis.column_s / 2
    if not fixes:
        return speeds, instants
    first = max(0, rows.start - _BEYOND_FIXES)
    kept = np.flatnonzero(fixes.is_kept[first : rows.stop + _BEYOND_FIXES]) + first
    time_s, of_step = fixes.time_s[kept], np.nan_to_num(fixes.speed_mps[kept])
    speeds = np.append(of_step, 0)[time_s.searchsorted(instants)]
    middles = (time_s[:-1] + time_s[1:]) / 2
    for x, (start, stop) in enumerate(pairwise(middles.searchsorted(axis.edges).tolist())):
        if start < stop and of_step[fastest := start + 1 + int(of_step[start + 1 : stop + 1].argmax())] > speeds[x]:
            speeds[x], instants[x] = of_step[fastest], middles[fastest - 1]
    return speeds, instants


def _kept_times(position: CursorPosition) -> Floats:
    fixes = position.fixes
    return fixes.time_s[position.rows][fixes.is_kept[position.rows]] if fixes else np.empty(0)


def _draw_diary(row: Canvas, axis: TimeAxis, position: CursorPosition) -> None:
    spans = position.spans_in(position.window)
    for span in sorted(spans, key=lambda span: span.distance_m if isinstance(span, Leg) else -1):
        (x, width), ink = axis.cells(span.started_at, span.finished_at), ink_of(position, span)
        if isinstance(span, Leg):
            row.put(x, 0, *leg_bar(span.mode, width))
        else:
            titled_bar(row, x, 0, ("━" if isinstance(span, Stay) else "╳") * width, position.title_of(span), ink)


def _draw_fixes(row: Canvas, axis: TimeAxis, position: CursorPosition) -> None:
    if not (fixes := position.fixes):
        row.line(0, 0, Span(position.problem, "warn"))
        return
    for glyph, ink, spans in (("░", "faint", position.diary.inferred), ("╳", "bad", position.diary.gaps)):
        for span in spans:
            if overlaps(span, position.window):
                x, width = axis.cells(span.started_at, span.finished_at, narrowest=0)
                row.put(x, 0, glyph * width, ink)
    dropped = fixes.time_s[position.rows][~fixes.is_kept[position.rows]]
    for glyph, ink, time_s in (("•", "text", _kept_times(position)), ("×", "bad bold", dropped)):
        for x in np.flatnonzero(np.bincount(axis.columns(time_s))).tolist():
            row.put(x, 0, glyph, ink)


def _draw_truth(row: Canvas, axis: TimeAxis, position: CursorPosition) -> None:
    """An outage shows where nothing else of the truth is known, as in a recording."""
    spans = [span for span in position.truth if overlaps(span, position.window)]
    for span in sorted(spans, key=lambda span: (span.kind != "outage", span.kind == "leg", span.distance_m or 0)):
        x, width = axis.cells(span.started_at, span.finished_at)
        if span.kind == "leg":
            row.put(x, 0, *leg_bar(span.name, width))
        else:
            titled_bar(row, x, 0, ("━" if span.kind == "stay" else "╳") * width, span.name, purpose_ink(span.name))


def _draw_ruler(row: Canvas, axis: TimeAxis, position: CursorPosition) -> None:
    """Round times, and that of the cursor."""
    every_s = next((step for step in _TICKS_S if step >= 11 * axis.column_s), _TICKS_S[-1])
    now = position.clock(position.at, with_seconds=position.level != "day")
    row.put(max(0, min(axis.column(position.at) - len(now) // 2, row.width - len(now))), 0, now, "accent bold")
    instant = axis.start + -day_and_clock(position.frame, axis.start)[1] % every_s
    while instant < axis.edges[-1]:
        label, x = position.clock(round(instant), with_seconds=every_s < 60), axis.column(instant + 1e-3)
        if row.is_blank(max(0, x - 1), 0, len(label) + 3):
            row.put(x, 0, f"╵{label}", "dim")
        instant += every_s
