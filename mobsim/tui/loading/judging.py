"""A person's frames under the chosen detectors, marked against the truth."""

from collections.abc import Sequence

from mobsim.engine import rejudge
from mobsim.evaluation import scores
from mobsim.frames import WeekFrame
from mobsim.settings import Settings
from mobsim.settings.engine import Detector
from mobsim.simulate import Scenario
from mobsim.tui.scene import Judgement, TrueChange


def rival_frames(frames: Sequence[WeekFrame], settings: Settings, rival: Detector) -> list[WeekFrame]:
    return rejudge(frames, settings.model_copy(update={"detector": rival}))


def judgement_of(
    detector: Detector, frames: Sequence[WeekFrame], scenario: Scenario | None, truth: Sequence[scores.TrueChange]
) -> Judgement:
    verdicts = tuple(frame.verdict for frame in frames)
    if not (scenario and frames):
        return Judgement(detector, verdicts)
    monday = scenario.calendar.date_of(0)
    first = scores.week_number(frames[0].week.label, monday)
    alarms = scores.alarms_in((verdict.change for verdict in verdicts), monday)
    findings = scores.score_person(frames[0].user_id, truth, alarms, scenario.weeks).findings
    last = len(frames) - 1

    def index(week: int) -> int:
        """A person's frames run from their first fix to their last, which may be less than the scenario."""
        return max(0, min(week - first, last))

    marked = (
        TrueChange(index(change.week), change.kind, index(change.last_week), index(alarm.week) if alarm else None)
        for change, alarm in findings
    )
    return Judgement(detector, verdicts, tuple(marked))
