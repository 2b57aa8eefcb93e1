"""What a logger makes of a true track: its fixes, with their errors."""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mobsim.model.weeks import DAY_S
from mobsim.simulate.diary import LivedLeg, LivedStay
from mobsim.simulate.fix_times import dozing_times, on_movement, regular_times, spans_of, with_signal
from mobsim.simulate.geography import on_earth
from mobsim.simulate.loggers import Logger
from mobsim.simulate.motion import EAST, NORTH, SPEED, TIME
from mobsim.simulate.randomness import stream
from mobsim.support.compiled import Flags, Floats, Ints
from mobsim.support.scans import accumulate

_WHITE_SHARE = 0.25  # error that is new with each fix, relative to the error that drifts
_CACHED_ROWS = 8192  # arrays this short stay in the processor's cache
# Looking up a quantile is several times as fast as drawing a normal number.
_NORMAL = np.array([NormalDist().inv_cdf((rank + 0.5) / 4096) for rank in range(4096)])
# The random numbers of one fix.
_DRIFT_EAST, _DRIFT_NORTH, _WHITE_EAST, _WHITE_NORTH, _QUALITY = _DRAWS = range(5)
# The rows of what is seen.
_EAST_M, _NORTH_M, _ACCURACY_M = range(3)


class Fixes(NamedTuple):
    time_s: Floats
    latitude: Floats
    longitude: Floats
    accuracy_m: Floats

    def take(self, rows: Flags | Ints | slice) -> "Fixes":
        return Fixes(*(column[rows] for column in self))

    def joined(self, *others: "Fixes") -> "Fixes":
        """All the fixes, in order of time."""
        fixes = Fixes(*map(np.concatenate, zip(self, *others, strict=True)))
        return fixes.take(np.unique(fixes.time_s, return_index=True)[1])


class _MastVisit(NamedTuple):
    started_at: float
    finished_at: float
    east_m: float
    north_m: float


def take_fixes(
    logger: Logger,
    track: Floats,
    stays: Sequence[LivedStay],
    legs: Sequence[LivedLeg],
    end: float,
    centre: tuple[float, float],
    rng: np.random.Generator,
) -> Fixes:
    """The fixes that a logger takes of a track.

    Args:
        logger: The phone's habits.
        track: Rows of time, east, north and speed, on the map around `centre`.
        stays: When the person is indoors, and where.
        legs: When they travel, and how.
        end: No fix is taken from this instant on.
        centre: Latitude and longitude of the map's origin.
        rng: Decides everything that is random.
    """
    # Separate streams, each read in order of time, so that a change in one week leaves earlier fixes as they were.
    # The order is fixed: the same seed must give the same fixes in every version.
    waking, jitter, errors, spikes, dozing, arriving, cycle, falling_back, freezing = rng.spawn(9)
    indoors = spans_of(stays)
    time_s = regular_times(logger, track[0, TIME], end, indoors, waking, jitter)
    masts = list(_mast_visits(logger, stays, falling_back))
    if logger.doze_interval_s:  # falling back on a mast wakes a dozing phone
        woken = (np.arange(visit.started_at, visit.finished_at, logger.still_interval_s) for visit in masts)
        time_s = np.union1d(time_s, np.concatenate([dozing_times(logger, indoors, dozing), *woken]).round(3))
    if logger.movement_m:
        time_s = on_movement(logger, time_s, track, indoors, arriving)
    time_s = with_signal(logger, time_s[: np.searchsorted(time_s, end)], stays, legs, cycle.random())

    draws = errors.integers(0, len(_NORMAL), (len(time_s), len(_DRAWS)), np.uint16)
    indoor_m = np.array([_indoor_noise_m(logger, stay) for stay in stays], float)
    levels_m = np.append(np.column_stack([np.full(len(stays), logger.noise_m), indoor_m]), logger.noise_m)
    noise_m = np.repeat(levels_m, _counts_between(time_s, indoors.ravel()))
    east_m, north_m, accuracy_m = seen = _observe(time_s, track, noise_m, logger.noise_memory_s, draws)

    luck = spikes.random(len(time_s))
    rows = np.flatnonzero(luck < logger.spike_share)
    luck = luck[rows] / (logger.spike_share or 1)
    length_m, bearing = logger.spike_m * np.exp(0.7 * _NORMAL[draws[rows, _QUALITY]]), 1000 * luck
    east_m[rows] += length_m * np.sin(bearing)
    north_m[rows] += length_m * np.cos(bearing)
    accuracy_m[rows] += length_m * (luck < 0.5)

    for visit in masts:
        first, last = np.searchsorted(time_s, (visit.started_at - 1e-3, visit.finished_at))
        east_m[first:last], north_m[first:last] = visit.east_m, visit.north_m
    for span in _freezes(logger, legs, freezing):
        first, last = np.searchsorted(time_s, span)
        if first:
            seen[:, first:last] = seen[:, first - 1 : first]

    for first in range(0, len(time_s), _CACHED_ROWS):  # metres become degrees in place
        part = seen[:_ACCURACY_M, first : first + _CACHED_ROWS]
        part[:] = on_earth(centre, *part).T
    latitude, longitude = seen[:_ACCURACY_M]
    return Fixes(time_s, latitude, longitude, accuracy_m.round(1) if logger.reports_accuracy else accuracy_m * np.nan)


