"""The evidence for a change, day by day and test by test."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import ClassVar

import numpy as np
from textual.binding import Binding, BindingType

from mobsim.charts import wording
from mobsim.model.frames.verdict import Evidence, Trace
from mobsim.model.vocabulary import WEEKDAYS
from mobsim.model.weeks import DAY_S
from mobsim.tui.drawing.axis import WeekAxis
from mobsim.tui.drawing.braille import draw_lines, joined
from mobsim.tui.drawing.canvas import Canvas, Span
from mobsim.tui.drawing.plots import chart, draw_scale, gauge
from mobsim.tui.host import Host
from mobsim.tui.panels.base import Panel
from mobsim.tui.panels.case import WeighedChange, case_of, score_words, scores_of
from mobsim.tui.panels.lists import ListPanel
from mobsim.tui.panels.verdicts import closeness, draw_verdict
from mobsim.tui.scene import Scene

_LEFT, _RIGHT = 6, 6  # columns for the scale, and for the score
_FEWEST_DAYS = 21  # on the axis, so that the line is seen to grow from week to week
_SILENT = 0.05  # a day that adds less has said nothing


def explain(host: Host) -> None:
    """An alarm's test stays chosen, so that stepping back shows how its evidence grew."""
    if host.player.scene.week_count:
        host.player.change(view="why", test="", playing=False)
        host.player.choose_flagged_feature()


class EvidenceChart(Panel):
    """How the evidence for the likeliest change grew, from its first day. The rarer and the younger such a change is,
    the lower it starts. Each day adds to it (+) or takes from it (−), and an alarm needs it above the threshold at
    the end of a week. Left and Right step through the weeks, Up and Down through the tests, and a click inspects a
    day. A detector that does not weigh single days shows its score week by week.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "test(-1)", "Test above", show=False, id="previous_test"),
        Binding("down", "test(1)", "Next test", id="next_test"),
    ]
    heading = "Evidence"

    def title(self, scene: Scene) -> str:
        return ": ".join(filter(None, (self.heading, case_of(scene).test)))

    def caption(self, scene: Scene) -> Sequence[Span]:
        return [Span("+ a day for it", "warn"), Span("  − against", "good")] if case_of(scene).trace else ()

    def action_test(self, steps: int) -> None:
        scene = self.player.scene
        if scene.week_count and (tests := list(scores_of(scene.frame.verdict))):
            self.player.change(test=tests[(tests.index(case_of(scene).test) + steps) % len(tests)])

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        case = case_of(scene)
        if case.trace and case.trace.dates:
            self._draw_trace(canvas, scene, case.trace)
        elif case.score and not scene.frame.verdict.traces and case.test in scene.judgement.scores:
            axis = WeekAxis(_LEFT + 1, canvas.width - _LEFT - 1, scene.week_count, scene.week)
            plot = canvas.part(height=canvas.height - 1)
            chart(plot, axis, scene.judgement.scores[case.test], wording.number, 3 * abs(case.score.threshold) or 1)
            axis.ruler(canvas, canvas.height - 1)
            axis.activate(canvas, self.player.seek)
        else:
            canvas.notice("This test has nothing to weigh in this week." if case.test else "No test has begun.")

    def _draw_trace(self, canvas: Canvas, scene: Scene, trace: Trace) -> None:
        plot, rows, threshold = canvas.part(_LEFT), canvas.height - 2, trace.evidence.threshold
        levels = np.nan_to_num(list(accumulate(trace.contributions, initial=trace.start)), posinf=1e9, neginf=-1e9)
        bottom, top = min(0.0, *levels), max(1e-9, 1.1 * threshold, *levels)
        day_width = (plot.width - _RIGHT) / max(_FEWEST_DAYS, len(trace.dates))
        if rows < 1 or day_width <= 0:
            return

        def row_of(level: float) -> float:
            return (rows - 1) * (top - level) / (top - bottom)

        def dot_of(level: float) -> float:
            """The threshold is at the middle of its row, so that the line is above it just when the score is."""
            knots = (0.0, 4 * round(row_of(threshold)) + 1.5, 4 * rows - 1.0)
            return float(np.interp(-level, (-top, -threshold, -bottom), knots))

        ticks = {round(dot_of(level)) // 4: level for level in (max(levels), bottom, 0.0, threshold)}
        draw_scale(canvas, _LEFT, rows, {row: score_words(level) for row, level in ticks.items()})
        limit, is_over = round(row_of(threshold)), levels[-1] > threshold
        plot.put(0, limit, "╌" * plot.width, "bad")
        points = np.column_stack((2 * day_width * np.arange(len(levels)), [dot_of(level) for level in levels]))
        draw_lines(plot.part(height=rows), [(joined(points), "warn" if is_over else "accent", 1)])
        x, y = round(points[-1, 0]) // 2, round(points[-1, 1]) // 4
        mark, score = "▲" if is_over and scene.frame.verdict.change else "●", score_words(levels[-1])
        ink = "warn bold" if is_over else "text bold"
        if x < plot.width - 18:  # on the side where the line is not
            plot.put_right(plot.width, limit, " threshold", "bad")
        elif max(levels[: math.ceil(11 / day_width)]) < 0.7 * threshold:
            plot.put(0, limit, "threshold ", "bad")
        plot.put(x, y, mark, ink)
        plot.put(x + 1, y, f" {score} ", ink)
        canvas.put_right(_LEFT - 1, rows, "day", "dim")
        for index, (date, added) in enumerate(zip(trace.dates, trace.contributions, strict=False)):
            x, week = round(index * day_width), scene.person.outline.week_from(date)
            glyph, ink = ("·", "faint") if abs(added) < _SILENT else ("+", "warn") if added > 0 else ("−", "good")
            text = f"{glyph}{abs(added):.1f}" if day_width >= 5 and glyph != "·" else glyph
            plot.put(x + int(day_width - len(text)) // 2, rows, text, ink)
            plot.link(x, 0, math.ceil(day_width), plot.height, partial(self._inspect, week, date.weekday()))
            if not index or not date.weekday():
                plot.put(
                    x, rows + 1, f"╵{'week ' * (day_width >= 1.3)}{week + 1}", "accent" if week == scene.week else "dim"
                )
            elif day_width >= 3 and plot.is_blank(x - 1, rows + 1, 4):
                plot.put(x + int(day_width - 2) // 2, rows + 1, WEEKDAYS[date.weekday()][:2], "faint")

    def _inspect(self, week: int, weekday: int) -> None:
        self.player.seek(week)
        self.player.inspect(self.player.scene.frame.diary.started_at + (weekday + 0.5) * DAY_S)


class Explanation(Panel):
    """The alarm in words or, if there is none, why not; then what the chosen test has found."""

    heading = "Why"

    def title(self, scene: Scene) -> str:
        return f"Why {'an' if scene.frame.verdict.change else 'no'} alarm in week {scene.week + 1}"

    def caption(self, scene: Scene) -> Sequence[Span]:
        can_review = scene.frame.verdict.change and not scene.quiz
        hint = Span(f"{self.host.key_for('correct')} confirm or dismiss", "accent")
        return [hint] if can_review else []

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        y = draw_verdict(canvas, scene, scene.judgement)
        for text, ink in _reasons(scene, case_of(scene)):
            y = canvas.paragraph(y + (canvas.height > 10), text, ink)


class EvidenceGauges(ListPanel[str]):
    """Each of the detector's tests, with a gauge that is full at its threshold. The pictures follow the chosen one."""

    heading = "Tests"
    empty = "No test has begun."

    def items(self, scene: Scene) -> Sequence[str]:
        return list(scores_of(scene.frame.verdict))

    def position(self, items: Sequence[str], scene: Scene) -> int:
        return items.index(case_of(scene).test)

    def choose(self, item: str) -> None:
        self.player.change(test=item)

    def draw_row(self, row: Canvas, item: str, scene: Scene) -> None:
        verdict = scene.frame.verdict
        score, left = scores_of(verdict)[item], min(20, max(map(len, self.shown))) + 1
        ink = "warn" if score.value > score.threshold else "accent"
        row.part(width=left - 1).line(0, 0, Span(item))
        if verdict.traces and item not in verdict.traces:
            row.line(left, 0, Span("nothing to weigh", "faint"))
            return
        gauge(row.part(left, 0, row.width - left - 13), min(1.0, max(0.0, closeness(score))), 0, 1, ink)
        row.put_right(row.width, 0, f"{score_words(score.value)} of {score_words(score.threshold)}", ink)


