"""The week on a map."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import ClassVar

import numpy as np
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region

from mobsim.charts import wording
from mobsim.model.frames.spans import Leg, Place, Stay, Trip
from mobsim.support.compiled import Floats
from mobsim.tui.drawing.braille import draw_lines, joined
from mobsim.tui.drawing.canvas import Canvas, Span, fit
from mobsim.tui.drawing.viewport import Viewport
from mobsim.tui.looks import mode_look, purpose_ink
from mobsim.tui.panels.base import Panel
from mobsim.tui.panels.days import Diary
from mobsim.tui.scene import Scene

_MOST_ROADS = 4000  # segments; more would fill the panel with dots
_ZOOM_STEP = 1.6


class Map(Panel):
    """The week's legs in the colours of their modes, its places, and its gaps, dotted between two ╳. A stretch that
    was inferred and not seen is dotted in its mode's colour. North is up. Drag to pan and use the wheel to zoom. With
    `--network`, roads are drawn underneath.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("plus,equals_sign", "zoom(1)", "Zoom in", id="zoom_in"),
        Binding("minus", "zoom(-1)", "Out", id="zoom_out"),
        Binding("0", "fit", "Fit", id="zoom_to_fit"),
        Binding("h,shift+left", "pan(-1, 0)", "Pan west", show=False, id="pan_west"),
        Binding("j,down,shift+down", "pan(0, 1)", "Pan south", show=False, id="pan_south"),
        Binding("k,up,shift+up", "pan(0, -1)", "Pan north", show=False, id="pan_north"),
        Binding("l,shift+right", "pan(1, 0)", "Pan east", show=False, id="pan_east"),
    ]
    heading = "Map"

    def __init__(self) -> None:
        super().__init__()
        self.viewport: Viewport | None = None  # as last drawn
        self._held_for: object = None  # whose map the user has moved; anyone else's fits the week

    def caption(self, scene: Scene) -> Sequence[Span]:
        metres = Counter[str]()
        for leg in scene.frame.diary.legs:
            metres[leg.mode] += round(leg.distance_m)
        inferred_m = sum(leg.inferred_m for leg in scene.frame.diary.legs)
        modes = [
            Span(
                f"{'  ' * bool(rank)}{mode} {wording.distance(total)}",
                mode_look(mode).ink,
            )
            for rank, (mode, total) in enumerate(metres.most_common())
        ]
        return [*modes, Span(f"  ⠂⠂ inferred {wording.distance(inferred_m)}" * (inferred_m >= 500), "dim")]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        diary, size = scene.frame.diary, (canvas.width, canvas.height - 1)
        jumps = [gap for gap in diary.gaps if gap.kind == "spatio_temporal" and gap.last_seen and gap.next_seen]
        gap_ends = np.array([(gap.last_seen, gap.next_seen) for gap in jumps], float).reshape(-1, 2)
        stays = _positions(diary.stays)
        if self._held_for != _whose(scene):
            points = [stays, gap_ends, *(leg.geometry for leg in diary.legs)]
            points.append(_positions(self._places(scene)))
            trip_id = self._chosen_trip()
            of_trip = [leg.geometry for leg in diary.legs if leg.trip_id == trip_id]
            everything = np.vstack(of_trip or points)
            self.viewport = Viewport.around(everything, *size) if len(everything) else None
        if not (viewport := self.viewport):
            canvas.notice("Nothing to draw this week.")
            return

        def dots(degrees: Floats) -> Floats:
            return viewport.dots(degrees, *size)

        plot, layers = canvas.part(height=size[1]), []
        if network := scene.replay.network:
            roads = network.segments_in(*viewport.bounds(*size), limit=_MOST_ROADS)
            layers.append((dots(roads.reshape(-1, 2)).reshape(-1, 4), "faint", 1))
        layers.append((dots(gap_ends).reshape(-1, 4), "bad", 4))
        marks = []
        for legs, ink in self._groups(diary.legs):
            steps = np.vstack([joined(dots(leg.geometry)) for leg in legs])
            is_unseen = np.concatenate(
                [np.isin(range(len(leg.geometry) - 1), leg.inferred_steps or ()) for leg in legs]
            )
            layers += [(steps[is_unseen], ink, 3), (steps[~is_unseen], ink, 1)]
            for leg in legs:
                middle = leg.geometry[[(len(leg.geometry) - 1) // 2, len(leg.geometry) // 2]]
                if leg.distance_m > 8 * viewport.m_per_dot:
                    marks.append((dots(middle).mean(axis=0), leg.mode, f"{ink} bold"))
        draw_lines(plot, layers)
        taken, named = self._draw_places(plot, scene, viewport, [_cell(*end) for end in dots(gap_ends)]), set()
        for (x, y), mode, ink in reversed(marks):  # rare modes first, so that each gets its name
            spot = Region(_cell(x, y).x - len(mode) // 2, _cell(x, y).y, len(mode), 1)
            if mode not in named and not any(spot.grow((0, 1, 0, 1)).overlaps(other) for other in taken):
                plot.put(spot.x, spot.y, mode, ink)
                taken.append(spot)
                named.add(mode)
        cells, metres = viewport.scale_bar(min(20, canvas.width // 3))
        scale = f"├{'─' * (cells - 2)}┤ {wording.distance(metres).replace('.0', '')}"
        canvas.put(0, canvas.height - 1, scale, "dim")

    def _chosen_trip(self) -> int | None:
        focused = self.screen.focused
        entry = focused.current() if isinstance(focused, Diary) else None
        return entry.id if isinstance(entry, Trip) else None

    def _groups(self, legs: Sequence[Leg]) -> Iterator[tuple[list[Leg], str]]:
        """Legs of one ink, with those to be on top last."""
        trip_id = self._chosen_trip()
        groups: dict[tuple[bool, str], list[Leg]] = {}
        for leg in legs:
            is_chosen = trip_id in (None, leg.trip_id)
            groups.setdefault((is_chosen, mode_look(leg.mode).ink if is_chosen else "faint"), []).append(leg)
        for (_, ink), group in sorted(groups.items(), key=lambda item: (item[0][0], -len(item[1]))):
            yield group, ink

    def _chosen_place(self, scene: Scene) -> Place | None:
        return scene.place(scene.place_id) if scene.view == "places" else None

    def _places(self, scene: Scene) -> list[Place]:
        """The chosen place, then this week's by the time spent there."""
        chosen = self._chosen_place(scene)
        by_time = [visited.place for visited in sorted(scene.frame.week.visited, key=lambda each: -each.duration_s)]
        return [chosen, *(place for place in by_time if place.id != chosen.id)] if chosen else by_time

    def _draw_places(self, plot: Canvas, scene: Scene, viewport: Viewport, gap_ends: Sequence[Region]) -> list[Region]:
        """Names go to the main places first, wherever they cover nothing else. Returns the cells that are taken."""
        chosen, size = self._chosen_place(scene), (plot.width, plot.height)
        places = self._places(scene)
        dots = [(place, _cell(*xy)) for place, xy in zip(places, viewport.dots(_positions(places), *size), strict=True)]
        taken, bounds = [dot for _, dot in dots[:2]], Region(0, 0, plot.width, plot.height)
        for place, dot in reversed(dots):
            plot.put(dot.x, dot.y, "◉" if place is chosen else "●", purpose_ink(place.purpose))
        for end in gap_ends:
            if not (chosen and end == dots[0][1]):
                plot.put(end.x, end.y, "╳", "bad bold")
        for place, dot in dots:
            title = fit(place.title, 16)
            for x in (dot.x + 2, dot.x - 1 - len(title)):
                label = Region(x, dot.y, len(title), 1)
                if bounds.contains_region(label) and not any(label.grow((0, 1, 0, 1)).overlaps(r) for r in taken):
                    open_place = partial(self.player.change, view="places", place_id=place.id)
                    plot.put(x - 1, dot.y, " " * (len(title) + 2))
                    plot.line(x, dot.y, Span(title, f"{purpose_ink(place.purpose)} bold", open_place))
                    taken += [label, dot]
                    break
        return [*taken, *gap_ends, *(dot for _, dot in dots)]

    def _move(self, viewport: Viewport) -> None:
        self.viewport, self._held_for = viewport, _whose(self.player.scene)
        self.redraw()

    def action_zoom(self, steps: int) -> None:
        """From the fitted map, the first step in goes to the main place: its middle may hold nothing."""
        scene = self.player.scene
        if viewport := self.viewport:
            if steps > 0 and self._held_for != _whose(scene) and scene.week_count and (places := self._places(scene)):
                viewport = viewport._replace(latitude=places[0].latitude, longitude=places[0].longitude)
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


def _positions(spots: Sequence[Place | Stay]) -> Floats:
    return np.array([(spot.latitude, spot.longitude) for spot in spots]).reshape(-1, 2)


def _cell(x: float, y: float) -> Region:
    """The cell that holds a braille dot."""
    return Region(round(x) // 2, round(y) // 4, 1, 1)


def _whose(scene: Scene) -> object:
    return scene.replay.request.origin, scene.user_id
