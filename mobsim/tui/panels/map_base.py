"""What all maps share: zooming and panning, roads, the scale, legs as lines, and names that cover nothing."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region

from mobsim.charts import wording
from mobsim.model.frames.spans import Interval, Leg
from mobsim.support.compiled import Floats
from mobsim.tui.drawing.braille import draw_lines, joined
from mobsim.tui.drawing.canvas import Action, Canvas, Span, fit
from mobsim.tui.drawing.viewport import Viewport
from mobsim.tui.panels.base import Panel
from mobsim.tui.request import Origin
from mobsim.tui.scene import Scene

_MOST_ROADS = 4000  # segments; more would fill the panel with dots
_ZOOM_STEP = 1.6

ToDots = Callable[[Floats], Floats]


class Marker(NamedTuple):
    position: tuple[float, float]
    glyph: str
    title: str
    ink: str
    on_click: Action | None = None


class MapSubject(NamedTuple):
    """A map that was moved stays so for as long as this is the same."""

    origin: Origin
    user_id: str
    period: Interval | None = None


class MapPanel(Panel):
    """A map fits what it shows, until the user moves it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("plus,equals_sign", "zoom(1)", "Zoom in", id="zoom_in"),
        Binding("minus", "zoom(-1)", "Out", id="zoom_out"),
        Binding("0", "fit", "Fit", id="zoom_to_fit"),
        Binding("h,shift+left", "pan(-1, 0)", "Pan west", show=False, id="pan_west"),
        Binding("j,down,shift+down", "pan(0, 1)", "Pan south", show=False, id="pan_south"),
        Binding("k,up,shift+up", "pan(0, -1)", "Pan north", show=False, id="pan_north"),
        Binding("l,shift+right", "pan(1, 0)", "Pan east", show=False, id="pan_east"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.viewport: Viewport | None = None  # as last drawn
        self._plot_size = 0, 0
        self._held_for: MapSubject | None = None  # if the user has moved the map

    def subject(self, scene: Scene) -> MapSubject:
        return MapSubject(scene.replay.request.origin, scene.user_id)

    def centre(self, scene: Scene) -> tuple[float, float] | None:
        """Where the first step of a zoom goes: the middle of the fitted map may hold nothing."""
        return None

    def begin(self, canvas: Canvas, scene: Scene, fitted: Callable[[int, int], Viewport | None]) -> Canvas | None:
        """Draw the scale and the roads, and return the canvas above the scale. None if there is nothing to show."""
        self._plot_size = size = canvas.width, canvas.height - 1
        if self._held_for != self.subject(scene):
            self.viewport = fitted(*size)
        if not self.viewport:
            return None
        cells, metres = self.viewport.scale_bar(min(20, canvas.width // 3))
        canvas.put(0, size[1], f"├{'─' * (cells - 2)}┤ {wording.distance(metres).replace('.0', '')}", "dim")
        plot = canvas.part(height=size[1])
        if network := scene.replay.network:
            roads = network.segments_in(*self.viewport.bounds(*size), limit=_MOST_ROADS)
            draw_lines(plot, [(self.dots(roads.reshape(-1, 2)).reshape(-1, 4), "faint", 1)])
        return plot

    def dots(self, degrees: Floats) -> Floats:
        """Rows of x and y on the canvas that `begin` returned, for rows of latitude and longitude."""
        assert self.viewport
        return self.viewport.dots(degrees, *self._plot_size)

    def _move(self, viewport: Viewport) -> None:
        if self.player.scene.week_count:
            self.viewport, self._held_for = viewport, self.subject(self.player.scene)
            self.redraw()

    def action_zoom(self, steps: int) -> None:
        scene = self.player.scene
        if (viewport := self.viewport) and scene.week_count:
            if steps > 0 and self._held_for != self.subject(scene) and (centre := self.centre(scene)):
                viewport = viewport._replace(latitude=centre[0], longitude=centre[1])
            self._move(viewport.zoomed(_ZOOM_STEP**steps))

    def action_pan(self, across: int, down: int) -> None:
        if self.viewport:
            self._move(self.viewport.panned(across * self.room.width / 6, down * self.room.height / 6))

    def action_fit(self) -> None:
        self._held_for = None
        self.redraw()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button and self.viewport:
            self._move(self.viewport.panned(-event.delta_x, -event.delta_y))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._zoom_at(event, 1)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._zoom_at(event, -1)

    def _zoom_at(self, event: events.MouseEvent, steps: int) -> None:
        """The spot under the pointer stays where it is."""
        if self.viewport:
            across, down = event.x - 1 - self.room.width / 2, event.y - 1 - self.room.height / 2
            self._move(self.viewport.panned(across, down).zoomed(_ZOOM_STEP**steps).panned(-across, -down))


def leg_lines(legs: Sequence[Leg], dots: ToDots, ink: str) -> list[tuple[Floats, str, int]]:
    """Layers for `draw_lines`: dotted where the way was inferred, and whole where it was seen."""
    if not legs:
        return []
    steps = joined(dots(np.vstack([leg.geometry for leg in legs])))
    ends = np.cumsum([len(leg.geometry) for leg in legs])
    is_step, is_unseen = np.ones(len(steps), bool), np.zeros(len(steps), bool)
    is_step[ends[:-1] - 1] = False
    for leg, end in zip(legs, ends.tolist(), strict=True):
        if leg.inferred_steps:
            is_unseen[np.add(leg.inferred_steps, end - len(leg.geometry))] = True
    return [(steps[is_unseen], ink, 3), (steps[is_step & ~is_unseen], ink, 1)]


def put_markers(
    plot: Canvas, dots: ToDots, markers: Sequence[Marker], kept_free: Sequence[Region] = ()
) -> list[Region]:
    """Names go to the first markers first, wherever they cover nothing else. Returns the cells that are taken."""
    cells = [cell_of(*xy) for xy in dots(np.reshape([marker.position for marker in markers], (-1, 2))).tolist()]
    taken = [*cells[:2], *kept_free]
    for marker, cell in reversed(list(zip(markers, cells, strict=True))):
        plot.put(cell.x, cell.y, marker.glyph, marker.ink)
    for marker, cell in zip(markers, cells, strict=True):
        put_label(plot, cell, Span(fit(marker.title, 16), f"{marker.ink} bold", marker.on_click), taken)
    return [*taken, *cells]


def put_label(plot: Canvas, cell: Region, label: Span, taken: list[Region]) -> bool:
    """Right or left of a cell, if there is room; then both are added to `taken`."""
    for x in (cell.x + 2, cell.x - 1 - len(label.text)):
        region = Region(x, cell.y, len(label.text), 1)
        is_inside = Region(0, 0, plot.width, plot.height).contains_region(region)
        if is_inside and not any(region.grow((0, 1, 0, 1)).overlaps(other) for other in taken):
            plot.put(x - 1, cell.y, " " * (len(label.text) + 2))
            plot.line(x, cell.y, label)
            taken += [region, cell]
            return True
    return False


def cell_of(x: float, y: float) -> Region:
    """The cell that holds a braille dot."""
    return Region(round(x) // 2, round(y) // 4, 1, 1)
