"""Ingesting a few people in one transaction, in any process."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import NamedTuple

import polars as pl
from sqlalchemy import Connection, select

from mobsim.model.sources import Batch
from mobsim.readers.batches import RecordedBatch
from mobsim.readers.devices import NO_HISTORY, choose_devices
from mobsim.readers.timeline import in_order
from mobsim.settings import Settings
from mobsim.settings.store import Trigger
from mobsim.store import outbox, results, rows, schema
from mobsim.store.address import Address
from mobsim.store.closing import ClosingOrders
from mobsim.store.database import Database
from mobsim.store.events import Message, messages_for
from mobsim.store.intake import Intake, after_weeks, read_unprocessed, save_fixes, take_in
from mobsim.store.people import Overtaken, People
from mobsim.store.processing import GroupUpdate, PersonUpdate, Revision, compute_updates, missing_from
from mobsim.store.raw_fixes import NO_FIXES, as_raw
from mobsim.support.memory import without_cycle_search


class IngestJob(NamedTuple):
    """What all groups of one ingest share."""

    address: Address
    store_id: str
    settings: Settings
    triggers: Mapping[str, Trigger]
    corrections: Mapping[str, str]  # those of the settings, as TOML by person
    orders: ClosingOrders


class IngestGroup(NamedTuple):
    user_ids: Sequence[str]  # the store's, in the order of the batch's own
    batch: Batch | None = None  # None for people with no new fixes


@dataclass
class IngestCounts:
    """What an ingest did. The first five fields count fixes."""

    new: int = 0
    repeated: int = 0
    late: int = 0
    suspect: int = 0
    dropped: Counter[str] = field(default_factory=Counter)  # by reason
    weeks: int = 0
    rejected_weeks: int = 0
    past_messages: int = 0  # not sent, as their week is long past
    joined: list[str] = field(default_factory=list)
    revised: list[Revision] = field(default_factory=list)
    alarms: list[tuple[str, str, str, str]] = field(default_factory=list)  # person, week, kind and explanation

    def __add__(self, other: "IngestCounts") -> "IngestCounts":
        return IngestCounts(*(getattr(self, each.name) + getattr(other, each.name) for each in fields(self)))


@without_cycle_search()
def ingest_group(group: IngestGroup, job: IngestJob) -> IngestCounts:
    """Ingest a group's fixes. The engine runs outside the write lock, and again if another ingest came first."""
    database, dropped = Database(job.address), Counter[str]()
    people = People(database, group.user_ids)
    arrived = _load(group.batch, people, job.settings, dropped) if group.batch else {}
    job = job._replace(settings=job.settings.updated({"reading": {"device": None}}))  # it is about these files alone
    while True:
        with suppress(Overtaken):
            return IngestCounts(dropped=dropped) + _ingest(people, arrived, job)
        people = People(database, group.user_ids)


def _load(batch: Batch, people: People, settings: Settings, dropped: Counter[str]) -> dict[str, pl.DataFrame]:
    """Each person's fixes. What a part of a recording cannot settle, such as the device, waits for the week."""
    if not isinstance(batch, RecordedBatch):
        loaded = batch.load()
        dropped.update(loaded.dropped)
        parts = loaded.fixes.partition_by("user_id", as_dict=True, include_key=False)
        return {user_id: as_raw(fixes) for (user_id,), fixes in parts.items()}
    arrived = {}
    for (user_id, person), parsed in zip(people.by_id.items(), batch.parsed(dropped).values(), strict=True):
        fixes = in_order(parsed, settings, person.zone, dropped)
        if settings.reading.device is not None and "device" in fixes:
            chosen, _ = choose_devices(user_id, fixes, settings, NO_HISTORY)
            dropped["from another device"] += int((~chosen).sum())
            fixes = fixes.filter(chosen)
        arrived[user_id] = as_raw(fixes)
    return arrived


