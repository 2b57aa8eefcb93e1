"""All that the engine carries from one week to the next. Plain data, so a store can keep it as JSON."""

from dataclasses import dataclass, field
from datetime import date

from mobsim.frames.spans import Place, Stay, Trip
from mobsim.frames.verdict import Change
from mobsim.frames.week import Week
from mobsim.modes.memory import RideMemory
from mobsim.routines.state import RoutineState

HABIT_BINS = 10  # intervals under 16 s, then by powers of two
_NO_COUNTS = (0.0,) * HABIT_BINS

Position = tuple[float, float, float]


@dataclass(frozen=True, slots=True)
class Habit:
    """Fading counts of a logger's intervals, and of the rests that it slept through or reported in."""

    steps: tuple[float, ...] = _NO_COUNTS
    step_s: tuple[float, ...] = _NO_COUNTS
    moving_steps: tuple[float, ...] = _NO_COUNTS
    moving_step_s: tuple[float, ...] = _NO_COUNTS
    sleeps: float = 0.0
    slept_s: float = 0.0
    reported_s: float = 0.0


@dataclass(frozen=True, slots=True)
class LastSeen:
    time_s: float
    xyz: Position  # the last fix, or the centre of the stay that it is in
    stay_weight: float  # the evidence behind that centre; 0 outside a stay
    in_gap: bool


@dataclass(frozen=True, slots=True)
class TrackState:
    habit: Habit = Habit()
    last_seen: LastSeen | None = None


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
    track: TrackState = TrackState()
    diary: DiaryState = field(default_factory=DiaryState)
    rides: RideMemory = field(default_factory=dict)
    judge: JudgeState = JudgeState()
    routines: RoutineState = field(default_factory=RoutineState)
