"""Alarms against true changes. Weeks are numbered as in the scenario, from 1."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from mobsim.model.frames.verdict import Change
from mobsim.model.weeks import monday_of
from mobsim.simulate import Scenario
from mobsim.simulate.participants import participants_of

WINDOW_WEEKS = 2
FIRST_SCORED_WEEK = 6  # of the false-alarm rate


class TrueChange(NamedTuple):
    week: int
    kind: str
    last_week: int  # in which an alarm still finds it


class Alarm(NamedTuple):
    week: int
    kind: str
    explanation: str = ""


class ChangeOutcome(NamedTuple):
    change: TrueChange
    alarm: Alarm | None  # None if it was missed, or is still to be found

    @property
    def delay_weeks(self) -> int | None:
        return self.alarm.week - self.change.week if self.alarm else None


class PersonScore(NamedTuple):
    user_id: str
    weeks: int
    findings: tuple[ChangeOutcome, ...]
    false_alarms: tuple[Alarm, ...]
    unjudged: tuple[Alarm, ...]  # of a recording, in weeks about which nothing is known
    quiet_weeks: frozenset[int]  # those that the false-alarm rate is taken over


class PersonTruth(NamedTuple):
    changes: list[TrueChange]
    quiet_weeks: frozenset[int] | None  # of a recording; None if `changes` are all that happened


@dataclass(frozen=True)
class Totals:
    """Counts over people and seeds. A share of nothing is None."""

    changes: int
    found: int
    right_kind: int
    delays: tuple[int, ...]
    false_alarms: int
    unjudged: int
    quiet_weeks: int  # sixth and later weeks: of people who never change, and in recordings' quiet periods
    quiet_weeks_alarmed: int

    @property
    def recall(self) -> float | None:
        return self.found / self.changes if self.changes else None

    @property
    def right_kind_share(self) -> float | None:
        return self.right_kind / self.found if self.found else None

    @property
    def mean_delay_weeks(self) -> float | None:
        return sum(self.delays) / self.found if self.found else None

    @property
    def false_alarm_rate(self) -> float | None:
        return self.quiet_weeks_alarmed / self.quiet_weeks if self.quiet_weeks else None


def true_change(week: int, kind: str, ramp_weeks: int = 0, window_weeks: int = WINDOW_WEEKS) -> TrueChange:
    """The window of a gradual change extends through its ramp."""
    return TrueChange(week, kind, week + max(window_weeks, ramp_weeks))


def truths_of(
    scenario: Scenario, names: Sequence[str] | None = None, window_weeks: int | None = None
) -> dict[str, PersonTruth]:
    """What alarms are scored against, by person. Nothing is simulated.

    Args:
        scenario: Gives the injected changes, and what is known of its recordings.
        names: The people wanted; everyone if None.
        window_weeks: Replaces the scenario's window.
    """
    if window_weeks is None:
        window_weeks = scenario.expect.window_weeks if scenario.expect else WINDOW_WEEKS
    return {
        who.name: PersonTruth(
            [true_change(one.week, one.change.kind, one.change.ramp_weeks, window_weeks) for one in who.onsets]
            + [true_change(one.week, one.kind, 0, window_weeks) for one in who.known_changes],
            who.quiet_weeks,
        )
        for who in participants_of(scenario, names)
    }


def true_changes(scenario: Scenario) -> dict[str, list[TrueChange]]:
    """Each person's true changes, as in `truths_of`."""
    return {name: truth.changes for name, truth in truths_of(scenario).items()}


def week_number(label: str, first_monday: date) -> int:
    """The scenario's number for the week with this ISO label."""
    return (monday_of(label) - first_monday).days // 7 + 1


def alarms_in(changes: Iterable[Change | None], first_monday: date) -> list[Alarm]:
    """The alarms among the `verdict.change` of some frames."""
    return [Alarm(week_number(one.week, first_monday), one.kind, one.explanation) for one in changes if one]


def score_person(
    user_id: str,
    changes: Iterable[TrueChange],
    alarms: Iterable[Alarm],
    weeks: int,
    quiet_weeks: frozenset[int] | None = None,
) -> PersonScore:
    """Match alarms to changes. One alarm finds at most one change: that whose window closes first.

    Args:
        user_id: Whose score it is.
        changes: What truly happened.
        alarms: What the detector said.
        weeks: The last week that counts.
        quiet_weeks: For a recording, the only weeks in which an alarm can be false.
    """
    changes = sorted(change for change in changes if change.week <= weeks)
    finder: dict[int, Alarm] = {}
    false_alarms, unjudged = [], []
    for alarm in sorted(alarm for alarm in alarms if alarm.week <= weeks):
        open_now = [i for i, one in enumerate(changes) if i not in finder and one.week <= alarm.week <= one.last_week]
        if open_now:
            finder[min(open_now, key=lambda i: (changes[i].last_week, changes[i].kind != alarm.kind))] = alarm
        elif quiet_weeks is None or alarm.week in quiet_weeks:
            false_alarms.append(alarm)
        else:
            unjudged.append(alarm)
    findings = tuple(ChangeOutcome(change, finder.get(i)) for i, change in enumerate(changes))
    scored = frozenset(range(FIRST_SCORED_WEEK, weeks + 1))
    if quiet_weeks is not None:
        scored = (scored & quiet_weeks).difference(*(range(one.week, one.last_week + 1) for one in changes))
    elif changes:
        scored = frozenset()
    return PersonScore(user_id, weeks, findings, tuple(false_alarms), tuple(unjudged), scored)


def total(scores: Iterable[PersonScore]) -> Totals:
    """Add up the scores of people, at any seeds."""
    scores = list(scores)
    findings = [finding for score in scores for finding in score.findings]
    found = [(change, alarm) for change, alarm in findings if alarm]
    return Totals(
        changes=len(findings),
        found=len(found),
        right_kind=sum(alarm.kind == change.kind for change, alarm in found),
        delays=tuple(alarm.week - change.week for change, alarm in found),
        false_alarms=sum(len(score.false_alarms) for score in scores),
        unjudged=sum(len(score.unjudged) for score in scores),
        quiet_weeks=sum(len(score.quiet_weeks) for score in scores),
        quiet_weeks_alarmed=sum(len(score.quiet_weeks & {one.week for one in score.false_alarms}) for score in scores),
    )
