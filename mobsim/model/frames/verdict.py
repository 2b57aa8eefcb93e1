"""What a detector says about a week."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Anomaly(NamedTuple):
    """One feature that stood out. The score is its distance from the expected value in standard deviations."""

    feature: str
    value: float
    expected: float
    score: float


class Change(NamedTuple):
    """An alarm. Weeks are labels such as 2024-W07."""

    week: str
    onset_week: str
    kind: str
    explanation: str


class Score(NamedTuple):
    """A number that the detector watches, and the level at which it speaks."""

    value: float
    threshold: float


class Band(NamedTuple):
    """The values of a feature that would not have stood out."""

    expected: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Verdict:
    change: Change | None = None
    anomalies: tuple[Anomaly, ...] = ()
    scores: Mapping[str, Score] = field(default_factory=dict)
    bands: Mapping[str, Band] = field(default_factory=dict)
