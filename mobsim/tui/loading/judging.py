"""A person's frames under the chosen detectors, marked against the truth."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

from mobsim.engine import rejudge
from mobsim.evaluation import scores
from mobsim.model.frames import WeekFrame
from mobsim.settings import Settings
from mobsim.settings.engine import Completeness, DetectorChoice
from mobsim.simulate import Scenario
from mobsim.tui.loading.feeds import Feed, PersonWeeks
from mobsim.tui.person import Judgement, MarkedChange, ShownPerson


class DetectorVersion(NamedTuple):
    choice: DetectorChoice
    source: bytes | None  # of its file, if it is in one


class VerdictInputs(NamedTuple):
    """What the verdicts in a person's frames depend on, besides the diary."""

    detector: DetectorVersion
    completeness: Completeness


class JudgementInputs(NamedTuple):
    """What a person's judgements depend on, besides the diary."""

    verdicts: VerdictInputs
    rival: DetectorVersion | None
    truth: scores.PersonTruth | None


class JudgedPerson(NamedTuple):
    """What is kept of a person from one request to the next, with what it was computed from."""

    weeks: PersonWeeks
    inputs: JudgementInputs
    shown: ShownPerson


class Judge:
    def __init__(self, feed: Feed, rival: DetectorChoice | None) -> None:
        self._settings, self._scenario, self._rival = feed.settings, feed.scenario, rival
        self._truth = scores.truths_of(feed.scenario) if feed.scenario else {}
        self._verdicts, self._rival_version = _verdict_inputs(feed.settings), _version(rival) if rival else None
        self._as_fed = _verdict_inputs(feed.judged_with) if feed.judged_with else self._verdicts

    def about(self, user_ids: Sequence[str]) -> "Judge":
        """A judge of these people only, which is light enough to send to another process."""
        judge = copy(self)
        judge._truth = {user_id: self._truth[user_id] for user_id in user_ids if user_id in self._truth}
        return judge

    def inputs(self, user_id: str) -> JudgementInputs:
        return JudgementInputs(self._verdicts, self._rival_version, self._truth.get(user_id))

    def person(self, user_id: str, weeks: PersonWeeks, judged_with: VerdictInputs | None = None) -> JudgedPerson:
        """`judged_with` is what the frames' verdicts come from, unless they are straight from the feed."""
        settings, frames = self._settings, weeks.frames
        if (judged_with or self._as_fed) != self._verdicts:
            frames = rejudge(frames, settings)
        runs = [(settings.detector, frames)]
        if self._rival:
            runs.append((self._rival, rejudge(frames, settings.model_copy(update={"detector": self._rival}))))
        judgements = tuple(_judgement(*run, self._scenario, self._truth.get(user_id)) for run in runs)
        causes = (weeks.true_gaps.get(frame.week.label) for frame in frames)
        person = ShownPerson(tuple(frames), judgements, {week: cause for week, cause in enumerate(causes) if cause})
        return JudgedPerson(weeks._replace(frames=frames), self.inputs(user_id), person)


def _version(detector: DetectorChoice) -> DetectorVersion:
    return DetectorVersion(detector, detector.file.read_bytes() if detector.file else None)


def _verdict_inputs(settings: Settings) -> VerdictInputs:
    return VerdictInputs(_version(settings.detector), settings.completeness)


def _judgement(
    detector: DetectorChoice, frames: Sequence[WeekFrame], scenario: Scenario | None, truth: scores.PersonTruth | None
) -> Judgement:
    verdicts = tuple(frame.verdict for frame in frames)
    if not (scenario and truth and frames):
        return Judgement(detector, verdicts)
    monday = scenario.calendar.date_of(0)
    first = scores.week_number(frames[0].week.label, monday)
    alarms = scores.alarms_in((verdict.change for verdict in verdicts), monday)
    score = scores.score_person(frames[0].user_id, truth.changes, alarms, scenario.weeks, truth.quiet_weeks)
    last = len(frames) - 1

    def index(week: int) -> int:
        """A person's frames run from their first fix to their last, which may be less than the scenario."""
        return max(0, min(week - first, last))

    marked = (
        MarkedChange(
            index(change.week),
            change.kind,
            index(change.last_week),
            index(alarm.week) if alarm else None,
            is_after_last_fix=change.week - first > last,
        )
        for change, alarm in score.findings
    )
    return Judgement(detector, verdicts, tuple(marked), frozenset(index(alarm.week) for alarm in score.unjudged))
