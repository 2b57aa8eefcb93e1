"""One person's part in an ingest: what the store has, what the new fixes change, and saving that."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl
from sqlalchemy import Connection, Table, select

from mobsim.engine import HAS_POSITION, PersonState
from mobsim.model.frames import WeekFrame
from mobsim.model.tables import FIXES, INSTANT
from mobsim.model.weeks import week_from
from mobsim.readers.devices import NO_PAST, Past
from mobsim.settings import Settings
from mobsim.store import codec, rows, schema, seen
from mobsim.store.closing import Closing, Orders, close
from mobsim.store.database import SQLITE_PAGE_BYTES

# Inside an ingest a person's fixes have these columns, and any labels and device. Times are microseconds.
NO_FIXES = pl.DataFrame(schema=FIXES).drop("user_id").cast({"tracked_at": pl.Int64})


class Person(NamedTuple):
    """A row of `people`."""

    user_id: str
    zone: str | None = None
    weeks: int = 0
    open_week: date | None = None
    waiting_fixes: int = 0
    late_fixes: int = 0
    revision: int = 0


@dataclass(frozen=True)
class Update:
    person: Person  # as it was read
    closing: Closing
    late: pl.DataFrame
    state: PersonState | None  # to resume from, if a week closes
    new: int
    repeated: int
    dropped: Counter[str]

    @property
    def changes_something(self) -> bool:
        return bool(self.new or len(self.late) or self.state)


def look_up(connection: Connection, user_ids: list[str]) -> dict[str, Person]:
    """A person who is not in the store is blank."""
    found = connection.execute(select(schema.people).where(schema.people.c.user_id.in_(user_ids)))
    return {user_id: Person(user_id) for user_id in user_ids} | {row.user_id: Person(*row) for row in found}


def plan(connection: Connection, person: Person, arrived: pl.DataFrame, orders: Orders, settings: Settings) -> Update:
    """`arrived` is in rising time. Nothing is written."""
    located = arrived.filter(HAS_POSITION)
    open_week = week_from(person.open_week, person.zone) if person.open_week and person.zone else None
    behind = int(np.searchsorted(located["tracked_at"].to_numpy(), round(open_week.start * 1e6))) if open_week else 0
    late = located.head(behind)
    if behind:
        known = seen.recall(connection, person.user_id, late["tracked_at"].to_numpy())
        late = _distinct(late.filter(~pl.col("tracked_at").is_in(pl.Series(known).implode())))

    unprocessed, suspects = located.slice(behind), np.empty(0, np.int64)
    if person.waiting_fixes:
        waiting = connection.execute(select(schema.waiting).where(schema.waiting.c.user_id == person.user_id)).one()
        unprocessed = pl.concat([codec.load_fixes(waiting.fixes), unprocessed], how="diagonal")
        suspects = codec.load_times(waiting.suspect_times)
    unprocessed = _distinct(unprocessed)
    new = len(unprocessed) - person.waiting_fixes

    past = (
        Past(person.zone, codec.load_devices(_saved(connection, person.user_id, "devices"))) if open_week else NO_PAST
    )
    closing = close(person.user_id, unprocessed, suspects, open_week, past, orders, settings)
    state = None if closing.until_s is None else closing.first_state or _load_state(connection, person.user_id)
    dropped = closing.dropped + Counter({"at (0, 0)": len(arrived) - len(located)})
    repeated = len(located) - new - len(late)
    return Update(person, closing, pl.concat([late, closing.stranded], how="diagonal"), state, new, repeated, dropped)


def save_fixes(connection: Connection, update: Update, keep_fixes: bool) -> None:
    user_id, closing = update.person.user_id, update.closing
    if update.new or update.state:
        row = {
            "padding": bytes(SQLITE_PAGE_BYTES),
            "fixes": codec.dump_fixes(closing.waiting),
            "suspect_times": codec.dump_times(closing.suspects),
        }
        _replace(connection, schema.waiting, user_id, row)
    seen.remember(connection, user_id, pl.concat([closing.closed["tracked_at"], update.late["tracked_at"]]).to_numpy())
    if len(update.late):
        rows.insert(connection, schema.late_fixes, as_table(user_id, update.late))
    if keep_fixes:
        rows.insert(connection, schema.kept_fixes, as_table(user_id, closing.closed))


def save_person(connection: Connection, update: Update, state: PersonState | None, revision: int) -> None:
    person = update.person._replace(
        zone=update.closing.zone,
        waiting_fixes=len(update.closing.waiting),
        late_fixes=update.person.late_fixes + len(update.late),
        revision=revision,
    )
    if state:
        person = person._replace(weeks=state.weeks, open_week=state.next_monday)
        saved = {"devices": codec.dump_devices(update.closing.devices), "state": codec.dump_state(state)}
        _replace(connection, schema.states, person.user_id, saved)
    _replace(connection, schema.people, person.user_id, person._asdict())


def frame_row(frame: WeekFrame) -> dict[str, object]:
    return {"user_id": frame.user_id, "number": frame.week.number, **codec.dump_frame(frame)}


def as_table(user_id: str, fixes: pl.DataFrame) -> pl.DataFrame:
    return fixes.select(pl.lit(user_id).alias("user_id"), pl.all()).cast({"tracked_at": INSTANT})


def _distinct(fixes: pl.DataFrame) -> pl.DataFrame:
    """In rising time, without exact repeats. Rivals for one time all stay, until their week closes."""
    if (np.diff(fixes["tracked_at"].to_numpy()) > 0).all():
        return fixes
    return fixes.unique(maintain_order=True).sort("tracked_at", maintain_order=True)


def _saved(connection: Connection, user_id: str, column: str) -> bytes:
    query = select(schema.states.c[column]).where(schema.states.c.user_id == user_id)
    return bytes(connection.execute(query).scalar_one())


def _load_state(connection: Connection, user_id: str) -> PersonState:
    state, history = codec.load_state(_saved(connection, user_id, "state"))
    frames = schema.frames.c
    query = select(frames.week).where(frames.user_id == user_id, frames.number.in_(history)).order_by(frames.number)
    weeks = tuple(map(codec.load_week, connection.scalars(query)))
    return replace(state, judge=replace(state.judge, weeks=weeks))


def _replace(connection: Connection, table: Table, user_id: str, row: Mapping[str, object]) -> None:
    connection.execute(table.delete().where(table.c.user_id == user_id))
    connection.execute(table.insert(), {"user_id": user_id, **row})
