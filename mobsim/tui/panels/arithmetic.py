"""The sums behind a flag or a rejection."""

import math
import statistics
from collections.abc import Iterator, Sequence
from itertools import groupby

from mobsim.charts import wording
from mobsim.model.frames.spans import Gap
from mobsim.model.frames.verdict import Anomaly
from mobsim.support.phrases import counted
from mobsim.tui.clock import when_in
from mobsim.tui.drawing.canvas import Canvas, Span
from mobsim.tui.panels.base import Panel
from mobsim.tui.panels.case import case_of, score_words
from mobsim.tui.panels.days import gap_size
from mobsim.tui.panels.verdicts import closeness, draw_verdict
from mobsim.tui.scene import Scene

Step = tuple[str, str, str]  # label, text, ink
_WEEKS_SHOWN, _LONGEST_WINDOW, _MOST_SKIPPED = 5, 13, 3
_GAPS_SHOWN = 4


class Arithmetic(Panel):
    """Why this week was flagged, rejected or let through, in numbers. The sums are for the chosen feature or, in
    the Changes view, for the one that stood out most if the chosen one did not.
    """

    heading = "The arithmetic"

    def caption(self, scene: Scene) -> Sequence[Span]:
        return [Span(f"{self.host.key_for('why')} shows it in pictures", "accent")]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        y = draw_verdict(canvas, scene, scene.judgement)
        flag, gate, evidence = list(_flag(scene)), list(_gate(scene)), list(_evidence(scene))
        scores = list(_scores(scene, canvas.height > 20)) if canvas.height > 20 or not evidence else []
        judged = [evidence, flag, scores] if scene.frame.verdict.change else [flag, evidence, scores]
        for block in filter(None, [*judged, gate] if scene.frame.week.accepted else [gate, *judged]):
            y, indent = y + (canvas.height > 14), 1 + max(len(label) for label, _, _ in block)
            for label, text, ink in block:
                canvas.put(0, y, label, "dim")
                y = canvas.paragraph(y, text, ink, indent=indent if label else 0)


def _flag(scene: Scene) -> Iterator[Step]:
    frame = scene.frame
    anomalies = {anomaly.feature: anomaly for anomaly in frame.verdict.anomalies}
    name = scene.explained_feature
    band, points = frame.verdict.bands.get(name), scene.person.series(name)
    value = points[scene.week].value
    if name in anomalies:
        value, expected = anomalies[name][1:3]
    elif band and value is not None and frame.week.accepted:
        expected = band.expected
    else:
        return
    feature = wording.feature(name)
    show = feature.number
    yield "", f"{feature.title}: {feature.amount(value)}", "bold"
    before = [
        (n, each.value)
        for n, each in enumerate(points[: scene.week], 1)
        if each.value is not None and not each.is_rejected
    ]
    named = [(n, each) for n, each in before if scene.person.frames[n - 1].week.label in frame.verdict.baseline]
    if window := named or _window_with_mean(before, expected):
        mean = f"({' + '.join(show(each) for _, each in window)}) / {len(window)} = {show(expected)}"
        yield "expected", f"{mean}, weeks {_runs([number for number, _ in window])}", ""
    else:
        if before:
            yield "before", ", ".join(show(each) for _, each in before[-_WEEKS_SHOWN:]), ""
        yield "expected", f"{show(expected)}, as {scene.judgement.detector.name} gives it", ""
    if name in anomalies:
        yield from _score(anomalies[name], [each for _, each in window])
    if band:
        inside = band.low <= value <= band.high
        yield "band", f"{feature.span(band.low, band.high)}; {show(value)} is {'in' if inside else 'out'}side", ""


