"""What the diary step carries from one week to the next."""

from dataclasses import dataclass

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
