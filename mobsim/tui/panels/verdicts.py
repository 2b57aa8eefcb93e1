"""A week's verdict in words, for the panels that tell of it."""

from mobsim.charts import wording
from mobsim.model.frames.verdict import Anomaly, Score
from mobsim.support.phrases import counted
from mobsim.tui.drawing.canvas import Canvas, Span, fit, width_of
from mobsim.tui.person import Judgement
from mobsim.tui.scene import Scene


def draw_verdict(canvas: Canvas, scene: Scene, judgement: Judgement) -> int:
    """The alarm or its absence, and the truth about it. Returns the row after."""
    verdict = judgement.verdicts[scene.week]
    if change := verdict.change:
        onset = scene.person.week_of(change.onset_week)
        since = "" if onset == scene.week else f" since {change.onset_week if onset is None else f'week {onset + 1}'}"
        canvas.line(0, 0, Span(f"▲ {kind_title(change.kind)}{since}", "warn bold"), grade(judgement, scene.week))
        y = canvas.paragraph(1, change.explanation)
    else:
        count = len(verdict.anomalies)
        stood_out = f"; {counted(count, 'feature')} stood out" if count else ""
        canvas.line(0, 0, Span("No alarm", "good"), Span(stood_out, "dim"))
        y = 1
    for true in judgement.truth or ():
        when = "after the last fix" if true.is_after_last_fix else f"in week {true.week + 1}"
        if true.week == scene.week and not true.is_after_last_fix:
            y = canvas.paragraph(y, f"◆ Truth: {kind_title(true.kind).lower()} begins.", "violet")
        elif true.found == scene.week and change and change.kind != true.kind:
            y = canvas.paragraph(y, f"◆ Truth: {kind_title(true.kind).lower()} {when}.", "violet")
        if true.found is None and true.deadline == scene.week:
            y = canvas.paragraph(y, f"◇ Missed: {kind_title(true.kind).lower()} {when}.", "bad")
    if cause := scene.person.true_gaps.get(scene.week):
        y = canvas.paragraph(y, f"░ Truth: {cause.replace('_', ' ')}.", "violet")
    return y


def closeness(score: Score) -> float:
    return score.value / (abs(score.threshold) or 1)


def kind_title(kind: str) -> str:
    return "Change" if kind == "other" else wording.sentence_case(kind)


def grade(judgement: Judgement, week: int) -> Span:
    """What a correction, or else the truth, says of the alarm in that week."""
    if review := judgement.verdicts[week].review:
        return Span(f" ✎ {review}", "good" if review == "confirmed" else "dim")
    if true := judgement.found_by(week):
        return Span(f" ✓ found{f' +{week - true.week} wk' if week > true.week else ''}", "good")
    return Span(" ✗ false" if judgement.is_false(week) else "", "bad")


def anomaly_spans(anomaly: Anomaly, width: int) -> list[Span]:
    """As much as fits in `width`. A number is shown whole or not at all."""
    feature = wording.feature(anomaly.feature)
    amount, expected = feature.amount(anomaly.value), feature.number(anomaly.expected)
    score = wording.number(round(anomaly.score, 1))
    spans = [
        Span("↑ " if anomaly.value > anomaly.expected else "↓ ", "warn"),
        Span(f"{fit(feature.title, width - len(amount) - 3)} {amount}"),
    ]
    details = f", expected {expected}, score {score}", f" vs {expected}, score {score}", f" vs {expected}"
    return [*spans, Span(next((text for text in details if width_of(spans) + len(text) <= width), ""), "dim")]
