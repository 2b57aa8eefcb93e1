"""Everyone, week by week."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType

from mobsim.model.frames.routines import week_index
from mobsim.support.phrases import counted
from mobsim.tui.drawing.axis import WeekAxis
from mobsim.tui.drawing.canvas import Canvas, Span, fit
from mobsim.tui.panels.lists import ListPanel
from mobsim.tui.panels.timeline import week_mark
from mobsim.tui.scene import Scene

_ORDERS = ("source", "alarms", "completeness", "name")
_NUMBERS_WIDTH = 16


class Cohort(ListPanel[str]):
    """People by calendar weeks, with the marks of the timeline. Sorting puts the most alarms, or the fewest
    accepted weeks, first. Enter opens the person, and a click on a week goes there.
    """

    BINDINGS: ClassVar[list[BindingType]] = [Binding("s", "sort", "Sort", id="sort_cohort")]
    DEFAULT_CSS = "Cohort > Rows { margin-top: 1; }"
    heading = "Cohort"
    empty = "Nobody matches the filter."

    def __init__(self) -> None:
        super().__init__()
        self.order = _ORDERS[0]
        self._listed: tuple[object, list[str]] = None, []  # what the list depends on, and the list

    def can_draw(self, scene: Scene) -> bool:
        return scene.week_count > 0 or (bool(scene.replay.user_ids) and not scene.quiz)

    def title(self, scene: Scene) -> str:
        search = f" with “{scene.search}”" if scene.search else ""
        order = "" if self.order == _ORDERS[0] else f", by {self.order}"
        return f"{counted(len(self.items(scene)), 'person', 'people')}{search}{order}"

    def caption(self, scene: Scene) -> Sequence[Span]:
        has_truth = scene.replay.scenario is not None and not scene.quiz
        return [
            Span(f"{self.host.key_for('search')} filter", "accent"),
            Span("  ✓ accepted", "good"),
            Span("  ✗ rejected", "bad"),
            Span("  ▲ alarm", "warn"),
            *([Span("  △ false  ◇ missed", "bad"), Span("  ◆ true", "violet")] if has_truth else []),
        ]

    def items(self, scene: Scene) -> Sequence[str]:
        basis = scene.replay, self.order, scene.search, scene.quiz and (scene.user_id, scene.week)
        if basis != self._listed[0]:
            matching = [each for each, name in scene.names.items() if scene.search.casefold() in name.casefold()]
            self._listed = basis, sorted(matching, key=partial(self._rank, scene))
        return self._listed[1]

    def _rank(self, scene: Scene, user_id: str) -> tuple[float, str]:
        if self.order in ("source", "name"):
            return 0, scene.names[user_id].casefold() * (self.order == "name")
        alarms, accepted = _numbers(scene, user_id)
        return -alarms if self.order == "alarms" else accepted, ""

    def position(self, items: Sequence[str], scene: Scene) -> int:
        return items.index(scene.user_id) if scene.user_id in items else -1

    def choose(self, item: str) -> None:
        self.player.choose_person(item)

    def open(self, item: str) -> None:
        self.player.change(view="overview")

    def action_sort(self) -> None:
        self._sort_by(_ORDERS[(_ORDERS.index(self.order) + 1) % len(_ORDERS)])

    def _sort_by(self, order: str) -> None:
        self.order = order
        self.move_to(0)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        super().draw(canvas, scene)
        axis = _axis(canvas.width, scene)
        names_end = axis.left - _NUMBERS_WIDTH
        for x, label, order in (
            (0, "person", "name"),
            (names_end, "alarms", "alarms"),
            (names_end + 7, "accepted", "completeness"),
        ):
            ink = "accent bold underline" if order == self.order else "dim"
            canvas.line(x, 0, Span(label, ink, partial(self._sort_by, order)))
        axis.ruler(canvas, 0)

    def draw_row(self, row: Canvas, item: str, scene: Scene) -> None:
        axis, person = _axis(row.width, scene), scene.replay.people.get(item)
        names_end = axis.left - _NUMBERS_WIDTH
        row.put(0, 0, fit(scene.names.get(item, ""), names_end - 1))
        if not (person and person.accepted):
            row.put(names_end, 0, "no usable fix" if person else "loading…", "faint")
            return
        alarms, accepted = _numbers(scene, item)
        row.put_right(names_end + 6, 0, str(alarms), "warn" if alarms else "dim")
        row.put_right(names_end + 15, 0, f"{accepted:.0%}")
        late, person = week_index(person.monday) - scene.replay.calendar.start, scene.visible(person)
        for slot in axis.slots:
            if weeks := range(max(0, slot.weeks.start - late), min(len(person.accepted), slot.weeks.stop - late)):
                row.put(slot.middle, 0, *week_mark(person, weeks))
                row.link(slot.x, 0, slot.width, 1, partial(self._go, item, weeks.start))
            if axis.current in slot.weeks:
                row.tint(slot.x, 0, slot.width, 1, "on-faint")

    def _go(self, user_id: str, week: int) -> None:
        self.player.choose_person(user_id)
        self.player.seek(week)


def _axis(width: int, scene: Scene) -> WeekAxis:
    calendar = scene.replay.calendar
    left = min(max(10, scene.replay.longest_name + 1), width // 4) + _NUMBERS_WIDTH
    current = week_index(scene.person.monday) + scene.week - calendar.start if scene.week_count else 0
    return WeekAxis(left, min(width - left, 8 * len(calendar)), len(calendar), current, scene.is_whole_span)


def _numbers(scene: Scene, user_id: str) -> tuple[int, float]:
    """The person's alarms, and their share of accepted weeks."""
    if not (person := scene.replay.people.get(user_id)):
        return 0, 1.0
    person = scene.visible(person)
    return len(person.judgements[0].alarms), sum(person.accepted) / max(1, len(person.accepted))
