"""Weekly features: a list of sparklines, and a chart of the chosen one."""

from collections.abc import Sequence

from mobsim.model.features import value_of
from mobsim.model.frames import WeekFrame
from mobsim.model.vocabulary import MODES
from mobsim.tui import wording
from mobsim.tui.drawing.axis import WeekAxis
from mobsim.tui.drawing.canvas import Canvas, Span, fit
from mobsim.tui.drawing.plots import Point, chart, sparkline
from mobsim.tui.panels.base import ListPanel, Panel
from mobsim.tui.scene import Scene

_FIRST = (
    "trips",
    "distance_m",
    "duration_s",
    "co2_kg",
    *(f"distance_m.{mode}" for mode in MODES),
    "frequent_places",
    "place_anomalies",
)


def point_of(frame: WeekFrame, name: str) -> Point:
    """A detector may flag a feature of its own, or one in a rejected week; then its value is the one shown."""
    value = value_of(frame.week.features, name) if frame.week.accepted else None
    band, flag = frame.verdict.bands.get(name), ""
    for anomaly in frame.verdict.anomalies:
        if anomaly.feature == name:
            value, flag = anomaly.value if value is None else value, "▲" if anomaly.value > anomaly.expected else "▼"
    return Point(value, (band.low, band.high) if band else None, flag, not frame.week.accepted)


class FeatureList(ListPanel[str]):
    """One bar for each week, from zero. ▲ and ▼ mark the weeks in which the feature stood out, × a rejected week
    and · a week without a value. Features that are always zero are left out. Enter opens the chart.
    """

    heading = "Features"
    empty = "No week is accepted, so there are no features."

    def items(self, scene: Scene) -> Sequence[str]:
        names = set()
        for frame in scene.person.frames:
            names |= {anomaly.feature for anomaly in frame.verdict.anomalies}
            if frame.week.accepted:
                names |= {"trips", "distance_m", *(name for name, value in frame.week.features.items() if value)}
        return [name for name in _FIRST if name in names] + sorted(names.difference(_FIRST))

    def position(self, items: Sequence[str], scene: Scene) -> int:
        return items.index(scene.feature) if scene.feature in items else -1

    def choose(self, item: str) -> None:
        self.player.change(feature=item)

    def open(self, item: str) -> None:
        if self.host.view.name == "features":
            self.host.fill(FeatureChart)
        else:
            self.player.change(view="features")

    def caption(self, scene: Scene) -> Sequence[Span]:
        return [Span("▲▼ flagged", "warn"), Span("  × rejected", "dim"), Span("  ⏎ chart", "dim")]

    def draw_around(self, canvas: Canvas, items: Sequence[str], scene: Scene) -> Canvas:
        title_width, axis, value_end = self._columns(canvas.width, scene)
        axis.ruler(canvas.part(title_width, 0, axis.width), 0)
        canvas.put_right(value_end, 0, "now", "dim")
        canvas.put(value_end + 2, 0, "expected", "dim")
        return canvas.part(0, 1)

    def draw_row(self, row: Canvas, item: str, scene: Scene) -> None:
        title_width, axis, value_end = self._columns(row.width, scene)
        feature, points = wording.feature(item), [point_of(frame, item) for frame in scene.person.frames]
        now = points[scene.week]
        row.put(0, 0, fit(feature.title, title_width - 1), "warn bold" if now.flag else "")
        sparkline(row.part(title_width), axis, points)
        value = "–" if now.value is None else feature.amount(now.value)
        row.put_right(value_end, 0, value, "warn bold" if now.flag else "")
        row.line(value_end + 2, 0, Span(feature.span(*now.band) if now.band else "", "dim"))

    @staticmethod
    def _columns(width: int, scene: Scene) -> tuple[int, WeekAxis, int]:
        """The width of titles, the weeks, and where values end."""
        title_width, value_width, band_width = (20, 11, 13) if width > 80 else (19, 10, 13)
        axis = WeekAxis(width - title_width - value_width - band_width, scene.week_count, scene.week, 1, 4, True)
        return title_width, axis, title_width + axis.width + value_width


class FeatureChart(Panel):
    """The chosen feature, week by week. The shaded band is what the detector expected of each week, from the weeks
    before it. A rejected week is a hole, marked ×. Click a week to go there.
    """

    heading = "Chart"

    def title(self, scene: Scene) -> str:
        feature = wording.feature(scene.explained_feature)
        return f"{feature.title} ({feature.unit})" if feature.unit else feature.title

    def caption(self, scene: Scene) -> Sequence[Span]:
        now, feature = point_of(scene.frame, scene.explained_feature), wording.feature(scene.explained_feature)
        if now.value is None:
            return [Span("× rejected week" if now.is_rejected else "no value this week", "dim")]
        return [
            Span(f"{now.flag or '●'} {feature.amount(now.value)}", "warn" if now.flag else ""),
            Span(f"  ╌ expected {feature.span(*now.band)}" if now.band else "", "dim"),
            Span(f"  {scene.explained_feature}", "faint"),
        ]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        points = [point_of(frame, scene.explained_feature) for frame in scene.person.frames]
        values = [point.value for point in points if point.value is not None]
        if not values:
            canvas.notice("No accepted week has a value for this feature.")
            return
        feature, ceiling = wording.feature(scene.explained_feature), 1.5 * max(values)
        chart(
            canvas, points, scene.week_count, scene.week, feature.number, self.player.seek, ceiling, 1 / feature.factor
        )
