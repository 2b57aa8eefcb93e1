"""What a comparison found, as data. The terminal, JSON and Markdown all show this."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import takewhile

from pydantic import BaseModel

from mobsim.evaluation.commands import replay_command
from mobsim.evaluation.compare import ComparedDetector, ScoredPerson
from mobsim.evaluation.compare_intervals import Estimate, mean, share
from mobsim.evaluation.scores import PersonScore, total
from mobsim.simulate import CHANGES

RELIABLE_SHARE = 0.8


class DetectorScores(BaseModel):
    """A score with nothing to count is null."""

    found: Estimate | None
    delay_weeks: Estimate | None
    false_alarm_rate: Estimate | None  # of people who never change, and in quiet periods
    right_kind: Estimate | None
    false_alarms: int  # of everyone
    unjudged: int  # alarms of recordings, in weeks about which nothing is known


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
    scores: DetectorScores


class SizePoint(BaseModel):
    size: float
    scores: DetectorScores


class SizeSweep(BaseModel):
    kind: str
    key: str
    points: list[SizePoint]  # from the smallest change up
    smallest: float | None  # the size from which on `RELIABLE_SHARE` of changes are found


class DetectorReport(BaseModel):
    name: str
    overall: DetectorScores
    by_kind: dict[str, DetectorScores]
    by_population: dict[str, DetectorScores]
    by_seed: dict[int, DetectorScores]
    sweep: list[SweepPoint]
    sizes: list[SizeSweep]
    misses: list[Incident]
    false_alarms: list[Incident]
    unjudged: list[Incident]


class ComparisonReport(BaseModel):
    scenarios: list[str]
    seeds: int
    people: int  # lives, at all seeds together; a recording is one
    training_people: int  # other lives, on which detectors with a `fit` step were fitted
    detectors: list[DetectorReport]
    disagreements: list[Incident]  # true changes that some found and some missed, or gave different kinds


def comparison_report(
    runs: Sequence[ScoredPerson],
    entrants: Sequence[ComparedDetector],
    seeds: int,
    options: Sequence[str],
    training_people: int = 0,
) -> ComparisonReport:
    """Sum up `Comparison.runs`. `options` are the engine options as typed, for replay commands."""
    named = {i: entrant for i, entrant in enumerate(entrants) if not entrant.swept}
    resized, runs = [run for run in runs if run.size], [run for run in runs if not run.size]
    return ComparisonReport(
        scenarios=list(dict.fromkeys(run.case.name for run in runs)),
        seeds=seeds,
        people=len({run.life for run in runs}),
        training_people=training_people,
        detectors=[_detector_report(runs, _size_sweeps(resized, i), entrants, i, options) for i in named],
        disagreements=[one for run in runs for one in _disagreements(run, named, options)],
    )


def _detector_report(
    runs: Sequence[ScoredPerson],
    sizes: list[SizeSweep],
    entrants: Sequence[ComparedDetector],
    i: int,
    options: Sequence[str],
) -> DetectorReport:
    entrant, misses, false_alarms, unjudged = entrants[i], [], list[Incident](), list[Incident]()
    by_kind, by_population, by_seed = defaultdict(list), defaultdict(list), defaultdict(list)
    several = len({run.case.name for run in runs}) > 1
    for run in runs:
        score = run.scores[i]
        by_population[_population(run, several)].append((run.life, score))
        by_seed[run.seed].append((run.life, score))
        for kind in {change.kind for change, _ in score.findings}:
            by_kind[kind].append((run.life, _of_kind(score, kind)))
        for change, alarm in score.findings:
            if not alarm:
                text = f"{change.kind}, with no alarm in weeks {change.week} to {change.last_week}"
                misses.append(_incident(run, entrant, change.week, text, options))
        for incidents, alarms in ((false_alarms, score.false_alarms), (unjudged, score.unjudged)):
            incidents += [
                _incident(run, entrant, one.week, f"{one.kind}: {one.explanation}", options) for one in alarms
            ]
    return DetectorReport(
        name=entrant.label,
        overall=scores_of((run.life, run.scores[i]) for run in runs),
        by_kind={kind: scores_of(by_kind[kind]) for kind in CHANGES if kind in by_kind},
        by_population={name: scores_of(scores) for name, scores in by_population.items()},
        by_seed={seed: scores_of(scores) for seed, scores in by_seed.items()},
        sweep=[
            SweepPoint(
                setting=swept.name, value=swept.value, scores=scores_of((run.life, run.scores[k]) for run in runs)
            )
            for k, (label, _, swept) in enumerate(entrants)
            if swept and label == entrant.label
        ],
        sizes=sizes,
        misses=misses,
        false_alarms=false_alarms,
        unjudged=unjudged,
    )


def _size_sweeps(runs: Sequence[ScoredPerson], i: int) -> list[SizeSweep]:
    people, points = defaultdict(list), defaultdict(list)
    for run in runs:
        if run.size:
            people[run.size].append((run.life, _of_kind(run.scores[i], run.size.kind)))
    for (kind, key, value), scores in people.items():
        points[kind, key].append(SizePoint(size=value, scores=scores_of(scores)))
    sweeps = []
    for (kind, key), own in points.items():
        reliable = list(takewhile(lambda one: one.scores.found and one.scores.found.value >= RELIABLE_SHARE, own[::-1]))
        sweeps.append(SizeSweep(kind=kind, key=key, points=own, smallest=reliable[-1].size if reliable else None))
    return sweeps


def _of_kind(score: PersonScore, kind: str) -> PersonScore:
    findings = tuple(finding for finding in score.findings if finding.change.kind == kind)
    return score._replace(findings=findings, quiet_weeks=frozenset())


def scores_of(people: Iterable[tuple[Hashable, PersonScore]]) -> DetectorScores:
    """Scores with intervals, from pairs of a life and a score. The scores of one life count as one unit."""
    lives = defaultdict(list)
    for life, score in people:
        lives[life].append(score)
    totals = [total(scores) for scores in lives.values()]
    return DetectorScores(
        found=share([(one.found, one.changes) for one in totals]),
        delay_weeks=mean([(sum(one.delays), one.found) for one in totals]),
        false_alarm_rate=share([(one.quiet_weeks_alarmed, one.quiet_weeks) for one in totals]),
        right_kind=share([(one.right_kind, one.found) for one in totals]),
        false_alarms=sum(one.false_alarms for one in totals),
        unjudged=sum(one.unjudged for one in totals),
    )


def _population(run: ScoredPerson, with_scenario: bool) -> str:
    person = run.scores[0].user_id
    stem = person.rpartition("-")[0]
    name = stem if any(group.name == stem for group in run.case.scenario.populations) else person
    return f"{run.case.name}/{name}" if with_scenario else name


def _disagreements(
    run: ScoredPerson, entrants: dict[int, ComparedDetector], options: Sequence[str]
) -> Iterator[Incident]:
    for findings in zip(*(run.scores[i].findings for i in entrants), strict=True):
        said = [(entrant, finding.alarm) for entrant, finding in zip(entrants.values(), findings, strict=True)]
        if len({alarm.kind if alarm else None for _, alarm in said}) > 1:
            change = findings[0].change
            views = (f"{who.label} " + (f"said {it.kind} in week {it.week}" if it else "missed it") for who, it in said)
            marks = [(bool(alarm), bool(alarm and alarm.kind == change.kind)) for _, alarm in said]
            worst, _ = said[marks.index(min(marks))]
            yield _incident(run, worst, change.week, f"{change.kind}: {'; '.join(views)}", options)


def _incident(run: ScoredPerson, entrant: ComparedDetector, number: int, text: str, options: Sequence[str]) -> Incident:
    person = run.scores[0].user_id
    week = run.case.scenario.calendar.label(number)
    replay = replay_command(run.case.path, run.seed, person, week, [*options, "--detector", entrant.choice.spelling])
    return Incident(
        scenario=run.case.name, seed=run.seed, person=person, week=week, week_number=number, text=text, replay=replay
    )
