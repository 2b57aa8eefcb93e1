"""All weeks at a glance."""

from collections.abc import Callable, Iterator

from mobsim.model.frames import WeekFrame
from mobsim.support.phrases import counted
from mobsim.tui import wording
from mobsim.tui.drawing.axis import WeekAxis
from mobsim.tui.drawing.canvas import Canvas, Span, fit, width_of
from mobsim.tui.panels.base import Bar
from mobsim.tui.scene import Judgement, Person, Scene
from mobsim.tui.wording import Look

LEGEND = (
    "✓ accepted, ✗ rejected, ▲ alarm, △ false alarm, ◆ true change, ◇ missed change, ░ injected gap. "
    "The rows `anomalies` and `places` count the features and the places that stood out; + is 10 or more."
)
_NOTHING = Look("·", "faint")
_LABEL_WIDTH = 11


class Timeline(Bar):
    @staticmethod
    def height_for(scene: Scene, brief: bool) -> int:
        return 2 + (len(list(_rows(scene.person, brief))) if scene.week_count else 1 if brief else 4)

    def paint(self, canvas: Canvas, scene: Scene) -> None:
        if not scene.week_count:
            is_starting = scene.busy and not scene.replay.title
            canvas.notice("The very first launch compiles the engine, and takes longer." if is_starting else "")
            return
        self._heading(canvas, scene)
        person, plot = scene.person, canvas.part(_LABEL_WIDTH, 1, canvas.width - _LABEL_WIDTH - 1)
        axis = WeekAxis(plot.width, scene.week_count, scene.week, narrowest=2)
        rows = list(_rows(person, brief=canvas.height < self.height_for(scene, brief=False)))
        canvas.put(1, 1, "week", "dim")
        axis.ruler(plot, 0)
        for y, (label, mark) in enumerate(rows, 1):
            canvas.put(1, y + 1, fit(label, _LABEL_WIDTH - 2), "dim")
            for week in axis.weeks:
                glyphs, ink = mark(week) if week < len(person.frames) else Look("?", "faint")
                axis.put(plot, week, y, glyphs if len(glyphs) < axis.step else "+", ink)
        axis.activate(plot, self.player.seek)
        canvas.put(_LABEL_WIDTH - 1, 1, "‹" if axis.weeks.start else "", "accent")
        canvas.put(canvas.width - 1, 1, "›" if axis.weeks.stop < scene.week_count else "", "accent")

    def _heading(self, canvas: Canvas, scene: Scene) -> None:
        week = scene.frame.week
        canvas.put(0, 0, "─" * canvas.width, "faint")
        x = canvas.line(
            0,
            0,
            Span(f" Week {scene.week + 1} of {scene.week_count}", "bold", self.host.runner("go_to_week")),
            Span(f" · {week.label} · {wording.dates(week.days[0].date, week.days[-1].date)} ", "dim"),
        )
        score = [Span(" "), *running_score(scene.judgement, scene.week), Span(" ")]
        if x + width_of(score) < canvas.width:
            canvas.line(canvas.width - width_of(score), 0, *score)

    def on_mouse_scroll_down(self) -> None:
        self.player.seek(self.player.scene.week + 1)

    def on_mouse_scroll_up(self) -> None:
        self.player.seek(self.player.scene.week - 1)


def running_score(judgement: Judgement, week: int) -> list[Span]:
    found, missed, false = judgement.tally(week)
    if judgement.truth is None:
        return [Span(f"{counted(false, 'alarm')} so far", "dim")]
    return [
        Span(f"{found} found", "good" if found else "dim"),
        Span(f" · {missed} missed", "bad" if missed else "dim"),
        Span(f" · {false} false", "bad" if false else "dim"),
    ]


def week_mark(person: Person, week: int) -> Look:
    """The one thing that matters most about a week."""
    marks = (alarm_mark(person.judgements[0], week), _change_mark(person, week))
    return next((mark for mark in marks if mark != _NOTHING), _gate_mark(person.frames[week]))


def alarm_mark(judgement: Judgement, week: int) -> Look:
    if not judgement.verdicts[week].change:
        return _NOTHING
    return Look("△", "bad bold") if judgement.is_false(week) else Look("▲", "warn bold")


def _rows(person: Person, brief: bool) -> Iterator[tuple[str, Callable[[int], Look]]]:
    frames, (first, *rivals) = person.frames, person.judgements
    if brief:
        yield first.detector.name if rivals else "status", lambda week: week_mark(person, week)
    else:
        yield "accepted", lambda week: _gate_mark(frames[week])
        yield "anomalies", lambda week: _count_mark(frames[week], len(frames[week].verdict.anomalies))
        yield "places", lambda week: _count_mark(frames[week], frames[week].week.features.get("place_anomalies", 0))
        yield first.detector.name, lambda week: alarm_mark(first, week)
    if rivals:
        yield rivals[0].detector.name, lambda week: alarm_mark(rivals[0], week)
    if first.truth is not None and not brief:
        yield "truth", lambda week: _truth_mark(person, week)


def _gate_mark(frame: WeekFrame) -> Look:
    return Look("✓", "good") if frame.week.accepted else Look("✗", "bad bold")


def _count_mark(frame: WeekFrame, count: float) -> Look:
    if count:
        return Look(f"{min(count, 99):.0f}", "warn")
    return _NOTHING if frame.week.accepted else Look(" ", "")


def _change_mark(person: Person, week: int) -> Look:
    changes = [change for change in person.judgements[0].truth or () if change.week == week]
    if any(change.found is None for change in changes):
        return Look("◇", "bad bold")
    return Look("◆", "violet") if changes else _NOTHING


def _truth_mark(person: Person, week: int) -> Look:
    mark = _change_mark(person, week)
    return Look("░", "violet") if mark == _NOTHING and week in person.true_gaps else mark