def _runs(numbers: Sequence[int]) -> str:
    """Such as `1–5, 8–9`."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ", ".join("–".join(map(str, dict.fromkeys((run[0], run[-1])))) for run in runs)


def _evidence(scene: Scene) -> Iterator[Step]:
    """The sum behind the alarm's test or, without an alarm, behind the one that came closest."""
    if not (trace := case_of(scene.replace(test="")).trace):
        return
    row, days = trace.evidence, trace.contributions
    for_it, against = sum(day for day in days if day > 0), -sum(day for day in days if day < 0)
    start, for_it_words, against_words, score, threshold = map(
        score_words, (trace.start, for_it, against, row.score, row.threshold)
    )
    yield "", f"Evidence: {row.test}, over {counted(len(days), 'day')}", "bold"
    total = f"{score} {'>' if row.score > row.threshold else '≤'} {threshold}"
    sum_words = f"{start} at first + {for_it_words} for − {against_words} against = {total}"
    yield "", sum_words, "warn" * (row.score > row.threshold)


def _window_with_mean(before: list[tuple[int, float]], expected: float) -> list[tuple[int, float]]:
    """Recent weeks whose plain mean is `expected`, if the detector works that way. It may skip the very latest."""
    for end in range(len(before), max(1, len(before) - _MOST_SKIPPED - 1), -1):
        for size in sorted(range(2, min(end, _LONGEST_WINDOW) + 1), key=lambda size: abs(size - _WEEKS_SHOWN)):
            if math.isclose(sum(value for _, value in before[end - size : end]) / size, expected):
                return before[end - size : end]
    return []


def _score(anomaly: Anomaly, window: Sequence[float]) -> Iterator[Step]:
    """The deviation is worked back from the score. Where the weeks themselves vary less, the detector has a floor."""
    show = wording.feature(anomaly.feature).number
    deviation = abs((anomaly.value - anomaly.expected) / anomaly.score) if anomaly.score else math.inf
    if window and deviation > 1.01 * (own := statistics.stdev(window)) + 1e-9:
        yield "sd", f"{show(own)} in these weeks, raised to the detector's floor of {show(deviation)}", ""
    difference = f"|{show(anomaly.value)} − {show(anomaly.expected)}|"
    yield "score", f"{difference} / sd {show(deviation)} = {wording.number(anomaly.score)}", "warn"


def _gate(scene: Scene) -> Iterator[Step]:
    week, diary, limits = scene.frame.week, scene.frame.diary, scene.replay.settings.completeness
    yield "", "Accepted" if week.accepted else "Rejected", "bold"
    hours = (diary.finished_at - diary.started_at) / 3600
    time = f"{wording.number(week.gdur * hours)} h missing of {hours:g} h"
    missed_m, recorded_m = sum(day.missed_m for day in week.days), sum(leg.distance_m for leg in diary.legs)
    distance = f"{wording.distance(missed_m)} missing / {wording.distance(recorded_m)}"
    for name, ratio, value, limit in (
        ("time", time, week.gdur, limits.max_gdur),
        ("distance", distance, week.gdist, limits.max_gdist),
    ):
        if value is None:
            yield name, f"{ratio} has no value", "bad"
        else:
            yield name, f"{ratio} = {wording.percent_against(value, limit)}", "bad" * (value > limit)
    if not week.accepted:
        is_distance = week.gdur <= limits.max_gdur
        gaps = sorted(diary.gaps, key=lambda gap: -(gap.distance_m or 0 if is_distance else _lasted_s(gap)))
        for rank, gap in enumerate(gaps[:_GAPS_SHOWN]):
            text = f"{when_in(scene.frame, gap.started_at)}, {gap_size(gap)}"
            yield " " if rank else "gaps", text, ""


def _lasted_s(gap: Gap) -> float:
    return gap.finished_at - gap.started_at


def _scores(scene: Scene, has_room: bool) -> Iterator[Step]:
    """With little room, only the score that comes closest to its threshold."""
    scores = sorted(scene.frame.verdict.scores.items(), key=lambda item: -closeness(item[1]))
    if scores and has_room:
        yield "", f"What {scene.judgement.detector.name} watches", "bold"
    for name, score in scores if has_room else scores[:1]:
        yield (
            "" if has_room else "watches",
            f"{name}: {wording.against(*score)}",
            "warn" * (score.value > score.threshold),
        )