def _ingest(people: People, arrived: Mapping[str, pl.DataFrame], job: IngestJob) -> IngestCounts:
    with people.reading() as connection:
        unprocessed = {
            person: read_unprocessed(connection, person, arrived.get(user_id, NO_FIXES))
            for user_id, person in people.by_id.items()
        }
    intakes = [take_in(people, person, fixes, job.orders, job.settings) for person, fixes in unprocessed.items()]
    tally = sum(map(_count_fixes, intakes), IngestCounts())
    computed = compute_updates(people, intakes, job.corrections, job.settings)
    updates = computed.updates if computed else {}
    if changed := [each for each in intakes if each.new or each.newly_late or each.person.user_id in updates]:
        messages, tally.past_messages = _messages(updates.values(), job)
        with people.writing() as connection:
            save_fixes(connection, changed, job.settings.store.keep_fixes)
            _save_people(connection, changed, updates, job.corrections)
            if computed:
                _save_weeks(connection, computed)
                outbox.enqueue(connection, messages, list(updates))
    return (
        sum(map(_count_weeks, updates.values()), tally + IngestCounts(dropped=computed.dropped)) if computed else tally
    )


def _messages(updates: Iterable[PersonUpdate], job: IngestJob) -> tuple[list[Message], int]:
    """Those about recent weeks, and how many more there would be about weeks long past."""
    messages, past = list[Message](), 0
    for update in updates if job.triggers else ():
        for count in range(update.kept_in_results + 1, len(update.frames) + 1):
            own = list(messages_for(update.frames[:count], job.triggers, job.store_id, job.settings.store))
            if len(update.frames) - count <= job.settings.store.max_message_age_weeks:
                messages += own
            else:
                past += len(own)
    return messages, past


def _save_people(
    connection: Connection,
    intakes: Sequence[Intake],
    updates: Mapping[str, PersonUpdate],
    corrections: Mapping[str, str],
) -> None:
    revision = connection.execute(select(schema.header.c.revision)).scalar_one() + 1
    connection.execute(schema.header.update().values(revision=revision))
    people = []
    for intake in intakes:
        user_id, closing = intake.person.user_id, intake.closing
        person = after_weeks(intake.person, updates[user_id].weeks) if user_id in updates else intake.person
        person = person._replace(zone=closing.zone, corrections=corrections.get(user_id), revision=revision)
        people.append(person._replace(waiting_fixes=len(closing.waiting), late_fixes=len(intake.held)))
    connection.execute(schema.people.delete().where(schema.people.c.user_id.in_(each.user_id for each in people)))
    connection.execute(schema.people.insert(), [person._asdict() for person in people])


def _save_weeks(connection: Connection, computed: GroupUpdate) -> None:
    updates = computed.updates.values()
    first_weeks = {
        each.person.user_id: each.weeks["week"][each.kept_in_diary] for each in updates if each.intake.merged
    }
    for name, its_rows in computed.recorded.diary.items():
        rows.delete_from(connection, schema.diary[name].c.week, first_weeks)
        rows.insert(connection, schema.diary[name], its_rows)
    rows.replace(connection, schema.habits, list(computed.updates), computed.recorded.habits)
    results.write(connection, computed.tables, [start for each in updates if (start := each.start)])
    for update in updates:
        results.write_reviews(connection, update.frames[: update.kept_in_results])


def _count_fixes(intake: Intake) -> IngestCounts:
    suspect = len(intake.closing.suspects) + len(intake.held)
    joined = [intake.person.user_id] if intake.new and not intake.person.revision else []
    return IngestCounts(intake.new, intake.repeated, intake.newly_late, suspect, intake.dropped, joined=joined)


def _count_weeks(update: PersonUpdate) -> IngestCounts:
    revision = update.revision
    closed = update.frames[update.person.weeks + (revision.added_weeks if revision else 0) :]
    return IngestCounts(
        weeks=len(closed),
        rejected_weeks=sum(not frame.week.accepted for frame in closed),
        revised=[revision] if revision else [],
        alarms=[
            (update.person.user_id, alarm.week, alarm.kind, alarm.explanation)
            for alarm in missing_from(update.stored_alarms, update.alarms)
        ],
    )