def _indoor_noise_m(logger: Logger, stay: LivedStay) -> float:
    """The error during a stay. It depends on the position alone, so a building is always as good or as bad."""
    if logger.scatter_share and stream(round(stay.east_m), round(stay.north_m)).random() < logger.scatter_share:
        return logger.scatter_m
    return logger.indoor_noise_m * math.exp(0.5 * math.sin(stay.east_m + 3 * stay.north_m))


def _mast_visits(logger: Logger, stays: Sequence[LivedStay], rng: np.random.Generator) -> Iterator[_MastVisit]:
    for stay in stays if logger.masts_per_day else ():
        now = stay.started_at
        while (start := now + rng.exponential(DAY_S / logger.masts_per_day)) < stay.finished_at:
            now = min(stay.finished_at, start + logger.mast_s * rng.lognormal(0, 0.6))
            mast = stream(round(stay.east_m), round(stay.north_m), "mast", int(rng.integers(2)))
            distance_m, bearing = logger.mast_m * mast.lognormvariate(0, 0.5), mast.uniform(0, math.tau)
            east_m, north_m = distance_m * math.sin(bearing), distance_m * math.cos(bearing)
            yield _MastVisit(start, now, stay.east_m + east_m, stay.north_m + north_m)


def _freezes(logger: Logger, legs: Sequence[LivedLeg], rng: np.random.Generator) -> Iterator[tuple[float, float]]:
    for leg in legs if logger.freeze_share else ():
        if leg.is_ride and rng.random() < logger.freeze_share:
            duration_s, spread = leg.finished_at - leg.started_at, min(logger.freeze_part, 1 - logger.freeze_part) / 2
            frozen_s = duration_s * (logger.freeze_part + rng.uniform(-spread, spread))
            start = leg.started_at + (duration_s - frozen_s) * rng.random()
            yield start, start + frozen_s


def _counts_between(time_s: Floats, edges: Floats) -> Ints:
    """How many of the times lie before the first of the rising edges, between each two, and after the last."""
    return np.diff(np.searchsorted(time_s, edges), prepend=0, append=len(time_s))


def _observe(time_s: Floats, track: Floats, noise_m: Floats, memory_s: float, draws: NDArray[np.uint16]) -> Floats:
    """Rows of east, north and accuracy: where the track is at each time, with an error that drifts."""
    seen, columns = np.empty((3, len(time_s))), np.ascontiguousarray(track.T)
    rows = np.repeat(np.arange(len(track) - 1), _counts_between(time_s, columns[TIME, 1:-1]))
    before_s, drifts = -1e18, np.zeros(len(_DRAWS))
    for first in range(0, len(time_s), _CACHED_ROWS):
        part = slice(first, first + _CACHED_ROWS)
        now, normal = time_s[part], _NORMAL.take(draws[part].T.astype(np.intp, order="C"))
        kept = np.exp(np.diff(now, prepend=before_s) / -memory_s)
        fresh = np.sqrt(1 - kept * kept)
        for draw in (_DRIFT_EAST, _DRIFT_NORTH, _QUALITY):
            normal[draw] *= fresh
            normal[draw, 0] += kept[0] * drifts[draw]
            accumulate(normal[draw], kept, math.inf)
        before_s, drifts = now[-1], normal[:, -1]

        sigma_m = noise_m[part] * np.exp(0.35 * normal[_QUALITY] - 0.15)  # changing reception fattens the tails
        error = normal[_DRIFT_EAST : _DRIFT_NORTH + 1] + _WHITE_SHARE * normal[_WHITE_EAST : _WHITE_NORTH + 1]
        seen[:_ACCURACY_M, part] = _true_positions(now, columns, rows[part]) + sigma_m * error
        seen[_ACCURACY_M, part] = 1 + 1.5 * sigma_m  # phones report the radius that holds two fixes in three
    return seen


def _true_positions(time_s: Floats, columns: Floats, rows: Ints) -> Floats:
    """East and north at times that follow these rows of a track, which is given as its columns."""
    start, end = columns.take(rows, axis=1), columns.take(rows + 1, axis=1)
    share = (time_s - start[TIME]) / (end[TIME] - start[TIME] + 1e-9)
    entry, leave = start[SPEED] + 1e-9, end[SPEED] + 1e-9
    share *= (2 * entry + (leave - entry) * share) / (entry + leave)
    positions: Floats = start[EAST : NORTH + 1] + share * (end[EAST : NORTH + 1] - start[EAST : NORTH + 1])
    return positions
