"""Every alarm, anomaly and missed change, in order of time."""

from collections.abc import Sequence
from typing import NamedTuple

from mobsim.frames.verdict import Anomaly, Change
from mobsim.tui.drawing.canvas import Canvas, Span
from mobsim.tui.panels.base import ListPanel
from mobsim.tui.panels.summary import anomaly_spans, grade, kind_title
from mobsim.tui.scene import Scene, TrueChange


class Finding(NamedTuple):
    week: int
    what: Change | Anomaly | TrueChange
    feature: str | None


class Findings(ListPanel[Finding]):
    """Alarms, the single features that stood out and, in a scenario, the true changes that were missed. Choosing
    one goes to its week and feature. Enter opens the feature's chart.
    """

    heading = "Alarms and anomalies"
    empty = "Nothing stands out."

    def items(self, scene: Scene) -> Sequence[Finding]:
        findings = []
        for week, verdict in enumerate(scene.judgement.verdicts):
            if verdict.change:
                findings.append(Finding(week, verdict.change, next((each.feature for each in verdict.anomalies), None)))
            findings += [Finding(week, anomaly, anomaly.feature) for anomaly in verdict.anomalies]
        findings += [Finding(true.week, true, None) for true in scene.judgement.truth or () if true.found is None]
        return sorted(findings, key=lambda finding: finding.week)

    def position(self, items: Sequence[Finding], scene: Scene) -> int:
        if self.cursor < len(items) and items[self.cursor].week == scene.week:
            return self.cursor
        earlier = sum(finding.week < scene.week for finding in items)
        return earlier if earlier < len(items) and items[earlier].week == scene.week else earlier - 1

    def choose(self, item: Finding) -> None:
        self.player.seek(item.week, feature=item.feature or self.player.scene.feature)

    def open(self, item: Finding) -> None:
        self.choose(item)
        self.player.change(view="features")

    def draw_row(self, row: Canvas, item: Finding, scene: Scene) -> None:
        week, what, _ = item
        if isinstance(what, Anomaly):
            indent = "  " if scene.judgement.verdicts[week].change else ""
            spans = [Span(indent), *anomaly_spans(what)[: 3 if row.width > 45 else 2]]
        elif isinstance(what, Change):
            title = Span(f"{'Alarm: ' * (row.width > 45)}{kind_title(what.kind)}", "warn bold")
            spans = [title, grade(scene.judgement, week), Span(f"  {what.explanation}" * (row.width > 45), "dim")]
        else:
            spans = [Span(f"◇ Missed: {kind_title(what.kind).lower()}", "bad bold")]
        row.line(0, 0, Span(f"{week + 1:>{len(str(scene.week_count))}} ", "dim"), *spans)
        if week > scene.week:
            row.tint(0, 0, row.width, 1, "ahead")
