"""Trips from door to door: the walks, waits and rides that a mode involves."""

import math
from itertools import pairwise
from random import Random
from typing import NamedTuple

import numpy as np

from mobsim.simulate.fields import TRANSIT_MODES, used_like
from mobsim.simulate.life import Site
from mobsim.simulate.motion import DRAW_POOL, DRAWS_PER_USE, TIME, lay_route, ride
from mobsim.simulate.randomness import KeyPart, array_stream, stream
from mobsim.simulate.vehicles import draw_vehicles
from mobsim.support.compiled import Floats

_OTHER_ROUTE_SHARE = 0.15
_STOP_WALK_M = {"bus": (90, 400), "tram": (120, 500), "train": (250, 850), "subway": (150, 600), "ferry": (250, 850)}
_MEAN_WAIT_S = {"bus": 240, "tram": 180, "train": 300, "subway": 150, "ferry": 420}
_AIRPORT_M = 11_000


class Stage(NamedTuple):
    """A leg, and the wait before it."""

    wait_s: float
    mode: str
    track: Floats
    length_m: float

    @property
    def duration_s(self) -> float:
        return float(self.track[-1, TIME])


class Town:
    """One person's streets, lines and vehicles. The same two places are joined by the same few routes."""

    def __init__(self, *key: KeyPart) -> None:
        self._vehicles = draw_vehicles(stream(*key, "vehicles"))
        self._arrays = {mode: np.array(vehicle, float) for mode, vehicle in self._vehicles.items()}
        self._draws = array_stream(*key, "dice").random(DRAW_POOL + DRAWS_PER_USE)
        self._routes: dict[tuple[Site, Site, str, bool], tuple[Floats, float, Floats]] = {}

    def trip(self, origin: Site, destination: Site, mode: str, hour: float, rng: Random) -> list[Stage]:
        if mode == "plane":
            out, back = (
                self._beside(origin, 5, _AIRPORT_M, _AIRPORT_M),
                self._beside(destination, 5, _AIRPORT_M, _AIRPORT_M),
            )
            return [
                self.leg(origin, out, "car", hour, rng),
                self.leg(out, back, "plane", hour, rng, rng.uniform(4000, 7000)),
                self.leg(back, destination, "car", hour, rng, rng.uniform(1200, 2400)),
            ]
        if mode in TRANSIT_MODES:
            return self._by_transit(origin, destination, mode, hour, rng)
        if used_like(mode) == "car":
            start, end = self._parking(origin), self._parking(destination)
            stages = [self.leg(start, end, mode, hour, rng, 0 if start is origin else rng.uniform(20, 70))]
            if start is not origin:
                stages.insert(0, self.leg(origin, start, "walk", hour, rng))
            if end is not destination:
                stages.append(self.leg(end, destination, "walk", hour, rng, rng.uniform(15, 50)))
            return stages
        return [self.leg(origin, destination, mode, hour, rng)]

    def _by_transit(self, origin: Site, destination: Site, mode: str, hour: float, rng: Random) -> list[Stage]:
        salt = TRANSIT_MODES.index(mode)
        board, alight = (self._beside(place, salt, *_STOP_WALK_M[mode]) for place in (origin, destination))
        length_m = board.distance_m(alight)
        if length_m < 500:
            return [self.leg(origin, destination, "walk", hour, rng)]
        stops = [board, alight]
        if (
            mode not in ("train", "ferry")
            and length_m > 5000
            and self._draws[_draw_offset(board, 3) ^ _draw_offset(alight, 3)] < 0.35
        ):
            middle = Site((board.east_m + alight.east_m) / 2, (board.north_m + alight.north_m) / 2, "other")
            stops.insert(1, self._beside(middle, 3, 200, 900))
        stages = [self.leg(origin, board, "walk", hour, rng)]
        for start, end in pairwise(stops):
            stages.append(self.leg(start, end, mode, hour, rng, 20 + rng.gammavariate(2, _MEAN_WAIT_S[mode] / 2)))
        return [*stages, self.leg(alight, destination, "walk", hour, rng)]

    def _parking(self, place: Site) -> Site:
        is_at_door = place.purpose == "home" or self._draws[_draw_offset(place, 6)] < 0.6
        return place if is_at_door else self._beside(place, 4, 60, 300)

    def _beside(self, place: Site, salt: int, nearest_m: float, farthest_m: float) -> Site:
        spot = _draw_offset(place, salt)
        bearing, share = self._draws[spot : spot + 2].tolist()
        return place.towards(math.tau * bearing, nearest_m + share * (farthest_m - nearest_m))

    def leg(self, origin: Site, destination: Site, mode: str, hour: float, rng: Random, wait_s: float = 0) -> Stage:
        is_other_route = used_like(mode) in ("walk", "bike", "car") and rng.random() < _OTHER_ROUTE_SHARE
        key = (origin, destination, mode, is_other_route)
        if key not in self._routes:
            salt = len(used_like(mode))
            road = self._draws[
                (_draw_offset(origin, salt) + _draw_offset(destination, salt) + 999 * is_other_route) % DRAW_POOL :
            ]
            route = lay_route(origin, destination, self._vehicles[mode], road)
            points = route.view(np.complex128)[:, 0]
            length_m = float(np.abs(points[1:] - points[:-1]).sum())
            self._routes[key] = route, length_m, road
            self._routes[destination, origin, mode, is_other_route] = route[::-1].copy(), length_m, road
        route, length_m, road = self._routes[key]
        is_rush_hour = 7 <= hour % 24 < 9.5 or 16 <= hour % 24 < 19
        jam = self._vehicles[mode].congestion * (1.0 if is_rush_hour else 0.45) * (0.5 + rng.random())
        pace = 0.9 + 0.2 * rng.random()
        track = ride(route, self._arrays[mode], pace, jam, road, self._draws[int(rng.random() * DRAW_POOL) :])
        return Stage(wait_s, mode, track, length_m)


def _draw_offset(place: Site, salt: int) -> int:
    """An offset into the draws that belongs to a position."""
    return (int(place.east_m) * 7919 + int(place.north_m) * 104_729 + salt * 613) % DRAW_POOL
