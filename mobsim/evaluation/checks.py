"""What each key of `[expect]` measures."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from mobsim.evaluation.diary_scores import DiaryScore
from mobsim.evaluation.observe import Observed
from mobsim.evaluation.routine_scores import Recovered
from mobsim.evaluation.scores import Alarm, ChangeOutcome, Totals, total
from mobsim.model.frames.routines import RunningScore


class Occurrence(NamedTuple):
    """Something that happened, and where to look at it."""

    seed: int
    user_id: str
    week: int
    text: str


class Measured(NamedTuple):
    value: float | None  # None if there was nothing to measure, which meets no expectation
    evidence: list[Occurrence]


People = Sequence[Observed]


def _totals(people: People) -> Totals:
    return total(person.score for person in people)


def _per_seed(count: int, people: People) -> float:
    return count / len({person.seed for person in people})


def _findings(people: People, describe: Callable[[ChangeOutcome, Observed], str | None]) -> list[Occurrence]:
    return [
        Occurrence(person.seed, person.score.user_id, (finding.alarm or finding.change).week, text)
        for person in people
        for finding in person.score.findings
        if (text := describe(finding, person))
    ]


def _alarms(people: People, choose: Callable[[Observed], Sequence[Alarm]], noun: str) -> list[Occurrence]:
    return [
        Occurrence(person.seed, person.score.user_id, alarm.week, f"{noun} ({alarm.kind}): {alarm.explanation}")
        for person in people
        for alarm in choose(person)
    ]


def _miss(finding: ChangeOutcome, person: Observed) -> str | None:
    change = finding.change
    if finding.alarm:
        return None
    later = [alarm.week for alarm in all_alarms(person) if alarm.week > change.last_week]
    late = f"; the next alarm came in week {later[0]}" if later else ""
    return f"{change.kind} was missed: no alarm in weeks {change.week} to {change.last_week}{late}"


def _recall(people: People) -> Measured:
    return Measured(_totals(people).recall, _findings(people, _miss))


def _delay(people: People) -> Measured:
    longest = max(_totals(people).delays, default=None)

    def describe(finding: ChangeOutcome, person: Observed) -> str | None:
        if finding.delay_weeks != longest:
            return None
        return _miss(finding, person) or f"{finding.change.kind} of week {finding.change.week} was found only now"

    return Measured(longest, _findings(people, describe))


def _right_kind(people: People) -> Measured:
    def describe(finding: ChangeOutcome, person: Observed) -> str | None:
        change, alarm = finding
        if alarm is None:
            return None if any(one.alarm for one in person.score.findings) else _miss(finding, person)
        return None if alarm.kind == change.kind else f"{change.kind} was called {alarm.kind}: {alarm.explanation}"

    return Measured(_totals(people).right_kind_share, _findings(people, describe))


def _false_alarms(people: People) -> Measured:
    evidence = _alarms(people, lambda person: person.score.false_alarms, "false alarm")
    return Measured(_per_seed(len(evidence), people), evidence)


def _false_alarm_rate(people: People) -> Measured:
    evidence = _false_alarms(people).evidence
    quiet = {(person.seed, person.score.user_id): person.score.quiet_weeks for person in people}
    counted = [one for one in evidence if one.week in quiet[one.seed, one.user_id]]
    return Measured(_totals(people).false_alarm_rate, counted)


def all_alarms(person: Observed) -> list[Alarm]:
    score = person.score
    return sorted([*score.false_alarms, *score.unjudged, *(one.alarm for one in score.findings if one.alarm)])


def _alarm_count(people: People) -> Measured:
    evidence = _alarms(people, all_alarms, "alarm")
    return Measured(_per_seed(len(evidence), people), evidence)


def _recovered(people: People, choose: Callable[[Observed], Recovered]) -> Measured:
    evidence = [
        Occurrence(person.seed, person.score.user_id, person.score.weeks, f"not found: {missed}")
        for person in people
        for missed in choose(person).missed
    ]
    true = sum(choose(person).true for person in people)
    return Measured(1 - len(evidence) / true if true else None, evidence)


def _predictions(people: People, name: str, sign: int) -> Measured:
    """The evidence is each person's own score, the worst first."""
    pooled = RunningScore(*map(sum, zip(*(person.predictions for person in people), strict=True)))
    scored = [(value, person) for person in people if (value := getattr(person.predictions, name)) is not None]
    evidence = [
        Occurrence(person.seed, person.score.user_id, person.score.weeks, f"{name} is {value:.3f}")
        for value, person in sorted(scored, key=lambda pair: sign * pair[0])
    ]
    return Measured(getattr(pooled, name), evidence)


def _diaries(people: People) -> list[tuple[Observed, DiaryScore]]:
    """Those of simulated people, since a recording has no true diary."""
    return [(person, person.diary) for person in people if person.diary and not person.is_recorded]


def _stay_f1(people: People) -> Measured:
    errors = Counter(
        (person.seed, person.score.user_id, week, what)
        for person, diary in _diaries(people)
        for what, weeks in (("missed", diary.missed_stays), ("invented", diary.invented_stays))
        for week in weeks
    )
    evidence = [
        Occurrence(seed, user_id, week, f"activities {what}: {count}")
        for (seed, user_id, week, what), count in errors.most_common()
    ]
    matched = 2 * sum(diary.matched_stays for _, diary in _diaries(people))
    return Measured(matched / (matched + errors.total()), evidence)


def _distance_bias(people: People) -> Measured:
    errors = [
        (error, Occurrence(person.seed, person.score.user_id, week, f"distance_m is off by {error:+.0%}"))
        for person, diary in _diaries(people)
        for week, error in diary.distance_errors.items()
    ]
    if not errors:
        return Measured(None, [])
    bias = median(error for error, _ in errors)
    return Measured(abs(bias), [where for _, where in sorted(errors, reverse=bias > 0)])


def _accepted_share(people: People) -> Measured:
    weeks = [(person, week) for person in people if person.diary for week in person.diary.weeks_without_gap]
    evidence = [
        Occurrence(person.seed, person.score.user_id, week, f"was rejected: {person.rejected[week]}")
        for person, week in weeks
        if week in person.rejected
    ]
    return Measured(1 - len(evidence) / len(weeks) if weeks else None, evidence)


def wrong_rejections(people: People, expected: Sequence[int]) -> Iterator[Occurrence]:
    for person in people:
        for week in sorted(person.rejected.keys() ^ set(expected)):
            text = f"was rejected: {person.rejected[week]}" if week in person.rejected else "was accepted"
            yield Occurrence(person.seed, person.score.user_id, week, text)


MEASURES: dict[str, Callable[[People], Measured]] = {
    "min_recall": _recall,
    "max_delay_weeks": _delay,
    "min_right_kind": _right_kind,
    "max_false_alarms": _false_alarms,
    "max_false_alarm_rate": _false_alarm_rate,
    "min_alarms": _alarm_count,
    "max_alarms": _alarm_count,
    "min_accepted_share": _accepted_share,
    "min_stay_f1": _stay_f1,
    "max_distance_bias": _distance_bias,
    "min_place_recall": lambda people: _recovered(people, lambda person: person.places),
    "min_timeslot_recall": lambda people: _recovered(people, lambda person: person.timeslots),
    "min_prediction_f1": lambda people: _predictions(people, "f1", 1),
    "max_brier": lambda people: _predictions(people, "brier", -1),
}
