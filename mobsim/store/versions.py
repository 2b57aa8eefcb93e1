"""The format version: making a store, recognising one, and bringing an old one up to date."""

from collections.abc import Callable
from uuid import uuid4

from sqlalchemy import Connection, inspect, select
from sqlalchemy.schema import CreateColumn

from mobsim.store import format_1, schema
from mobsim.store.database import Database
from mobsim.support.errors import InputError

FORMAT_VERSION = 2

# Under N, what turns a store of version N into N + 1, beyond new tables and columns, which are added first.
MIGRATIONS: dict[int, Callable[[Connection], None]] = {1: format_1.migrate}


def holds_store(database: Database) -> bool:
    """False if the database is missing or empty. One that this release cannot use is refused."""
    name, path = database.address.name, database.address.path
    try:
        if path and not path.exists():
            return False
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}. Check the path.") from None
    if path and not path.is_file():
        raise InputError(f"{name}: this is not a plain file. Give a file's path, such as study.db.")
    with database.reading() as connection:
        version = _version(connection, name)
        database.check_length(connection)
    if version is not None and version < FORMAT_VERSION:
        try:
            _migrate(database)
        except InputError as error:
            raise InputError(f"{error} It has format {version}, and must be upgraded before it can be used.") from None
    return version is not None


def create_if_empty(connection: Connection, name: str, settings: str) -> None:
    if _version(connection, name) is None:
        schema.metadata.create_all(connection, checkfirst=False)
        row = {"format_version": FORMAT_VERSION, "store_id": uuid4().hex, "revision": 0}
        connection.execute(schema.header.insert().values(**row, settings=settings, triggers="{}"))


def _migrate(database: Database) -> None:
    """In one transaction, so that a kill leaves the old store as it was. Another process may have come first."""
    with database.writing() as connection:
        _add_tables_and_columns(connection)
        for old in range(_version(connection, database.address.name) or FORMAT_VERSION, FORMAT_VERSION):
            MIGRATIONS[old](connection)
        connection.execute(schema.header.update().values(format_version=FORMAT_VERSION))


def _add_tables_and_columns(connection: Connection) -> None:
    """The new columns of old rows are null."""
    schema.metadata.create_all(connection)
    for name, table in schema.metadata.tables.items():
        present = {column["name"] for column in inspect(connection).get_columns(name)}
        for column in table.c:
            if column.name not in present:
                connection.exec_driver_sql(f"ALTER TABLE {name} ADD COLUMN {CreateColumn(column).compile(connection)}")


def _version(connection: Connection, name: str) -> int | None:
    tables = inspect(connection).get_table_names()
    if not tables:
        return None
    if schema.header.name not in tables:
        raise InputError(
            f"{name}: this is not a mobsim store: it holds other tables, such as {tables[0]!r}."
            " Give a new file or an empty database."
        )
    version = connection.scalar(select(schema.header.c.format_version))
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{name}: the store is damaged: it has no format version. Restore it from a backup.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{name}: the store has format version {version}, newer than this mobsim's {FORMAT_VERSION}."
            " Upgrade mobsim."
        )
    return version
