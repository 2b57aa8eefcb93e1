"""A person's frames under the chosen detectors, marked against the truth."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

from mobsim.engine import rejudge
from mobsim.evaluation import scores
from mobsim.model.frames import WeekFrame
from mobsim.settings import Settings
from mobsim.settings.engine import DetectorChoice
from mobsim.simulate import Scenario
from mobsim.tui.loading.feeds import Feed, PersonWeeks
from mobsim.tui.person import Judgement, MarkedChange, ShownPerson


class CachedPerson(NamedTuple):
    """What is kept of a person from one request to the next. Each part follows what it depends on."""

    basis: object
    weeks: PersonWeeks
    judging: object  # of the verdicts in the frames
    marking: object = None
    person: ShownPerson | None = None


class Judge:
    def __init__(self, feed: Feed, rival: DetectorChoice | None) -> None:
        self._settings, self._scenario, self._rival = feed.settings, feed.scenario, rival
        self._truth = scores.truths_of(feed.scenario) if feed.scenario else {}
        self._judging, self._rival_version = _judging(feed.settings), rival and _version(rival)
        self.as_fed = _judging(feed.judged_with) if feed.judged_with else self._judging

    def about(self, user_ids: Sequence[str]) -> "Judge":
        """A judge of these people only, which is light enough to send to another process."""
        judge = copy(self)
        judge._truth = {user_id: self._truth[user_id] for user_id in user_ids if user_id in self._truth}
        return judge

    def still_valid(self, user_id: str, known: CachedPerson) -> ShownPerson | None:
        return known.person if known.marking == self.marking(user_id) else None

    def person(self, user_id: str, known: CachedPerson) -> tuple[CachedPerson, ShownPerson]:
        settings, frames = self._settings, known.weeks.frames
        if known.judging != self._judging:
            frames = rejudge(frames, settings)
        runs = [(settings.detector, frames)]
        if self._rival:
            runs.append((self._rival, rejudge(frames, settings.model_copy(update={"detector": self._rival}))))
        judgements = tuple(_judgement(*run, self._scenario, self._truth.get(user_id)) for run in runs)
        causes = (known.weeks.true_gaps.get(frame.week.label) for frame in frames)
        person = ShownPerson(tuple(frames), judgements, {week: cause for week, cause in enumerate(causes) if cause})
        weeks = known.weeks._replace(frames=frames)
        return CachedPerson(known.basis, weeks, self._judging, self.marking(user_id), person), person

    def marking(self, user_id: str) -> object:
        """Something that differs whenever the same fixes would be judged or scored differently."""
        return self._judging, self._rival_version, self._truth.get(user_id)


def _version(detector: DetectorChoice) -> object:
    return detector, detector.file and detector.file.read_bytes()


def _judging(settings: Settings) -> object:
    return _version(settings.detector), settings.completeness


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
