"""Which of a person's weeks have closed, and which fixes go on waiting."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from mobsim.engine import PersonState, first_state
from mobsim.model.weeks import LocalWeek, week_at, week_from
from mobsim.readers.devices import Past, Use, on_person
from mobsim.readers.timeline import has_believable_date, settled
from mobsim.settings import Settings
from mobsim.settings.store import Store as StoreSettings
from mobsim.support.compiled import Floats, Ints


class Orders(NamedTuple):
    """What closes weeks, besides later fixes."""

    now_s: float
    as_of: datetime | None = None  # without a zone, it is each person's local time
    flush: bool = False


@dataclass(frozen=True)
class Closing:
    """Fixes have `tracked_at` in microseconds, in rising order."""

    waiting: pl.DataFrame
    closed: pl.DataFrame  # the fixes of the weeks that close, as they arrived
    settled: pl.DataFrame  # those of them that the engine gets
    stranded: pl.DataFrame  # too old to be believed, and now behind the open week
    suspects: Ints  # the times of waiting fixes that close nothing, as their date may be wrong
    until_s: float | None = None  # the end of the last week that closes
    zone: str | None = None
    first_state: PersonState | None = None  # for a person with no week so far
    dropped: Counter[str] = field(default_factory=Counter)
    devices: Mapping[str, Use] = field(default_factory=dict)  # as of the last week that closes


def close(
    user_id: str,
    fixes: pl.DataFrame,
    suspects: Ints,
    open_week: LocalWeek | None,
    past: Past,
    orders: Orders,
    settings: Settings,
) -> Closing:
    """`fixes` are all of the person's that are not processed: none is from before `open_week`."""
    nothing = fixes.clear()
    believed = _believed(fixes, open_week, settings)
    usable = settled(user_id, believed, settings, Counter(), past)
    state = None
    if open_week is None:
        if usable.is_empty():
            return Closing(fixes, nothing, nothing, nothing, suspects)
        first_us, latitude, longitude = usable.select("tracked_at", "latitude", "longitude").row(0)
        state = first_state(first_us / 1e6, latitude, longitude, settings)
        open_week = week_from(state.next_monday, state.zone)

    micros = usable["tracked_at"].to_numpy()
    trusted = _trusted(micros, suspects, open_week, orders, settings.store)
    latest_s = micros[trusted - 1] / 1e6 if trusted else None
    horizon_s = _horizon_s(latest_s, open_week.zone, orders, settings.store)
    until_s = week_at(max(horizon_s, open_week.start), open_week.zone).start
    until_us = round(until_s * 1e6)
    unbelieved = nothing if len(believed) == len(fixes) else fixes.join(believed, "tracked_at", "anti")
    suspects = np.union1d(micros[trusted:], unbelieved["tracked_at"].to_numpy())
    if until_s == open_week.start:
        return Closing(fixes, nothing, nothing, nothing, suspects, zone=open_week.zone)

    closes = pl.col("tracked_at") < until_us
    closed, for_engine, stranded = (each.filter(closes) for each in (believed, usable, unbelieved))
    dropped = Counter({"from another device, or at a repeated time": len(closed) - len(for_engine)})
    suspects = suspects[suspects >= until_us]
    devices = on_person(user_id, closed, settings, past)[1] if "device" in closed else past.devices
    return Closing(
        fixes.filter(~closes), closed, for_engine, stranded, suspects, until_s, open_week.zone, state, dropped, devices
    )


def _believed(fixes: pl.DataFrame, open_week: LocalWeek | None, settings: Settings) -> pl.DataFrame:
    """The readers' rule for impossible dates, with the processed weeks outweighing all that waits."""
    processed = np.full(len(fixes) + 1, round(open_week.start * 1e6)) if open_week else np.empty(0, np.int64)
    flags = has_believable_date(np.concatenate([processed, fixes["tracked_at"].to_numpy()]), settings)
    return fixes if flags.all() else fixes.filter(flags[len(processed) :])


def _trusted(micros: Ints, suspects: Ints, open_week: LocalWeek, orders: Orders, settings: StoreSettings) -> int:
    """How many fixes there are up to the last one that may close a week."""
    time_s = micros / 1e6
    past = int(np.searchsorted(time_s, orders.now_s, "right"))
    if orders.flush:
        return max(past, _confirmed(time_s, open_week.start, settings))
    # A stray fix stays suspect, or it would close weeks early once the true ones drew near it.
    confirmed = micros[: _confirmed(time_s[:past], open_week.start, settings)]
    return int(np.flatnonzero(~np.isin(confirmed, suspects)).max(initial=-1)) + 1


def _confirmed(time_s: Floats, start_s: float, settings: StoreSettings) -> int:
    """How many fixes are left without those at the end that jump far ahead and are too few to be trusted."""
    stop = len(time_s)
    for first in np.flatnonzero(np.diff(time_s, prepend=start_s) > settings.max_jump_s)[::-1].tolist():
        if stop - first >= settings.confirm_fixes and time_s[stop - 1] - time_s[first] >= settings.confirm_s:
            break
        stop = first
    return stop


def _horizon_s(latest_s: float | None, zone: str, orders: Orders, settings: StoreSettings) -> float:
    """Weeks that end by this instant close."""
    horizon_s = -math.inf
    if latest_s is not None:
        horizon_s = week_at(latest_s, zone).end if orders.flush else latest_s - settings.grace_s
    if as_of := orders.as_of:
        horizon_s = max(horizon_s, as_of.replace(tzinfo=as_of.tzinfo or ZoneInfo(zone)).timestamp())
    return horizon_s
