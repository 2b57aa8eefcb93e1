"""What a store holds of a few people, read so that another ingest cannot change it unnoticed."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from datetime import date, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, select

from mobsim.engine.diary import Recorded
from mobsim.model.diary import DiaryTables
from mobsim.model.weeks import week_from
from mobsim.store import rows, schema
from mobsim.store.closing import ProcessedWeeks
from mobsim.store.database import Database


class Person(NamedTuple):
    """A row of `people`."""

    user_id: str
    zone: str | None = None
    weeks: int = 0
    open_week: date | None = None
    waiting_fixes: int = 0
    late_fixes: int = 0
    revision: int = 0
    corrections: str | None = None

    @property
    def processed(self) -> ProcessedWeeks | None:
        if not (self.open_week and self.zone):
            return None
        return ProcessedWeeks(self.weeks, week_from(self.open_week - timedelta(weeks=1), self.zone))


class Overtaken(Exception):
    """Another ingest has changed one of the people since they were first read."""


class People:
    """Transactions about some people, which raise `Overtaken` once one of them has changed."""

    def __init__(self, database: Database, user_ids: Collection[str]) -> None:
        self._database = database
        with database.reading() as connection:
            self.by_id = look_up(connection, user_ids)

    def reading(self) -> AbstractContextManager[Connection]:
        return self._unchanged(self._database.reading())

    def writing(self) -> AbstractContextManager[Connection]:
        return self._unchanged(self._database.writing())

    @contextmanager
    def _unchanged(self, transaction: AbstractContextManager[Connection]) -> Iterator[Connection]:
        with transaction as connection:
            if look_up(connection, list(self.by_id)) != self.by_id:
                raise Overtaken
            yield connection


def look_up(connection: Connection, user_ids: Collection[str]) -> Mapping[str, Person]:
    """These people's rows. Someone who is not in the store gets the defaults of `Person`."""
    found = connection.execute(select(schema.people).where(schema.people.c.user_id.in_(user_ids)))
    return {user_id: Person(user_id) for user_id in user_ids} | {row.user_id: Person(*row) for row in found}


def everyone(connection: Connection) -> list[Person]:
    """Every row of `people`, in order of name."""
    return sorted(Person(*row) for row in connection.execute(select(schema.people)))


def read_diary(connection: Connection, user_ids: Collection[str] | None = None) -> Recorded:
    """The whole diaries and the habits of some people, or of all."""
    diary = DiaryTables(**{name: rows.read(connection, table, user_ids) for name, table in schema.diary.items()})
    return Recorded(diary, rows.read(connection, schema.habits, user_ids))
