"""Merging fixes into weeks that are already in the diary, or that lie before its first."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.engine.diary import Recorded, record_diary
from mobsim.model.diary import DiaryTables
from mobsim.readers.devices import NO_HISTORY, DeviceHistory, DeviceUse, choose_devices
from mobsim.readers.timeline import cleaned
from mobsim.settings import Settings
from mobsim.store.raw_fixes import as_table, distinct
from mobsim.store.splice import find_seams, splice
from mobsim.store.stand_ins import bounds_us, stand_ins

_WEEKS_AFTER = 2  # with fixes, that are cut again in order to find where the stored diary can take over


class MergedDiary(NamedTuple):
    """One person's diary with late fixes in it."""

    recorded: Recorded  # all their weeks
    unchanged_weeks: int  # how many come before the first late fix
    used: pl.DataFrame  # the late fixes, less those of a device that was overruled or at a repeated time
    devices: Mapping[str, DeviceUse] | None = None  # if they were learnt anew


def merge_with_kept(
    user_id: str, stored: Recorded, kept: pl.DataFrame, late: pl.DataFrame, settings: Settings
) -> MergedDiary:
    """Cut the weeks from the first late fix on again, from all their fixes, as one run would."""
    before, start_us = _before(stored.diary, late)
    arrived = distinct(pl.concat([kept, late], how="diagonal"))
    fixes = cleaned(user_id, arrived, settings, Counter())
    is_earlier = pl.col("tracked_at") < start_us
    habits = record_diary(as_table(user_id, fixes.filter(is_earlier)), settings, None).habits
    new = _cut(user_id, fixes.filter(~is_earlier), Recorded(before, habits), stored.diary.weeks, settings)
    devices = choose_devices(user_id, arrived, settings, NO_HISTORY).uses if "device" in arrived else None
    used = fixes.join(late, "tracked_at", "semi", maintain_order="left")
    return MergedDiary(Recorded(DiaryTables.joined([before, new.diary]), new.habits), len(before.weeks), used, devices)


def merge_with_stand_ins(
    user_id: str, stored: Recorded, times: pl.DataFrame, late: pl.DataFrame, settings: Settings
) -> MergedDiary:
    """Cut the late fixes together with stand-ins for the deleted ones, and take from that cut what was missing.

    Args:
        user_id: The person.
        stored: Their diary and habits.
        times: Of the fixes that the diary was cut from, as `fix_times.read` gives them.
        late: In rising time, and all before the diary's end.
        settings: The store's settings.
    """
    before, start_us = _before(stored.diary, late)
    weeks = stored.diary.weeks
    later = weeks.filter((bounds_us(weeks).starts > late["tracked_at"][-1]) & (weeks["fixes"].to_numpy() > 0))
    last_week = (later.head(_WEEKS_AFTER) if len(later) >= _WEEKS_AFTER else weeks)["week"][-1]
    old = stored.diary.filter(pl.col("week").is_between(pl.lit(weeks["week"][len(before.weeks)]), pl.lit(last_week)))

    in_range = pl.col("tracked_at").is_between(start_us, bounds_us(old.weeks).ends[-1], "left")
    known = stand_ins(old, times.filter(in_range & pl.col("is_used")).select("tracked_at", "device"))
    both = pl.concat([late.with_columns(is_late=True), known.with_columns(is_late=False)], how="diagonal")
    fixes = cleaned(user_id, both.sort("tracked_at"), settings, Counter(), DeviceHistory(old.weeks["zone"][0]))
    used, known = fixes.filter("is_late").drop("is_late"), fixes.filter(~pl.col("is_late"))

    new = _cut(user_id, fixes.drop("is_late"), Recorded(before, stored.habits), old.weeks, settings)
    late_us = used["tracked_at"].to_numpy()
    seams = find_seams(old, new.diary, known["tracked_at"].to_numpy(), late_us)
    after = stored.diary.filter(pl.col("week") > new.diary.weeks["week"][-1])
    diary = DiaryTables.joined([before, splice(old, new.diary, seams, late_us), after])
    habits = new.habits if seams.ends_new and after.weeks.is_empty() else stored.habits
    return MergedDiary(Recorded(diary, habits), len(before.weeks), used)


def _before(diary: DiaryTables, late: pl.DataFrame) -> tuple[DiaryTables, int]:
    """The weeks that end by the first late fix, and when they do."""
    ends_us = bounds_us(diary.weeks).ends
    count = int(np.searchsorted(ends_us, late["tracked_at"][0], "right"))
    return diary.filter(pl.col("week") < diary.weeks["week"][count]), int(ends_us[count - 1]) if count else 0


def _cut(user_id: str, fixes: pl.DataFrame, earlier: Recorded, weeks: pl.DataFrame, settings: Settings) -> Recorded:
    """The diary after `earlier`, up to the last of `weeks`, even if that has no fix."""
    until = {user_id: weeks["finished_at"][-1].timestamp()}
    new = record_diary(as_table(user_id, fixes), settings, earlier, until)
    if len(new.diary.weeks) and new.diary.weeks["week"][-1] < weeks["week"][-1]:  # `until` is for known people only
        empty = record_diary(as_table(user_id, fixes.clear()), settings, new, until)
        return Recorded(DiaryTables.joined([new.diary, empty.diary]), empty.habits)
    return new
