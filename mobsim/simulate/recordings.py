"""Real recordings, read and moved onto a scenario's calendar."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.model.sources import Batch
from mobsim.model.tables import FIXES, HAS_POSITION
from mobsim.model.weeks import monday_of_day
from mobsim.model.zones import instants_of, utc_offsets
from mobsim.settings import Settings
from mobsim.settings.reading import Reading
from mobsim.simulate.calendar import ScenarioCalendar
from mobsim.simulate.fixes import Fixes
from mobsim.support.errors import InputError, suggest


class RecordedWeeks(NamedTuple):
    fixes: Fixes
    labels: pl.DataFrame  # the columns that the source adds to its fixes


@lru_cache(maxsize=32)
def _batches(path: Path, reading: Reading, _modified_ns: int) -> Mapping[str, Batch]:
    """Opening reads the whole file, and the app checks a scenario again at each edit."""
    from mobsim.readers import open_recording  # most scenarios read no file

    source = open_recording([path], Settings(reading=reading))
    return {user_id: batch for batch in source.batches for user_id in batch.user_ids}


def _read(path: Path, user_id: str | None, reading: Reading) -> pl.DataFrame:
    if not path.exists():
        raise InputError(f"{path}: no such recording. Give its path relative to the scenario file.")
    batches = _batches(path, reading, path.stat().st_mtime_ns)
    if user_id is None and len(batches) > 1:
        raise InputError(f"{path} holds {len(batches):,} people, so give a `user_id`. {suggest('', batches)}")
    user_id = user_id or next(iter(batches))
    if user_id not in batches:
        raise InputError(f"{path} has no user_id {user_id!r}. {suggest(user_id, batches)}")
    return batches[user_id].of([user_id]).load().fixes.filter(HAS_POSITION)


def first_fix(path: str, user_id: str | None, reading: Reading) -> tuple[datetime, float, float]:
    """Time, latitude and longitude, which tell one recording from another."""
    return _read(Path(path), user_id, reading).select("tracked_at", "latitude", "longitude").row(0)


def read_weeks(
    path: str, user_id: str | None, reading: Reading, from_week: int, calendar: ScenarioCalendar, week: int = 1
) -> RecordedWeeks:
    """The fixes of a recording whose week `from_week` plays as the calendar's `week`, at the same local times."""
    from mobsim.readers.zones import zone_at_start

    rows = _read(Path(path), user_id, reading)
    zone = zone_at_start(rows)
    time_us = rows["tracked_at"].dt.epoch("us").to_numpy()
    clock_us = time_us + utc_offsets(time_us, zone)
    first = (datetime(1970, 1, 1) + timedelta(microseconds=int(clock_us[0]))).date()
    shift = calendar.date_of(7 * (week - from_week)) - monday_of_day(first)
    if shift or zone != calendar.zone:
        clock_us += shift // timedelta(microseconds=1)
        time_us, _ = instants_of(clock_us, calendar.zone)
        is_skipped = time_us + utc_offsets(time_us, calendar.zone) != clock_us  # by the clocks, in spring
        time_us = np.where(is_skipped, 0, time_us)
    time_s = time_us / 1e6
    # An hour that the clocks repeat is kept once.
    is_rising = np.diff(np.maximum.accumulate(time_s), prepend=0) > 0
    is_kept = is_rising & (calendar.week_starts[week - 1] <= time_s) & (time_s < calendar.week_starts[-1])
    if not is_kept.any():
        raise InputError(f"{path} has no fix in the weeks from its week {from_week}. Choose another `from_week`.")
    fixes = Fixes(time_s, *(rows[name].to_numpy() for name in Fixes._fields[1:]))
    return RecordedWeeks(fixes.take(is_kept), rows.filter(is_kept).drop(*FIXES))
