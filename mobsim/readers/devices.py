"""One track from several devices. Where they overlap, the one that travels is the person.

Each local week is settled from its own fixes and a memory of the weeks before it, never from later ones. So a store,
which sees one week at a time, keeps the same fixes as a run.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.model.tables import HAS_POSITION
from mobsim.model.weeks import DAY_US, week_at
from mobsim.readers.apart import are_apart
from mobsim.readers.zones import zone_at_start
from mobsim.settings import Settings
from mobsim.support.compiled import Flags, Floats, Ints
from mobsim.support.errors import InputError

_IN_USE_US = 14 * DAY_US  # a device that is silent for less has not been replaced
_DEGREE_M = 111_000
_TRAVEL_STEP_M = 400  # a device at rest scatters by less
_WILD_SHARE = 0.02


class DeviceUse(NamedTuple):
    """What earlier weeks told of a device."""

    first_us: int
    last_us: int
    led_us: int = 0  # the start of the last week in which it ranked first
    left_behind: bool = False  # it lay still for a week while another travelled, and has not moved since


class DeviceHistory(NamedTuple):
    """A person's zone and devices as of their last processed week."""

    zone: str | None = None
    devices: Mapping[str, DeviceUse] = {}


class DeviceChoice(NamedTuple):
    keep: Flags  # by fix
    uses: Mapping[str, DeviceUse]  # for later weeks


NO_HISTORY = DeviceHistory()


def choose_devices(user_id: str, fixes: pl.DataFrame, settings: Settings, past: DeviceHistory) -> DeviceChoice:
    """Where devices overlap, keep the fixes of the one that travels. `fixes` are one person's, in rising time.

    Fixes that name no device are always kept, as are those at (0, 0), which the engine drops.
    """
    if settings.reading.device is not None:
        return DeviceChoice((fixes["device"] == settings.reading.device).fill_null(True).to_numpy(), past.devices)
    keep, uses = np.ones(len(fixes), bool), past.devices
    named = fixes.with_row_index().filter(pl.col("device").is_not_null() & HAS_POSITION)
    zone = past.zone or settings.time.zone or zone_at_start(fixes)
    for start_us, week in _weeks(named, zone):
        devices = {name: own for (name,), own in week.partition_by("device", as_dict=True).items()}
        if len(devices) > settings.reading.max_devices_at_once:
            raise InputError(
                f"{user_id} has {len(devices)} devices in one week. If each is a person, name their column with"
                " --set reading.user_column=NAME; if not, raise reading.max_devices_at_once."
            )
        uses = _settle_week(start_us, devices, uses, keep)
    return DeviceChoice(keep, uses)


def travel_apart(fixes: pl.DataFrame) -> bool:
    """Whether, on most days of travel, two devices travel and are apart. One person's would not be."""
    named = fixes.filter(pl.col("device").is_not_null() & HAS_POSITION).sort("tracked_at")
    verdicts = []
    for _, day in named.group_by(pl.col("tracked_at") // DAY_US):
        if travelling := [own for own in day.partition_by("device") if _travel(own)]:
            verdicts.append(any(are_apart(*pair) for pair in pairwise(travelling)))
    return 2 * sum(verdicts) > len(verdicts)


def _weeks(fixes: pl.DataFrame, zone: str) -> Iterator[tuple[int, pl.DataFrame]]:
    micros, start = fixes["tracked_at"].to_numpy(), 0
    while start < len(micros):
        week = week_at(int(micros[start]) // 10**6, zone)
        stop = int(np.searchsorted(micros, round(week.end * 1e6)))
        yield round(week.start * 1e6), fixes[start:stop]
        start = stop


def _settle_week(
    start_us: int, week: dict[str, pl.DataFrame], before: Mapping[str, DeviceUse], keep: Flags
) -> dict[str, DeviceUse]:
    """Clears the flags of the fixes that a device of higher rank overrules."""
    uses = {name: use for name, use in before.items() if use.last_us >= start_us - _IN_USE_US}
    reports = {name: np.array([use.last_us]) for name, use in uses.items()}
    for name, own in week.items():
        micros = own["tracked_at"].to_numpy()
        reports[name] = np.concatenate([reports.get(name, micros[:0]), micros])
        uses[name] = uses.get(name, DeviceUse(int(micros[0]), 0))._replace(last_us=int(micros[-1]))

    travel = {name: _travel(week[name]) if name in week else 0 for name in uses}
    rank = {
        name: (travel[name], not use.left_behind, use.led_us, len(reports[name]), name) for name, use in uses.items()
    }
    ranked = sorted(rank, key=rank.__getitem__, reverse=True)
    leader = ranked[0]
    for name, own in week.items():
        index = own["index"].to_numpy()
        for rival in ranked[: ranked.index(name)]:
            side_by_side = uses[name].first_us <= uses[rival].last_us and uses[rival].first_us <= uses[name].last_us
            keep[index[_overruled(own, reports[rival], side_by_side)]] = False
        if uses[name].left_behind and not travel[name]:
            keep[index] = False
        else:
            is_left = travel[leader] > 0 and not travel[name] and not keep[index].any()
            uses[name] = uses[name]._replace(left_behind=is_left)
    return uses | {leader: uses[leader]._replace(led_us=start_us)}


def _overruled(own: pl.DataFrame, reported: Ints, side_by_side: bool) -> Flags:
    """Which fixes fall in the time of a rival that reported at these times.

    Beyond the rival's first and last report, a device that ran beside it counts only if it travels there.
    """
    at = own["tracked_at"].to_numpy()
    after = np.searchsorted(reported, at)
    since, until = at - reported[after - 1], reported[np.minimum(after, len(reported) - 1)] - at
    is_early, is_late = after == 0, after == len(reported)
    overruled: Flags = (until == 0) | (~is_early & ~is_late & (since + until <= _IN_USE_US))
    for outside, is_near in ((is_early, until <= DAY_US), (~is_early & ~overruled, since <= _IN_USE_US)):
        if side_by_side and outside.any() and not _travel(own.filter(outside)):
            overruled |= outside & is_near
    return overruled


def _travel(fixes: pl.DataFrame) -> int:
    """How far a device ranged each day, less its wildest fixes, summed in steps."""
    midnights = np.flatnonzero(np.diff(fixes["tracked_at"].to_numpy() // DAY_US)) + 1
    steps = 0
    days = (np.split(fixes[axis].to_numpy(), midnights) for axis in ("latitude", "longitude"))
    for latitude, longitude in zip(*days, strict=True):
        east = min(_range(longitude), _range(longitude % 360)) * np.cos(np.radians(latitude[0]))
        steps += int((_range(latitude) + east) * _DEGREE_M // _TRAVEL_STEP_M)
    return steps


def _range(degrees: Floats) -> float:
    rising, wild = np.sort(degrees), round(_WILD_SHARE * (len(degrees) - 1))
    return float(rising[-1 - wild] - rising[wild])
