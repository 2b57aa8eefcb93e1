"""The week on a map."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from textual.geometry import Region

from mobsim.charts import wording
from mobsim.model.frames.spans import Leg, Place, Stay, Trip
from mobsim.support.compiled import Floats
from mobsim.tui.drawing.braille import draw_lines
from mobsim.tui.drawing.canvas import Canvas, Span
from mobsim.tui.drawing.viewport import Viewport
from mobsim.tui.looks import mode_look, purpose_ink
from mobsim.tui.panels.days import Diary
from mobsim.tui.panels.map_base import MapPanel, Marker, cell_of, leg_lines, put_markers
from mobsim.tui.scene import Scene


class Map(MapPanel):
    """The week's legs in the colours of their modes, its places, and its gaps, dotted between two ╳. A stretch that
    was inferred and not seen is dotted in its mode's colour. North is up. Drag to pan and use the wheel to zoom. With
    `--network`, roads are drawn underneath.
    """

    heading = "Map"

    def centre(self, scene: Scene) -> tuple[float, float] | None:
        return next(((place.latitude, place.longitude) for place in self._places(scene)), None)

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
        diary, dots, trip_id = scene.frame.diary, self.dots, self._chosen_trip()
        jumps = [gap for gap in diary.gaps if gap.kind == "spatio_temporal" and gap.last_seen and gap.next_seen]
        gap_ends = np.array([(gap.last_seen, gap.next_seen) for gap in jumps], float).reshape(-1, 2)

        def fitted(width: int, height: int) -> Viewport | None:
            points = [_positions(diary.stays), gap_ends, *(leg.geometry for leg in diary.legs)]
            of_trip = [leg.geometry for leg in diary.legs if leg.trip_id == trip_id]
            everything = np.vstack(of_trip or [*points, _positions(self._places(scene))])
            return Viewport.around(everything, width, height) if len(everything) else None

        if not ((plot := self.begin(canvas, scene, fitted)) and self.viewport):
            canvas.notice("Nothing to draw this week.")
            return
        layers, marks = [(dots(gap_ends).reshape(-1, 4), "bad", 4)], []
        for legs, ink in self._groups(diary.legs):
            layers += leg_lines(legs, dots, ink)
            for leg in legs:
                middle = leg.geometry[[(len(leg.geometry) - 1) // 2, len(leg.geometry) // 2]]
                if leg.distance_m > 8 * self.viewport.m_per_dot:
                    marks.append((dots(middle).mean(axis=0), leg.mode, f"{ink} bold"))
        draw_lines(plot, layers)
        taken, named = self._draw_places(plot, scene, [cell_of(*end) for end in dots(gap_ends)]), set()
        for (x, y), mode, ink in reversed(marks):  # rare modes first, so that each gets its name
            spot = Region(cell_of(x, y).x - len(mode) // 2, cell_of(x, y).y, len(mode), 1)
            if mode not in named and not any(spot.grow((0, 1, 0, 1)).overlaps(other) for other in taken):
                plot.put(spot.x, spot.y, mode, ink)
                taken.append(spot)
                named.add(mode)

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

    def _draw_places(self, plot: Canvas, scene: Scene, gap_ends: Sequence[Region]) -> list[Region]:
        """And the ends of gaps, which cover all but the chosen place. Returns the cells that are taken."""
        chosen, markers = self._chosen_place(scene), []
        for place in self._places(scene):
            glyph, ink = "◉" if place is chosen else "●", purpose_ink(place.purpose)
            open_place = partial(self.player.change, view="places", place_id=place.id)
            markers.append(Marker((place.latitude, place.longitude), glyph, place.title, ink, open_place))
        taken = put_markers(plot, self.dots, markers, gap_ends)
        for end in gap_ends:
            if not (chosen and end == taken[0]):
                plot.put(end.x, end.y, "╳", "bad bold")
        return [*taken, *gap_ends]


def _positions(spots: Sequence[Place | Stay]) -> Floats:
    return np.array([(spot.latitude, spot.longitude) for spot in spots]).reshape(-1, 2)
