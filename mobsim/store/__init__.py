"""The store of a continuous study. This module reads one; `ingest` and `forget` change it."""

from pathlib import Path

from sqlalchemy import Connection, select

from mobsim.model.frames import WeekFrame
from mobsim.model.tables import Tables
from mobsim.output import with_geometry
from mobsim.settings import Settings
from mobsim.store import codec, recorded, rows, schema
from mobsim.store.address import parse_address
from mobsim.store.database import Database
from mobsim.store.versions import holds_store
from mobsim.support.errors import InputError

__all__ = ["Store", "open_store"]


class Store:
    """Any thread may use it, and it needs no closing. A failure, such as a lost connection, is an `InputError`.

    A call waits while an ingest commits, so an app makes them outside its event loop.
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        self.name = database.address.name  # without a password

    def settings(self) -> Settings:
        """Those that its weeks were processed with. A detector's file is left out: a store runs no code."""
        with self.database.reading() as connection:
            return recorded.load_settings(connection.execute(select(schema.header.c.settings)).scalar_one(), self.name)

    def weeks_by_person(self) -> dict[str, int]:
        """How many weeks of each person are processed, by name. Cheap enough to poll every second."""
        with self.database.reading() as connection:
            found = connection.execute(select(schema.people.c.user_id, schema.people.c.weeks))
            return {user_id: weeks for user_id, weeks in sorted(found.all()) if weeks}

    def frames(self, user_id: str, after: int = 0) -> list[WeekFrame]:
        """A person's frames in time order, without the first `after`. A frame never changes once it is stored."""
        with self.database.reading() as connection:
            return _frames(connection, user_id, after)

    def tables(self, fixes: bool = False, geometry: bool = False) -> Tables:
        """The tables of `run`. `fixes` adds the raw ones that were kept or late; `geometry` the shapes of legs."""
        wanted = [*schema.results.values(), *((schema.kept_fixes, schema.late_fixes) if fixes else ())]
        with self.database.reading() as connection:
            tables = {table.name: rows.read(connection, table) for table in wanted}
            if not geometry:
                return tables
            user_ids = tables["triplegs"]["user_id"].unique(maintain_order=True)
            return with_geometry(tables, (frame for name in user_ids for frame in _frames(connection, name)))


def open_store(store: str | Path) -> Store:
    """An existing store, by file path or database URL. Pass a URL as text: `Path` would spoil it."""
    database = Database(parse_address(store))
    if not holds_store(database):
        raise InputError(f"{database.address.name}: there is no store. Check it, or make one with `mobsim ingest`.")
    return Store(database)


def _frames(connection: Connection, user_id: str, after: int = 0) -> list[WeekFrame]:
    table = schema.frames.c
    query = select(table.week, table.rest).where(table.user_id == user_id, table.number > after)
    return [codec.load_frame(*blobs) for blobs in connection.execute(query.order_by(table.number))]
