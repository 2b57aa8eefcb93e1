"""What routines carry from one week to the next. Plain and bounded."""

from dataclasses import dataclass, field

from mobsim.frames.routines import Prediction, RunningScore


@dataclass(frozen=True, slots=True)
class RoutineState:
    predictions: tuple[Prediction, ...] = ()
    score: RunningScore = field(default_factory=RunningScore)
