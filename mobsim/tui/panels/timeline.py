"""All weeks at a glance."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import NamedTuple

from mobsim.charts import wording
from mobsim.charts.marks import SIGNS
from mobsim.model.weeks import week_label
from mobsim.support.phrases import counted
from mobsim.tui.drawing.axis import WeekAxis
from mobsim.tui.drawing.canvas import Canvas, Span, fit, width_of
from mobsim.tui.looks import MARKS, Look
from mobsim.tui.panels.base import Picture
from mobsim.tui.person import Judgement, PersonOutline, ShownPerson
from mobsim.tui.scene import Scene

LEGEND = (
    f"{', '.join(map(str, SIGNS.values()))}. Numbers count the features and the places that stood out; + is 10 or "
    "more. Where a column holds several weeks, it shows an alarm or a change if there is one, and else what most of "
    "the weeks were."
)
_COUNT_BARS = "▁▂▃▄▅▆▇"
_NOTHING = Look("·", "faint")


class TimelineRow(NamedTuple):
    label: str
    mark: Callable[[range], Look]  # of the weeks in one column
    legend: str = ""


class WeekTimeline(Picture):
    """Its weeks stand above those of every full-width panel. A span that does not fit gets a row of its own."""

    is_brief = False

    def redraw(self) -> None:
        scene = self.player.scene
        if scene.view == "cohort":  # its weeks are the calendar's, and it has a row for this person
            self.styles.height = 1
        elif scene.week_count:
            is_paged = len(scene.week_axis(self.app.size.width - 4).weeks) < scene.week_count
            self.styles.height = 2 + len(_rows(scene.person, self.is_brief)) + is_paged
        elif not scene.outline:  # or else the frames come in a moment, and the view need not jump
            self.styles.height = 3 if self.is_brief else 6
        super().redraw()

    def paint(self, canvas: Canvas, scene: Scene) -> None:
        if scene.outline:
            self._heading(canvas, scene, scene.outline)
        elif scene.busy and not scene.replay.outlines:
            canvas.notice(f"{scene.busy}…")
        if not scene.week_count:
            return
        person, plot = scene.person, canvas.part(2, 1, canvas.width - 4)
        axis = scene.week_axis(plot.width)
        if len(axis.weeks) < scene.week_count:
            self._whole_span(plot.part(height=1), scene, axis)
            plot = plot.part(0, 1)
        plot.put(0, 0, "Week", "dim")
        axis.ruler(plot, 0)
        for y, row in enumerate(_rows(person, self.is_brief), 1):
            plot.put(0, y, fit(row.label, axis.left - 1), "dim")
            draw_marks(plot.part(0, y), axis, row.mark, len(person.accepted))
            if len(row.legend) < plot.width - axis.right:
                plot.put_right(plot.width, y, row.legend, "dim")
        axis.activate(plot, self.player.seek)
        if scene.week_count > axis.width:
            zoom = f"{self.host.key_for('whole_span')} zoom {'in' if scene.is_whole_span else 'out'}"
            plot.line(plot.width - len(zoom), 0, Span(zoom, "accent", self.host.runner("whole_span")))

    def _heading(self, canvas: Canvas, scene: Scene, outline: PersonOutline) -> None:
        canvas.put(0, 0, "─" * canvas.width, "faint")
        is_abroad = scene.week_count and scene.frame.zone != scene.person.frames[0].zone
        zone, monday = f"· {scene.frame.zone} " if is_abroad else "", scene.monday
        x = canvas.line(
            0,
            0,
            Span(f" Week {scene.week + 1} of {len(outline.accepted)}", "bold", self.host.runner("go_to_week")),
            Span(f" · {week_label(monday)} · {wording.dates(monday, monday + timedelta(days=6))} ", "dim"),
            Span(zone, "warn"),
        )
        score = [Span(" "), *running_score(scene.visible(outline).judgement, scene.week), Span(" ")]
        if x + width_of(score) < canvas.width:
            canvas.line(canvas.width - width_of(score), 0, *score)

    def _whole_span(self, canvas: Canvas, scene: Scene, page: WeekAxis) -> None:
        """Every week on one row, with the page that the rows below show shaded."""
        axis, person = (
            WeekAxis(page.left, page.width, scene.week_count, scene.week, is_whole=True),
            scene.person.outline,
        )

        def mark(weeks: range) -> Look:
            look = week_mark(person, weeks)
            return Look("━", "dim") if look == MARKS["accepted"] else look

        last = person.monday_of(scene.week_count - 1)
        canvas.put(0, 0, f"All, {person.monday.year}–{last.year}", "dim")
        draw_marks(canvas, axis, mark, len(person.accepted))
        for slot in axis.slots:
            if slot.weeks.stop > page.weeks.start and slot.weeks.start < page.weeks.stop:
                canvas.tint(slot.x, 0, slot.width, 1, "on-text")
        axis.activate(canvas, self.player.seek)

    def on_mouse_scroll_down(self) -> None:
        self.player.seek(self.player.scene.week + 1)

    def on_mouse_scroll_up(self) -> None:
        self.player.seek(self.player.scene.week - 1)


def draw_marks(canvas: Canvas, axis: WeekAxis, mark: Callable[[range], Look], known: int) -> None:
    """A mark in each column of the first row. Weeks from `known` on are hidden by a quiz."""
    pieces = []
    for slot in axis.slots:
        weeks = range(slot.weeks.start, min(known, slot.weeks.stop))
        glyphs, ink = mark(weeks) if weeks else Look("?", "faint")
        if glyphs.isdigit() and len(glyphs) >= slot.width:  # it would run into the next number
            glyphs = "+" if slot.width > 1 else _COUNT_BARS[min(int(glyphs), len(_COUNT_BARS)) - 1]
        indent = slot.middle - slot.x - (len(glyphs) - 1)
        pieces.append((axis.faded(slot, ink), (" " * indent + glyphs).ljust(slot.width)))
    axis.put_row(canvas, pieces)


def running_score(judgement: Judgement, week: int) -> list[Span]:
    found, missed, false = judgement.tally(week)
    if judgement.truth is None:
        return [Span(f"{counted(false, 'alarm')} so far", "dim")]
    return [
        Span(f"{found} found", "good" if found else "dim"),
        Span(f" · {missed} missed", "bad" if missed else "dim"),
        Span(f" · {false} false", "bad" if false else "dim"),
    ]


def week_mark(person: PersonOutline, weeks: range) -> Look:
    """The one thing that matters most about these weeks."""
    if (mark := _alarm_mark(person.judgement, weeks)) is _NOTHING:
        mark = _change_mark(person, weeks)
    return _gate_mark(person, weeks) if mark is _NOTHING else mark


def _rows(person: ShownPerson, is_brief: bool) -> Sequence[TimelineRow]:
    first, *rivals = person.judgements
    legend = "▲ alarm" + "  △ false" * (first.truth is not None)

    def alarms(judgement: Judgement) -> TimelineRow:
        return TimelineRow(f"Alarms: {judgement.detector.name}", lambda weeks: _alarm_mark(judgement, weeks), legend)

    def counts(label: str, count: Callable[[int], float]) -> TimelineRow:
        return TimelineRow(label, lambda weeks: _count_mark(person.outline, weeks, max(map(count, weeks))))

    if is_brief:
        label = alarms(first).label if rivals else "Status"
        return [TimelineRow(label, lambda weeks: week_mark(person.outline, weeks), legend), *map(alarms, rivals)]
    truth = TimelineRow("Truth", lambda weeks: _truth_mark(person, weeks), "◆ found  ◇ missed  ░ gap")
    return [
        TimelineRow("Accepted", lambda weeks: _gate_mark(person.outline, weeks), "✗ too much missing"),
        counts("Unusual features", lambda week: len(first.verdicts[week].anomalies)),
        counts("Unusual places", lambda week: person.series("place_anomalies")[week].value or 0),
        *map(alarms, person.judgements),
        *([] if first.truth is None else [truth]),
    ]


def _alarm_mark(judgement: Judgement, weeks: range) -> Look:
    if not (alarms := [week for week in weeks if judgement.verdicts[week].change]):
        return _NOTHING
    return MARKS["false" if all(map(judgement.is_false, alarms)) else "alarm"]


def _gate_mark(person: PersonOutline, weeks: range) -> Look:
    return MARKS["accepted" if 2 * sum(person.accepted[weeks.start : weeks.stop]) > len(weeks) else "rejected"]


def _count_mark(person: PersonOutline, weeks: range, count: float) -> Look:
    if count:
        return Look(f"{min(count, 99):.0f}", "warn")
    return _NOTHING if _gate_mark(person, weeks) is MARKS["accepted"] else Look(" ", "")


def _change_mark(person: PersonOutline, weeks: range) -> Look:
    changes = [change for change in person.judgement.truth or () if change.week in weeks]
    if any(change.found is None for change in changes):
        return MARKS["missed"]
    return MARKS["true"] if changes else _NOTHING


def _truth_mark(person: ShownPerson, weeks: range) -> Look:
    mark = _change_mark(person.outline, weeks)
    return MARKS["gap"] if mark is _NOTHING and any(week in person.true_gaps for week in weeks) else mark
