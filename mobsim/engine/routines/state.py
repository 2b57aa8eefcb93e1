"""What routines carry from one week to the next. Plain and bounded. Sets of weekdays are bit masks, Monday lowest."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mobsim.model.frames.routines import Prediction, RunningScore, Timeslot

WINDOW_WEEKS = 26


class Visit(NamedTuple):
    """All of one day's activities at a place."""

    place_id: int
    weekday: int
    arrival_s: float | None  # None if the arrival was not seen
    dwell_s: float | None


class WeekRecord(NamedTuple):
    week: int  # see `week_index`
    observed: int
    visits: tuple[Visit, ...]
    away: int = 0  # observed days without any familiar place


class Sighting(NamedTuple):
    """A week with a visit to some place."""

    week: int
    weekdays: int


@dataclass(frozen=True, slots=True)
class LongMemory:
    """The little that is kept of weeks before the window, for periods of up to a year."""

    observed: tuple[int, ...] = ()  # up to the latest week
    sightings: dict[int, tuple[Sighting, ...]] = field(default_factory=dict)  # each place's latest few
    timeslots: dict[int, Timeslot] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Hedge:
    """Faded sums of products: the lean towards plain rates times the model's error, and times itself."""

    gain: float = 0.0
    spread: float = 0.0
    pending: tuple[tuple[int, ...], ...] = ()  # a place id, then the model's seven days and the leans, in thousandths


@dataclass(frozen=True, slots=True)
class RoutineState:
    records: tuple[WeekRecord, ...] = ()  # the window
    memory: LongMemory = field(default_factory=LongMemory)
    hedge: Hedge = field(default_factory=Hedge)
    predictions: tuple[Prediction, ...] = ()
    revisited: tuple[int, ...] = ()  # the places that the next week is scored on
    score: RunningScore = field(default_factory=RunningScore)