def _reasons(scene: Scene, case: WeighedChange) -> Iterator[tuple[str, str]]:
    verdict, earlier = scene.frame.verdict, [week for week in scene.judgement.alarms if week < scene.week]
    if not case.score:
        name = scene.judgement.detector.name
        if any(each.scores for each in scene.judgement.verdicts[: scene.week]):
            yield f"{name} could test nothing in this week: {scene.frame.week.reason or 'it shows too little'}.", ""
        elif not verdict.change:
            yield f"{name} has given no score so far. A detector needs some weeks to learn what is usual.", ""
        return
    value, threshold = map(score_words, case.score)
    if verdict.traces and not case.trace:
        yield f"The test of {case.test} has nothing to weigh: there is no such habit, or it is being learnt anew.", ""
    elif case.score.value <= case.score.threshold:
        found = f"The likeliest change in {case.test}: {_phrase(case.trace.evidence)}. " if case.trace else ""
        whose = "Its evidence" if case.trace else wording.sentence_case(case.test)
        yield f"{found}{whose} is {value}, and an alarm needs over {threshold}.", ""
    elif verdict.change:
        is_told = not case.trace or any(row.test == case.test for row in verdict.change.evidence)
        found = "" if is_told or not case.trace else f" ({_phrase(case.trace.evidence)})"
        yield f"The test of {case.test}{found} is at {value}, over the threshold of {threshold}.", "dim"
    else:
        why = f"the alarm of week {earlier[-1] + 1} has told of it" if earlier else "the detector waits for more"
        yield f"The test of {case.test} is at {value}, over the threshold of {threshold}, but {why}.", ""
    if earlier and not verdict.change and scene.week - earlier[-1] <= 3:
        yield f"The last alarm was in week {earlier[-1] + 1}.", "dim"


def _phrase(row: Evidence) -> str:
    from mobsim.detectors.sentences import describe  # the detectors load polars, and the first frame does without

    return describe(row)
