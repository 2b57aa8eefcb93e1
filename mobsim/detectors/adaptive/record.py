"""A run of weeks as arrays by week and weekday."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.memo import once_per_week
from mobsim.model.frames.spans import Place
from mobsim.model.frames.week import Week
from mobsim.model.geodesy import to_xyz
from mobsim.support.compiled import Flags, Floats, Ints

TINY = 1e-9  # stands in for a count of zero in a denominator
RECORD_MODES = ("walk", "bike", "ebike", "car", "ecar", "motorcycle", "bus", "tram", "subway", "train", "ferry")
_UNSEEN = -1.0
_FIRST_MODE = 5  # of the columns of `_Digest.sums`
_MODE_COLUMNS = {mode: column for column, mode in enumerate(RECORD_MODES, _FIRST_MODE)}


@dataclass(frozen=True, slots=True)
class Record:
    """Recorded weeks, oldest first. A site is a place together with any that lie next to it."""

    labels: Sequence[str]
    numbers: Ints  # they jump over weeks that show no place
    dates: Sequence[datetime.date]
    places: Sequence[Mapping[int, Place]]  # by week and id, as they were then
    site_ids: Ints  # the id of each site's main place
    xyz_km: Floats  # by site
    hours: Floats  # by week, weekday and site
    arrival_h: Floats  # the same: the hour of the first arrival; negative if it was not seen, NaN if there was none
    visited: Flags  # the same: whether the person came there that day; a night there is one visit
    observed_h: Floats  # by week and weekday, as are the next three
    seen: Floats  # from 0 to 1: how well the day could show that something did not happen
    km: Floats  # with what was missed in gaps
    speed_mps: Floats
    mode_km: Floats  # by week, weekday and mode: trips by their main mode, each times its probability
    phone: Sequence[tuple[float, float]]  # by week: the shares of time and of legs that were inferred
    doubt: float  # 1 or more: how many recorded weeks are worth one that can be trusted

    def km_from(self, site: int) -> Floats:
        """The straight distance from one site to each."""
        return np.asarray(np.sqrt(np.square(self.xyz_km - self.xyz_km[site]).sum(axis=1)))

    def next_to(self, site: int) -> Flags:
        """The sites too near this one for a move, or for its doors to be told apart."""
        return self.km_from(site) < c.SHORTEST_MOVE_KM * self.doubt

    def id_of(self, site: int) -> int:
        return int(self.site_ids[site])

    def title(self, site: int, onset: int, as_workplace: bool = False) -> str:
        """What a site was called before the onset. Home and work pass from place to place, so their ids are added."""
        place_id = self.id_of(site)
        before = next((known[place_id] for known in reversed(self.places[:onset]) if place_id in known), None)
        place = before or next(known[place_id] for known in reversed(self.places) if place_id in known)
        if place.name or place.purpose not in ("home", "work"):
            return place.title
        return (
            f"{place.title} (place {place_id})"
            if before and not (as_workplace and place.purpose == "home")
            else f"Place {place_id}"
        )


def read_weeks(weeks: Sequence[Week]) -> Record:
    """Each week must show a place."""
    digests = [_digest(week) for week in weeks]
    sums = np.array([digest.sums for digest in digests])
    observed_h, inferred_h, missed_km, km, speed_mps = sums.transpose(2, 0, 1)[:_FIRST_MODE]
    unseen_h = np.maximum(min(24, quantile(observed_h, c.WELL_RECORDED)) - observed_h, 0)
    sleeps = max(0.0, 2 * inferred_h.sum() / (observed_h.sum() + TINY) - 1)  # 0 unless most time is inferred
    doubt = float(1 + sleeps * np.count_nonzero(missed_km) / km.size / c.FORGETFUL)

    weekday, place_id, hours, arrival_h, *xyz_km = np.concatenate([digest.visits for digest in digests]).T
    day = weekday.astype(int) + np.repeat(np.arange(0, 7 * len(weeks), 7), [len(one.visits) for one in digests])
    ids, place = np.unique(place_id.astype(int), return_inverse=True)
    positions = np.empty((len(ids), 3))
    positions[place] = np.transpose(xyz_km)
    mains, site = _sites(positions, np.bincount(place, hours).astype(float), c.SAME_PLACE_KM * doubt)
    shape, cell = (len(weeks), 7, len(mains)), day * len(mains) + site[place]
    arrivals = np.full(shape, np.nan)
    np.fmin.at(arrivals.reshape(-1), cell, arrival_h)

    return Record(
        labels=[week.label for week in weeks],
        numbers=np.array([week.number for week in weeks]),
        dates=tuple(chain.from_iterable([digest.dates for digest in digests])),
        places=[digest.places for digest in digests],
        site_ids=ids[mains],
        xyz_km=positions[mains],
        hours=np.bincount(cell, hours, arrivals.size).astype(float, copy=False).reshape(shape),
        arrival_h=arrivals,
        visited=arrivals >= _UNSEEN,
        observed_h=observed_h,
        seen=np.maximum(1 - unseen_h / c.HIDING_GAP_H, 0) * (observed_h > 0),
        km=km,
        speed_mps=speed_mps,
        phone=[digest.phone for digest in digests],
        doubt=doubt,
        mode_km=sums[..., _FIRST_MODE:],
    )


def quantile(values: Floats, share: float) -> float:
    """The nearest value, at a tenth of the cost of numpy's."""
    return float(np.sort(values, axis=None)[round(share * (values.size - 1))])


