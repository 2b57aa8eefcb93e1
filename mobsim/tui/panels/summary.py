"""What was made of the current week."""

from collections.abc import Mapping

from mobsim.charts import wording
from mobsim.support.phrases import counted
from mobsim.tui.drawing.canvas import Canvas, Span, width_of
from mobsim.tui.panels.base import Panel
from mobsim.tui.panels.routines import outcome_summary
from mobsim.tui.panels.verdicts import anomaly_spans, closeness, draw_verdict
from mobsim.tui.scene import Scene


class Summary(Panel):
    """The detector's verdict on this week, the features that stood out, and how last week's predictions fared."""

    heading = "This week"

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        verdict = scene.frame.verdict
        if outcome := outcome_summary(scene.frame.routines):
            label = "Predicted visits: " if canvas.width >= 18 + width_of(outcome) else "Predicted: "
            canvas.line(0, canvas.height - 1, Span(label, "dim"), *outcome)
            canvas = canvas.part(height=canvas.height - 1)
        y = draw_verdict(canvas, scene, scene.judgement)
        earlier = [week for week in scene.judgement.alarms if week < scene.week]
        if earlier and not verdict.change and (last := scene.judgement.verdicts[earlier[-1]].change):
            room = max(canvas.height - y - len(verdict.anomalies), 3 * (scene.week - earlier[-1] == 1))
            y = canvas.paragraph(y, f"Last alarm, week {earlier[-1] + 1}: {last.explanation}", "dim", most=room)
        lines = [anomaly_spans(anomaly, canvas.width) for anomaly in verdict.anomalies]
        if len(lines) > (rows := canvas.height - y) > 1:
            lines[rows - 1 :] = [[Span(f"and {len(lines) - rows + 1} more in Changes", "dim")]]
        if any(score.value for score in verdict.scores.values()) and not verdict.change:
            name, score = max(verdict.scores.items(), key=lambda item: closeness(item[1]))
            lines.append([Span("Highest score: ", "dim"), Span(f"{name} {wording.against(*score)}")])
        if scene.frame.week.accepted:
            travel = _travel(scene.frame.week.features)
            lines.append([Span("Travel: " * (canvas.width >= 8 + len(travel)), "dim"), Span(travel)])
        for row, spans in enumerate(lines, y + (canvas.height - y > len(lines))):
            canvas.line(0, row, *spans)


def _travel(totals: Mapping[str, float]) -> str:
    text = f"{counted(round(totals.get('trips', 0)), 'trip')}, {wording.distance(totals.get('distance_m', 0))}"
    return f"{text}, {wording.number(totals['co2_kg'])} kg CO2" if "co2_kg" in totals else f"{text}, CO2 unknown"
