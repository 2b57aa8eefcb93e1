"""Loggers: when they take a fix, and how wrong it is."""

import math
from statistics import NormalDist
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from mobsim.model.weeks import DAY_S
from mobsim.settings.section import Section
from mobsim.simulate.diary import Stay
from mobsim.simulate.fields import Share, chosen, listed, or_text
from mobsim.simulate.ground import on_earth
from mobsim.simulate.motion import EAST, NORTH, SPEED, TIME
from mobsim.support.compiled import Floats, kernel

PRESETS: dict[str, dict[str, float]] = {
    "standard": {},
    "dense": {"moving_interval_s": 3, "still_interval_s": 30},
    "sleeping": {"sleep_after_s": 180, "still_interval_s": 60},
    "sparse": {"moving_interval_s": 900, "still_interval_s": 900, "noise_m": 12, "indoor_noise_m": 20},
    "noisy": {"noise_m": 15, "indoor_noise_m": 35, "spike_share": 0.01},
}
_JITTER = 0.2  # of an interval
_WHITE_SHARE = 0.25  # error that is new with each fix, relative to the error that drifts
_MOVING_SHARE = 0.055  # of a usual day
_CACHED_ROWS = 8192  # arrays this short stay in the processor's cache
# Looking up a quantile is several times as fast as drawing a normal number.
_NORMAL = np.array([NormalDist().inv_cdf((rank + 0.5) / 4096) for rank in range(4096)])


class Logger(Section):
    preset: Annotated[str, listed(PRESETS)] = "standard"
    """Gives the keys that are left out."""
    moving_interval_s: float = Field(10, ge=0.2, le=DAY_S)
    """Time between fixes during a trip."""
    still_interval_s: float = Field(120, ge=0.2, le=DAY_S)
    """Time between fixes at a place."""
    sleep_after_s: float | None = Field(None, ge=0)
    """After this long at a place, the logger is silent until the next trip."""
    wake_delay_s: float = Field(30, ge=0, le=3600)
    """How far into a trip a sleeping logger wakes, on average."""
    noise_m: float = Field(4, ge=0, le=1000)
    """Standard deviation of the error outdoors, along each axis."""
    indoor_noise_m: float = Field(12, ge=0, le=1000)
    """The same in a usual building. Some are better, and some worse."""
    noise_memory_s: float = Field(60, gt=0)
    """How long an error takes to drift away."""
    spike_share: Share = 0.001
    """Share of fixes that are far off. Half of them admit it in their accuracy."""
    spike_m: float = Field(500, ge=0, le=100_000)
    """Median length of a spike."""

    @model_validator(mode="before")
    @classmethod
    def _from_preset(cls, given: Any) -> Any:
        if isinstance(given, dict) and "preset" in given:
            preset = chosen(given["preset"], PRESETS)
            return {**PRESETS[preset], **given, "preset": preset}
        return given

    @property
    def fixes_per_week(self) -> float:
        """Roughly."""
        still_share = 1 - _MOVING_SHARE if self.sleep_after_s is None else min(1.0, 4 * self.sleep_after_s / DAY_S)
        return 7 * DAY_S * (_MOVING_SHARE / self.moving_interval_s + still_share / self.still_interval_s)


LoggerOrPreset = Annotated[
    Logger, BeforeValidator(or_text("preset"), json_schema_input_type=Logger | Annotated[str, listed(PRESETS)])
]


class Fixes(NamedTuple):
    time_s: Floats
    latitude: Floats
    longitude: Floats
    accuracy_m: Floats

    def take(self, rows: Any) -> "Fixes":
        return Fixes(*(column[rows] for column in self))

    def joined(self, *others: "Fixes") -> "Fixes":
        """All the fixes, in order of time."""
        fixes = Fixes(*map(np.concatenate, zip(self, *others, strict=True)))
        return fixes.take(np.unique(fixes.time_s, return_index=True)[1])


