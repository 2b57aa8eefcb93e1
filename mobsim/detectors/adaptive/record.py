"""A run of weeks as arrays of weeks by weekdays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mobsim.model.frames.spans import Place
from mobsim.model.frames.week import Day, Week
from mobsim.model.geodesy import to_xyz
from mobsim.support.compiled import Floats

KNOWN_MODES = ("walk", "bike", "ebike", "car", "ecar", "bus", "tram", "subway", "train")
_SUMS = ("distance_m", "speed_mps", "first_departure_s", *(f"distance_m.{mode}" for mode in KNOWN_MODES))


@dataclass(frozen=True, slots=True)
class Record:
    labels: Sequence[str]
    numbers: Sequence[int]  # they jump over weeks that show no place
    places: Sequence[Place]  # each as it was last seen
    hours: Floats  # by week, weekday and place
    observed_h: Floats  # by week and weekday, as are the next five
    unseen_h: Floats  # against this person's well-recorded days: they may switch off every night
    trips: Floats  # these two include what was missed in gaps
    km: Floats
    log_speed: Floats
    departure_h: Floats  # of the first trip; 0 without one, or if one was missed
    mode_km: Floats  # by week, weekday and known mode

    def since(self, week: int) -> "Record":
        by_week = (field.name for field in fields(self) if field.name != "places")
        return replace(self, **{name: getattr(self, name)[week:] for name in by_week}) if week else self

    def km_from(self, place: int) -> Floats:
        """The straight distance from one place to each."""
        xyz = to_xyz(np.array([p.latitude for p in self.places]), np.array([p.longitude for p in self.places]))
        return np.asarray(np.linalg.norm(xyz - xyz[place], axis=1) / 1000)


def read_weeks(weeks: Sequence[Week]) -> Record:
    digests = [_digest(_Same(week)) for week in weeks]
    places: dict[int, Place] = {}
    for digest in digests:
        places.update(digest.places)
    ids = sorted(places)
    day, place_id, hours = np.concatenate([digest.visits for digest in digests]).T
    day += np.repeat(np.arange(0, 7 * len(weeks), 7), [len(digest.visits) for digest in digests])
    table = np.zeros((7 * len(weeks), len(ids)))
    table[day.astype(int), np.searchsorted(ids, place_id)] = hours
    sums = np.array([digest.sums for digest in digests])
    observed_h, missed_m, trips, distance_m, speed_mps, departure_s = sums.transpose(2, 0, 1)[:6]
    ranked_h = np.sort(observed_h, axis=None)
    return Record(
        labels=[week.label for week in weeks],
        numbers=[week.number for week in weeks],
        places=[places[place_id] for place_id in ids],
        hours=table.reshape(len(weeks), 7, len(ids)),
        observed_h=observed_h,
        unseen_h=np.maximum(min(24, ranked_h[-1 - len(ranked_h) // 10]) - observed_h, 0),
        trips=trips,
        km=(missed_m + distance_m) / 1000,
        log_speed=np.log(np.maximum(speed_mps, 0.1)),
        departure_h=departure_s / 3600 * (missed_m == 0),
        mode_km=sums[..., 6:] / 1000,
    )


class _Digest(NamedTuple):
    places: Mapping[int, Place]
    visits: Floats  # rows of weekday, place id and hours
    sums: Floats  # by weekday: observed hours, missed metres, trips, then `_SUMS`


class _Same:
    """Keys a cache by identity. A week is immutable, and is read again for as long as it is in the history."""

    def __init__(self, week: Week) -> None:
        self.week = week

    def __hash__(self) -> int:
        return id(self.week)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.week is self.week


@lru_cache(maxsize=64)
def _digest(key: _Same) -> _Digest:
    places = {visit.place.id: visit.place for visit in key.week.visited}
    days = key.week.days
    visits = [(i, place, s / 3600) for i, day in enumerate(days) for place, s in day.place_s.items() if place in places]
    sums = [
        (day.observed_s / 3600, day.missed_m, _trips(day), *[day.features.get(name, 0) for name in _SUMS])
        for day in days
    ]
    return _Digest(places, np.array(visits).reshape(-1, 3), np.array(sums))


def _trips(day: Day) -> float:
    missed = sum(arrival.after_gap for arrival in day.arrivals) if day.missed_m else 0
    return day.features.get("trips", 0) + missed
