"""Generated recordings to train on: made-up trips in made-up towns, and weeks of the scenario simulator."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

from mobsim.engine.diary.modes.tram_towns import FARTHEST_KM
from mobsim.simulate import PRESETS, parse_scenario, simulate_person
from mobsim.simulate.fixes import Fixes
from mobsim.simulate.geography import on_earth
from mobsim.simulate.person import fixes_table
from mobsim.simulate.samples import SAMPLE_START_S
from mobsim.training.modes_examples import LabelledFixes, ModeTimeline, class_of, timeline_of_legs
from mobsim.training.modes_phones import (
    INTERVALS_S,
    SPARSE_INTERVALS_S,
    Track,
    drift,
    record_plainly,
    record_realistically,
)
from mobsim.training.modes_rides import PLAIN, REAL, Positions, draw, pick, ride

TRIPS_PER_MADE_UP_PERSON, TRIPS_PER_SIMULATED_PERSON = 8, 22
_MAIN_MODES = {"walk": 0.14, "bike": 0.19, "car": 0.33, "bus": 0.18, "train": 0.148, "ferry": 0.007, "plane": 0.005}
_CONNECTIONS = {"bus": 0.5, "train": 0.27, "bike": 0.15, "car": 0.08}
_SLOW_ENDS = {"car": ("side street", 0.65), "bike": ("yard", 0.3)}  # and how often each end has one
_TRAMS_IN_THE_CENTRE = 0.78  # of rides by bus or tram
_PROFILES = {"transit_commuter": 0.5, "car_commuter": 0.25, "bike_commuter": 0.15, "student": 0.1}
_PLAIN_SHARE = 0.22
_CUT_SHORT_SHARE = 0.15  # of legs, as by a late first fix or a gap
_ERRAND_SHARE = 0.2  # of stays: these are brief, and the way on is mostly by the same mode
_STAY_STEP_S = 30
_WITH_TRAMS, _WITHOUT_TRAMS = (47.37, 8.55), (44.0, -98.0)


class _Town(NamedTuple):
    is_plain: bool  # drawn as simple simulators do
    congestion: float  # the share of its streets that is jammed
    tram_share: float  # of the rides by bus or tram in the part of the town where a trip starts


class _Stage(NamedTuple):
    mode: str | None  # None for a stay
    positions: Positions
    underground: bool = False


def made_up_person(rng: Generator) -> Iterator[LabelledFixes]:
    """A few trips in a town of their own, recorded twice: by a logger of any rate, and by a sparse one."""
    has_trams, is_plain = rng.random() < 0.55, rng.random() < _PLAIN_SHARE
    home = 1000 * draw(rng, (1.5, FARTHEST_KM)) * np.exp(2j * np.pi * rng.random())
    congestion = rng.choice([0, 0.08, 0.2, 0.35], p=[0.35, 0.35, 0.22, 0.08] if has_trams else [0.25] * 4)

    stages: list[_Stage] = []
    mode, here = None, home
    for _ in range(TRIPS_PER_MADE_UP_PERSON):
        tram_share = np.interp(abs(here) / 1000, (5, 0.8 * FARTHEST_KM), (_TRAMS_IN_THE_CENTRE * has_trams, 0))
        town = _Town(True, 0.0, 0.0) if is_plain else _Town(False, congestion, float(tram_share))
        is_errand = rng.random() < _ERRAND_SHARE
        if not (mode and is_errand and rng.random() < 0.7):
            mode = pick(rng, _MAIN_MODES)
            if mode == "car" and rng.random() < town.tram_share / 2:  # few drive in the centre of such a town
                mode = "bus"
        stages.append(_stay(here, draw(rng, (400, 1200) if is_errand else (2400, 7000))))
        trip = list(_trip(rng, mode, town))
        # Each trip heads for home, so that most stay in the town.
        turn = np.exp(1j * (np.angle(home - here) - np.angle(sum(stage.positions[-1] for stage in trip))))
        for stage in trip:
            stages.append(stage._replace(positions=here + stage.positions * turn))
            here = stages[-1].positions[-1]
    stages.append(_stay(here, 2400))

    sizes = [len(stage.positions) for stage in stages]
    label = np.array([class_of(stage.mode) for stage in stages])
    in_stay = np.repeat(label < 0, sizes)
    track = Track(
        SAMPLE_START_S + np.cumsum(np.where(in_stay, _STAY_STEP_S, 1)),
        np.concatenate([stage.positions for stage in stages]),
        in_stay,
        np.repeat([stage.mode in ("walk", None) for stage in stages], sizes),
        np.repeat([stage.underground for stage in stages], sizes),
    )
    timeline = ModeTimeline(track.time_s[np.cumsum([0, *sizes[:-1]])], label)
    for intervals_s in (INTERVALS_S, SPARSE_INTERVALS_S):
        rows, seen = (record_plainly if is_plain else record_realistically)(rng, track, pick(rng, intervals_s))
        degrees = on_earth(_WITH_TRAMS if has_trams else _WITHOUT_TRAMS, seen.real, seen.imag)
        fixes = Fixes(track.time_s[rows], degrees[:, 0], degrees[:, 1], np.full(len(rows), 10.0))
        yield LabelledFixes(fixes_table("made-up", fixes), timeline)


def _stay(where: complex, duration_s: float) -> _Stage:
    return _Stage(None, np.full(int(duration_s / _STAY_STEP_S), where))


def _trip(rng: Generator, mode: str, town: _Town) -> Iterator[_Stage]:
    """The stages from door to door, each starting at the origin."""
    styles = PLAIN if town.is_plain else REAL

    def leg(mode: str, length_m: float | None = None) -> _Stage:
        mode = "tram" if mode == "bus" and rng.random() < town.tram_share else mode if mode in styles else "bus"
        style = styles[mode][0] if length_m else pick(rng, {style: style.share for style in styles[mode]})
        positions = ride(rng, style, town.congestion, length_m)
        if not town.is_plain and rng.random() < _CUT_SHORT_SHARE:
            count = len(positions)
            positions = positions[int(count * rng.uniform(0, 0.4)) : int(count * rng.uniform(0.6, 1))]
        if rng.random() < style.and_back:
            positions = np.concatenate([positions[: len(positions) // 2], positions[len(positions) // 2 :: -1]])
        return _Stage(mode, positions - positions[0], rng.random() < style.underground)

    def walk(shortest_m: float, longest_m: float) -> _Stage:
        return leg("walk", draw(rng, (shortest_m, longest_m)))

    def wait(underground: bool = False) -> _Stage:
        seconds = np.arange(draw(rng, (30, 600)))
        return _Stage("walk", (not town.is_plain) * draw(rng, (0.5, 8)) * drift(rng, seconds, 30), underground)

    is_taxi = mode == "car" and rng.random() < 0.05 + 1.4 * town.congestion
    if mode in ("walk", "bike", "car") and not is_taxi:
        walks = {"walk": 0.0, "bike": 0.15, "car": 0.25}[mode]
        stages = [leg(mode)]
        if mode in _SLOW_ENDS and not town.is_plain:
            way, share = _SLOW_ENDS[mode]
            start, end = ([leg(way)] if rng.random() < share else [] for _ in range(2))
            stages = [*start, *stages, *end]
        if rng.random() < walks:
            yield walk(40, 600)
        yield from (stage._replace(mode=mode) for stage in stages)
        if rng.random() < walks:
            yield walk(40, 600)
        return
    rides = [mode]
    if rng.random() < 0.3:
        rides.append(pick(rng, _CONNECTIONS))
        rng.shuffle(rides)
    # A recording often lacks the walks: the logger was switched on at the stop, or is slow to find itself.
    heard = 0.9 if town.is_plain and mode == "train" else 0.65
    for number, mode in enumerate(rides):
        aboard = leg(mode)
        if rng.random() < (0.8 if number else heard):
            yield walk(50, 500) if number else walk(100, 1100)
            if rng.random() < 0.8:
                yield wait(aboard.underground and rng.random() < 0.7)
        elif number:
            yield wait()
        yield aboard
    if rng.random() < heard:
        yield walk(100, 1100)


def simulated_person(rng: Generator) -> LabelledFixes:
    """A week of the scenario simulator, through one of its phones."""
    interval_s = pick(rng, INTERVALS_S)
    logger = {"moving_interval_s": interval_s, "still_interval_s": max(interval_s, 240), "noise_m": draw(rng, (2, 18))}
    has_trams = rng.random() < 0.66
    values = {
        "seed": int(rng.integers(2**31)),
        "weeks": 1,
        "location": _WITH_TRAMS if has_trams else _WITHOUT_TRAMS,
        "logger": str(rng.choice(list(PRESETS))) if rng.random() < 0.4 else logger,
        "people": [{"name": "simulated", "profile": pick(rng, _PROFILES)}],
    }
    fixes, truth = simulate_person(parse_scenario(values), "simulated")
    legs = truth["triplegs"].with_columns(pl.col("mode").replace({} if has_trams else {"tram": "bus"}))
    return LabelledFixes(fixes, timeline_of_legs(legs))
