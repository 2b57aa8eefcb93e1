"""Messages are saved with the week that caused them, and delivered afterwards, at least once."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from sqlalchemy import Connection, select

from mobsim.store import schema
from mobsim.store.actions import Action, Send, describe
from mobsim.store.database import Database
from mobsim.store.events import Message

_FAILURES_IN_A_ROW = 3  # then a recipient is down, and is left until the next ingest


@dataclass
class Deliveries:
    delivered: int = 0
    without_address: int = 0
    waiting: Counter[str] = field(default_factory=Counter)  # by reaction
    causes: dict[str, str] = field(default_factory=dict)  # why each reaction's messages wait


def enqueue(connection: Connection, messages: Sequence[Message]) -> None:
    if messages:
        rows = [{**message._asdict(), "status": "waiting", "attempts": 0} for message in messages]
        connection.execute(schema.outbox.insert(), rows)


def deliver(database: Database, actions: Mapping[str, Action]) -> Deliveries:
    """Oldest first, but a message that keeps failing goes behind the others."""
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
