"""Sorting one person's arriving fixes into repeated, late, waiting and closed ones, and saving where each went."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

import numpy as np
import polars as pl
from sqlalchemy import Connection, select

from mobsim.model.tables import HAS_POSITION, table_of
from mobsim.readers.devices import NO_HISTORY, DeviceHistory, DeviceUse
from mobsim.settings import Settings
from mobsim.store import fix_times, packing, rows, schema
from mobsim.store.closing import Closing, ClosingOrders, ProcessedWeeks, close_weeks, may_be_merged
from mobsim.store.database import SQLITE_PAGE_BYTES
from mobsim.store.late import MergedDiary, merge_with_kept, merge_with_stand_ins
from mobsim.store.people import People, Person, read_diary
from mobsim.store.raw_fixes import NO_FIXES, as_raw, as_table, distinct
from mobsim.support.compiled import Ints


class Unprocessed(NamedTuple):
    """A person's fixes that are in no diary: those in the store together with those that have just arrived."""

    late: pl.DataFrame  # from before the open week
    waiting: pl.DataFrame
    suspects: Ints
    devices: Mapping[str, DeviceUse]
    repeated: int
    without_position: int


@dataclass(frozen=True)
class Intake:
    """What an ingest does with one person's fixes."""

    person: Person  # as they were read
    closing: Closing
    late: pl.DataFrame  # the fixes that are merged
    merged: MergedDiary | None
    held: pl.DataFrame  # late, but with a date that may be wrong
    new: int
    newly_late: int
    repeated: int
    dropped: Counter[str]

    @property
    def changes_diary(self) -> bool:
        return self.closing.until_s is not None or self.merged is not None


def read_unprocessed(connection: Connection, person: Person, arrived: pl.DataFrame) -> Unprocessed:
    """Join the fixes that `arrived`, in rising time, with the person's stored late and waiting ones."""
    user_id, located = person.user_id, arrived.filter(HAS_POSITION)
    late, waiting = _split(located, person.processed)
    if len(late):
        known = fix_times.read(connection, user_id, late["tracked_at"].to_numpy())
        late = late.join(known, "tracked_at", "anti", maintain_order="left")
    if person.late_fixes:
        late = pl.concat([as_raw(rows.read(connection, schema.late_fixes, [user_id])), late], how="diagonal")
    suspects = np.empty(0, np.int64)
    if person.waiting_fixes:
        stored = connection.execute(select(schema.waiting).where(schema.waiting.c.user_id == user_id)).one()
        waiting = pl.concat([packing.unpack_fixes(stored.fixes), waiting], how="diagonal")
        suspects = packing.unpack_times(stored.suspect_times)
    late, waiting = distinct(late), distinct(waiting)
    uses = connection.execute(select(schema.devices).where(schema.devices.c.user_id == user_id))
    devices = {row.device: DeviceUse(*(getattr(row, name) for name in DeviceUse._fields)) for row in uses}
    repeated = len(located) + person.late_fixes + person.waiting_fixes - len(late) - len(waiting)
    return Unprocessed(late, waiting, suspects, devices, repeated, len(arrived) - len(located))


def take_in(people: People, person: Person, fixes: Unprocessed, orders: ClosingOrders, settings: Settings) -> Intake:
    """Merge the late fixes, then find the weeks that close. Nothing is written."""
    processed, devices, waiting = person.processed, fixes.devices, fixes.waiting
    late, held, merged = NO_FIXES, fixes.late, None
    if processed and len(held):
        is_trusted = may_be_merged(held["tracked_at"].to_numpy(), processed, orders, settings)
        late, held = held.filter(is_trusted), held.filter(~is_trusted)
    if len(late):
        merged = _merge(people, person.user_id, late, settings)
        processed, devices = after_weeks(person, merged.recorded.diary.weeks).processed, merged.devices or devices
    overtaken, waiting = _split(waiting, processed)  # late fixes can change the zone, and so the end of a week
    past = DeviceHistory(processed.last.zone, devices) if processed else NO_HISTORY
    closing = close_weeks(person.user_id, waiting, fixes.suspects, processed, past, orders, settings)

    unused = len(closing.closed) - len(closing.settled) + (len(late) - len(merged.used) if merged else 0)
    dropped = Counter({"at (0, 0)": fixes.without_position, "from another device, or at a repeated time": unused})
    held = pl.concat([held, overtaken, closing.stranded], how="diagonal")
    new, newly_late = len(fixes.waiting) - person.waiting_fixes, len(fixes.late) - person.late_fixes
    return Intake(person, closing, late, merged, held, new, newly_late, fixes.repeated, dropped)


def after_weeks(person: Person, weeks: pl.DataFrame) -> Person:
    """The person's row once these are the weeks of their diary."""
    monday, zone = weeks["monday", "zone"].row(-1)
    return person._replace(zone=zone, weeks=len(weeks), open_week=monday + timedelta(weeks=1))


def save_fixes(connection: Connection, intakes: Collection[Intake], keep_fixes: bool) -> None:
    """Store the fixes that still wait. Of the processed ones, only the times stay unless `keep_fixes` is set."""
    times, devices = [], []
    for intake in intakes:
        user_id, closing = intake.person.user_id, intake.closing
        connection.execute(schema.waiting.delete().where(schema.waiting.c.user_id == user_id))
        packed = {"fixes": packing.pack_fixes(closing.waiting), "suspect_times": packing.pack_times(closing.suspects)}
        connection.execute(schema.waiting.insert(), {"user_id": user_id, "padding": bytes(SQLITE_PAGE_BYTES), **packed})
        if intake.person.late_fixes or len(intake.held):
            rows.replace(connection, schema.late_fixes, [user_id], as_table(user_id, intake.held))
        processed = [(intake.merged.used, intake.late)] if intake.merged else []
        for used, fixes in (*processed, (closing.settled, closing.closed)):
            times += fix_times.packed(user_id, used, fixes)
            if keep_fixes:
                rows.insert(connection, schema.kept_fixes, as_table(user_id, fixes))
        devices += [(user_id, name, *use) for name, use in closing.devices.items()]
    if times:
        connection.execute(schema.fix_times.insert(), times)
    user_ids = [intake.person.user_id for intake in intakes]
    rows.replace(connection, schema.devices, user_ids, table_of(schema.devices.info["schema"], devices))


def _split(fixes: pl.DataFrame, processed: ProcessedWeeks | None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Those before the open week, and the others."""
    count = int(np.searchsorted(fixes["tracked_at"].to_numpy(), round(processed.last.end * 1e6))) if processed else 0
    return fixes.head(count), fixes.slice(count)


def _merge(people: People, user_id: str, late: pl.DataFrame, settings: Settings) -> MergedDiary:
    with people.reading() as connection:
        stored, times = read_diary(connection, [user_id]), fix_times.read(connection, user_id)
        kept = as_raw(rows.read(connection, schema.kept_fixes, [user_id])) if settings.store.keep_fixes else NO_FIXES
    if len(kept) and times.join(kept, "tracked_at", "anti").is_empty():
        return merge_with_kept(user_id, stored, kept, late, settings)
    return merge_with_stand_ins(user_id, stored, times, late, settings)
