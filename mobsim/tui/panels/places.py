"""Places, and the calendar of visits to one of them."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from mobsim.charts import wording
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.routines import Timeslot
from mobsim.model.vocabulary import WEEKDAYS
from mobsim.support.phrases import counted
from mobsim.tui.drawing.canvas import Canvas, Span
from mobsim.tui.drawing.plots import sparkline
from mobsim.tui.looks import Look
from mobsim.tui.panels.base import Panel
from mobsim.tui.panels.lists import ListPanel
from mobsim.tui.panels.routines import pattern_of, weekdays_of
from mobsim.tui.scene import Scene

_CALENDAR_WIDTH = 26
_FEW_DAYS = 5  # with visits on more days than this, a lack of them is not why a place has no routine


class Visited(NamedTuple):
    place_id: int | None
    days: int


class PlaceList(ListPanel[Visited]):
    """Every place so far, by the number of days with a visit. Its bars are those days in each week of the timeline
    above. The one chosen is marked ◉ on the map.
    """

    heading = "Places"
    empty = "No place has been visited yet."

    def items(self, scene: Scene) -> Sequence[Visited]:
        days = Counter(place for week in scene.person.place_days[: scene.week + 1] for place in week)
        has_outings = any(slot.place_id is None for slot in scene.frame.routines.timeslots)
        items = [Visited(place_id, count) for place_id, count in days.most_common() if place_id is not None]
        return [*items, Visited(None, days[None])] if has_outings else items

    def position(self, items: Sequence[Visited], scene: Scene) -> int:
        return next((row for row, item in enumerate(items) if item.place_id == scene.place_id), -1)

    def choose(self, item: Visited) -> None:
        self.player.change(place_id=item.place_id)

    def open(self, item: Visited) -> None:
        self.player.change(filler=PlaceCalendar.__name__)

    def draw_row(self, row: Canvas, item: Visited, scene: Scene) -> None:
        axis = scene.week_axis(row.width)
        row.part(width=axis.left - 1).line(0, 0, scene.place_span(item.place_id))
        sparkline(row, axis, scene.person.visits(item.place_id), least_top=7)
        row.put_right(axis.right + 10, 0, counted(item.days, "day"), "dim")


class PlaceCalendar(Panel):
    """Visits to the chosen place, weeks down and weekdays across. Uneven days (`cv_vpd` in the paper) is the
    coefficient of variation of the visits per weekday of a routine: near 0 if its days are kept alike. Days kept
    (`c_dpw`) is how much of the routine each week covers: near 1 if few are missed. A day that was not observed
    counts as neither visit nor absence.
    """

    heading = "Visits"

    def title(self, scene: Scene) -> str:
        return f"Visits: {scene.place_title(scene.place_id, 'new places' if scene.place_id is None else 'no place')}"

    def caption(self, scene: Scene) -> Sequence[Span]:
        return [Span("● visit", "dim"), Span("  ○ due, absent", "dim"), Span("  ? unobserved", "dim")]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        slots = [slot for slot in scene.frame.routines.timeslots if slot.place_id == scene.place_id]
        canvas.put(0, 0, f"week {' '.join(name[:2] for name in WEEKDAYS)}", "dim")
        for y, week in enumerate(range(scene.week + 1)[-max(1, canvas.height - 1) :], 1):
            canvas.put_right(4, y, str(week + 1), "accent bold" if week == scene.week else "dim")
            canvas.link(0, y, _CALENDAR_WIDTH, 1, partial(self.player.seek, week))
            for weekday, look in enumerate(_marks(scene.person.frames[week], scene.place_id, slots)):
                canvas.put(5 + 3 * weekday, y, *look)
        side, y = canvas.part(_CALENDAR_WIDTH + 1), 0
        for slot in slots:
            y = side.paragraph(y, f"{pattern_of(slot)}: {weekdays_of(slot)}", "bold")
            for name, value, show in (
                ("Chance", slot.probability, "{:.0%}".format),
                ("Arrives", slot.arrival_s, wording.clock),
                ("Stays", slot.dwell_s, wording.duration),
                ("Uneven days", slot.cv_vpd, "{:.2f}".format),
                ("Days kept", slot.c_dpw, "{:.2f}".format),
            ):
                if value is not None:
                    side.line(0, y, Span(f"{name:<12}", "dim"), Span(show(value)))
                    y += 1
            y += 1
        if not slots:
            side.paragraph(0, _why_no_routine(scene), "dim")


def _marks(frame: WeekFrame, place_id: int | None, slots: Sequence[Timeslot]) -> list[Look]:
    looks = []
    for day, mark in zip(frame.week.days, frame.routines.marks(place_id), strict=True):
        is_due = any(slot.is_due(day.date) for slot in slots)
        if mark == "visited" or place_id in day.place_s:
            looks.append(Look("●", "good" if is_due else "accent"))
        else:
            looks.append(
                Look("?", "dim") if mark == "unobserved" else Look("○", "bad") if is_due else Look("·", "faint")
            )
    return looks


def _why_no_routine(scene: Scene) -> str:
    days = [week.count(scene.place_id) for week in scene.person.place_days[: scene.week + 1]]
    if sum(days) <= _FEW_DAYS:
        return "No routine: too few visits so far."
    last = max(week for week, count in enumerate(days) if count)
    ending = "on no regular pattern" if last == scene.week else f"last in week {last + 1}"
    return f"No routine now. Visited on {sum(days)} days, {ending}."
