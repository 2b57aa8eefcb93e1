"""Immutable week frames: all that is known of one person after one week."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mobsim.model.frames.routines import Routines
from mobsim.model.frames.spans import Gap, Leg, Place, Stay, Trip
from mobsim.model.frames.verdict import Verdict
from mobsim.model.frames.week import Week


@dataclass(frozen=True, slots=True)
class Diary:
    """What was recorded in one week, and what the engine made of it."""

    started_at: float
    finished_at: float
    fixes: int  # those that passed the noise filter
    dropped: Mapping[str, int]  # the others, by reason
    gap_limit_s: float
    logger_sleeps: bool
    stays: tuple[Stay, ...]
    legs: tuple[Leg, ...]
    trips: tuple[Trip, ...]
    gaps: tuple[Gap, ...]
    places: tuple[Place, ...]  # every place so far; its id is its index


@dataclass(frozen=True, slots=True)
class WeekFrame:
    user_id: str
    zone: str
    diary: Diary
    week: Week
    verdict: Verdict
    routines: Routines = field(default_factory=Routines)
