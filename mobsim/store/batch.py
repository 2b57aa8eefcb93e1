"""Ingesting a few people in one transaction, in any process."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import NamedTuple

import polars as pl
from sqlalchemy import select

from mobsim.engine import Progress, advance
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.tabulate import tabulate
from mobsim.model.sources import Batch
from mobsim.readers.batches import RecordedBatch
from mobsim.readers.devices import NO_PAST, on_person
from mobsim.readers.timeline import in_order
from mobsim.settings import Settings
from mobsim.settings.store import Trigger
from mobsim.store import outbox, people, rows, schema
from mobsim.store.address import Address
from mobsim.store.closing import Orders
from mobsim.store.database import Database
from mobsim.store.events import Message, messages_for
from mobsim.store.people import NO_FIXES, Update
from mobsim.support.gc_pause import without_cycle_search


class Job(NamedTuple):
    address: Address
    store_id: str
    settings: Settings
    triggers: Mapping[str, Trigger]
    orders: Orders


class Group(NamedTuple):
    user_ids: Sequence[str]  # the store's, in the order of the batch's own
    batch: Batch | None = None  # None for people with no new fixes


@dataclass
class Tally:
    new: int = 0
    repeated: int = 0
    suspect: int = 0
    weeks: int = 0
    rejected_weeks: int = 0
    joined: list[str] = field(default_factory=list)
    late: Counter[str] = field(default_factory=Counter)  # by person
    dropped: Counter[str] = field(default_factory=Counter)  # by reason
    alarms: list[tuple[str, str, str, str]] = field(default_factory=list)  # person, week, kind and explanation

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(getattr(self, each.name) + getattr(other, each.name) for each in fields(self)))


@without_cycle_search()
def ingest_group(group: Group, job: Job) -> Tally:
    """The engine runs outside the write lock. If another ingest changes these people meanwhile, it starts over."""
    database, dropped = Database(job.address), Counter[str]()
    user_ids = list(group.user_ids)
    arrived = _load(group.batch, user_ids, database, job.settings, dropped) if group.batch else {}
    settings = job.settings.updated({"reading": {"device": None}})  # it is about this command's files alone
    while True:
        with database.reading() as connection:
            updates = [
                people.plan(connection, person, arrived.get(user_id, NO_FIXES), job.orders, settings)
                for user_id, person in people.look_up(connection, user_ids).items()
            ]
        progress = _advance(updates, settings)
        changed = [update for update in updates if update.changes_something]
        if not changed or _save(database, changed, progress, job):
            return Tally(dropped=dropped) + _tally(updates, progress.frames)


def _load(
    batch: Batch, user_ids: list[str], database: Database, settings: Settings, dropped: Counter[str]
) -> dict[str, pl.DataFrame]:
    """Each person's fixes. What a part of a recording cannot settle, such as the device, waits for the week."""
    if not isinstance(batch, RecordedBatch):
        loaded = batch.load()
        dropped.update(loaded.dropped)
        parts = loaded.fixes.partition_by("user_id", as_dict=True, include_key=False)
        return {user_id: _uniform(fixes) for (user_id,), fixes in parts.items()}
    with database.reading() as connection:
        known = people.look_up(connection, user_ids)
    arrived = {}
    for user_id, parsed in zip(user_ids, batch.parsed(dropped).values(), strict=True):
        fixes = in_order(parsed, settings, known[user_id].zone)
        if settings.reading.device is not None and "device" in fixes:
            chosen, _ = on_person(user_id, fixes, settings, NO_PAST)
            dropped["from another device"] += int((~chosen).sum())
            fixes = fixes.filter(chosen)
        arrived[user_id] = _uniform(fixes)
    return arrived


def _uniform(fixes: pl.DataFrame) -> pl.DataFrame:
    extras = [name for name in schema.RAW_FIXES if name in fixes and fixes[name].null_count() < len(fixes)]
    types = {**schema.RAW_FIXES, **NO_FIXES.schema}
    return fixes.select(
        (pl.col(name) if name in fixes else pl.lit(None)).cast(types[name]).alias(name)
        for name in dict.fromkeys([*NO_FIXES.columns, *extras])
    )


def _advance(updates: Sequence[Update], settings: Settings) -> Progress:
    states = {update.person.user_id: update.state for update in updates if update.state}
    if not states:
        return Progress({}, [], 0)
    closings = {update.person.user_id: update.closing for update in updates if update.state}
    fixes = pl.concat([people.as_table(name, each.settled) for name, each in closings.items()], how="diagonal")
    until = {name: each.until_s for name, each in closings.items() if each.until_s is not None}
    return advance(states, fixes, settings, until)


def _messages(updates: Sequence[Update], frames: Sequence[WeekFrame], job: Job) -> list[Message]:
    history = {update.person.user_id: list(update.state.judge.weeks) for update in updates if update.state}
    messages: list[Message] = []
    for frame in frames:
        weeks = history[frame.user_id]
        weeks.append(frame.week)
        messages += messages_for(frame, weeks, job.triggers, job.store_id, job.settings.store)
    return messages


def _save(database: Database, updates: Sequence[Update], progress: Progress, job: Job) -> bool:
    """False, with nothing written, if one of these people has changed since they were read."""
    before = {update.person.user_id: update.person for update in updates}
    tables, messages = tabulate(progress.frames), _messages(updates, progress.frames, job)
    frame_rows = [people.frame_row(frame) for frame in progress.frames]
    with database.writing() as connection:
        if people.look_up(connection, list(before)) != before:
            return False
        revision = connection.execute(select(schema.header.c.revision)).scalar_one() + 1
        connection.execute(schema.header.update().values(revision=revision))
        for update in updates:
            people.save_fixes(connection, update, job.settings.store.keep_fixes)
            people.save_person(connection, update, progress.states.get(update.person.user_id), revision)
        if frame_rows:
            connection.execute(schema.frames.insert(), frame_rows)
            rows.add_results(connection, tables, list(progress.states))
            outbox.enqueue(connection, messages)
    return True


def _tally(updates: Sequence[Update], frames: Sequence[WeekFrame]) -> Tally:
    tally = Tally(weeks=len(frames), rejected_weeks=sum(not frame.week.accepted for frame in frames))
    for update in updates:
        late = Counter({update.person.user_id: len(update.late)})
        tally += Tally(update.new, update.repeated, len(update.closing.suspects), late=late, dropped=update.dropped)
        if update.changes_something and not update.person.revision:
            tally.joined.append(update.person.user_id)
    for frame in frames:
        tally.dropped.update(frame.diary.dropped)
        if change := frame.verdict.change:
            tally.alarms.append((frame.user_id, change.week, change.kind, change.explanation))
    return tally
