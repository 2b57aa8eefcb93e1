"""Messages are saved with the week that caused them, and delivered afterwards, at least once."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, case, exists, select

from mobsim.model.weeks import monday_of
from mobsim.store import schema
from mobsim.store.actions import Action, Send, describe
from mobsim.store.database import Database
from mobsim.store.events import Message

_SAME_ALARM = timedelta(weeks=3)
_FAILURES_IN_A_ROW = 3  # then a recipient is down, and is left until the next ingest


@dataclass
class Deliveries:
    delivered: int = 0
    without_address: int = 0
    waiting: Counter[str] = field(default_factory=Counter)  # by reaction
    causes: dict[str, str] = field(default_factory=dict)  # why each reaction's messages wait


def enqueue(connection: Connection, messages: Sequence[Message], user_ids: Collection[str]) -> None:
    """Once these people's results are written: withdraw waiting messages that are no longer true, and add new ones."""
    table, weeks, changes = schema.outbox, schema.results["weeks"], schema.results["changes"]
    is_true = case(
        (
            table.c.event == "change",
            _has_row(changes, (changes.c.kind == table.c.kind) & changes.c.review.is_distinct_from("dismissed")),
        ),
        else_=_has_row(weeks, ~weeks.c.accepted),
    )
    is_own = table.c.user_id.in_(user_ids)
    connection.execute(table.update().where(is_own, table.c.status == "waiting", ~is_true).values(status="withdrawn"))
    if not messages:
        return
    connection.execute(
        table.delete().where(table.c.status == "withdrawn", table.c.id.in_(each.id for each in messages))
    )
    known = set(connection.scalars(select(table.c.id).where(is_own)))
    outdated = connection.execute(select(table).where(is_own, table.c.status == "delivered", ~is_true)).all()
    new = [each for each in messages if each.id not in known and not any(_repeats(each, sent) for sent in outdated)]
    if new:
        connection.execute(table.insert(), [{**each._asdict(), "status": "waiting", "attempts": 0} for each in new])


def _has_row(results: Table, condition: ColumnElement[bool]) -> ColumnElement[bool]:
    """Whether a table has such a row for a message's person and week."""
    return exists().where(
        results.c.user_id == schema.outbox.c.user_id, results.c.week == schema.outbox.c.week, condition
    )


def _repeats(message: Message, sent: Row[Any]) -> bool:
    """Whether it is about an alarm that was sent before a revision moved it to a nearby week."""
    one, other = (monday_of(each.week) for each in (message, sent))
    is_alike = (message.user_id, message.reaction, message.kind) == (sent.user_id, sent.reaction, sent.kind)
    return message.event == "change" and is_alike and abs(one - other) <= _SAME_ALARM


def deliver(database: Database, actions: Mapping[str, Action]) -> Deliveries:
    """Send the waiting messages, each by its reaction's action. The oldest go first, and those that failed last."""
    table = schema.outbox.c
    query = select(*(table[name] for name in Message._fields)).where(table.status == "waiting")
    with database.reading() as connection:
        messages = [Message(*row) for row in connection.execute(query.order_by(table.attempts, table.row_id))]
    done, failures = Deliveries(), Counter[Send]()
    for message in messages:
        if message.reaction not in actions:
            done.causes[message.reaction] = "it is not configured in this command. Pass --config"
            done.waiting[message.reaction] += 1
        elif (send := actions[message.reaction](message.user_id)) is None:
            _record(database, message, "no_address")
            done.without_address += 1
        elif failures[send] >= _FAILURES_IN_A_ROW:
            done.waiting[message.reaction] += 1
        elif _still_waits(database, message):
            try:
                send(message)
            except Exception as error:
                failures[send] += 1
                done.causes[message.reaction] = describe(error)
                done.waiting[message.reaction] += 1
                _record(database, message, "waiting", describe(error))
            else:
                failures[send] = 0
                done.delivered += 1
                _record(database, message, "delivered")
    return done


def _still_waits(database: Database, message: Message) -> bool:
    """Another ingest may have sent it meanwhile, or its person may have been forgotten."""
    with database.reading() as connection:
        status: str | None = connection.scalar(select(schema.outbox.c.status).where(schema.outbox.c.id == message.id))
    return status == "waiting"


def _record(database: Database, message: Message, status: str, error: str | None = None) -> None:
    table = schema.outbox
    values = {"attempts": table.c.attempts + 1, "last_attempt_at": datetime.now(UTC), "last_error": error}
    with database.writing() as connection:
        row = table.update().where(table.c.id == message.id, table.c.status == "waiting")
        connection.execute(row.values(status=status, **values))
