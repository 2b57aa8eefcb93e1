"""How each mode moves. Every person has their own town and pace, drawn from wide ranges."""

from random import Random
from typing import NamedTuple


class Vehicle(NamedTuple):
    """Speeds are metres a second."""

    town_speed: float
    open_speed: float  # on a fast road, or away from the ends of a line
    open_after_m: float  # how far from either end the open speed starts
    acceleration: float
    corner_speed: float  # round a right angle
    unevenness: float  # of speed from block to block, as a share
    block_m: float  # between the points of a route
    signal_spacing_m: float
    signal_wait_s: float
    stop_spacing_m: float
    stop_wait_s: float
    stop_share: float  # of stops that are served
    congestion: float  # 0 is free flow; at 1 the rush hour crawls
    grid: float  # 1 follows a street grid, 0 is a smooth curve


_NEVER_M = 1e9


def draw_vehicles(rng: Random) -> dict[str, Vehicle]:
    u = rng.uniform
    congestion, block, grid = rng.betavariate(1.3, 2.2), u(80, 170), u(0.6, 1.0)
    signals, red_s, road = u(300, 900) * (1.2 - 0.6 * congestion), u(15, 40), u(9.5, 16.0)
    walk, bike, tram, train = u(1.05, 1.6), rng.triangular(2.7, 7.0, 4.5), u(7.0, 14.0), u(19, 36)

    def on_street(speed: float, acceleration: float, corner: float, unevenness: float) -> Vehicle:
        return Vehicle(
            speed, speed, _NEVER_M, acceleration, corner, unevenness, block, signals, red_s, _NEVER_M, 0, 0, 0, grid
        )

    def on_line(speed: float, top: float, after_m: float, acceleration: float, block_m: float) -> Vehicle:
        return Vehicle(speed, top, after_m, acceleration, 6, 0.06, block_m, _NEVER_M, 0, _NEVER_M, 0, 1, 0, 0)

    vehicles = {
        "walk": on_street(walk, 0.8, 1.5, 0.1)._replace(
            block_m=45.0, signal_spacing_m=0.5 * signals, signal_wait_s=0.6 * red_s
        ),
        "bike": on_street(bike, u(0.4, 0.9), u(2.2, 3.8), u(0.1, 0.22))._replace(
            block_m=0.7 * block, signal_spacing_m=signals, signal_wait_s=0.8 * red_s
        ),
        "car": on_street(road * u(0.95, 1.15), u(1.1, 2.3), u(3.5, 6.0), u(0.12, 0.22))._replace(
            open_speed=u(19, 33), open_after_m=u(1500, 4000), congestion=congestion
        ),
        "bus": on_street(road * u(0.8, 1.0), u(0.7, 1.2), u(3.0, 4.5), u(0.1, 0.2))._replace(
            open_speed=u(15, 27),
            open_after_m=u(1500, 7000),
            stop_spacing_m=u(280, 700),
            stop_wait_s=u(12, 32),
            stop_share=u(0.55, 0.95),
            congestion=0.8 * congestion,
        ),
        "tram": on_street(tram, u(0.5, 1.15), u(3.0, 4.5), 0.1)._replace(
            signal_spacing_m=3 * signals,
            stop_spacing_m=u(380, 950),
            stop_wait_s=u(18, 35),
            stop_share=1.0,
            grid=0.4 * grid,
        ),
        "train": on_line(train, train * u(1.0, 1.6), 15_000, u(0.35, 0.85), 200)._replace(
            stop_spacing_m=u(1400, 6000), stop_wait_s=u(25, 60), stop_share=u(0.5, 1.0)
        ),
        "plane": on_line(8, u(200, 250), 1500, u(0.9, 1.5), 1000)._replace(corner_speed=100.0, unevenness=0.02),
    }
    ebike, car = min(8.0, 1.3 * bike), vehicles["car"]
    return vehicles | {
        "ebike": vehicles["bike"]._replace(town_speed=ebike, open_speed=ebike, acceleration=1.0),
        "ecar": car,
        "motorcycle": car._replace(congestion=0.5 * congestion),
        "subway": on_line(u(14, 20), 0, _NEVER_M, 1.0, 200)._replace(stop_spacing_m=u(700, 1400), stop_wait_s=25),
        "ferry": on_line(u(4, 9), 0, _NEVER_M, 0.15, 200),
    }
