"""What a comparison found, as data. The terminal, JSON and Markdown all show this."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta

from pydantic import BaseModel

from mobsim.evaluation.commands import replay_command
from mobsim.evaluation.compare import Entrant, Run
from mobsim.evaluation.compare_intervals import Estimate, mean, share
from mobsim.evaluation.scores import PersonScore, total
from mobsim.model.weeks import week_label
from mobsim.simulate import CHANGES


class Scores(BaseModel):
    """A score with nothing to count is null."""

    found: Estimate | None
    delay_weeks: Estimate | None
    false_alarm_rate: Estimate | None  # of people who never change
    right_kind: Estimate | None
    false_alarms: int  # of everyone


class Incident(BaseModel):
    scenario: str
    seed: int
    person: str
    week: str
    week_number: int
    text: str
    replay: str


class SweepPoint(BaseModel):
    setting: str
    value: float
    scores: Scores


class DetectorReport(BaseModel):
    name: str
    overall: Scores
    by_kind: dict[str, Scores]
    by_population: dict[str, Scores]
    by_seed: dict[int, Scores]
    sweep: list[SweepPoint]
    misses: list[Incident]
    false_alarms: list[Incident]


class ComparisonReport(BaseModel):
    scenarios: list[str]
    seeds: int
    people: int  # at all seeds together
    detectors: list[DetectorReport]
    disagreements: list[Incident]  # true changes that some found and some missed, or gave different kinds


def report_of(runs: Sequence[Run], entrants: Sequence[Entrant], seeds: int, options: Sequence[str]) -> ComparisonReport:
    """`options` are the engine options as typed, for replay commands."""
    named = {i: entrant for i, entrant in enumerate(entrants) if not entrant.swept}
    return ComparisonReport(
        scenarios=list(dict.fromkeys(run.case.name for run in runs)),
        seeds=seeds,
        people=len(runs),
        detectors=[_detector_report(runs, entrants, i, options) for i in named],
        disagreements=[one for run in runs for one in _disagreements(run, named, options)],
    )


def _detector_report(
    runs: Sequence[Run], entrants: Sequence[Entrant], i: int, options: Sequence[str]
) -> DetectorReport:
    entrant, misses, false_alarms = entrants[i], [], []
    by_kind, by_population, by_seed = defaultdict(list), defaultdict(list), defaultdict(list)
    several = len({run.case.name for run in runs}) > 1
    for run in runs:
        score = run.scores[i]
        by_population[_population(run, several)].append(score)
        by_seed[run.seed].append(score)
        for kind in {change.kind for change, _ in score.findings}:
            findings = tuple(finding for finding in score.findings if finding.change.kind == kind)
            by_kind[kind].append(score._replace(findings=findings))
        for change, alarm in score.findings:
            if not alarm:
                text = f"{change.kind}, with no alarm in weeks {change.week} to {change.last_week}"
                misses.append(_incident(run, entrant, change.week, text, options))
        for alarm in score.false_alarms:
            false_alarms.append(_incident(run, entrant, alarm.week, f"{alarm.kind}: {alarm.explanation}", options))
    return DetectorReport(
        name=entrant.label,
        overall=scores_of([run.scores[i] for run in runs]),
        by_kind={kind: scores_of(by_kind[kind]) for kind in CHANGES if kind in by_kind},
        by_population={name: scores_of(scores) for name, scores in by_population.items()},
        by_seed={seed: scores_of(scores) for seed, scores in by_seed.items()},
        sweep=[
            SweepPoint(setting=swept[0], value=swept[1], scores=scores_of([run.scores[k] for run in runs]))
            for k, (label, _, swept) in enumerate(entrants)
            if swept and label == entrant.label
        ],
        misses=misses,
        false_alarms=false_alarms,
    )


def scores_of(people: Sequence[PersonScore]) -> Scores:
    totals = [total([person]) for person in people]
    return Scores(
        found=share([(one.found, one.changes) for one in totals]),
        delay_weeks=mean([(sum(one.delays), one.found) for one in totals]),
        false_alarm_rate=share([(one.quiet_weeks_alarmed, one.quiet_weeks) for one in totals]),
        right_kind=share([(one.right_kind, one.found) for one in totals]),
        false_alarms=sum(one.false_alarms for one in totals),
    )


def _population(run: Run, with_scenario: bool) -> str:
    person = run.scores[0].user_id
    stem = person.rpartition("-")[0]
    name = stem if any(group.name == stem for group in run.case.scenario.populations) else person
    return f"{run.case.name}/{name}" if with_scenario else name


def _disagreements(run: Run, entrants: dict[int, Entrant], options: Sequence[str]) -> Iterator[Incident]:
    for findings in zip(*(run.scores[i].findings for i in entrants), strict=True):
        said = [(entrant, finding.alarm) for entrant, finding in zip(entrants.values(), findings, strict=True)]
        if len({alarm.kind if alarm else None for _, alarm in said}) > 1:
            change = findings[0].change
            views = (f"{who.label} " + (f"said {it.kind} in week {it.week}" if it else "missed it") for who, it in said)
            worst, _ = min(
                said, key=lambda one: (one[1] is not None, one[1] is not None and one[1].kind == change.kind)
            )
            yield _incident(run, worst, change.week, f"{change.kind}: {'; '.join(views)}", options)


def _incident(run: Run, entrant: Entrant, number: int, text: str, options: Sequence[str]) -> Incident:
    person = run.scores[0].user_id
    week = week_label(run.case.scenario.calendar.monday + timedelta(weeks=number - 1))
    replay = replay_command(run.case.path, run.seed, person, week, [*options, "--detector", entrant.choice.spelling])
    return Incident(
        scenario=run.case.name, seed=run.seed, person=person, week=week, week_number=number, text=text, replay=replay
    )
