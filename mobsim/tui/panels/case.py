"""The change that is being weighed: one of the detector's tests, and the weeks before and after its onset."""

from collections.abc import Sequence
from typing import NamedTuple

from mobsim.charts import wording
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.verdict import Score, Trace, Verdict
from mobsim.tui.panels.verdicts import closeness
from mobsim.tui.scene import Scene

_MOST_WEEKS = 6  # on either side of the onset; more would blur a typical week


class WeighedChange(NamedTuple):
    test: str  # empty if the detector has no score this week
    score: Score | None
    trace: Trace | None
    before: Sequence[WeekFrame]
    after: Sequence[WeekFrame]


def scores_of(verdict: Verdict) -> dict[str, Score]:
    """A trace has its score in full, where `Verdict.scores` may stop at zero."""
    traced = {name: Score(trace.evidence.score, trace.evidence.threshold) for name, trace in verdict.traces.items()}
    return {**verdict.scores, **traced}


def case_of(scene: Scene) -> WeighedChange:
    """The chosen test, else the alarm's, else the one that is closest to its threshold."""
    verdict = scene.frame.verdict
    scores, alarm = scores_of(verdict), verdict.change
    closest = max(verdict.traces or scores, key=lambda name: closeness(scores[name]), default="")
    wanted = scene.test, *(row.test for row in (alarm.evidence[:1] if alarm else ()))
    test = next((name for name in wanted if name in scores), closest)
    trace = verdict.traces.get(test)
    onset = trace.onset_week if trace else alarm.onset_week if alarm else scene.frame.week.label
    frames = [frame for frame in scene.person.frames[: scene.week + 1] if frame.week.visited]
    before = [frame for frame in frames if (trace.baseline_week if trace else "") <= frame.week.label < onset]
    after = [frame for frame in frames if frame.week.label >= onset]
    return WeighedChange(test, scores.get(test), trace, before[-_MOST_WEEKS:], after[-_MOST_WEEKS:])


def score_words(score: float) -> str:
    return wording.number(round(score, 1)).replace("-", "−")


def weeks_words(frames: Sequence[WeekFrame]) -> str:
    """Such as `weeks 3–8`."""
    first, last = frames[0].week.number, frames[-1].week.number
    return f"week {first}" if first == last else f"weeks {first}–{last}"


def lack_of(case: WeighedChange) -> str:
    """Why before cannot be set against after, if so."""
    if not case.after:
        return "No place was visited in this week."
    return "" if case.before else "There is no earlier week to compare with."
