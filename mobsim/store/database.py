"""Transactions on SQLite or PostgreSQL, and their failures in a user's words."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Engine, NullPool, create_engine, event
from sqlalchemy.exc import ArgumentError, DBAPIError

from mobsim.store.address import Address
from mobsim.support.errors import InputError

SQLITE_PAGE_BYTES = 4096
_WAIT_S = 120  # for another writer, which holds the lock only while it saves one batch
_CONNECT_S = 10
_WRITE_LOCK = int.from_bytes(b"mobsim")
_TRY_AGAIN = "Nothing that was stored is lost; put this right and run it again."
_CHECKPOINT_S = 5
_DAMAGED = "The store is damaged. Restore it from a backup."
_SQLITE_ADVICE = {
    sqlite3.SQLITE_NOTADB: "This is not a mobsim store; give another path.",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_IOERR: f"The disk may be full. {_TRY_AGAIN}",
    sqlite3.SQLITE_BUSY: f"Another program has held it for {_WAIT_S} s. {_TRY_AGAIN}",
}


class Database:
    """Each transaction has a connection of its own, so any thread may use it and nothing needs closing."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self._engine = self._make_engine()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A consistent view."""
        with self._connection() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self.address.path else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
            )
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One writer at a time. All that it does is committed, or nothing."""
        with self._connection() as connection:
            if self.address.path:
                connection.exec_driver_sql("PRAGMA secure_delete = ON")
                connection.exec_driver_sql(f"PRAGMA page_size = {SQLITE_PAGE_BYTES}")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{_WAIT_S}s'")
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
            yield connection
            connection.commit()

    def create_file(self) -> None:
        """SQLite would make it readable by all. Its journal takes the permissions of the file."""
        if not (path := self.address.path):
            return
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            elif path.is_file() and not path.stat().st_size:
                path.chmod(0o600)
        except OSError as error:
            raise InputError(f"{self.address.name}: cannot make a store there: {error.strerror}.") from None

    def check_length(self, connection: Connection) -> None:
        """Refuse a SQLite file that was cut short. SQLite would take the missing end of a page for zeros."""
        if self.address.path:
            page_bytes = connection.exec_driver_sql("PRAGMA page_size").scalar_one()
            if self.address.path.stat().st_size % page_bytes:
                raise InputError(f"{self.address.name}: the file is cut short. {_DAMAGED}")

    def empty_log(self) -> bool:
        """If someone put a SQLite file in WAL mode, wipe what was deleted from it and from its log.

        Returns False if a program that is reading the store prevents that.
        """
        if not self.address.path:
            return True
        with self._connection() as connection:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {_CHECKPOINT_S * 1000}")
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy

    def vacuum(self) -> None:
        """Rebuild a SQLite file from its live rows, or let PostgreSQL reuse the space of deleted ones."""
        with self._connection() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("VACUUM")

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            # Only the first line: a server's details can quote a row.
            cause = self.address.redacted(str(error.orig)).strip().partition("\n")[0].rstrip(".")
            advice = _SQLITE_ADVICE.get(getattr(error.orig, "sqlite_errorcode", 0) & 0xFF, _TRY_AGAIN)
            raise InputError(f"{self.address.name}: {cause}. {advice}") from None

    def _make_engine(self) -> Engine:
        url = self.address.url
        if self.address.path:
            options = {"timeout": _WAIT_S, "isolation_level": None}  # transactions are begun above
        else:
            options = {} if "connect_timeout" in url.query else {"connect_timeout": _CONNECT_S}
        try:
            engine = create_engine(url, poolclass=NullPool, hide_parameters=True, connect_args=options)
        except ImportError:
            raise InputError(f"{self.address.name}: PostgreSQL needs the extra `postgres`. Install it.") from None
        except ArgumentError:
            raise InputError(f"{self.address.name}: the URL's hosts or ports are not valid.") from None
        if not self.address.path:
            from mobsim.store.postgres import prepare

            event.listen(engine, "connect", prepare, insert=True)
        return engine
