"""Alarms against true changes. Weeks are numbered as in the scenario, from 1."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from mobsim.model.frames.verdict import Change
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


class Finding(NamedTuple):
    change: TrueChange
    alarm: Alarm | None  # None if it was missed, or is still to be found

    @property
    def delay_weeks(self) -> int | None:
        return self.alarm.week - self.change.week if self.alarm else None


class PersonScore(NamedTuple):
    user_id: str
    weeks: int
    findings: tuple[Finding, ...]
    false_alarms: tuple[Alarm, ...]


@dataclass(frozen=True)
class Totals:
    """Counts over people and seeds. A share of nothing is None."""

    changes: int
    found: int
    right_kind: int
    delays: tuple[int, ...]
    false_alarms: int
    quiet_weeks: int  # the sixth and later weeks of people who never change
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


def true_changes(scenario: Scenario, names: Sequence[str] | None = None) -> dict[str, list[TrueChange]]:
    """Everyone's, or those of the people named. Nothing is simulated."""
    window = scenario.expect.window_weeks if scenario.expect else WINDOW_WEEKS
    return {
        who.name: [true_change(one.week, one.change.kind, one.change.ramp_weeks, window) for one in who.onsets]
        for who in participants_of(scenario, names)
    }


def week_number(label: str, first_monday: date) -> int:
    """Counted by the calendar, since a person whose first week has no fix has no frame for it."""
    return (date.fromisoformat(f"{label}-1") - first_monday).days // 7 + 1


def alarms_in(changes: Iterable[Change | None], first_monday: date) -> list[Alarm]:
    """The alarms among the `verdict.change` of some frames."""
    return [Alarm(week_number(one.week, first_monday), one.kind, one.explanation) for one in changes if one]


def score_person(user_id: str, changes: Iterable[TrueChange], alarms: Iterable[Alarm], weeks: int) -> PersonScore:
    """The score as of week `weeks`. One alarm finds at most one change: that whose window closes first."""
    changes = sorted(change for change in changes if change.week <= weeks)
    finder: dict[int, Alarm] = {}
    false_alarms = []
    for alarm in sorted(alarm for alarm in alarms if alarm.week <= weeks):
        open_now = [i for i, one in enumerate(changes) if i not in finder and one.week <= alarm.week <= one.last_week]
        if open_now:
            finder[min(open_now, key=lambda i: (changes[i].last_week, changes[i].kind != alarm.kind))] = alarm
        else:
            false_alarms.append(alarm)
    findings = tuple(Finding(change, finder.get(i)) for i, change in enumerate(changes))
    return PersonScore(user_id, weeks, findings, tuple(false_alarms))


def total(scores: Iterable[PersonScore]) -> Totals:
    scores = list(scores)
    findings = [finding for score in scores for finding in score.findings]
    found = [(change, alarm) for change, alarm in findings if alarm]
    quiet = [score for score in scores if not score.findings]
    return Totals(
        changes=len(findings),
        found=len(found),
        right_kind=sum(alarm.kind == change.kind for change, alarm in found),
        delays=tuple(alarm.week - change.week for change, alarm in found),
        false_alarms=sum(len(score.false_alarms) for score in scores),
        quiet_weeks=sum(max(0, score.weeks - FIRST_SCORED_WEEK + 1) for score in quiet),
        quiet_weeks_alarmed=sum(
            len({alarm.week for alarm in score.false_alarms if alarm.week >= FIRST_SCORED_WEEK}) for score in quiet
        ),
    )
