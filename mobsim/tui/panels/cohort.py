"""Everyone, week by week."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from itertools import groupby
from operator import attrgetter
from statistics import median_low
from typing import ClassVar, NamedTuple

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
_WIDEST_WEEK = 8
_week_axis = lru_cache(maxsize=1)(WeekAxis)  # all rows have the same


class GroupHeading(NamedTuple):
    title: str
    people: int


class Roster(NamedTuple):
    """The rows and columns, which change far less often than the scene."""

    rows: Sequence[str | GroupHeading] = ()
    row_of: Mapping[str, int] = {}
    first_weeks: Mapping[str, int] = {}  # each person's, counted like `weeks`
    weeks: range = range(0)  # as `week_index` counts them, or from the start if aligned on it


class Cohort(ListPanel[str | GroupHeading]):
    """People by calendar weeks, with the marks of the timeline. Sorting puts the most alarms, or the fewest
    accepted weeks, first. Enter opens the person, and a click on a week goes there. With `--people`, or in a scenario
    with an intervention, the rows are by group, and weeks since a person's start are underlined. Aligned on the start,
    that is week 0, and controls stand as if they had the middle start of the others.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "sort", "Sort", id="sort_cohort"),
        Binding("A", "align", "Align on the start", show=False, id="align_cohort"),
    ]
    DEFAULT_CSS = "Cohort > RowView { margin-top: 1; }"
    heading = "Cohort"
    empty = "Nobody matches the filter."
    shows_progress = True

    def __init__(self) -> None:
        super().__init__()
        self._roster, self._roster_scene = Roster(), Scene()

    def can_draw(self, scene: Scene) -> bool:
        return scene.outline is not None or (bool(scene.replay.user_ids) and not scene.quiz)

    def title(self, scene: Scene) -> str:
        search = f" with “{scene.search}”" if scene.search else ""
        order = "" if scene.order == _ORDERS[0] else f", by {scene.order}"
        people = counted(len(self.roster(scene).row_of), "person", "people")
        return f"{people}{search}{order}{', in weeks since the start' * _is_aligned(scene)}"

    def caption(self, scene: Scene) -> Sequence[Span]:
        has_truth, key = scene.replay.scenario is not None and not scene.quiz, self.host.key_for
        return [
            Span(f"{key('align_cohort')} align  " * bool(scene.groups), "accent"),
            Span(f"{key('search')} filter", "accent"),
            Span("  ✓ accepted", "good"),
            Span("  ✗ rejected", "bad"),
            Span("  ▲ alarm", "warn"),
            *([Span("  "), Span("since the start", "dim underline")] if scene.groups else []),
            *([Span("  △ false  ◇ missed", "bad"), Span("  ◆ true", "violet")] if has_truth else []),
        ]

    def roster(self, scene: Scene) -> Roster:
        if scene is not self._roster_scene and not _has_same_roster(scene, self._roster_scene):
            self._roster = _roster(scene)
        self._roster_scene = scene
        return self._roster

    def items(self, scene: Scene) -> Sequence[str | GroupHeading]:
        return self.roster(scene).rows

    def position(self, items: Sequence[str | GroupHeading], scene: Scene) -> int:
        return self.roster(scene).row_of.get(scene.user_id, -1)

    def move_to(self, row: int) -> None:
        """A heading is passed over."""
        rows = self.items(scene := self.player.scene)
        if rows and isinstance(rows[row := max(0, min(row, len(rows) - 1))], GroupHeading):
            row += -1 if 0 < row < self.position(rows, scene) else 1
        super().move_to(row)

    def choose(self, item: str | GroupHeading) -> None:
        self.player.choose_person(str(item))

    def open(self, item: str | GroupHeading) -> None:
        self.player.change(view="overview")

    def action_sort(self) -> None:
        self._sort_by(_ORDERS[(_ORDERS.index(self.player.scene.order) + 1) % len(_ORDERS)])

    def action_align(self) -> None:
        if self.player.scene.groups:
            self.player.change(is_aligned=not self.player.scene.is_aligned)
        else:
            self.host.tell("Nobody has a start. Name a table of people with --people.")

    def _sort_by(self, order: str) -> None:
        self.player.change(order=order)
        self.move_to(0)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        super().draw(canvas, scene)
        axis = self._axis(canvas.width, scene)
        x = axis.left - _NUMBERS_WIDTH
        for at, label, order in ((0, "person", "name"), (x, "alarms", "alarms"), (x + 7, "accepted", "completeness")):
            ink = "accent bold underline" if order == scene.order else "dim"
            canvas.line(at, 0, Span(label, ink, partial(self._sort_by, order)))
        first = self.roster(scene).weeks.start if _is_aligned(scene) else 1
        axis.ruler(canvas, 0, lambda week: first + week)

    def draw_row(self, row: Canvas, item: str | GroupHeading, scene: Scene) -> None:
        if isinstance(item, GroupHeading):
            row.put(0, 0, "─" * row.width, "faint")
            row.line(0, 0, Span(item.title, "bold"), Span(f" · {counted(item.people, 'person', 'people')} ", "dim"))
            return
        axis, person, roster = self._axis(row.width, scene), scene.replay.outlines.get(item), self.roster(scene)
        x = axis.left - _NUMBERS_WIDTH
        row.put(0, 0, fit(scene.names.get(item, ""), x - 1))
        if not (person and person.accepted):
            row.put(x, 0, "no usable fix" if person else "loading…", "faint")
            return
        alarms, accepted = _numbers(scene, item)
        row.put_right(x + 6, 0, str(alarms), "warn" if alarms else "dim")
        row.put_right(x + 15, 0, f"{accepted:.0%}")
        start = scene.groups.starts.get(item) if scene.groups else None
        late, first, person = (
            roster.first_weeks[item] - roster.weeks.start,
            week_index(person.monday),
            scene.visible(person),
        )
        pieces = []
        for slot in axis.slots:
            glyph, ink = " ", ""
            if weeks := range(max(0, slot.weeks.start - late), min(len(person.accepted), slot.weeks.stop - late)):
                glyph, ink = week_mark(person, weeks)
                ink += " underline" * (start is not None and first + weeks.start >= start)
                row.link(slot.x, 0, slot.width, 1, partial(self._go, item, weeks.start))
            ink += " on-faint" * (axis.current in slot.weeks)
            pieces.append((ink, (" " * (slot.middle - slot.x) + glyph).ljust(slot.width)))
        axis.put_row(row, pieces)

    def _axis(self, width: int, scene: Scene) -> WeekAxis:
        first_weeks, weeks = self.roster(scene).first_weeks, self.roster(scene).weeks
        left = min(max(10, scene.replay.longest_name + 1), width // 4) + _NUMBERS_WIDTH
        current = first_weeks.get(scene.user_id, weeks.start) + scene.week - weeks.start
        return _week_axis(left, min(width - left, _WIDEST_WEEK * len(weeks)), len(weeks), current, scene.is_whole_span)

    def _go(self, user_id: str, week: int) -> None:
        self.player.choose_person(user_id)
        self.player.seek(week)


def _has_same_roster(scene: Scene, other: Scene) -> bool:
    choices = attrgetter("order", "search", "is_aligned", "quiz", *(("user_id", "week") if scene.quiz else ()))
    is_same_study = scene.replay.outlines is other.replay.outlines and scene.replay.groups is other.replay.groups
    return is_same_study and choices(scene) == choices(other)


def _roster(scene: Scene) -> Roster:
    search, groups, people = scene.search.casefold(), scene.groups, scene.replay.outlines
    rows: list[str | GroupHeading] = []
    listed = [user_id for user_id, name in scene.names.items() if search in name.casefold()]
    if scene.order != "source":
        listed.sort(key=partial(_rank, scene))
    if groups:
        places = {title: place for place, title in enumerate(dict.fromkeys(groups.titles.values()))}
        listed.sort(key=lambda user_id: places.get(groups.titles.get(user_id, ""), len(places)))
        for title, members in groupby(listed, lambda user_id: groups.titles.get(user_id, "In no group")):
            own = list(members)
            rows += [GroupHeading(title, len(own)), *own]
    first_weeks = {user_id: week_index(person.monday) for user_id, person in people.items() if person.accepted}
    if groups and _is_aligned(scene):
        middle = median_low(groups.starts.values())
        first_weeks = {user_id: week - groups.starts.get(user_id, middle) for user_id, week in first_weeks.items()}
    ends = (week + len(people[user_id].accepted) for user_id, week in first_weeks.items())
    rows = rows or [*listed]
    row_of = {item: row for row, item in enumerate(rows) if isinstance(item, str)}
    return Roster(rows, row_of, first_weeks, range(min(first_weeks.values(), default=0), max(ends, default=0)))


def _is_aligned(scene: Scene) -> bool:
    return scene.is_aligned and scene.groups is not None and bool(scene.groups.starts)


def _rank(scene: Scene, user_id: str) -> tuple[float, str]:
    if scene.order == "name":
        return 0, scene.names[user_id].casefold()
    alarms, accepted = _numbers(scene, user_id)
    return -alarms if scene.order == "alarms" else accepted, ""


def _numbers(scene: Scene, user_id: str) -> tuple[int, float]:
    """The person's alarms, and their share of accepted weeks."""
    if not (person := scene.replay.outlines.get(user_id)):
        return 0, 1.0
    person = scene.visible(person)
    return len(person.judgement.alarms), sum(person.accepted) / max(1, len(person.accepted))
