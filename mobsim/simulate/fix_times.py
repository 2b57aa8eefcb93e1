"""When a logger takes its fixes."""

import math
from collections.abc import Sequence

import numpy as np

from mobsim.simulate.diary import LivedLeg, LivedStay
from mobsim.simulate.loggers import Logger
from mobsim.simulate.motion import EAST, NORTH, TIME
from mobsim.support.compiled import Flags, Floats

_JITTER = 0.2  # of an interval
_ARRIVAL_DELAY_S = 60  # longest, of a logger that reports on movement
_SIGNAL_DELAY_S = 20  # from leaving a building or a tunnel to the next fix


def spans_of(parts: Sequence[LivedStay | LivedLeg]) -> Floats:
    """Rows of start and end."""
    return np.array([(part.started_at, part.finished_at) for part in parts]).reshape(-1, 2)


def within(time_s: Floats, spans: Floats) -> Flags:
    """Which of the rising times fall in any row of start and end."""
    flags = np.zeros(len(time_s), bool)
    for first, last in np.searchsorted(time_s, spans).reshape(-1, 2).tolist():
        flags[first:last] = True
    return flags


def regular_times(
    logger: Logger, start: float, end: float, stays: Floats, waking: np.random.Generator, jitter: np.random.Generator
) -> Floats:
    """Ticks of a clock that runs at one rate on trips, at another during `stays`, and stops while the logger sleeps."""
    arrivals, departures = stays.T
    asleep = awake = departures
    if logger.sleep_after_s is not None:
        asleep = np.minimum(arrivals + logger.sleep_after_s, departures)
        awake = departures + (asleep < departures) * waking.uniform(0, 2 * logger.wake_delay_s, len(departures))
    edges = np.concatenate([[start], np.column_stack([arrivals, asleep, awake]).ravel(), [end]])
    edges = np.minimum(np.maximum.accumulate(edges), end)
    rates = np.resize([1 / logger.moving_interval_s, 1 / logger.still_interval_s, 0], len(edges) - 1)
    ticks = np.concatenate([[0], np.cumsum(rates * np.diff(edges))])
    count = math.ceil(ticks[-1])
    time_s: Floats = np.interp(np.arange(count) + _JITTER * jitter.random(count), ticks, edges).round(3)
    return time_s[: np.searchsorted(time_s, end)]


def dozing_times(logger: Logger, stays: Floats, rng: np.random.Generator) -> Floats:
    """The ever rarer fixes of a logger that dozes during `stays`."""
    times = []
    if logger.doze_interval_s and logger.sleep_after_s is not None:
        for arrival, departure in stays.tolist():
            now, interval_s = arrival + logger.sleep_after_s, max(logger.sleep_after_s, logger.still_interval_s)
            while (now := now + min(interval_s, logger.doze_interval_s) * rng.uniform(0.7, 1.3)) < departure:
                times.append(now)
                interval_s = min(2 * interval_s, logger.doze_interval_s)
    return np.array(times)


def on_movement(logger: Logger, time_s: Floats, track: Floats, stays: Floats, rng: np.random.Generator) -> Floats:
    """A fix at each arrival, and those of `time_s` that are far and long enough after the last one kept."""
    assert logger.movement_m
    arrivals = np.minimum(stays[:, 0] + rng.uniform(0, _ARRIVAL_DELAY_S, len(stays)), stays[:, 1]).round(3)
    time_s = np.union1d(time_s, arrivals)
    east, north = (np.interp(time_s, track[:, TIME], track[:, axis]) for axis in (EAST, NORTH))
    kept, last_spot = [-math.inf], complex(math.inf)
    rows = zip(time_s.tolist(), (east + 1j * north).tolist(), np.isin(time_s, arrivals).tolist(), strict=True)
    for now, spot, is_arrival in rows:
        if is_arrival or (now - kept[-1] >= logger.movement_s and abs(spot - last_spot) >= logger.movement_m):
            kept.append(now)
            last_spot = spot
    return np.array(kept[1:])


def with_signal(
    logger: Logger, time_s: Floats, stays: Sequence[LivedStay], legs: Sequence[LivedLeg], phase: float
) -> Floats:
    """The times at which the logger is switched on and has a signal. `phase`, from 0 to 1, shifts its duty cycle."""
    if logger.off_s:
        time_s = time_s[(time_s / (cycle_s := logger.on_s + logger.off_s) + phase) % 1 < logger.on_s / cycle_s]
    indoors = [stay for stay in stays if stay.place and stay.place.purpose in logger.silent_at]
    underground = [leg for leg in legs if leg.mode in logger.silent_modes]
    if indoors or underground:
        silences = np.concatenate([spans_of(indoors), spans_of(underground)])
        time_s = time_s[~within(time_s, silences + np.array([0, _SIGNAL_DELAY_S]))]
    return time_s
