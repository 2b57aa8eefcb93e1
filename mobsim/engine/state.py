"""All that the engine carries from one week to the next. Plain data, so a store can keep it as JSON."""

from dataclasses import dataclass, field
from datetime import date

from mobsim.engine.diary.modes.memory import RideMemory
from mobsim.engine.diary.state import Position, TrackState
from mobsim.engine.routines.state import RoutineState
from mobsim.model.frames.spans import Place, Stay, Trip
from mobsim.model.frames.verdict import Change
from mobsim.model.frames.week import Week


@dataclass(frozen=True, slots=True)
class KnownPlace:
    """A place, and the evidence for its purpose. Faded sums are as of week `seen_in`."""

    place: Place
    xyz: Position
    seen_in: int
    visits: int = 0
    total_s: float = 0.0
    off_hours_visits: int = 0
    home_s: float = 0.0
    work_s: float = 0.0
    given_purpose: str | None = None


@dataclass(frozen=True, slots=True)
class DiaryState:
    stays: int = 0  # how many there have been, and so the next id
    legs: int = 0
    trips: int = 0
    last_stay: Stay | None = None
    open_trip: Trip | None = None
    open_trip_m: dict[str, float] = field(default_factory=dict)  # by mode
    origin_id: int | None = None
    places: tuple[KnownPlace, ...] = ()
    home_id: int | None = None
    work_id: int | None = None


@dataclass(frozen=True, slots=True)
class JudgeState:
    weeks: tuple[Week, ...] = ()
    alarms: tuple[Change, ...] = ()


@dataclass(frozen=True, slots=True)
class PersonState:
    zone: str
    next_monday: date  # of the first week that is not processed yet
    weeks: int = 0
    track: TrackState = field(default_factory=TrackState)
    diary: DiaryState = field(default_factory=DiaryState)
    rides: RideMemory = field(default_factory=dict)
    judge: JudgeState = JudgeState()
    routines: RoutineState = field(default_factory=RoutineState)
