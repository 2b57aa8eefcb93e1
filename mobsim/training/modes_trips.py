"""Labelled recordings to train on: made-up trips, the simulator's, and real ones as worse loggers would see them."""

from collections.abc import Iterator
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.random import Generator

from mobsim.model.geodesy import MEAN_RADIUS_M
from mobsim.simulate import Logger, sample_travel
from mobsim.simulate.fixes import Fixes
from mobsim.simulate.geography import on_earth
from mobsim.simulate.person import fixes_table
from mobsim.support.compiled import Flags, Floats, Ints
from mobsim.training.modes_rides import PLAIN, REAL, RUN, Positions, draw, ride, wander

TRIPS_PER_PERSON = 8
_MAIN_MODES = {"walk": 0.14, "bike": 0.2, "car": 0.305, "bus": 0.18, "tram": 0.04, "train": 0.13, "plane": 0.005}
_SIMULATED_MODES = {"walk": 0.08, "bike": 0.14, "car": 0.3, "bus": 0.235, "tram": 0.14, "train": 0.1, "plane": 0.005}
_INTERVALS_S = {1: 0.1, 2: 0.14, 3: 0.07, 5: 0.19, 10: 0.2, 15: 0.07, 20: 0.05, 30: 0.09, 60: 0.06, 120: 0.03}
_PLAIN_SHARE = 0.28
_CUT_SHORT_SHARE = 0.15  # of legs, as by a late first fix or a gap
_ERRAND_SHARE = 0.2  # of stays: these are brief, and the way on is mostly by the same mode
_STAY_S = 400
_START_S = 1_704_100_000.0
_CENTRE = (45.0, 10.0)

_Choice = TypeVar("_Choice")


class _Stage(NamedTuple):
    mode: str | None
    positions: Positions
    underground: bool = False
    stretch: float = 1  # seconds for each position: a long stay needs few fixes


def made_up_person(rng: Generator) -> pl.DataFrame:
    """A few trips in a town of their own, with a logger of their own."""
    is_plain = rng.random() < _PLAIN_SHARE
    congestion = 0.0 if is_plain else rng.choice([0, 0.08, 0.2, 0.35])
    stages: list[_Stage] = []
    mode = None
    for _ in range(TRIPS_PER_PERSON):
        is_errand = rng.random() < _ERRAND_SHARE
        if not (mode and is_errand and rng.random() < 0.7):
            mode = _pick(rng, _MAIN_MODES)
            if mode == "car" and rng.random() < congestion:  # crowded cities take the bus
                mode = "bus"
        stay = _Stage(None, np.zeros(_STAY_S, complex), stretch=rng.uniform(1, 3) if is_errand else 4)
        stages += [stay, *_trip(rng, mode, is_plain, congestion)]
    seconds = [len(stage.positions) for stage in stages]
    starts = np.cumsum([0, *(stage.positions[-1] for stage in stages[:-1])])
    track = np.concatenate([stage.positions + start for stage, start in zip(stages, starts, strict=True)])
    stage_of = np.repeat(np.arange(len(stages)), seconds)
    if is_plain:
        time_s = _ticks(rng, len(track))
        seen = track[time_s] + _error(rng, time_s, draw(rng, (2, 22)), draw(rng, (0.1, 12)))
    else:
        on_foot = np.array([stage.mode in ("walk", None) for stage in stages])[stage_of]
        time_s, seen = _log(rng, track, on_foot, np.array([stage.underground for stage in stages])[stage_of])
    degrees = on_earth(_CENTRE, seen.real, seen.imag)
    clock_s = _START_S + np.cumsum(np.array([stage.stretch for stage in stages])[stage_of])[time_s]
    fixes = fixes_table("made-up", Fixes(clock_s, degrees[:, 0], degrees[:, 1], np.full(len(time_s), 10.0)))
    return fixes.with_columns(pl.Series("mode", [stage.mode for stage in stages], pl.String).gather(stage_of[time_s]))