def record(
    logger: Logger, track: Floats, stays: list[Stay], end: float, centre: tuple[float, float], rng: np.random.Generator
) -> Fixes:
    """What a logger makes of a track until `end`. It is indoors during `stays`."""
    # Separate streams, so that a change in one week leaves the fixes of earlier weeks as they were.
    waking, jitter, errors, spikes = rng.spawn(4)
    indoors = np.array([stay[:2] for stay in stays]).reshape(-1, 2)
    time_s = _fix_times(logger, track[0, TIME], end, indoors, waking, jitter)
    building = np.array([math.exp(0.5 * math.sin(stay.east_m + 3 * stay.north_m)) for stay in stays])
    east_m, north_m, accuracy_m = seen = np.empty((3, len(time_s)))
    dice = errors.integers(0, len(_NORMAL), (len(time_s), 5), np.uint16)
    indoor_m = logger.indoor_noise_m * building
    _observe(time_s, track, indoors, indoor_m, logger.noise_m, logger.noise_memory_s, _NORMAL, dice, seen)

    luck = spikes.random(len(time_s))
    rows = np.flatnonzero(luck < logger.spike_share)
    luck = luck[rows] / (logger.spike_share or 1)
    length_m, bearing = logger.spike_m * np.exp(0.7 * _NORMAL[dice[rows, 4]]), 1000 * luck
    east_m[rows] += length_m * np.sin(bearing)
    north_m[rows] += length_m * np.cos(bearing)
    accuracy_m[rows] += length_m * (luck < 0.5)
    for first in range(0, len(time_s), _CACHED_ROWS):  # metres become degrees in place
        part = seen[:2, first : first + _CACHED_ROWS]
        part[:] = on_earth(centre, *part).T
    return Fixes(time_s, seen[0], seen[1], accuracy_m.round(1))


def _fix_times(
    logger: Logger, start: float, end: float, indoors: Floats, waking: np.random.Generator, jitter: np.random.Generator
) -> Floats:
    """A clock ticks once for each fix, at a rate that depends on what the person is doing."""
    arrivals, departures = indoors.T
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


@kernel
def _observe(
    time_s: Floats,
    track: Floats,
    indoors: Floats,
    indoor_m: Floats,
    outdoor_m: float,
    memory_s: float,
    normal: Floats,
    dice: Any,
    seen: Floats,
) -> None:
    row, stay, before, drift_east, drift_north, quality = 0, 0, -1e18, 0.0, 0.0, 0.0
    for i in range(len(time_s)):
        now = time_s[i]
        while row < len(track) - 2 and track[row + 1, TIME] <= now:
            row += 1
        while stay < len(indoors) and indoors[stay, 1] <= now:
            stay += 1
        part = (now - track[row, TIME]) / (track[row + 1, TIME] - track[row, TIME] + 1e-9)
        entry, leave = track[row, SPEED] + 1e-9, track[row + 1, SPEED] + 1e-9
        part *= (2 * entry + (leave - entry) * part) / (entry + leave)

        kept = math.exp((before - now) / memory_s)
        fresh = math.sqrt(1 - kept * kept)
        before = now
        drift_east = kept * drift_east + fresh * normal[dice[i, 0]]
        drift_north = kept * drift_north + fresh * normal[dice[i, 1]]
        quality = kept * quality + fresh * normal[dice[i, 4]]  # reception comes and goes, which fattens the tails
        is_indoors = stay < len(indoors) and indoors[stay, 0] <= now
        sigma_m = (indoor_m[stay] if is_indoors else outdoor_m) * math.exp(0.35 * quality - 0.15)
        east = track[row, EAST] + part * (track[row + 1, EAST] - track[row, EAST])
        north = track[row, NORTH] + part * (track[row + 1, NORTH] - track[row, NORTH])
        seen[0, i] = east + sigma_m * (drift_east + _WHITE_SHARE * normal[dice[i, 2]])
        seen[1, i] = north + sigma_m * (drift_north + _WHITE_SHARE * normal[dice[i, 3]])
        seen[2, i] = 1 + 1.5 * sigma_m  # phones report the radius that holds two fixes in three
