"""Everyone, week by week."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar, NamedTuple

from textual.binding import Binding, BindingType

from mobsim.model.frames.routines import week_index
from mobsim.support.phrases import counted
from mobsim.tui.drawing.axis import WeekAxis
from mobsim.tui.drawing.canvas import Canvas, Span, fit
from mobsim.tui.panels.base import ListPanel
from mobsim.tui.panels.timeline import week_mark
from mobsim.tui.scene import Person, Scene

_ORDERS = ("source", "alarms", "completeness", "name")
_NUMBERS_WIDTH = 16


class Member(NamedTuple):
    user_id: str
    person: Person | None  # None while loading
    alarms: int = 0
    accepted_share: float = 1.0


class Cohort(ListPanel[Member]):
    """People by calendar weeks, with the marks of the timeline. Sorting puts the most alarms, or the fewest
    accepted weeks, first. Enter opens the person, and a click on a week goes there.
    """

    BINDINGS: ClassVar[list[BindingType]] = [Binding("s", "sort", "Sort", id="sort_cohort")]
    heading = "Cohort"
    empty = "Nobody matches the filter."

    def __init__(self) -> None:
        super().__init__()
        self.order = _ORDERS[0]
        self._name_width, self._first_week, self._axis = 0, 0, WeekAxis(0, 0, 0)

    def can_draw(self, scene: Scene) -> bool:
        return scene.week_count > 0 or (bool(scene.replay.user_ids) and not scene.quiz)

    def title(self, scene: Scene) -> str:
        search = f" with “{scene.search}”" if scene.search else ""
        order = "" if self.order == _ORDERS[0] else f", by {self.order}"
        return f"{counted(len(self._matching(scene)), 'person', 'people')}{search}{order}"

    def caption(self, scene: Scene) -> Sequence[Span]:
        key = self.host.key_for
        return [
            Span(f"{key('search')} filter", "dim", self.host.runner("search")),
            Span("  ✓ accepted", "good"),
            Span("  ✗ rejected", "bad"),
            Span("  ▲ alarm", "warn"),
            *([Span("  △ false  ◇ missed", "bad"), Span("  ◆ true", "violet")] if _has_truth(scene) else []),
        ]

    def items(self, scene: Scene) -> Sequence[Member]:
        members = [_member(user_id, scene) for user_id in self._matching(scene)]
        if self.order == "alarms":
            members.sort(key=lambda member: -member.alarms)
        elif self.order == "completeness":
            members.sort(key=lambda member: member.accepted_share)
        elif self.order == "name":
            members.sort(key=lambda member: scene.names[member.user_id].casefold())
        return members

    def position(self, items: Sequence[Member], scene: Scene) -> int:
        return next((row for row, member in enumerate(items) if member.user_id == scene.user_id), -1)

    def choose(self, item: Member) -> None:
        self.player.choose_person(item.user_id)

    def open(self, item: Member) -> None:
        self.player.change(view="overview")

    def action_sort(self) -> None:
        self._sort_by(_ORDERS[(_ORDERS.index(self.order) + 1) % len(_ORDERS)])

    def _sort_by(self, order: str) -> None:
        self.order = order
        if self.host.view.name == "cohort":
            self.move_to(0)

    def draw_around(self, canvas: Canvas, items: Sequence[Member], scene: Scene) -> Canvas:
        self._name_width = min(max(8, *(len(scene.names[member.user_id]) + 1 for member in items)), canvas.width // 4)
        spans = [(_start(person), len(person.frames)) for person in scene.replay.people.values() if person.frames]
        self._first_week = min((start for start, _ in spans), default=0)
        count = max((start + weeks for start, weeks in spans), default=0) - self._first_week
        current = _start(scene.person) + scene.week - self._first_week if scene.week_count else 0
        left = self._name_width + _NUMBERS_WIDTH
        self._axis = WeekAxis(canvas.width - left, count, current, widest=5)
        for x, label, order in (
            (0, "person", "name"),
            (self._name_width, "alarms", "alarms"),
            (self._name_width + 7, "accepted", "completeness"),
        ):
            ink = "accent bold underline" if order == self.order else "dim"
            canvas.line(x, 0, Span(label, ink, partial(self._sort_by, order)))
        self._axis.ruler(canvas.part(left), 0)
        return canvas.part(0, 1)

    def draw_row(self, row: Canvas, item: Member, scene: Scene) -> None:
        row.put(0, 0, fit(scene.names[item.user_id], self._name_width - 1))
        if not (item.person and item.person.frames):
            row.put(self._name_width, 0, "no usable fix" if item.person else "loading…", "faint")
            return
        row.put_right(self._name_width + 6, 0, str(item.alarms), "warn" if item.alarms else "dim")
        row.put_right(self._name_width + 15, 0, f"{item.accepted_share:.0%}")
        plot, axis = row.part(self._name_width + _NUMBERS_WIDTH), self._axis
        for column in axis.weeks:
            if 0 <= (week := column + self._first_week - _start(item.person)) < len(item.person.frames):
                plot.put(axis.middle(column), 0, *week_mark(item.person, week))
                plot.link(axis.left(column), 0, axis.step, 1, partial(self._go, item.user_id, week))
        plot.tint(axis.left(axis.current), 0, axis.step, 1, "on-faint")

    def _go(self, user_id: str, week: int) -> None:
        self.player.choose_person(user_id)
        self.player.seek(week)

    @staticmethod
    def _matching(scene: Scene) -> list[str]:
        return [user_id for user_id, name in scene.names.items() if scene.search.casefold() in name.casefold()]


def _member(user_id: str, scene: Scene) -> Member:
    if not (person := scene.replay.people.get(user_id)):
        return Member(user_id, None)
    person = scene.visible(person)
    accepted = sum(frame.week.accepted for frame in person.frames)
    return Member(user_id, person, len(person.judgements[0].alarms), accepted / max(1, len(person.frames)))


def _start(person: Person) -> int:
    return week_index(person.frames[0].week.days[0].date)


def _has_truth(scene: Scene) -> bool:
    return scene.replay.scenario is not None and not scene.quiz
