"""Made-up legs, far more varied than any one city: the mode classifier must carry over to places it never saw."""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mobsim.support.compiled import Floats, Ints

Positions = NDArray[np.complex128]  # east and north in metres, one for each second
Range = tuple[float, float]

_Choice = TypeVar("_Choice")

_NEVER = (1e9, 1e9)
_MAX_CELLS = 4000
_CREEP_MPS = 0.6


class Style(NamedTuple):
    """Each leg draws one value from each range, evenly in its logarithm."""

    share: float  # among the styles of its mode
    length_m: Range
    cruise_mps: Range
    acceleration: Range
    unevenness: Range  # of the cruising speed
    corner_every_m: Range
    curve_radius_m: Range
    light_every_m: Range = _NEVER  # red ones
    stop_every_m: Range = _NEVER
    stop_s: Range = (12, 40)
    stop_spread: float = 0.45  # of the distance between stops
    open_mps: Range | None = None  # on a fast road in the middle of the leg
    jams: float = 0.0  # how far it shares the town's congestion
    pace_s: Range = (10, 70)  # how long a speed is kept up
    underground: float = 0.0  # how often it loses the signal for long stretches
    governed: bool = False  # it holds a top speed, by a limiter or a timetable
    and_back: float = 0.0  # how often it turns round halfway
    power: Range = (1e4, 1e4)  # watts for each kilogram that the driver uses, which limits acceleration at speed


