"""The errors and silences of phones, added to made-up tracks and to real recordings."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

from mobsim.model.geodesy import MEAN_RADIUS_M
from mobsim.support.compiled import Flags, Floats, Ints
from mobsim.training.modes_rides import Positions, draw, pick, wander

# fmt: off
INTERVALS_S = {1: .08, 2: .14, 3: .05, 5: .16, 10: .2, 15: .06, 20: .04, 30: .07, 60: .05, 120: .02,
               300: .03, 600: .05, 1200: .05}
# fmt: on
SPARSE_INTERVALS_S = {300: 0.25, 600: 0.35, 900: 0.1, 1200: 0.3}
_DUTY_CYCLE_SHARE = 0.05
_DUTY_ON_S, _DUTY_PERIOD_S = 60, 660


class Track(NamedTuple):
    """Where someone truly was: each second while travelling, and less often in a stay."""

    time_s: Floats
    positions: Positions
    in_stay: Flags
    on_foot: Flags
    underground: Flags


def record_plainly(rng: Generator, track: Track, interval_s: int) -> tuple[Ints, Positions]:
    """The rows of a track that a simple simulator's logger reports, and the positions that it gives."""
    rows = _ticks(rng, track.time_s, interval_s)
    return rows, track.positions[rows] + _error(rng, rows, draw(rng, (2, 22)), draw(rng, (0.1, 12)))


def record_realistically(rng: Generator, track: Track, interval_s: int) -> tuple[Ints, Positions]:
    """The rows of a track that a real phone or logger reports, and the positions that it gives."""
    rows = _ticks(rng, track.time_s, interval_s)
    along, count = rows.astype(float), len(rows)
    # A position is a little older than its timestamp. One from Wi-Fi sticks, and then catches up.
    age_s = rng.random(count) * (draw(rng, (3, 30)) if rng.random() < 0.15 else draw(rng, (0.05, 1.5)))
    seen: Positions = np.interp(np.maximum.accumulate(track.time_s[rows] - age_s), track.time_s, track.positions)

    reception = wander(rng, along, draw(rng, (40, 300)))
    error = _error(rng, along, draw(rng, (0.3, 6) if rng.random() < 0.8 else (5, 25)), draw(rng, (1.5, 16)))
    # Receivers hold a course well at speed, and drift most among buildings at a walk.
    error *= np.exp(rng.uniform(0, 0.6) * reception) * np.where(track.on_foot[rows], rng.uniform(1, 1.6), 1)
    error *= np.where(rng.random(count) < draw(rng, (3e-4, 0.03)), rng.uniform(3, 15, count), 1)
    is_reflected = wander(rng, along, draw(rng, (10, 60))) > rng.uniform(1.7, 4)
    error += is_reflected * draw(rng, (20, 250)) * drift(rng, along, 60)
    lost = reception > rng.uniform(1.3, 4)
    if rng.random() < 0.3:  # outages of minutes, in any vehicle
        lost |= wander(rng, along, draw(rng, (200, 700))) > rng.uniform(0.9, 1.8)

    if rng.random() < 0.5:  # after a stay indoors the first fixes come late, and close in from far off
        stay_ends = np.flatnonzero(track.in_stay[:-1] & ~track.in_stay[1:])
        trip = np.searchsorted(stay_ends, rows, "left") - 1
        since_s = track.time_s[rows] - (track.time_s[stay_ends] + rng.exponential(50, len(stay_ends)))[trip]
        off_m = np.exp(rng.normal(4.3, 1.3, len(stay_ends)) + 2j * np.pi * rng.random(len(stay_ends)))
        error += off_m[trip] * np.exp(-np.abs(since_s) / draw(rng, (4, 40))) * ~track.in_stay[rows]
        lost |= (since_s < 0) & ~track.in_stay[rows]

    in_tunnel = track.underground[rows] & (wander(rng, along, draw(rng, (150, 1500))) > rng.uniform(-2.5, 0.5))
    habit = rng.choice(["silent", "hears stations", "repeats stations"], p=[0.4, 0.3, 0.3])
    if habit != "silent":
        error += in_tunnel * _error(rng, along, 1, draw(rng, (5, 80)))
        in_tunnel &= np.abs(np.gradient(track.positions))[rows] > 1
    if habit == "repeats stations":
        last_heard = np.maximum.accumulate(np.arange(count) * ~in_tunnel)
        seen = (seen + error)[last_heard] + in_tunnel * _error(rng, along, rng.choice([0, 5]), 0)
    else:
        seen, lost = seen + error, lost | in_tunnel

    if rng.random() < 0.25:  # reports only after moving some way
        travelled_m = np.cumsum(np.abs(np.diff(track.positions, prepend=0)))[rows]
        has_moved = np.diff(travelled_m // draw(rng, (3, 50)), prepend=-1) > 0
        lost |= ~has_moved & (np.diff(track.time_s[rows] // 240, prepend=-1) == 0)
    return rows[~lost], seen[~lost]


def degraded(rng: Generator, fixes: pl.DataFrame) -> pl.DataFrame:
    """One person's real fixes, as a slower and noisier logger would have taken them."""
    time_s = fixes["tracked_at"].dt.epoch("ms").to_numpy() / 1000
    rows = _ticks(rng, time_s, pick(rng, INTERVALS_S))
    fixes = fixes[rows]
    recorded_s = np.cumsum(np.minimum(np.diff(time_s[rows], prepend=0), 600))
    error = _error(rng, recorded_s, draw(rng, (0.3, 12)), draw(rng, (0.5, 12))) * np.degrees(1 / MEAN_RADIUS_M)
    error *= fixes["latitude"].diff().ne_missing(0).to_numpy()  # a repeated position stays one, below
    east = error.real / np.cos(np.radians(fixes["latitude"].to_numpy()))
    return fixes.with_columns(
        pl.when(pl.Series(error != 0)).then(pl.col(name) + pl.Series(shift)).forward_fill().alias(name)
        for name, shift in (("latitude", error.imag), ("longitude", east))
    )


def drift(rng: Generator, time_s: Floats, memory_s: float) -> Positions:
    """An error of about a metre along each axis, which forgets itself over `memory_s`."""
    return wander(rng, time_s, memory_s) + 1j * wander(rng, time_s, memory_s)


def _ticks(rng: Generator, time_s: Floats, interval_s: int) -> Ints:
    """The rows at which a logger takes a fix. The first is always one."""
    ticks = np.arange(time_s[0], time_s[-1], interval_s)
    ticks += np.floor(rng.random(len(ticks)) * (1 + interval_s * rng.choice([0, 0.5])))
    if interval_s <= 10 and rng.random() < _DUTY_CYCLE_SHARE:
        ticks = ticks[ticks % _DUTY_PERIOD_S < _DUTY_ON_S]
    rows = np.append(0, np.searchsorted(time_s[:-1], ticks))
    return rows[np.diff(rows, prepend=-1) > 0]


def _error(rng: Generator, time_s: Floats | Ints, white_m: float, drifting_m: float) -> Positions:
    white: Positions = rng.standard_normal(2 * len(time_s)).view(complex)
    return white_m * white + drifting_m * drift(rng, time_s.astype(float), draw(rng, (15, 150)))
