"""A week in summary: what the gate, detectors and routines see."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from mobsim.model.frames.spans import Place


class Arrival(NamedTuple):
    """An activity, on the day it began."""

    place_id: int
    clock_s: float  # local time of day
    duration_s: float  # up to the week's end
    after_gap: bool  # the true arrival was earlier


class Journey(NamedTuple):
    """A trip, on the day it began."""

    origin_id: int | None
    destination_id: int | None
    purpose: str
    mode: str
    distance_m: float
    clock_s: float
    mode_probability: float | None = None


@dataclass(frozen=True, slots=True)
class Day:
    date: datetime.date
    observed_s: float  # time outside gaps
    missed_m: float  # distance across the spatio-temporal gaps that end on this day
    features: Mapping[str, float]
    place_s: Mapping[int, float]  # time in activities, by place id
    arrivals: tuple[Arrival, ...]
    journeys: tuple[Journey, ...]
    inferred_s: float = 0.0  # the part of `observed_s` that was inferred from a silence, and not seen


class PlaceWeek(NamedTuple):
    place: Place  # as of this week
    visits: int
    duration_s: float
    is_frequent: bool


@dataclass(frozen=True, slots=True)
class Week:
    label: str  # such as 2024-W07
    number: int  # the person's first week is 1
    gdur: float
    gdist: float | None  # None if there is distance across gaps, and none in legs
    features: Mapping[str, float]  # to be trusted only if the week is accepted
    days: tuple[Day, ...]  # Monday to Sunday
    visited: tuple[PlaceWeek, ...]
    accepted: bool = False
    reason: str | None = None  # why it was rejected
    inferred_s: float = 0.0

    def __repr__(self) -> str:
        gate = "accepted" if self.accepted else f"rejected: {self.reason}"
        return f"<Week {self.label}, {gate}; {len(self.features)} features, {len(self.visited)} places visited>"

    @property
    def frequent_places(self) -> frozenset[int]:
        return frozenset(visited.place.id for visited in self.visited if visited.is_frequent)
