"""Which of a person's weeks have closed, and which fixes go on waiting."""

import math
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from mobsim.compiled import Floats
from mobsim.engine import PersonState, first_state
from mobsim.readers.timeline import has_believable_date, settled
from mobsim.settings import Settings
from mobsim.settings.store import Store as StoreSettings
from mobsim.weeks import LocalWeek, week_at, week_from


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
    until_s: float | None = None  # the end of the last week that closes
    zone: str | None = None
    first_state: PersonState | None = None  # for a person with no week so far
    doubted: int = 0  # waiting fixes that close nothing, as their date may be wrong
    dropped: Counter[str] = field(default_factory=Counter)


def close(
    user_id: str, fixes: pl.DataFrame, open_week: LocalWeek | None, orders: Orders, settings: Settings
) -> Closing:
    """`fixes` are all of the person's that are not processed: none is from before `open_week`."""
    nothing = fixes.clear()
    believed = _believed(fixes, open_week, settings)
    usable = settled(user_id, believed, settings, Counter())
    state = None
    if open_week is None:
        if usable.is_empty():
            return Closing(fixes, nothing, nothing, nothing)
        micros, latitude, longitude = usable.select("tracked_at", "latitude", "longitude").row(0)
        state = first_state(micros / 1e6, latitude, longitude, settings)
        open_week = week_from(state.next_monday, state.zone)

    time_s = usable["tracked_at"].to_numpy() / 1e6
    confirmed = _confirmed(time_s, open_week.start, settings.store)
    past = int(np.searchsorted(time_s, orders.now_s, "right"))
    trusted = max(confirmed, past) if orders.flush else _confirmed(time_s[:past], open_week.start, settings.store)
    horizon_s = _horizon_s(time_s[trusted - 1] if trusted else None, open_week.zone, orders, settings.store)
    doubted = len(fixes) - len(believed) + int(np.count_nonzero(time_s[trusted:] >= horizon_s))
    if horizon_s < open_week.end:
        return Closing(fixes, nothing, nothing, nothing, zone=open_week.zone, doubted=doubted)

    until_s = week_at(horizon_s, open_week.zone).start
    closes = pl.col("tracked_at") < round(until_s * 1e6)
    closed, for_engine = believed.filter(closes), usable.filter(closes)
    stranded = nothing if len(believed) == len(fixes) else fixes.filter(closes).join(closed, "tracked_at", "anti")
    dropped = Counter({"from another device, or at a repeated time": len(closed) - len(for_engine)})
    doubted -= len(stranded)
    return Closing(
        fixes.filter(~closes), closed, for_engine, stranded, until_s, open_week.zone, state, doubted, +dropped
    )


def _believed(fixes: pl.DataFrame, open_week: LocalWeek | None, settings: Settings) -> pl.DataFrame:
    """The readers' rule for impossible dates, with the processed weeks outweighing all that waits."""
    processed = np.full(len(fixes) + 1, round(open_week.start * 1e6)) if open_week else np.empty(0, np.int64)
    flags = has_believable_date(np.concatenate([processed, fixes["tracked_at"].to_numpy()]), settings)
    return fixes if flags.all() else fixes.filter(flags[len(processed) :])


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
