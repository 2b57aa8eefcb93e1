"""Made-up legs, far more varied than any one city: the mode classifier must carry over to places it never saw."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mobsim.support.compiled import Floats, Ints

Positions = NDArray[np.complex128]  # east and north in metres, one for each second
Range = tuple[float, float]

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
    underground: float = 0.0  # chance of losing the signal for long stretches


_STREET = ((400, 4000), (250, 8000))
_BUS_STREET = ((450, 7000), (300, 10000))
# fmt: off
RUN = Style(.05, (6000, 20000), (2.5, 3.8), (1, 2), (.03, .12), (200, 1500), (100, 800), (2500, 25000))
REAL = {
    "walk": (
        Style(.90, (200, 3000), (0.85, 1.85), (1, 2), (.05, .25), (60, 600), (80, 1000), (150, 2000)),
        Style(.05, (300, 2000), (0.5, 1.0), (1, 2), (.2, .4), (30, 200), (50, 300), (40, 300)),
        RUN,
    ),
    "bike": (
        Style(.55, (600, 9000), (2.5, 4.8), (.3, .9), (.07, .25), (200, 2500), (200, 5000), (400, 4000)),
        Style(.30, (900, 14000), (4.2, 6.8), (.3, 1.), (.07, .25), (250, 2500), (200, 4000), (400, 5000)),
        Style(.08, (900, 6000), (4.2, 7.0), (.4, 1.), (.1, .25), (300, 2500), (400, 4000), (170, 450)),
        Style(.07, (2000, 30000), (6.3, 8.3), (.3, .9), (.06, .2), (300, 2500), (150, 1200), (600, 8000)),
    ),
    "car": (
        Style(.40, (900, 11000), (8, 18), (.9, 2.4), (.12, .35), *_STREET, (550, 3500), jams=1),
        Style(.39, (4000, 30000), (8, 16), (.9, 2.4), (.12, .3), *_STREET, (600, 3000), open_mps=(14, 27), jams=1),
        Style(.16, (10000, 160000), (9, 18), (.9, 2.4), (.1, .3), *_STREET, (600, 3000), open_mps=(23, 36), jams=.3),
        Style(.05, (8000, 60000), (22, 35), (.9, 2.4), (.03, .14), (8000, 80000), (900, 8000)),  # motorway alone
    ),
    "bus": (
        Style(.45, (900, 14000), (7.5, 17), (.5, 1.5), (.08, .3), *_BUS_STREET, (500, 3000), (280, 900), (7, 35),
              .6, jams=.8),
        Style(.45, (1500, 18000), (7.5, 16), (.4, 1.1), (.1, .3), *_BUS_STREET, (700, 4000), (600, 1500),
              (12, 45), .55, jams=.9),
        Style(.10, (6000, 30000), (8, 14), (.5, 1.1), (.1, .25), *_BUS_STREET, (600, 3000), (450, 1200),
              open_mps=(14, 27), jams=.7),
    ),
    "tram": (
        Style(1, (1000, 9000), (7.5, 17), (.7, 1.2), (.06, .2), (900, 6000), (500, 4000), (1200, 9000), (380, 900),
              (18, 40), .25, underground=.05),
    ),
    "train": (
        Style(.55, (2500, 25000), (14, 23), (.6, 1.1), (.03, .12), _NEVER, (900, 6000), _NEVER, (900, 2800),
              (25, 55), .3, underground=.6),
        Style(.34, (6000, 60000), (20, 40), (.3, .9), (.04, .15), _NEVER, (1800, 12000), _NEVER, (2500, 12000),
              (35, 100), .4, pace_s=(40, 200), underground=.15),
        Style(.06, (50000, 250000), (17, 38), (.08, .3), (.06, .25), _NEVER, (1200, 12000), _NEVER, (15000, 120000),
              (60, 280), pace_s=(70, 400), underground=.1),
        Style(.05, (40000, 250000), (38, 85), (.15, .5), (.04, .15), _NEVER, (3000, 20000), _NEVER, (25000, 150000),
              (60, 240), pace_s=(70, 400), underground=.15),
    ),
    "plane": (Style(1, (150_000, 1_200_000), (110, 260), (.3, 1.2), (.01, .08), _NEVER, (3e4, 3e5)),),
}
# As simple simulators draw it: an even speed along straight lines, and no halts but those of a timetable.
# A tram drawn so is a bus, and a model that guessed between them would see changes of mode.
_AT_ONCE, _EVEN, _LINES = (1.5, 30), (.005, .2), ((300, 20000), (2000, 1e6))
PLAIN = {
    "walk": (Style(1, (200, 2500), (1.0, 2.05), _AT_ONCE, _EVEN, (100, 3000), (1000, 1e6)),),
    "bike": (Style(1, (800, 12000), (3.2, 6.3), _AT_ONCE, _EVEN, *_LINES, (700, 1e5)),),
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


def draw(rng: Generator, limits: Range) -> float:
    return float(limits[0] * (limits[1] / limits[0]) ** rng.random())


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
    halt_s[lights] = in_town[lights] * rng.uniform(0.05, 2, len(lights)) * draw(rng, (12, 55))
    halt_s[stops] = in_town[stops] * draw(rng, style.stop_s) * rng.lognormal(0, style.stop_spread, len(stops))
    if jammed_share := congestion * style.jams * rng.uniform(0, 2):
        traffic = wander(rng, along, draw(rng, (250, 2000)))
        jammed = traffic < np.quantile(traffic, min(jammed_share, 1))
        crawl = draw(rng, (1.5, 7)) * np.exp(0.55 * wander(rng, along, draw(rng, (30, 200))))
        limit[jammed] = 1.2 + crawl[jammed]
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

    # The fastest profile under the limits: squared speed changes by at most twice the acceleration per metre.
    gain = 2 * acceleration * along
    speeding_up = np.minimum.accumulate(limit**2 - gain) + gain
    braking = np.minimum.accumulate((limit**2 + gain)[::-1])[::-1] - gain
    speed = np.sqrt(np.minimum(speeding_up, braking))
    left_s = np.cumsum(halt_s + np.append(0, 2 * cell_m / (speed[1:] + speed[:-1])))
    way = np.cumsum(cell_m * np.exp(1j * (np.cumsum(turn) + rng.uniform(0, 2 * np.pi))))
    times = np.column_stack([left_s - halt_s, left_s]).ravel()
    positions: Positions = np.interp(np.arange(left_s[-1] + 1), times, np.repeat(way - way[0], 2))
    return positions
