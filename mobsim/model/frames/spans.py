"""What a person did, piece by piece. Instants are seconds since 1970 in UTC.

A stay or trip that crosses into a new week appears in both frames under one id, each time as far as it
was known by that week's end. The latest one is the whole. Legs and gaps lie within one week.
"""

from typing import NamedTuple

from mobsim.support.compiled import Floats, Ints


class Interval(NamedTuple):
    started_at: float
    finished_at: float


class Stay(NamedTuple):
    id: int
    started_at: float
    finished_at: float
    latitude: float
    longitude: float
    is_activity: bool
    purpose: str | None
    place_id: int | None
    is_wait: bool = False  # for public transport; never an activity
    inferred_s: float = 0.0  # the part of its time that was not seen


class Leg(NamedTuple):
    id: int
    trip_id: int
    started_at: float
    finished_at: float
    mode: str
    distance_m: float
    co2_kg: float | None
    geometry: Floats  # simplified, read-only; rows of latitude and longitude
    route: Ints | None = None  # rows of the OSM nodes from and to, if the leg was matched
    inferred_m: float = 0.0  # the part of its distance that was not recorded
    mode_probability: float | None = None
    mode_probabilities: list[float] | None = None  # of each of `vocabulary.TOLD_MODES`
    mode_reason: str | None = None
    inferred_steps: list[int] | None = None  # k means that the way from point k to k + 1 was not seen


class Trip(NamedTuple):
    id: int
    started_at: float
    finished_at: float
    purpose: str  # that of its destination; `other` while there is none
    distance_m: float
    origin_id: int | None  # places; None next to a gap or before arrival
    destination_id: int | None
    mode: str  # the one with the most distance


class Gap(NamedTuple):
    started_at: float
    finished_at: float
    kind: str
    distance_m: float | None  # None while one end is unknown
    last_seen: tuple[float, float] | None  # latitude and longitude
    next_seen: tuple[float, float] | None


class Place(NamedTuple):
    id: int
    latitude: float
    longitude: float
    radius_m: float
    purpose: str
    first_week: str
    name: str | None  # only what the source called it

    @property
    def title(self) -> str:
        return title_of_place(self.id, self.purpose, self.name)


def title_of_place(place_id: int, purpose: str, name: str | None) -> str:
    """A name to show, such as `Home` or `Errand 12`."""
    if name or purpose in ("home", "work"):
        return name or purpose.title()
    return f"{'Place' if purpose == 'other' else purpose.title()} {place_id}"