_SIDE_STREETS, _MAIN_ROADS = ((350, 4000), (300, 50000)), ((700, 9000), (400, 50000))
_BREATHERS = ((2500, 20000), (40, 200))
_CAR, _CAR_POWER, _BUS_POWER = (0.55, 2.0), (3.5, 16), (2.5, 8)
# fmt: off
REAL = {
    "walk": (
        Style(.71, (200, 3000), (0.85, 1.8), (1, 2), (.05, .25), (60, 900), (80, 3000), (150, 2000)),
        Style(.06, (3000, 12000), (0.9, 1.7), (1, 2), (.05, .25), (200, 2500), (150, 3000), (500, 5000),
              and_back=.3),  # a hike
        Style(.05, (300, 2000), (0.5, 1.0), (1, 2), (.2, .4), (30, 200), (50, 300), (40, 300)),
        Style(.07, (3000, 12000), (2.4, 4.1), (1, 2), (.02, .15), (150, 1200), (80, 1500), (1500, 30000), *_BREATHERS,
              and_back=.85),  # a run, which winds through a park and mostly ends where it began
        Style(.11, (10000, 25000), (2.6, 4.0), (1, 2), (.02, .15), (150, 5000), (80, 5000), (1500, 30000), *_BREATHERS,
              and_back=.2),
    ),
    "bike": (
        Style(.19, (500, 4000), (2.0, 3.1), (.3, .9), (.1, .3), (200, 3500), (200, 20000), (400, 4000)),
        Style(.38, (600, 8000), (2.8, 4.8), (.3, .9), (.08, .28), (200, 3500), (200, 20000), (400, 3000)),
        Style(.24, (900, 14000), (4.2, 6.8), (.3, 1.), (.07, .25), (250, 2500), (200, 10000), (400, 5000)),
        Style(.07, (600, 7000), (4.2, 7.5), (.4, 1.), (.08, .25), (300, 3500), (400, 20000), (170, 600)),
        Style(.06, (1000, 16000), (6.3, 7.8), (.5, 1.2), (.05, .15), (250, 2500), (150, 10000), (350, 5000),
              governed=True),  # an e-bike
        Style(.06, (4000, 40000), (6.5, 8.8), (.3, .9), (.06, .2), (300, 3500), (150, 3000), (1500, 30000)),
    ),
    "car": (
        Style(.30, (900, 11000), (9, 19), _CAR, (.15, .4), *_SIDE_STREETS, (600, 3500), jams=1, power=_CAR_POWER),
        Style(.11, (900, 8000), (10, 19), _CAR, (.15, .4), *_SIDE_STREETS, (400, 1000), jams=1,
              power=_CAR_POWER),  # downtown
        Style(.40, (4000, 30000), (9, 17), _CAR, (.18, .4), *_SIDE_STREETS, (600, 3000), open_mps=(15, 27), jams=1.3,
              power=_CAR_POWER),
        Style(.15, (10000, 160000), (9, 18), _CAR, (.12, .3), *_SIDE_STREETS, (600, 3000), open_mps=(23, 36), jams=.3,
              power=_CAR_POWER),
        Style(.04, (8000, 60000), (24, 35), _CAR, (.03, .14), (8000, 80000), (900, 20000),
              power=_CAR_POWER),  # motorway alone
    ),
    "side street": (Style(1, (80, 900), (3, 8), (.8, 2), (.15, .35), (60, 300), (80, 1000), (400, 3000)),),
    "yard": (Style(1, (60, 500), (1.7, 2.8), (.3, .9), (.15, .35), (60, 400), (80, 2000), (300, 3000)),),
    "bus": (
        Style(.28, (900, 14000), (8.5, 14), (.4, 1.2), (.12, .35), *_MAIN_ROADS, (500, 3000), (300, 900), (8, 35),
              .6, jams=.7, power=_BUS_POWER),
        Style(.27, (1500, 18000), (8.5, 14), (.4, 1.), (.15, .35), *_MAIN_ROADS, (600, 3000), (600, 1400),
              (15, 50), .5, jams=.8, power=_BUS_POWER),
        Style(.20, (2000, 20000), (10, 18), (.6, 1.4), (.08, .25), (300, 5000), (200, 20000), (800, 4000),
              (450, 1300), (10, 35), .65, jams=.2, power=(3.5, 10)),  # in the suburbs, stopping on request
        Style(.09, (6000, 30000), (9, 14), (.5, 1.1), (.08, .22), *_MAIN_ROADS, (600, 3000), (400, 1200),
              open_mps=(14, 24), jams=.4, governed=True, power=(2, 6)),  # an express
        Style(.07, (5000, 50000), (12, 21), (.4, 1.), (.08, .25), (1500, 20000), (400, 10000), (1500, 9000),
              (1200, 8000), (12, 50), .7, jams=.2, pace_s=(30, 120), power=(1.5, 4.5)),  # on country roads
        Style(.09, (15000, 150000), (9, 15), (.4, .9), (.04, .15), *_MAIN_ROADS, (600, 3000), (1500, 8000), (30, 150),
              open_mps=(18, 29), jams=.2, pace_s=(30, 150), governed=True, power=(1.5, 5)),  # a coach
    ),
    "tram": (
        Style(.7, (700, 6000), (7.5, 13), (.5, 1.2), (.12, .35), (400, 4000), (150, 5000), (350, 3500), (300, 600),
              (14, 40), .28, jams=.3),  # in traffic
        Style(.3, (1500, 11000), (11, 19), (.7, 1.2), (.08, .25), (900, 8000), (300, 10000), (1200, 9000), (450, 950),
              (18, 40), .25, underground=.15),  # on a track of its own
    ),
    "train": (
        Style(.58, (1500, 22000), (14, 23), (.6, 1.1), (.03, .12), _NEVER, (900, 20000), _NEVER, (700, 2600),
              (20, 55), .3, underground=.65),  # a metro
        Style(.31, (4000, 60000), (19, 40), (.3, .9), (.04, .15), _NEVER, (1200, 30000), _NEVER, (1800, 12000),
              (30, 100), .4, pace_s=(40, 200), underground=.15),
        Style(.06, (50000, 250000), (17, 38), (.08, .3), (.06, .25), _NEVER, (1200, 12000), _NEVER, (15000, 120000),
              (60, 280), pace_s=(70, 400), underground=.15),
        Style(.05, (40000, 250000), (38, 85), (.15, .5), (.04, .15), _NEVER, (3000, 20000), _NEVER, (25000, 150000),
              (60, 240), pace_s=(70, 400), underground=.15),
    ),
    "ferry": (
        Style(1, (1000, 40000), (3.5, 12), (.02, .1), (.01, .06), _NEVER, (600, 6000), _NEVER, (3000, 100000),
              (90, 280), pace_s=(70, 400)),
    ),
    "plane": (
        Style(1, (200_000, 1_500_000), (130, 260), (.3, 1.2), (.01, .08), _NEVER, (3e4, 3e5), underground=.6),
    ),
}
# As simple simulators draw it: an even speed along straight lines, and no halts but those of a timetable.
# A tram drawn so is a bus, and a model that guessed between them would see changes of mode.
_AT_ONCE, _EVEN, _LINES = (1.5, 30), (.005, .2), ((300, 20000), (2000, 1e6))
PLAIN = {
    "walk": (Style(1, (200, 2500), (1.0, 2.05), _AT_ONCE, _EVEN, (100, 3000), (1000, 1e6)),),
    "bike": (Style(1, (800, 12000), (3.4, 6.3), _AT_ONCE, _EVEN, *_LINES, (700, 1e5)),),
    "car": (
        Style(.65, (1200, 20000), (7.2, 17), _AT_ONCE, _EVEN, *_LINES, (900, 1e5)),
        Style(.35, (5000, 60000), (15, 30), _AT_ONCE, _EVEN, *_LINES, (3000, 1e5)),
    ),
    "bus": (
        Style(.5, (1500, 15000), (5.5, 13), _AT_ONCE, _EVEN, *_LINES, (2000, 1e5), (300, 900), (15, 40), .3),
        Style(.4, (1500, 15000), (5.5, 13), _AT_ONCE, _EVEN, *_LINES, _NEVER, (300, 900), (15, 40), .1),
        Style(.1, (1500, 12000), (5.5, 8), _AT_ONCE, _EVEN, *_LINES),
    ),
    "train": (
        Style(.85, (5000, 60000), (15, 38), (.6, 30), _EVEN, (3000, 1e5), (5000, 1e6), _NEVER, (1500, 9000),
              (30, 90), .2),
        Style(.15, (8000, 100000), (22, 45), (.6, 30), _EVEN, _NEVER, (2e4, 1e6)),
    ),
    "plane": REAL["plane"],
}
# fmt: on


