"""Places, and the calendar of visits to one of them."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from mobsim.model.vocabulary import WEEKDAYS
from mobsim.tui import wording
from mobsim.tui.drawing.canvas import Canvas, Span, fit
from mobsim.tui.panels.base import ListPanel, Panel
from mobsim.tui.panels.routines import when
from mobsim.tui.scene import Scene
from mobsim.tui.wording import Look

_CALENDAR_WIDTH = 26


class Visited(NamedTuple):
    place_id: int | None
    days: int


class PlaceList(ListPanel[Visited]):
    """Every place so far, by the number of days with a visit. The one chosen is marked ◉ on the map."""

    heading = "Places"
    empty = "No place has been visited yet."

    def items(self, scene: Scene) -> Sequence[Visited]:
        frames = scene.person.frames[: scene.week + 1]
        days = Counter(place for frame in frames for day in frame.week.days for place in day.place_s)
        items = [Visited(*pair) for pair in days.most_common()]
        if any(slot.place_id is None for slot in scene.frame.routines.timeslots):
            items.append(Visited(None, sum(frame.routines.marks(None).count("visited") for frame in frames)))
        return items

    def position(self, items: Sequence[Visited], scene: Scene) -> int:
        return next((row for row, item in enumerate(items) if item.place_id == scene.place_id), -1)

    def choose(self, item: Visited) -> None:
        self.player.change(place_id=item.place_id)

    def open(self, item: Visited) -> None:
        self.host.fill(PlaceCalendar)

    def draw_around(self, canvas: Canvas, items: Sequence[Visited], scene: Scene) -> Canvas:
        canvas.put(0, 0, "place", "dim")
        canvas.put_right(canvas.width, 0, "days pattern", "dim")
        return canvas.part(0, 1)

    def draw_row(self, row: Canvas, item: Visited, scene: Scene) -> None:
        place = scene.place(item.place_id)
        ink = wording.purpose_ink(place.purpose if place else None)
        row.put(0, 0, fit(scene.place_title(item.place_id), row.width - 13), ink)
        slots = (slot for slot in scene.frame.routines.timeslots if slot.place_id == item.place_id)
        row.put_right(row.width, 0, f"{item.days} {next((slot.pattern for slot in slots), ''):>7}")


class PlaceCalendar(Panel):
    """Visits to the chosen place, weeks down and weekdays across. `cv_vpd` is the coefficient of variation of the
    visits per weekday of a timeslot: near 0 if its days are kept alike. `c_dpw` is how much of the timeslot each
    week covers: near 1 for a routine. A day that was not observed counts as neither visit nor absence.
    """

    heading = "Visits"

    def title(self, scene: Scene) -> str:
        return (
            f"Visits: {scene.place_title(scene.place_id, 'no place' if scene.place_id is not None else 'new places')}"
        )

    def caption(self, scene: Scene) -> Sequence[Span]:
        return [Span("● visit", "dim"), Span("  ○ due, absent", "dim"), Span("  ? unobserved", "dim")]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        slots = [slot for slot in scene.frame.routines.timeslots if slot.place_id == scene.place_id]
        canvas.put(5, 0, " ".join(name[:2] for name in WEEKDAYS), "dim")
        canvas.put(0, 0, "week", "dim")
        for y, week in enumerate(range(scene.week + 1)[-max(1, canvas.height - 1) :], 1):
            frame = scene.person.frames[week]
            canvas.put_right(4, y, str(week + 1), "accent bold" if week == scene.week else "dim")
            canvas.link(0, y, _CALENDAR_WIDTH, 1, partial(self.player.seek, week))
            for weekday, (day, mark) in enumerate(
                zip(frame.week.days, frame.routines.marks(scene.place_id), strict=True)
            ):
                is_due = any(slot.is_due(day.date) for slot in slots)
                if mark == "visited" or scene.place_id in day.place_s:
                    look = Look("●", "good" if is_due else "accent")
                else:
                    look = (
                        Look("?", "dim") if mark == "unobserved" else Look("○", "bad") if is_due else Look("·", "faint")
                    )
                canvas.put(5 + 3 * weekday, y, *look)
        side, y = canvas.part(_CALENDAR_WIDTH + 1), 0
        for slot in slots:
            y = side.paragraph(y, f"{when(slot)}, {slot.pattern}", "bold")
            for name, value, show in (
                ("cv_vpd", slot.cv_vpd, "{:.2f}".format),
                ("c_dpw", slot.c_dpw, "{:.2f}".format),
                ("chance", slot.probability, "{:.0%}".format),
                ("arrives", slot.arrival_s, wording.clock),
                ("stays", slot.dwell_s, wording.duration),
            ):
                if value is not None:
                    side.line(0, y, Span(f"{name:<8}", "dim"), Span(show(value)))
                    y += 1
            y += 1
        if not slots:
            side.paragraph(0, "No timeslot: too few visits so far.", "dim")
