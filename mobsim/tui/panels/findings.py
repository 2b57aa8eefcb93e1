"""Every alarm, anomaly and missed change, in order of time."""

from collections.abc import Sequence
from typing import NamedTuple

from mobsim.model.frames.verdict import Anomaly, Change
from mobsim.tui.drawing.canvas import Canvas, Span
from mobsim.tui.panels.lists import ListPanel
from mobsim.tui.panels.verdicts import anomaly_spans, grade, kind_title
from mobsim.tui.person import MarkedChange
from mobsim.tui.scene import Scene


class FindingRow(NamedTuple):
    week: int
    what: Change | Anomaly | MarkedChange
    feature: str | None


class Findings(ListPanel[FindingRow]):
    """Alarms, the single features that stood out and, in a scenario, the true changes that were missed. Choosing
    one goes to its week and feature. Enter explains an alarm or a missed change in pictures, and opens the chart of
    an anomaly's feature.
    """

    heading = "Alarms and anomalies"
    empty = "Nothing stands out."

    def items(self, scene: Scene) -> Sequence[FindingRow]:
        findings = []
        for week, verdict in enumerate(scene.judgement.verdicts):
            if verdict.change:
                findings.append(
                    FindingRow(week, verdict.change, next((each.feature for each in verdict.anomalies), None))
                )
            findings += [FindingRow(week, anomaly, anomaly.feature) for anomaly in verdict.anomalies]
        findings += [FindingRow(true.week, true, None) for true in scene.judgement.truth or () if true.found is None]
        return sorted(findings, key=lambda finding: finding.week)

    def position(self, items: Sequence[FindingRow], scene: Scene) -> int:
        """The row that the arithmetic explains or, in a week without one, the last before it."""
        rows = [row for row, finding in enumerate(items) if finding.week == scene.week]
        explained = [row for row in rows if items[row].feature in (scene.explained_feature, None)] or rows
        if (cursor := super().position(items, scene)) in explained:
            return cursor
        return explained[0] if explained else sum(finding.week < scene.week for finding in items) - 1

    def is_chosen(self, item: FindingRow, scene: Scene) -> bool:
        return item.week == scene.week

    def action_move(self, rows: int) -> None:
        is_between_rows = (item := self.current()) is not None and not self.is_chosen(item, self.player.scene)
        super().action_move(rows + (is_between_rows and rows < 0))

    def choose(self, item: FindingRow) -> None:
        self.player.seek(item.week, feature=item.feature or self.player.scene.feature)

    def open(self, item: FindingRow) -> None:
        self.choose(item)
        self.player.change(view="features" if isinstance(item.what, Anomaly) else "why", test="")
        if not isinstance(item.what, Anomaly):
            self.player.choose_flagged_feature()

    def draw_row(self, row: Canvas, item: FindingRow, scene: Scene) -> None:
        week, what, _ = item
        number = Span(f"{week + 1:>{len(str(scene.week_count))}} ", "dim")
        if isinstance(what, Anomaly):
            indent = " " if scene.judgement.verdicts[week].change else ""
            spans = [Span(indent), *anomaly_spans(what, row.width - len(number.text + indent))]
        elif isinstance(what, Change):
            title = Span(f"▲ {kind_title(what.kind)}", "warn bold")
            spans = [title, grade(scene.judgement, week), Span(f"  {what.explanation}" * (row.width > 45), "dim")]
        else:
            spans = [Span(f"◇ Missed: {kind_title(what.kind).lower()}", "bad bold")]
            spans.append(Span(", after the last fix" * what.is_after_last_fix, "dim"))
        row.line(0, 0, number, *spans)
        if week > scene.week:
            row.tint(0, 0, row.width, 1, "ahead")
