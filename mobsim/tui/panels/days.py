"""The week by the hour, and as a diary."""

from collections.abc import Iterator, Sequence
from functools import partial

from mobsim.charts import wording
from mobsim.model.frames.spans import Gap, Leg, Trip
from mobsim.model.vocabulary import WEEKDAYS
from mobsim.model.weeks import DAY_S
from mobsim.support.phrases import counted
from mobsim.tui.clock import day_and_clock, when_in
from mobsim.tui.drawing.canvas import Canvas, Span
from mobsim.tui.drawing.plots import titled_bar
from mobsim.tui.looks import leg_bar, mode_look, place_ink
from mobsim.tui.panels.base import Panel
from mobsim.tui.panels.lists import Cell, Column, TablePanel
from mobsim.tui.scene import Scene


def gap_size(gap: Gap) -> str:
    apart = "" if gap.distance_m is None else f", {wording.distance(gap.distance_m)} apart"
    return f"{wording.duration(gap.finished_at - gap.started_at)}{apart}"


def _is_mostly_inferred(legs: Sequence[Leg]) -> bool:
    return 2 * sum(leg.inferred_m for leg in legs) > sum(leg.distance_m for leg in legs)


class DayStrip(Panel):
    """Each day from midnight to midnight. Bars are stays, with the place's name where it fits. Letters are legs,
    as in the legend, and ╳ is a gap. Where the phone was silent and the diary is inferred, a stay is dotted and
    a leg is not shaded. A click opens that day in the inspector.
    """

    heading = "Days"

    def caption(self, scene: Scene) -> Sequence[Span]:
        modes = sorted({leg.mode for leg in scene.frame.diary.legs})
        looks = [Span(f"  {mode_look(mode).glyph} {mode}", mode_look(mode).ink) for mode in modes]
        inferred = Span("  ┈ inferred" * bool(scene.frame.diary.inferred), "dim")
        return [Span("━ stay", "blue"), inferred, Span("  ╳ gap", "bad"), *looks]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        diary, plot = scene.frame.diary, canvas.part(4)
        rows = max(1, (canvas.height - 1) // 7)
        for hour in range(0, 24, 6 if plot.width < 60 else 3):
            plot.put(plot.width * hour // 24, 0, f"{hour}h", "dim")
        for day, name in enumerate(WEEKDAYS):
            canvas.put(0, 1 + day * rows, name, "dim")
            for hour in range(24):
                inspect = partial(self.player.inspect, diary.started_at + day * DAY_S + 3600 * hour + 1800)
                plot.link(plot.width * hour // 24, 1 + day * rows, plot.width, rows, inspect)

        def cells(started_at: float, finished_at: float, narrowest: int = 1) -> Iterator[tuple[int, int, int]]:
            (first, start_s), (last, end_s) = (
                day_and_clock(scene.frame, started_at),
                day_and_clock(scene.frame, finished_at),
            )
            for day in range(first, last + 1):
                start, end = start_s if day == first else 0, end_s if day == last else DAY_S
                x = min(plot.width - 1, round(plot.width * start / DAY_S))
                if end > start:
                    yield x, 1 + day * rows, max(narrowest, round(plot.width * end / DAY_S) - x)

        unseen = {(at, y) for span in diary.inferred for x, y, width in cells(*span, 0) for at in range(x, x + width)}
        for stay in diary.stays:
            place = scene.place(stay.place_id)
            for x, y, width in cells(stay.started_at, stay.finished_at):
                glyphs = "".join("┈" if (at, y) in unseen else "━" for at in range(x, x + width))
                titled_bar(plot, x, y, glyphs, place.title if place else "", place_ink(place))
        for gap in diary.gaps:
            for x, y, width in cells(gap.started_at, gap.finished_at):
                plot.put(x, y, "╳" * width, "bad")
        for leg in sorted(diary.legs, key=lambda leg: leg.distance_m):  # the longest of those in one cell shows
            for x, y, width in cells(leg.started_at, leg.finished_at):
                plot.put(x, y, *leg_bar(leg.mode, width, is_seen=not _is_mostly_inferred([leg])))
                is_unnamed = width < len(leg.mode) and leg.mode != "walk"
                if rows > 1 and is_unnamed and plot.is_blank(x - 1, y + 1, len(leg.mode) + 2):
                    plot.put(x, y + 1, leg.mode, mode_look(leg.mode).ink)


class Diary(TablePanel[Trip | Gap]):
    """The week's trips and gaps in order. While this panel has the focus, the map closes in on the chosen trip. ≈
    marks a distance that is mostly inferred. Enter opens the trip's day in the inspector.
    """

    heading = "Diary"
    empty = "No trip this week."
    columns = (
        Column("when"),
        Column("from", is_optional=True),
        Column("to"),
        Column("by"),
        Column("distance", is_number=True),
        Column("takes", is_number=True, is_optional=True),
    )

    def items(self, scene: Scene) -> Sequence[Trip | Gap]:
        entries: list[Trip | Gap] = [*scene.frame.diary.trips, *scene.frame.diary.gaps]
        return sorted(entries, key=lambda entry: entry.started_at)

    def caption(self, scene: Scene) -> Sequence[Span]:
        diary = scene.frame.diary
        return [
            Span(counted(len(diary.trips), "trip"), "dim"),
            Span(f" · {counted(len(diary.legs), 'leg')}", "dim"),
            Span(f" · {counted(len(diary.stays), 'stay')}", "dim"),
        ]

    def open(self, item: Trip | Gap) -> None:
        self.player.inspect(item.started_at)

    def cells(self, item: Trip | Gap, scene: Scene) -> Sequence[Cell]:
        when = [Span(when_in(scene.frame, item.started_at), "dim")]
        lasted = wording.duration(item.finished_at - item.started_at)
        length = [Span("" if item.distance_m is None else wording.distance(item.distance_m))]
        if isinstance(item, Gap):
            return when, [], [Span(f"╳ gap, {lasted}", "bad")], [], length, []
        legs = [leg for leg in scene.frame.diary.legs if leg.trip_id == item.id]
        modes, length = [leg.mode for leg in legs], [Span("≈" * _is_mostly_inferred(legs), "dim"), *length]
        if self.room.width < 70 or len(modes) > 3:  # walks to and from a ride go without saying
            modes = list(dict.fromkeys(mode for mode in modes if mode != "walk" or item.mode == "walk"))
        by = [Span(f"{' ' * bool(at)}{mode}", mode_look(mode).ink) for at, mode in enumerate(modes or [item.mode])]
        origin, destination = (scene.place_span(place_id, "?") for place_id in (item.origin_id, item.destination_id))
        return when, [origin], [destination], by, length, [Span(lasted, "dim")]
