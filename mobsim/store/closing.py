"""Which of a person's weeks have closed, and which fixes go on waiting because their date may be wrong."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from mobsim.engine.diary import weeks_of
from mobsim.model.weeks import DAY_S, LocalWeek
from mobsim.readers.devices import DeviceHistory, DeviceUse, choose_devices
from mobsim.readers.timeline import cleaned, has_believable_date
from mobsim.settings import Settings
from mobsim.settings.store import StoreSettings
from mobsim.support.compiled import Flags, Floats, Ints

# The longer a silence, the likelier a wrong clock, so the fixes beyond it must span this share of it, up to a limit.
_CONFIRM_SHARE = 1 / 26
_MAX_CONFIRM_S = 28 * DAY_S


class ClosingOrders(NamedTuple):
    """What closes weeks, besides later fixes."""

    now_s: float
    as_of: datetime | None = None  # without a zone, it is each person's local time
    flush: bool = False


class ProcessedWeeks(NamedTuple):
    """The weeks that a person's diary has."""

    weeks: int
    last: LocalWeek

    @property
    def start_s(self) -> float:
        """To within a day."""
        return self.last.end - self.weeks * 7 * DAY_S


@dataclass(frozen=True)
class Closing:
    """Fixes are as in `raw_fixes.py`, in rising time."""

    waiting: pl.DataFrame
    closed: pl.DataFrame  # the fixes of the weeks that close, as they arrived
    settled: pl.DataFrame  # those of them that the engine gets
    stranded: pl.DataFrame  # too old to be believed, and now behind the open week
    suspects: Ints  # the times of waiting fixes that close nothing, as their date may be wrong
    until_s: float | None = None  # the end of the last week that closes
    zone: str | None = None
    devices: Mapping[str, DeviceUse] = field(default_factory=dict)  # as of the last week that closes


def close_weeks(
    user_id: str,
    fixes: pl.DataFrame,
    suspects: Ints,
    processed: ProcessedWeeks | None,
    past: DeviceHistory,
    orders: ClosingOrders,
    settings: Settings,
) -> Closing:
    """Split a person's fixes into those of weeks that close now and those that go on waiting.

    Args:
        user_id: The person.
        fixes: All that come after the processed weeks, in rising time.
        suspects: The times of waiting fixes that earlier ingests did not trust.
        processed: The diary's weeks; None if it has none.
        past: Their zone and devices so far.
        orders: What closes weeks besides later fixes.
        settings: The store's settings.
    """
    nothing = fixes.clear()
    is_believed = _is_believed(fixes["tracked_at"].to_numpy(), processed, settings)
    believed, unbelieved = (fixes, nothing) if is_believed.all() else map(fixes.filter, (is_believed, ~is_believed))
    usable = cleaned(user_id, believed, settings, Counter(), past)
    if not processed and usable.is_empty():
        return Closing(fixes, nothing, nothing, nothing, suspects)

    weeks = weeks_of(usable, settings, processed.last if processed else None)
    open_week, micros = next(weeks), usable["tracked_at"].to_numpy()
    trusted = _trusted(micros, suspects, open_week, orders, settings.store)
    latest_s = micros[trusted - 1] / 1e6 if trusted else -np.inf
    suspects = np.union1d(micros[trusted:], unbelieved["tracked_at"].to_numpy())
    if not _closes(open_week, latest_s, orders, settings.store):
        return Closing(fixes, nothing, nothing, nothing, suspects, None, past.zone or open_week.zone, past.devices)

    *_, last = open_week, *takewhile(lambda week: _closes(week, latest_s, orders, settings.store), weeks)
    until_us = round(last.end * 1e6)
    closes = pl.col("tracked_at") < until_us
    closed, for_engine, stranded = (each.filter(closes) for each in (believed, usable, unbelieved))
    devices = choose_devices(user_id, closed, settings, past).uses if "device" in closed else past.devices
    suspects = suspects[suspects >= until_us]
    return Closing(fixes.filter(~closes), closed, for_engine, stranded, suspects, last.end, last.zone, devices)


def may_be_merged(late_us: Ints, processed: ProcessedWeeks, orders: ClosingOrders, settings: Settings) -> Flags:
    """Which of these rising times before the open week are trusted. Those long before the diary need confirming."""
    flags = _is_believed(late_us, processed, settings)
    if not orders.flush:
        earlier = np.flatnonzero(flags & (late_us < processed.start_s * 1e6))[::-1]
        flags[earlier[_confirmed(-late_us[earlier] / 1e6, -processed.start_s, settings.store) :]] = False
    return flags


def _is_believed(micros: Ints, processed: ProcessedWeeks | None, settings: Settings) -> Flags:
    """The readers' rule for impossible dates, with the processed weeks outweighing these rising times."""
    if not processed:
        return has_believable_date(micros, settings)
    count = len(micros) + 7 * processed.weeks
    known = np.linspace(processed.start_s * 1e6, processed.last.end * 1e6, count, dtype=np.int64)
    rows = np.searchsorted(known, micros)
    return has_believable_date(np.insert(known, rows, micros), settings).take(rows + np.arange(len(micros)))


def _trusted(micros: Ints, suspects: Ints, open_week: LocalWeek, orders: ClosingOrders, settings: StoreSettings) -> int:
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
    stop, silence_s = len(time_s), np.diff(time_s, prepend=start_s)
    for first in np.flatnonzero(silence_s > settings.max_jump_s)[::-1].tolist():
        needed_s = max(settings.confirm_s, min(silence_s[first] * _CONFIRM_SHARE, _MAX_CONFIRM_S))
        if stop - first >= settings.confirm_fixes and time_s[stop - 1] - time_s[first] >= needed_s:
            break
        stop = first
    return stop


def _closes(week: LocalWeek, latest_s: float, orders: ClosingOrders, settings: StoreSettings) -> bool:
    if (as_of := orders.as_of) and week.end <= as_of.replace(tzinfo=as_of.tzinfo or ZoneInfo(week.zone)).timestamp():
        return True
    return week.start <= latest_s if orders.flush else week.end + settings.grace_s <= latest_s