def _sites(xyz_km: Floats, hours: Floats, near_km: float) -> tuple[Ints, Ints]:
    """Each place joins the one next to it with the most hours. Returns the main places, and each place's site."""
    centred = xyz_km - xyz_km[0]
    squares = np.square(centred).sum(axis=1)
    is_near = squares + squares[:, None] - 2 * centred @ centred.T < near_km**2
    main = (is_near * hours).argmax(axis=1)
    mains = np.flatnonzero(np.bincount(main))
    return mains, np.searchsorted(mains, main)


class _Digest(NamedTuple):
    dates: Sequence[datetime.date]
    places: Mapping[int, Place]
    visits: Floats  # rows of weekday, place id, hours, first arrival and position
    sums: Floats  # by weekday: observed and inferred hours, missed and all kilometres, speed, then kilometres by mode
    phone: tuple[float, float]


@once_per_week
def _digest(week: Week) -> _Digest:
    places = {visit.place.id: visit.place for visit in week.visited}
    latitudes, longitudes = np.array([(place.latitude, place.longitude) for place in places.values()]).T
    xyz_km = dict(zip(places, (to_xyz(latitudes, longitudes) / 1000).tolist(), strict=True))
    visits: list[float] = []
    sums = np.zeros((7, _FIRST_MODE + len(RECORD_MODES)))
    for weekday, day in enumerate(week.days):
        arrivals = {one.place_id: _UNSEEN if one.after_gap else one.clock_s / 3600 for one in reversed(day.arrivals)}
        for place_id, seconds in day.place_s.items():
            if place_id in places:
                visits += (weekday, place_id, seconds / 3600, arrivals.get(place_id, np.nan), *xyz_km[place_id])
        metres = day.missed_m
        for journey in day.journeys:
            metres += journey.distance_m
            if column := _MODE_COLUMNS.get(journey.mode):
                sums[weekday, column] += (journey.mode_probability or 1) * journey.distance_m / 1000
        hours = day.observed_s / 3600, day.inferred_s / 3600
        sums[weekday, :_FIRST_MODE] = *hours, day.missed_m / 1000, metres / 1000, day.features.get("speed_mps", 0)
    observed_h, inferred_h = sums[:, :2].sum(axis=0).tolist()
    phone = inferred_h / (observed_h + TINY), week.features.get("inferred_legs", np.nan)
    return _Digest([day.date for day in week.days], places, np.array(visits).reshape(-1, 7), sums, phone)
