"""What a detector says about a week."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Anomaly(NamedTuple):
    """One feature that stood out. The score is its distance from the expected value in standard deviations."""

    feature: str
    value: float
    expected: float
    score: float


class Evidence(NamedTuple):
    """One thing that differs before and after an onset: a row of the table `evidence`."""

    test: str  # a name in `Verdict.scores`
    subject: str  # what was measured, such as `visits to Leisure 4`; a place is named as it was at the time
    before: float
    after: float
    unit: str  # such as `days a week`, `% of working days` or `hour of day`
    score: float
    threshold: float
    place_id: int | None = None


class Change(NamedTuple):
    """An alarm. Weeks are labels such as 2024-W07."""

    week: str
    onset_week: str
    kind: str
    explanation: str
    evidence: tuple[Evidence, ...] = ()  # the row that names the kind comes first


class Score(NamedTuple):
    """A number that the detector watches, and the level at which it speaks."""

    value: float
    threshold: float


class Band(NamedTuple):
    """The values of a feature that would not have stood out."""

    expected: float
    low: float
    high: float


class Trace(NamedTuple):
    """How a score came about: the likeliest change in one stream, and what each day said for it.

    `evidence.score` is `start` plus the sum of `contributions`, and may be below zero.
    """

    evidence: Evidence
    baseline_week: str  # the period before runs from this week up to the onset
    onset_week: str  # the period after runs from this week to the current one
    start: float  # the score before any day has spoken: the less likely a change, the lower
    dates: Sequence[datetime.date]  # the days of the period after
    contributions: Sequence[float]  # one for each date; 0 for a day that could show nothing


@dataclass(frozen=True, slots=True)
class Verdict:
    change: Change | None = None
    anomalies: tuple[Anomaly, ...] = ()
    scores: Mapping[str, Score] = field(default_factory=dict)
    bands: Mapping[str, Band] = field(default_factory=dict)
    traces: Mapping[str, Trace] = field(default_factory=dict)  # by the name of the score
    review: str | None = None  # `confirmed` or `dismissed`, if a correction says so of the alarm
    baseline: tuple[str, ...] = ()  # the weeks whose mean each band expects, if the detector names them