def _trip(rng: Generator, mode: str, is_plain: bool, congestion: float) -> Iterator[_Stage]:
    styles = PLAIN if is_plain else REAL

    def leg(mode: str, length_m: float | None = None) -> _Stage:
        mode = mode if mode in styles else "bus"
        style = styles[mode][0] if length_m else _pick(rng, {style: style.share for style in styles[mode]})
        positions = ride(rng, style, congestion, length_m)
        if not is_plain and rng.random() < _CUT_SHORT_SHARE:
            count = len(positions)
            positions = positions[int(count * rng.uniform(0, 0.4)) : int(count * rng.uniform(0.6, 1))]
        if style is RUN and rng.random() < 0.7:  # and back
            positions = np.concatenate([positions[: len(positions) // 2], positions[len(positions) // 2 :: -1]])
        return _Stage(mode, positions - positions[0], rng.random() < style.underground)

    def wait() -> _Stage:
        seconds = np.arange(draw(rng, (30, 700)))
        return _Stage("walk", (not is_plain) * draw(rng, (0.5, 8)) * _drift(rng, seconds, 30))

    is_taxi = mode == "car" and rng.random() < congestion
    if mode in ("walk", "bike", "car") and not is_taxi:
        walks = {"walk": 0.0, "bike": 0.15, "car": 0.25}[mode]
        if rng.random() < walks:
            yield leg("walk", draw(rng, (40, 600)))
        yield leg(mode)
        if rng.random() < walks:
            yield leg("walk", draw(rng, (40, 600)))
        return
    rides = [mode]
    if rng.random() < 0.3:
        rides.append(_pick(rng, {"bus": 0.45, "train": 0.25, "tram": 0.08, "bike": 0.14, "car": 0.08}))
        rng.shuffle(rides)
    # A recording often lacks the walks: the logger was switched on at the stop, or is slow to find itself.
    heard = 0.9 if is_plain and mode == "train" else 0.77
    for number, mode in enumerate(rides):
        if rng.random() < (0.8 if number else heard):
            yield leg("walk", draw(rng, (50, 500) if number else (100, 1100)))
            if rng.random() < 0.8:
                yield wait()
        elif number:
            yield wait()
        yield leg(mode)
    if rng.random() < heard:
        yield leg("walk", draw(rng, (100, 1100)))


def _log(rng: Generator, track: Positions, on_foot: Flags, underground: Flags) -> tuple[Ints, Positions]:
    """What a real phone or logger makes of a track."""
    time_s = _ticks(rng, len(track))
    reception = wander(rng, time_s.astype(float), draw(rng, (40, 300)))
    error = _error(rng, time_s, draw(rng, (0.3, 6) if rng.random() < 0.8 else (5, 25)), draw(rng, (1.5, 16)))
    # Receivers hold a course well at speed, and drift most among buildings at a walk.
    error *= np.exp(rng.uniform(0, 0.6) * reception) * np.where(on_foot[time_s], rng.uniform(1, 1.6), 1)
    error *= np.where(rng.random(len(time_s)) < draw(rng, (1e-4, 0.02)), 8, 1)
    seen = track[time_s] + error

    lost = reception > rng.uniform(1.3, 4)
    in_tunnel = wander(rng, time_s.astype(float), draw(rng, (60, 600))) > rng.uniform(-2, 0.7)
    if rng.random() < 0.6:  # stations are heard, roughly
        in_tunnel &= np.abs(np.gradient(track))[time_s] > 1
        seen += underground[time_s] * _error(rng, time_s, 1, draw(rng, (5, 80)))
    lost |= underground[time_s] & in_tunnel
    if rng.random() < 0.25:  # reports only after moving some way
        travelled_m = np.cumsum(np.abs(np.diff(track, prepend=0)))[time_s]
        lost |= (np.diff(travelled_m // draw(rng, (3, 50)), prepend=-1) == 0) & (
            np.diff(time_s // 240, prepend=-1) == 0
        )
    return time_s[~lost], seen[~lost]


def simulated_person(rng: Generator) -> pl.DataFrame:
    """One trip of the scenario simulator."""
    mode = _pick(rng, _SIMULATED_MODES)
    logger = Logger(moving_interval_s=_pick(rng, _INTERVALS_S), noise_m=draw(rng, (2, 18)))
    length_m = draw(rng, REAL[mode][0].length_m) * (1.6 if mode in ("car", "train") else 1)
    return sample_travel(mode, length_m, int(rng.integers(2**31)), logger, door_to_door=rng.random() < 0.75)


def degraded(rng: Generator, fixes: pl.DataFrame) -> pl.DataFrame:
    """One person's real fixes, as a slower and noisier logger would have taken them."""
    time_s = fixes["tracked_at"].dt.epoch("ms").to_numpy() / 1000
    interval_s = _pick(rng, _INTERVALS_S)
    kept = np.diff((time_s + rng.uniform(0, interval_s)) // interval_s, prepend=0) > 0
    fixes = fixes.filter(kept)
    recorded_s = np.cumsum(np.minimum(np.diff(time_s[kept], prepend=0), 600))
    error = _error(rng, recorded_s, draw(rng, (0.3, 12)), draw(rng, (0.5, 12))) * np.degrees(1 / MEAN_RADIUS_M)
    error *= fixes["latitude"].diff().ne_missing(0).to_numpy()  # a repeated position stays one, below
    east = error.real / np.cos(np.radians(fixes["latitude"].to_numpy()))
    return fixes.with_columns(
        pl.when(pl.Series(error != 0)).then(pl.col(name) + pl.Series(shift)).forward_fill().alias(name)
        for name, shift in (("latitude", error.imag), ("longitude", east))
    )


def _ticks(rng: Generator, seconds: int) -> Ints:
    interval_s = _pick(rng, _INTERVALS_S)
    ticks = np.arange(0, seconds - interval_s, interval_s)
    return ticks + rng.integers(0, 1 + int(interval_s * rng.choice([0, 0.5])), len(ticks))


def _error(rng: Generator, time_s: Floats | Ints, white_m: float, drifting_m: float) -> Positions:
    white: Positions = rng.standard_normal(2 * len(time_s)).view(complex)
    return white_m * white + drifting_m * _drift(rng, time_s.astype(float), draw(rng, (15, 150)))


def _drift(rng: Generator, time_s: Floats, memory_s: float) -> Positions:
    return wander(rng, time_s, memory_s) + 1j * wander(rng, time_s, memory_s)


def _pick(rng: Generator, shares: dict[_Choice, float]) -> _Choice:
    return list(shares)[rng.choice(len(shares), p=list(shares.values()))]
