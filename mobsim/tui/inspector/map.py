"""The fixes of a day or a trip on a map."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np
from textual.geometry import Region

from mobsim.model.frames.spans import Gap, Interval, Leg, Stay
from mobsim.support.compiled import Ints
from mobsim.tui.drawing.braille import draw_lines
from mobsim.tui.drawing.canvas import Canvas, Span
from mobsim.tui.drawing.viewport import Viewport
from mobsim.tui.inspector.base import ink_of
from mobsim.tui.inspector.moving import move_to
from mobsim.tui.inspector.position import CursorPosition
from mobsim.tui.looks import mode_look, purpose_ink
from mobsim.tui.panels.map_base import MapPanel, MapSubject, Marker, cell_of, leg_lines, put_label, put_markers
from mobsim.tui.scene import Scene

_MOST_FIXES, _MOST_DROPPED = 2000, 200  # of more, evenly spread ones are drawn
_DENSE = 3  # moving fixes to a cell, from which on they are fine dots
# A dropped fix is brought into view if that shrinks the map by no more than the one, or it is as near as the other.
_DROPPED_REACH, _DROPPED_REACH_M = 4, 3000
_CLOSEST_M_PER_DOT = 1.5


class FixMap(MapPanel):
    """Each kept fix is a dot, and × is one that was dropped, with its reason. The way between fixes is a line where
    it was seen, and dotted where it was inferred. ◉ is the cursor: click a fix to move it there. Drag to pan and
    use the wheel to zoom.
    """

    heading = "Fixes"

    def subject(self, scene: Scene) -> MapSubject:
        position = CursorPosition(scene)
        return (
            super().subject(scene)._replace(period=position.day_span if position.level == "day" else position.episode)
        )

    def centre(self, scene: Scene) -> tuple[float, float] | None:
        return _cursor(CursorPosition(scene))

    def caption(self, scene: Scene) -> Sequence[Span]:
        position = CursorPosition(scene)
        if not (fixes := position.fixes):
            return ()
        is_kept = fixes.is_kept[position.rows]
        reasons = Counter(fixes.dropped_for[row] for row in (np.flatnonzero(~is_kept) + position.rows.start).tolist())
        dropped = [Span(f"  × {count:,} {reason}", "bad") for reason, count in reasons.most_common()]
        return [Span(f"• {is_kept.sum():,} kept", "dim"), *dropped]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        position = CursorPosition(scene)
        spans, cursor = position.spans_in(position.window), _cursor(position)
        degrees = position.fixes.degrees if position.fixes else np.empty((0, 2))
        if not (plot := self.begin(canvas, scene, partial(_fitted, position))):
            canvas.notice(position.problem or "No position is known for this time.")
            return
        jumps = [(gap.last_seen, gap.next_seen) for gap in spans if isinstance(gap, Gap)]
        layers = [(self.dots(np.reshape([ends for ends in jumps if all(ends)], (-1, 2))).reshape(-1, 4), "bad", 4)]
        legs = [span for span in spans if isinstance(span, Leg)]
        for mode in dict.fromkeys(leg.mode for leg in legs):
            layers += leg_lines([leg for leg in legs if leg.mode == mode], self.dots, mode_look(mode).ink)
        draw_lines(plot, layers)
        self._draw_fixes(plot, position, _rows(position, position.rows, are_kept=True))
        dropped = _rows(position, position.rows, are_kept=False)
        crosses = {cell_of(*xy): row for xy, row in zip(self.dots(degrees[dropped]), dropped.tolist(), strict=True)}
        for spot, row in crosses.items():
            assert position.fixes
            plot.put(spot.x, spot.y, "×", "bad bold")
            plot.link(*spot, partial(move_to, self.player, position.fixes.time_s[row], level="fix"))
        places = {place for span in spans if isinstance(span, Stay) and (place := position.place_of(span))}
        markers = [
            Marker((one.latitude, one.longitude), "●", one.title, purpose_ink(one.purpose)) for one in sorted(places)
        ]
        here = [cell_of(*xy) for xy in self.dots(np.reshape([cursor] if cursor else [], (-1, 2)))]
        taken, named = [*put_markers(plot, self.dots, markers), *here], set[str]()
        for spot, row in crosses.items():
            assert position.fixes
            if (reason := position.fixes.dropped_for[row]) not in named:
                named |= {reason} if put_label(plot, spot, Span(reason, "bad"), taken) else set()
        for spot in here:
            plot.put(spot.x, spot.y, "◉", "text bold on-accent")

    def _draw_fixes(self, plot: Canvas, position: CursorPosition, rows: Ints) -> None:
        """Where fixes are few enough to tell apart, each has a cell."""
        if not (fixes := position.fixes):
            return
        time_s, dots = fixes.time_s[rows], self.dots(fixes.degrees[rows])
        cells = np.rint(dots).astype(np.int64) // (2, 4)
        inks, is_moving = np.full(len(rows), "dim", object), np.zeros(len(rows), bool)
        for span in position.spans_in(position.window):
            within = slice(*time_s.searchsorted((span.started_at, span.finished_at)))
            inks[within], is_moving[within] = ink_of(position, span), isinstance(span, Leg)
        is_shown = ((cells >= 0) & (cells < (plot.width, plot.height))).all(axis=1)
        moving = cells[is_moving & is_shown] @ (1, plot.width)
        if is_dense := len(moving) > _DENSE * len(set(moving.tolist())):
            draw_lines(plot, [(np.tile(dots[inks == ink], 2), ink, 1) for ink in dict.fromkeys(inks)])
        shown = np.flatnonzero(is_shown)
        for (x, y), at in dict(zip(map(tuple, cells[shown].tolist()), shown.tolist(), strict=True)).items():
            if not is_dense:
                plot.put(x, y, "•", inks[at])
            plot.link(*Region(x, y, 1, 1), partial(move_to, self.player, time_s[at]))


def _rows(position: CursorPosition, among: slice, are_kept: bool) -> Ints:
    if not position.fixes:
        return np.empty(0, np.int64)
    rows: Ints = np.flatnonzero(position.fixes.is_kept[among] == are_kept) + among.start
    return rows[:: 1 + len(rows) // (_MOST_FIXES if are_kept else _MOST_DROPPED)]


def _fitted(position: CursorPosition, width: int, height: int) -> Viewport | None:
    """The day, the episode, or that part of the episode which the page of fixes has."""
    (start, end), (first, last) = position.window, position.window if position.level == "day" else position.episode
    period = Interval(max(start, first), min(end, last))
    rows, degrees = position.rows_in(period), position.fixes.degrees if position.fixes else np.empty((0, 2))
    kept, dropped = (degrees[_rows(position, rows, are_kept)] for are_kept in (True, False))
    parts = [kept, np.reshape([cursor] if position.level == "fix" and (cursor := _cursor(position)) else [], (-1, 2))]
    for span in position.spans_in(period) if position.level != "fix" or len(kept) < 2 else ():
        if isinstance(span, Gap):
            parts += [np.array([seen]) for seen in (span.last_seen, span.next_seen) if seen]
        else:
            parts.append(span.geometry if isinstance(span, Leg) else np.array([(span.latitude, span.longitude)]))
    points = np.vstack(parts)
    if not len(points):
        return Viewport.around(dropped, width, height) if len(dropped) else None
    tight = Viewport.around(points, width, height, _CLOSEST_M_PER_DOT)
    reach = np.abs(tight.dots(dropped, width, height) / (max(1, width), max(1, 2 * height)) - 1).max(axis=1, initial=0)
    farthest = max(_DROPPED_REACH, _DROPPED_REACH_M / (tight.m_per_dot * max(1, 2 * height)))
    near = dropped[(reach > 0.9) & (reach < farthest)]
    return Viewport.around(np.vstack([points, near]), width, height, _CLOSEST_M_PER_DOT) if len(near) else tight


def _cursor(position: CursorPosition) -> tuple[float, float] | None:
    """On the fix, at the stay, or as far along the way between two fixes, or along the leg, as the time says."""
    fixes, row, span = position.fixes, position.fix, position.span
    if position.level == "fix" and fixes and row is not None and position.is_on_fix:
        return fixes.degrees[row, 0], fixes.degrees[row, 1]
    if not isinstance(span, Leg):
        return (span.latitude, span.longitude) if isinstance(span, Stay) else span.last_seen if span else None
    time_s, way = np.array([span.started_at, span.finished_at]), span.geometry[[0, -1]]
    if fixes:
        within = slice(*fixes.time_s.searchsorted(time_s))
        is_kept = fixes.is_kept[within]
        time_s = np.insert(time_s, 1, fixes.time_s[within][is_kept])
        way = np.insert(way, 1, fixes.degrees[within][is_kept], axis=0)
    if len(way) < len(span.geometry):  # the leg has a route that its fixes do not show
        way = span.geometry
        along = np.append(0, np.cumsum(np.linalg.norm(np.diff(way, axis=0), axis=1)))
        time_s = np.interp(along, (0, along[-1]), (span.started_at, span.finished_at))
    longitudes = np.unwrap(way[:, 1], period=360)
    return float(np.interp(position.at, time_s, way[:, 0])), float(np.interp(position.at, time_s, longitudes))
