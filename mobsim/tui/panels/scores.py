"""A detector's own scores against their thresholds."""

import math
from collections.abc import Sequence
from typing import ClassVar

from mobsim.charts import wording
from mobsim.charts.features import Point
from mobsim.tui.drawing.canvas import Canvas, Span, fit
from mobsim.tui.drawing.plots import chart, sparkline
from mobsim.tui.panels.lists import ListPanel
from mobsim.tui.panels.timeline import running_score
from mobsim.tui.panels.verdicts import closeness
from mobsim.tui.person import Judgement
from mobsim.tui.scene import Scene

_HEADROOM = 3  # a score over this many times its threshold is drawn at the top


class Scores(ListPanel[str]):
    """The numbers that the detector watches, in the weeks of the timeline above. In the shaded part of the chart it
    stays silent; ↑ is a score past its threshold. If it has several scores, Up and Down choose the one to plot.
    """

    DEFAULT_CSS = "Scores > RowView { height: auto; max-height: 40%; }"
    heading = "Scores"
    empty = "No scores: this detector has too few weeks to go on, or reports none."
    side: ClassVar[int] = 0
    first_row = -1

    def can_draw(self, scene: Scene) -> bool:
        return scene.week_count > 0 and self.side < len(scene.person.judgements)

    def judgement(self, scene: Scene) -> Judgement:
        return scene.person.judgements[self.side]

    def title(self, scene: Scene) -> str:
        return f"Scores of {self.judgement(scene).detector.name}"

    def caption(self, scene: Scene) -> Sequence[Span]:
        return running_score(self.judgement(scene), scene.week)

    def items(self, scene: Scene) -> Sequence[str]:
        return list(self.judgement(scene).scores)

    def position(self, items: Sequence[str], scene: Scene) -> int:
        """Until the user chooses, the score that comes closest to its threshold, this week or else so far."""
        if (chosen := super().position(items, scene)) >= 0:
            return chosen
        verdicts = self.judgement(scene).verdicts
        watched = [verdicts[scene.week]] if verdicts[scene.week].change else verdicts[: scene.week + 1]
        excess = dict.fromkeys(items, -math.inf)
        for name, score in (pair for verdict in watched for pair in verdict.scores.items()):
            excess[name] = max(excess[name], closeness(score))
        return items.index(max(excess, key=excess.__getitem__))

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        super().draw(canvas, scene)
        if points := self.judgement(scene).scores.get(self.shown[self.cursor_row] if self.shown else ""):
            plot, axis = canvas.part(0, self.body.size.height + (canvas.height > 12)), scene.week_axis(canvas.width)
            chart(plot, axis, points, wording.number, max(_HEADROOM * _threshold(points), 0) or math.inf)
            axis.activate(plot, self.player.seek)

    def draw_row(self, row: Canvas, item: str, scene: Scene) -> None:
        if not (points := self.judgement(scene).scores.get(item)):
            return
        axis, (value, band, flag, _) = scene.week_axis(row.width), points[scene.week]
        row.put(0, 0, fit(wording.sentence_case(item), axis.left - 1))
        sparkline(row, axis, points, _threshold(points))
        reading = "no score" if value is None or band is None else wording.against(round(value, 1), band[1])
        row.put_right(max(axis.right + 10, min(row.width, axis.right + 16)), 0, reading, "warn bold" if flag else "")


class RivalScores(Scores):
    """The second detector's scores. It sees the same weeks as the first."""

    side = 1


def _threshold(points: Sequence[Point]) -> float:
    return max(point.band[1] for point in points if point.band)
