"""From two points to a street-like route, and from a route to movement along it."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from mobsim.simulate.life import Site
from mobsim.simulate.vehicles import Vehicle
from mobsim.support.compiled import Floats, kernel_when_hot

# A track is rows of these. From one row to the next, movement is straight and evenly accelerated.
TIME, EAST, NORTH, SPEED = range(4)
_X, _Y = range(2)  # the columns of a route: east and north
# The fields of a `Vehicle`, which the compiled code reads from an array.
_TOWN_SPEED, _OPEN_SPEED, _OPEN_AFTER_M, _ACCELERATION, _CORNER_SPEED, _UNEVENNESS, _BLOCK_M = range(7)
_SIGNAL_SPACING_M, _SIGNAL_WAIT_S, _STOP_SPACING_M, _STOP_WAIT_S, _STOP_SHARE = range(7, 12)

DRAW_POOL = 1 << 15  # random numbers that a person's routes and rides read from, each at its own offset
_MAX_BLOCKS = 1500
DRAWS_PER_USE = 4 * (_MAX_BLOCKS + 1)
_RED_SHARE = 0.5
_WAVES = np.pi * np.array([[1.0], [2.0], [3.0], [7.0]])
_WAVE_HEIGHTS = np.array([0.26, 0.13, 0.07, 0.02])


def lay_route(origin: Site, destination: Site, vehicle: Vehicle, draws: Floats) -> Floats:
    """Rows of east and north: a staircase through a street grid, bent a little, or a smooth curve."""
    start = complex(origin.east_m, origin.north_m)
    way = complex(destination.east_m, destination.north_m) - start
    length_m = abs(way)
    blocks = min(_MAX_BLOCKS, 2 + int(1.2 * length_m / vehicle.block_m))
    along, waves = _waves(blocks)
    bend = (draws[:4] - 0.5) * _WAVE_HEIGHTS / (1 + length_m / 300_000) @ waves
    line = along + 1j * bend
    if vehicle.grid:
        # Each run of blocks follows one of two axes, which lie at an angle to the straight line.
        runs = (draws[8 : 8 + blocks] < 0.6 / math.sqrt(1 + blocks / 4)).cumsum() & 1
        runs[-1] = 1 - runs[0]
        crosswise = np.zeros(blocks + 1)
        crosswise[1:] = runs.cumsum()
        share = crosswise[-1] / blocks
        slant = (1 if draws[4] < 0.5 else -1) * vehicle.grid / (1 + length_m / 60_000)
        line += (1j * slant / math.sqrt(share * (1 - share))) * (crosswise / blocks - share * along)
    route: Floats = (start + way * line).view(np.float64).reshape(-1, 2)
    return route


@lru_cache(maxsize=256)
def _waves(blocks: int) -> tuple[Floats, Floats]:
    """The share of a route that lies before each of its points, and the height of each wave there."""
    along = np.arange(blocks + 1) / blocks
    return along, np.sin(_WAVES * along)


def ride(route: Floats, vehicle: Floats, pace: float, jam: float, road_draws: Floats, draws: Floats) -> Floats:
    """The track of one journey along a route, from time 0. `vehicle` is a `Vehicle` as an array.

    Signals and stops follow from `road_draws`, and so stay put from day to day; `draws` decide the rest.
    """
    track, plan = np.empty((4 * len(route), 4)), np.empty((len(route), 4))
    # Until `_ride` is compiled, Python reads a memoryview several times as fast as an array.
    return track[: _ride(route.data, vehicle.data, pace, jam, road_draws.data, draws.data, plan.data, track.data)]


@kernel_when_hot
def _ride(route: Any, vehicle: Any, pace: float, jam: float, road: Any, draws: Any, plan: Any, track: Any) -> int:
    town_speed, open_speed, open_after_m = vehicle[_TOWN_SPEED], vehicle[_OPEN_SPEED], vehicle[_OPEN_AFTER_M]
    rate, corner_speed, unevenness = vehicle[_ACCELERATION], vehicle[_CORNER_SPEED], vehicle[_UNEVENNESS]
    signal_m, signal_s = vehicle[_SIGNAL_SPACING_M], vehicle[_SIGNAL_WAIT_S]
    stop_m, stop_s, stop_share = vehicle[_STOP_SPACING_M], vehicle[_STOP_WAIT_S], vehicle[_STOP_SHARE]
    # For the block that ends at point i: its length and cruising speed, and the speed and halt at its end.
    length, cruise, limit, halt = 0, 1, 2, 3
    last, total_m = len(route) - 1, 0.0
    for i in range(1, last + 1):
        east, north = route[i, _X] - route[i - 1, _X], route[i, _Y] - route[i - 1, _Y]
        plan[i, length] = math.sqrt(east * east + north * north) + 1e-6
        total_m += plan[i, length]

    done_m, next_stop_m, drift, is_jammed = 0.0, stop_m, 0.0, False
    for i in range(1, last + 1):
        block_m = plan[i, length]
        done_m += block_m
        is_open = open_after_m < done_m < total_m - open_after_m
        pace_draw, jam_draw, halt_draw, share = draws[4 * i], draws[4 * i + 1], draws[4 * i + 2], draws[4 * i + 3]
        drift = 0.7 * drift + 2.5 * unevenness * (pace_draw - 0.5)
        if jam_draw < (0.15 if is_jammed else 0.1 * jam):
            is_jammed = not is_jammed
        speed = pace * (open_speed * (1 + 0.4 * drift) if is_open else town_speed * (1 + drift)) * (1 - 0.25 * jam)
        speed = max(0.35 * speed if is_jammed else speed, 0.4)
        wait_s = 0.0
        if done_m >= next_stop_m and total_m - done_m > 0.4 * stop_m:
            next_stop_m = done_m + stop_m * (0.5 + 0.8 * road[2 * i]) * (7 if is_open else 1)
            if halt_draw < stop_share:
                wait_s = stop_s * (0.5 + 1.5 * share * share)
        elif not is_open and road[2 * i + 1] * signal_m < block_m and halt_draw < _RED_SHARE:
            wait_s = 2 + 2 * signal_s * share
        elif is_jammed and halt_draw < 0.3:
            wait_s = 3 + 25 * share
        plan[i, cruise], plan[i, halt], plan[i, limit] = speed, wait_s, 0.0 if wait_s > 0 else speed
        if i < last and not is_open:
            ahead = (route[i, _X] - route[i - 1, _X]) * (route[i + 1, _X] - route[i, _X])
            ahead += (route[i, _Y] - route[i - 1, _Y]) * (route[i + 1, _Y] - route[i, _Y])
            turn = max(1 - ahead / (block_m * plan[i + 1, length]), 1e-9)
            plan[i, limit] = min(plan[i, limit], corner_speed / math.sqrt(turn))

    plan[last, limit], plan[last, halt] = 0.0, 0.0
    for i in range(last - 1, 0, -1):  # brake in time
        reachable = math.sqrt(plan[i + 1, limit] * plan[i + 1, limit] + 2 * rate * plan[i + 1, length])
        plan[i, limit] = min(plan[i, limit], min(reachable, plan[i + 1, cruise]))

    rows, now, speed = 1, 0.0, 0.0
    track[0, TIME], track[0, EAST], track[0, NORTH], track[0, SPEED] = 0.0, route[0, _X], route[0, _Y], 0.0
    for i in range(1, last + 1):
        block_m, entry = plan[i, length], speed
        leave = min(plan[i, limit], math.sqrt(entry * entry + 2 * rate * block_m))
        top = min(plan[i, cruise], math.sqrt(rate * block_m + (entry * entry + leave * leave) / 2))
        done_m = 0.0
        for phase in range(4):  # speed up, cruise, brake, halt
            if phase == 0:
                reached_m, new_speed = (top * top - entry * entry) / (2 * rate), top
            elif phase == 1:
                reached_m, new_speed = block_m - (top * top - leave * leave) / (2 * rate), top
            else:
                reached_m, new_speed = block_m, leave
            seconds = plan[i, halt] if phase == 3 else 2 * (reached_m - done_m) / (speed + new_speed + 1e-9)
            done_m, speed = reached_m, new_speed
            if seconds > 1e-4:
                now += seconds
                part = reached_m / block_m
                track[rows, TIME], track[rows, SPEED] = now, speed
                track[rows, EAST] = route[i - 1, _X] + part * (route[i, _X] - route[i - 1, _X])
                track[rows, NORTH] = route[i - 1, _Y] + part * (route[i, _Y] - route[i - 1, _Y])
                rows += 1
    return rows
