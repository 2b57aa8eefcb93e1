"""Weekly features: a list of sparklines, and a chart of the chosen one."""

from collections.abc import Sequence

from mobsim.charts import wording
from mobsim.tui.drawing.canvas import Canvas, Span, fit
from mobsim.tui.drawing.plots import chart, sparkline
from mobsim.tui.panels.base import Panel
from mobsim.tui.panels.lists import ListPanel
from mobsim.tui.scene import Scene

_VALUE_WIDTH = 10


class FeatureList(ListPanel[str]):
    """One bar for each week of the timeline above, from zero, then this week's value and what was expected. ↑ and ↓
    mark the weeks in which the feature stood out, × a rejected week and · a week without a value. Features that are
    always zero are left out. Enter opens the chart.
    """

    heading = "Features"
    empty = "No week is accepted, so there are no features."

    def items(self, scene: Scene) -> Sequence[str]:
        return scene.person.feature_names

    def position(self, items: Sequence[str], scene: Scene) -> int:
        return items.index(scene.feature) if scene.feature in items else -1

    def choose(self, item: str) -> None:
        self.player.change(feature=item)

    def open(self, item: str) -> None:
        if self.player.scene.view == "features":
            self.player.change(filler=FeatureChart.__name__)
        else:
            self.player.change(view="features")

    def caption(self, scene: Scene) -> Sequence[Span]:
        legend = [Span("↑↓ stood out", "warn"), Span("  × rejected", "dim"), Span("  ⏎ chart", "dim")]
        shows_ranges = self.room.width > 112 and bool(scene.frame.verdict.bands)
        return [*legend, Span("  (expected range)" * shows_ranges, "dim")]

    def draw_row(self, row: Canvas, item: str, scene: Scene) -> None:
        axis, feature, points = scene.week_axis(row.width), wording.feature(item), scene.person.series(item)
        now, value_end = points[scene.week], axis.right + _VALUE_WIDTH
        row.put(0, 0, fit(feature.title, axis.left - 1), "warn bold" if now.flag else "")
        sparkline(row, axis, points)
        row.put_right(
            value_end, 0, "–" if now.value is None else feature.amount(now.value), "warn bold" * bool(now.flag)
        )
        row.line(value_end + 1, 0, Span(f"({feature.span(*now.band)})" if now.band else "", "dim"))


class FeatureChart(Panel):
    """The chosen feature, in the weeks of the timeline above. The shaded band is what the detector expected of each
    week, from the weeks before it. A rejected week is a hole, marked ×. Click a week to go there. The lower edge has
    the feature's name in the tables.
    """

    heading = "Chart"

    def title(self, scene: Scene) -> str:
        feature = wording.feature(scene.explained_feature)
        return f"{feature.title} ({feature.unit})" if feature.unit else feature.title

    def caption(self, scene: Scene) -> Sequence[Span]:
        name = scene.explained_feature
        now, feature = scene.person.series(name)[scene.week], wording.feature(name)
        if now.value is None:
            return [Span("× rejected week" if now.is_rejected else "no value this week", "dim")]
        return [
            Span(f"{now.flag or '●'} {feature.amount(now.value)}", "warn" if now.flag else ""),
            Span(f"  ╌ expected {feature.span(*now.band)}" if now.band else "", "dim"),
            Span(f"  {name}", "faint"),
        ]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        points, feature = scene.person.series(scene.explained_feature), wording.feature(scene.explained_feature)
        if not (values := [point.value for point in points if point.value is not None]):
            canvas.notice("No accepted week has a value for this feature.")
            return
        axis = scene.week_axis(canvas.width)
        chart(canvas, axis, points, feature.number, 1.5 * max(values), 1 / feature.factor)
        axis.activate(canvas, self.player.seek)