def pick(rng: Generator, shares: dict[_Choice, float]) -> _Choice:
    """One of the keys, each with its share."""
    return list(shares)[int(np.searchsorted(np.cumsum(list(shares.values())[:-1]), rng.random()))]


def draw(rng: Generator, limits: Range) -> float:
    """A value between the limits, evenly in its logarithm."""
    low, high = limits
    return float(low * (high / low) ** rng.random())


def wander(rng: Generator, along: Floats, memory: float) -> Floats:
    """Noise of about unit size at rising positions, which forgets itself over `memory`."""
    scaled = (along - along[0]) / memory
    count = int(scaled[-1]) + 2
    noise: Floats = 1.2 * np.interp(scaled, np.arange(count), rng.standard_normal(count))
    return noise


def ride(rng: Generator, style: Style, congestion: float, length_m: float | None = None) -> Positions:
    """One leg from the origin. `congestion` is the share of the town's streets that is jammed."""
    length_m = length_m or draw(rng, style.length_m)
    along = np.linspace(0, length_m, min(_MAX_CELLS, int(length_m / 4) + 3))
    cell_m, cruise = along[1], draw(rng, style.cruise_mps)
    limit = np.full(len(along), cruise)
    in_town = np.ones(len(along), bool)
    if style.open_mps:
        in_town = (along < length_m * rng.uniform(-0.08, 0.35)) | (along > length_m * rng.uniform(0.65, 1.08))
        limit[~in_town] = draw(rng, style.open_mps)
    unevenness = draw(rng, style.unevenness) * np.where(in_town, 1, 0.6)
    limit *= np.exp(unevenness * np.minimum(wander(rng, along, cruise * draw(rng, style.pace_s)), 1.3))

    def cells(every_m: float, spread: float = 1.0) -> Ints:
        gaps = rng.gamma(spread**-2, every_m * spread**2, int(2 * length_m / every_m) + 2)
        at = np.cumsum(gaps)
        return np.array(at[at < length_m] / cell_m, np.int64)

    halt_s = np.zeros(len(along))
    lights, stops = cells(draw(rng, style.light_every_m)), cells(draw(rng, style.stop_every_m), style.stop_spread)
    halt_s[lights] = in_town[lights] * rng.uniform(0.05, 2, len(lights)) * draw(rng, (15, 60)) * (1 + congestion)
    halt_s[stops] = in_town[stops] * draw(rng, style.stop_s) * rng.lognormal(0, style.stop_spread, len(stops))
    if style.governed:
        limit = np.minimum(limit, np.quantile(limit, rng.uniform(0.4, 0.9)))
    if jammed_share := congestion * style.jams * rng.uniform(0, 2):
        traffic = wander(rng, along, draw(rng, (250, 2000)))
        jammed = traffic < np.quantile(traffic, min(jammed_share, 1))
        crawl = draw(rng, (1.5, 8)) * np.exp(rng.uniform(0.4, 0.8) * wander(rng, along, draw(rng, (30, 200))))
        limit[jammed] = np.minimum(1.2 + crawl, limit)[jammed]
        queue = cells(draw(rng, (80, 900)))
        halt_s[queue] += jammed[queue] * rng.exponential(draw(rng, (6, 30)), len(queue))

    bends = wander(rng, along, cruise * draw(rng, (8, 40)))
    turn = bends * np.abs(bends) * cell_m / draw(rng, style.curve_radius_m) * np.where(in_town, 1, 0.6)
    corners = cells(draw(rng, style.corner_every_m))
    corners = corners[in_town[corners]]
    angle = rng.choice([0.5, 1, 1.57, 1.57, 1.57], len(corners)) * rng.choice([0.2, 1, 1, 1])
    turn[corners] += angle * np.resize(rng.choice([-1, 1]) * np.array([1, -1, -1, 1, -1, 1]), len(corners))
    acceleration = draw(rng, style.acceleration)
    limit[corners] = np.minimum(limit[corners], max(cruise**0.5, 2 * acceleration) * 2.2 / angle)
    limit[halt_s > 0] = limit[0] = limit[-1] = _CREEP_MPS

    # Squared speed changes by at most twice the acceleration per metre, and cubed speed by thrice the power.
    gain, work = 2 * acceleration * along, 3 * draw(rng, style.power) * along
    speed = np.sqrt(_reachable(limit**2, gain, gain))
    speed = np.cbrt(_reachable(speed**3, work, 2 * work))
    left_s = np.cumsum(halt_s + np.append(0, 2 * cell_m / (speed[1:] + speed[:-1])))
    way = np.cumsum(cell_m * np.exp(1j * (np.cumsum(turn) + rng.uniform(0, 2 * np.pi))))
    times = np.column_stack([left_s - halt_s, left_s]).ravel()
    positions: Positions = np.interp(np.arange(left_s[-1] + 1), times, np.repeat(way - way[0], 2))
    return positions


def _reachable(limit: Floats, rise: Floats, fall: Floats) -> Floats:
    """The highest profile under `limit` whose slope is at most that of `rise` upwards, and of `fall` downwards."""
    climbing = np.minimum.accumulate(limit - rise) + rise
    sinking = np.minimum.accumulate((limit + fall)[::-1])[::-1] - fall
    profile: Floats = np.minimum(climbing, sinking)
    return profile
