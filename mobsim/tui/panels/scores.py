"""A detector's own scores against their thresholds."""

import math
from collections.abc import Sequence
from typing import ClassVar

from mobsim.tui import wording
from mobsim.tui.drawing.axis import WeekAxis
from mobsim.tui.drawing.canvas import Canvas, Span, fit
from mobsim.tui.drawing.plots import Point, chart, sparkline
from mobsim.tui.panels.base import ListPanel
from mobsim.tui.panels.summary import closeness, draw_verdict
from mobsim.tui.panels.timeline import running_score
from mobsim.tui.scene import Judgement, Scene

_HEADROOM = 3  # a score over this many times its threshold is drawn at the top


class Scores(ListPanel[str]):
    """The numbers that the detector watches. In the shaded part of the chart it stays silent; ▲ is a score past
    its threshold. If it has several scores, Up and Down choose the one to plot.
    """

    heading = "Scores"
    empty = "No scores: this detector has too few weeks to go on, or reports none."
    side: ClassVar[int] = 0
    _chosen = ""

    def can_draw(self, scene: Scene) -> bool:
        return scene.week_count > 0 and self.side < len(scene.person.judgements)

    def judgement(self, scene: Scene) -> Judgement:
        return scene.person.judgements[self.side]

    def title(self, scene: Scene) -> str:
        return f"Scores of {self.judgement(scene).detector.name}"

    def caption(self, scene: Scene) -> Sequence[Span]:
        return running_score(self.judgement(scene), scene.week)

    def items(self, scene: Scene) -> Sequence[str]:
        return list(dict.fromkeys(name for verdict in self.judgement(scene).verdicts for name in verdict.scores))

    def position(self, items: Sequence[str], scene: Scene) -> int:
        """Until the user chooses, the score that comes closest to its threshold, this week or else so far."""
        if self._chosen in items:
            return items.index(self._chosen)
        verdicts = self.judgement(scene).verdicts
        watched = [verdicts[scene.week]] if verdicts[scene.week].change else verdicts[: scene.week + 1]
        excess = dict.fromkeys(items, -math.inf)
        for name, score in (pair for verdict in watched for pair in verdict.scores.items()):
            excess[name] = max(excess[name], closeness(score))
        return items.index(max(excess, key=excess.__getitem__))

    def choose(self, item: str) -> None:
        self._chosen = item

    def draw_around(self, canvas: Canvas, items: Sequence[str], scene: Scene) -> Canvas:
        if canvas.height > 20:
            draw_verdict(canvas.part(height=4), scene, self.judgement(scene))
            canvas = canvas.part(0, 5)
        rows = min(len(items), max(1, canvas.height // 3))
        points = self._points(items[self.position(items, scene)], scene)
        ceiling = _HEADROOM * max(point.band[1] for point in points if point.band)
        plot = canvas.part(0, rows + (canvas.height > 12))
        chart(plot, points, scene.week_count, scene.week, wording.number, self.player.seek, max(ceiling, 0) or math.inf)
        return canvas.part(height=rows)

    def draw_row(self, row: Canvas, item: str, scene: Scene) -> None:
        points = self._points(item, scene)
        value, band, flag, _ = points[scene.week]
        row.put(0, 0, fit(item, min(22, row.width - 14)))
        if row.width > 50:
            axis = WeekAxis(row.width - 38, scene.week_count, scene.week, 1, 3, True)
            sparkline(row.part(23), axis, points, max(point.band[1] for point in points if point.band))
        if value is None or band is None:
            row.put_right(row.width, 0, "no score", "dim")
        else:
            row.put_right(row.width, 0, wording.against(value, band[1]), "warn bold" if flag else "")

    def _points(self, name: str, scene: Scene) -> list[Point]:
        points = []
        for frame, verdict in zip(scene.person.frames, self.judgement(scene).verdicts, strict=True):
            if score := verdict.scores.get(name):
                points.append(Point(score.value, (-math.inf, score.threshold), "▲" * (score.value > score.threshold)))
            else:
                points.append(Point(None, is_rejected=not frame.week.accepted))
        return points


class RivalScores(Scores):
    """The second detector's scores. It sees the same weeks as the first."""

    side = 1
