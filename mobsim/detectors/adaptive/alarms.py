"""From indications to an alarm: their scores, their rows of evidence, and the kind that explains them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.rule import Indication
from mobsim.detectors.adaptive.streams import Survey
from mobsim.detectors.adaptive.weeks import TINY
from mobsim.detectors.sentences import explain
from mobsim.model.frames.verdict import Change, Evidence, Trace


class Suspect(NamedTuple):
    """An indication in one history, with its calibrated score."""

    history: int
    score: float
    slope: float
    stream: str
    indication: Indication


class Suspicion(NamedTuple):
    """A suspect, spelt out."""

    history: int
    score: float
    kind: str
    onset: int
    rows: tuple[Evidence, ...]
    trace: Trace
    outings: float


def suspects_in(survey: Survey, least_score: float) -> list[list[Suspect]]:
    """By history: those that score more than this."""
    suspects: list[list[Suspect]] = [[] for _ in survey.home]
    for indication in survey.indications:
        (slope, offset), stream = c.CALIBRATION[indication.question], c.QUESTIONS[indication.question].stream
        scores = slope * indication.evidence + offset
        for history in np.flatnonzero(scores > least_score).tolist():
            suspects[history].append(Suspect(history, scores.item(history), slope, stream, indication))
    return suspects


def news_among(
    record: Record, suspects: Sequence[Suspect], alarms: Sequence[Change], threshold: float
) -> list[Suspect]:
    """One history's suspects, the highest score last, without further steps of a change that was announced lately."""

    def goes_on(suspect: Suspect) -> bool:
        oldest = record.label(suspect.history, record.length - c.ONSET_WEEKS - c.RAMP_WEEKS)
        lately = [alarm for alarm in alarms if alarm.week >= oldest]
        streams = {row.test for alarm in lately for row in alarm.evidence}
        may_go_on = suspect.score > 0 and suspect.stream in streams
        return may_go_on and _goes_on(record, suspicion_of(record, suspect, threshold), lately)

    return sorted((one for one in suspects if not (alarms and goes_on(one))), key=lambda one: one.score)


def _goes_on(record: Record, suspicion: Suspicion, alarms: Sequence[Change]) -> bool:
    def steps(rows: Sequence[Evidence]) -> set[tuple[str, str | int, bool]]:
        return {
            (row.test, row.subject if row.place_id is None else row.place_id, row.after > row.before) for row in rows
        }

    lately = record.label(suspicion.history, suspicion.onset - c.RAMP_WEEKS)
    same = [alarm for alarm in alarms if alarm.kind == suspicion.kind and alarm.week >= lately]
    is_pace = suspicion.rows[0].unit == "km/h"  # any further step of a mode shift moves it
    return any(is_pace or steps(alarm.evidence) & steps(suspicion.rows) for alarm in same)


def suspicion_of(record: Record, suspect: Suspect, threshold: float) -> Suspicion:
    """Its rows of evidence, and what each day added to its score."""
    history, score, slope, stream, indication = suspect
    onset, account, weekly = indication.explain(history)
    rows = tuple(
        Evidence(stream, subject, round(before, 4), round(after, 4), unit, score, threshold, place_id)
        for subject, before, after, unit, site in account.differences
        for place_id in [None if site is None else record.id_of(site)]
    )
    # What the rule made of each week is shared among its days by how much each had to say.
    daily = account.daily.T[-len(weekly) :]
    says = np.abs(daily)
    rest = (weekly - daily.sum(axis=1)) / (says.sum(axis=1) + TINY)
    contributions = tuple((slope * (daily + rest[:, None] * says)).ravel().tolist())
    periods = record.label(history, account.baseline), record.label(history, onset)
    trace = Trace(rows[0], *periods, score - sum(contributions), record.dates(history, 7 * onset), contributions)
    return Suspicion(history, score, account.kind, onset, rows, trace, account.outings)


def lasting_change(record: Record, scored: Sequence[Suspect], threshold: float) -> Change | None:
    """Once a score passes the threshold, the alarm names the kind that best explains all streams together."""
    if not scored or scored[-1].score <= threshold:
        return None
    least = min(c.LEAST_CAUSE, threshold)
    suspicions = [suspicion_of(record, suspect, threshold) for suspect in scored if suspect.score > least]
    stories = [_story(cause, suspicions) for cause in suspicions]
    _, _, (cause, *effects) = max(
        (story for story in stories if any(one.score > threshold for one in story.parts)), key=lambda story: story[:2]
    )
    shown = {one.rows[0].test: one.rows[0] for one in reversed(effects) if one.score > c.WORTH_A_ROW * threshold}
    # A new home or workplace is still counted among the other places, so their rows would only say it again.
    unsaid = {cause.rows[0].test, *(("places", "volume") if cause.kind in ("relocation", "job_change") else ())}
    rows = (*cause.rows, *(row for row in reversed(shown.values()) if row.test not in unsaid))
    week = record.label(cause.history, record.length - 1)
    return Change(week, cause.trace.onset_week, cause.kind, explain(cause.kind, rows), rows)


class _Story(NamedTuple):
    total: float
    own_score: float  # decides between two that would explain each other
    parts: Sequence[Suspicion]  # the cause, then its side effects from the strongest


def _could_explain(cause: Suspicion, effect: Suspicion) -> bool:
    """They must begin together. Of a routine and a change in outings, their sizes tell which is the cause."""
    if abs(effect.onset - cause.onset) > c.SAME_ONSET_WEEKS:
        return False
    if not (cause.outings and effect.outings):
        return True
    if cause.kind == "travel_volume":
        return 0 < effect.outings / cause.outings < c.ROUTINE_EXPLAINS
    return cause.outings / effect.outings >= c.ROUTINE_EXPLAINS


def _story(cause: Suspicion, suspicions: Sequence[Suspicion]) -> _Story:
    """A cause with the suspicions that it likely brought about."""
    chances = c.SIDE_EFFECTS[cause.kind]
    effects = [
        (one.score + math.log(chances[one.rows[0].test]), one)
        for one in reversed(suspicions)
        if one is not cause and one.rows[0].test in chances and _could_explain(cause, one)
    ]
    likely = [(gain, one) for gain, one in effects if gain > 0]
    total = round(cause.score + sum(gain for gain, _ in likely), 6)
    return _Story(total, cause.score, [cause, *(one for _, one in likely)])
