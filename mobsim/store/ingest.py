"""Adding fixes to a store, processing the weeks that close, and reacting to them."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from sqlalchemy import func, select

from mobsim.model.sources import BATCH_FIXES, Source
from mobsim.readers.recording import Recording
from mobsim.settings import Settings
from mobsim.store import corrections, names, open_store, schema, stored_settings
from mobsim.store.actions import action_of
from mobsim.store.address import parse_address
from mobsim.store.batch import IngestCounts, IngestGroup, IngestJob, ingest_group
from mobsim.store.closing import ClosingOrders
from mobsim.store.database import Database
from mobsim.store.outbox import Deliveries, deliver
from mobsim.store.people import Person, everyone
from mobsim.store.versions import create_if_empty, holds_store
from mobsim.study import open_study
from mobsim.study.parallel import spread
from mobsim.study.run import check_settings, jobs_for_fixes
from mobsim.support.errors import InputError

_GROUP_PEOPLE = 50
_FIXES_PER_STORED_WEEK = 1000  # reading and measuring a week of the diary takes about as long
_MOST_HOURS_AHEAD = 14  # of UTC, in any zone

Watch = Callable[[int], AbstractContextManager[Callable[[int], None]]]
"""Given how many people there are, a function that hears how many more are done."""


@dataclass(frozen=True)
class Ingested:
    """What one ingest did, and the store's totals after it."""

    notes: Sequence[str]
    tally: IngestCounts
    deliveries: Deliveries
    strangers: Sequence[str]  # who have corrections in this command, and are not in the store
    people: int
    weeks: int
    waiting_fixes: int
    late_fixes: int


def ingest(
    store: str | Path,
    sources: Sequence[Path],
    given: Settings,
    *,
    as_of: datetime | None = None,
    flush: bool = False,
    jobs: int | None = None,
    seed: int | None = None,
    watch: Watch = lambda _: nullcontext(lambda _: None),
) -> Ingested:
    """Add fixes to a store, which is made if need be. Process the weeks that close, and deliver their messages.

    Args:
        store: A file path or a database URL.
        sources: Recordings or a scenario. With none, the store only catches up.
        given: What was set explicitly must agree with the store's settings.
        as_of: Also closes everyone's weeks that ended by then.
        flush: Closes every week, unfinished ones too.
        jobs: The number of processes.
        seed: Replaces a scenario's seed.
        watch: Is told the progress.
    """
    if as_of and _is_future(as_of):
        raise InputError(f"--as-of {as_of:%Y-%m-%d %H:%M} is in the future. Give a time that has passed.")
    database = Database(parse_address(store)) if sources else open_store(store).database
    settings = given
    if holds_store(database):
        with database.reading() as connection:
            text = stored_settings.read_text(connection)
        settings = stored_settings.combine(text, given, database.address.name)
    study = open_study(sources, settings, seed) if sources else None
    reacts = not (study and study.scenario)
    actions = {name: action_of(name, each) for name, each in given.reactions.items()} if reacts else {}
    if study and study.scenario:
        settings = study.scenario.engine_settings().under(given)  # its own settings must suit the store too
    job = _prepare(database, settings, reacts, ClosingOrders(time.time(), as_of, flush))

    groups = _arriving(database, study.source, settings) if study else []
    with database.reading() as connection:
        stored = {person.user_id: person for person in everyone(connection)}
    arriving = {user_id for group in groups for user_id in group.user_ids}
    groups += _in_groups(each for each in stored.values() if each.user_id not in arriving and _may_be_due(each, job))
    weeks = sum(stored[user_id].weeks for group in groups for user_id in group.user_ids if user_id in stored)
    work = (study.source.estimated_fixes if study else 0) + _FIXES_PER_STORED_WEEK * weeks
    workers = jobs_for_fixes(work, jobs)
    tally = IngestCounts()
    with watch(sum(len(group.user_ids) for group in groups)) as step:
        for group, done in zip(groups, spread(partial(ingest_group, job=job), groups, workers), strict=True):
            tally += done
            step(len(group.user_ids))
    database.empty_log()
    deliveries = deliver(database, actions) if reacts else Deliveries()
    strangers = open_store(store).strangers_in(given.corrections) if given.corrections.people else []
    return Ingested(study.source.notes if study else (), tally, deliveries, strangers, *_totals(database))


def _is_future(as_of: datetime) -> bool:
    if as_of.tzinfo:
        return as_of > datetime.now(UTC)
    return as_of.replace(tzinfo=UTC) > datetime.now(UTC) + timedelta(hours=_MOST_HOURS_AHEAD)


def _prepare(database: Database, settings: Settings, reacts: bool, orders: ClosingOrders) -> IngestJob:
    """Make the store and record its settings. They are compared again, as another ingest may have come first."""
    name = database.address.name
    stored_settings.check_files(settings, name)
    check_settings(settings)
    database.create_file()
    with database.writing() as connection:
        create_if_empty(connection, name, stored_settings.dump_settings(settings))
        header = connection.execute(select(schema.header)).one()
        settings = stored_settings.combine(header.settings, settings, name)
        # Without --config the recorded triggers still fill the outbox, so that no event is missed.
        configured = reacts and "reactions" in settings.model_fields_set
        triggers = stored_settings.dump_triggers(settings.reactions) if configured else header.triggers
        if (text := stored_settings.dump_settings(settings), triggers) != (header.settings, header.triggers):
            connection.execute(schema.header.update().values(settings=text, triggers=triggers))
        if "corrections" in settings.model_fields_set:
            corrections.write(connection, corrections.as_texts(settings.corrections))
        texts = corrections.read(connection)
    settings = settings.corrected(corrections.parsed(*texts.values()))
    return IngestJob(
        database.address,
        header.store_id,
        settings,
        stored_settings.load_triggers(triggers) if reacts else {},
        texts,
        orders,
    )


def _arriving(database: Database, source: Source, settings: Settings) -> list[IngestGroup]:
    ids = names.identify(database, source, settings) if isinstance(source, Recording) and source.long_names else {}
    return [IngestGroup([ids.get(user_id, user_id) for user_id in batch.user_ids], batch) for batch in source.batches]


def _may_be_due(person: Person, job: IngestJob) -> bool:
    """Whether there may be something to do for a person who is not in the sources."""
    is_corrected = person.corrections != job.corrections.get(person.user_id)
    return bool(job.orders.as_of or job.orders.flush or person.late_fixes or is_corrected)


def _in_groups(people: Iterable[Person]) -> Iterator[IngestGroup]:
    user_ids: list[str] = []
    size = 0
    for person in people:
        user_id, waiting = person.user_id, person.waiting_fixes + person.late_fixes
        if user_ids and (len(user_ids) == _GROUP_PEOPLE or size + waiting > BATCH_FIXES):
            yield IngestGroup(user_ids)
            user_ids, size = [], 0
        user_ids.append(user_id)
        size += waiting
    if user_ids:
        yield IngestGroup(user_ids)


def _totals(database: Database) -> list[int]:
    people = schema.people.c
    sums = (func.sum(column) for column in (people.weeks, people.waiting_fixes, people.late_fixes))
    with database.reading() as connection:
        return [int(total or 0) for total in connection.execute(select(func.count(), *sums)).one()]
