"""The tables of a store. Any change here needs a new format version: see `versions.py`."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    Time,
)

from mobsim.model.tables import FIXES, INSTANT, LABEL_COLUMNS, RESULTS

RAW_FIXES = pl.Schema({**FIXES, **dict.fromkeys((*LABEL_COLUMNS, "device"), pl.String())})

_SQL_TYPES: dict[pl.DataType, Any] = {
    pl.String(): Text,
    pl.Int64(): BigInteger,
    pl.Float64(): Double,
    pl.Boolean(): Boolean,
    pl.Date(): Date,
    pl.Time(): Time,
    INSTANT: DateTime(timezone=True),
}

metadata = MetaData()


def _row_id() -> Column[int]:
    """Rises in the order of writing. SQLite counts only a column of the type INTEGER."""
    return Column("row_id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def _for_analysts(name: str, columns: Mapping[str, pl.DataType]) -> Table:
    return Table(
        name,
        metadata,
        *(Column(column, _SQL_TYPES[dtype]) for column, dtype in columns.items()),
        _row_id(),
        Index(f"{name}_by_person", "user_id", *({"id"} & set(columns))),
        info={"schema": pl.Schema(columns)},
    )


results = {name: _for_analysts(name, columns) for name, columns in RESULTS.items()}
kept_fixes = _for_analysts("fixes", RAW_FIXES)
late_fixes = _for_analysts("late_fixes", RAW_FIXES)

header = Table(
    "mobsim_store",
    metadata,
    Column("format_version", Integer, nullable=False),
    Column("store_id", Text, nullable=False),
    Column("revision", BigInteger, nullable=False),  # rises with every change to a person
    Column("settings", Text, nullable=False),
    Column("triggers", Text, nullable=False),
)

people = Table(
    "people",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("zone", Text),
    Column("weeks", Integer, nullable=False),
    Column("open_week", Date),  # its Monday; null until a week has closed
    Column("waiting_fixes", BigInteger, nullable=False),
    Column("late_fixes", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
)

outbox = Table(
    "outbox",
    metadata,
    _row_id(),
    Column("id", Text, nullable=False, unique=True),
    Column("user_id", Text, nullable=False),
    Column("reaction", Text, nullable=False),
    Column("event", Text, nullable=False),
    Column("week", Text, nullable=False),
    Column("kind", Text),
    Column("co2", Text),
    Column("text", Text, nullable=False),
    Column("status", Text, nullable=False, index=True),  # waiting, delivered or no_address
    Column("attempts", Integer, nullable=False),
    Column("last_attempt_at", DateTime(timezone=True)),
    Column("last_error", Text),
)

names = Table(
    "mobsim_names",
    metadata,
    Column("full_name", Text, primary_key=True),
    Column("user_id", Text, nullable=False),
)

states = Table(
    "mobsim_states",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("devices", LargeBinary, nullable=False),
    Column("state", LargeBinary, nullable=False),
)

frames = Table(
    "mobsim_frames",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("week", LargeBinary, nullable=False),  # apart, because the detector's history is read from it
    Column("rest", LargeBinary, nullable=False),
)

waiting = Table(
    "mobsim_waiting",
    metadata,
    Column("user_id", Text, primary_key=True),
    # SQLite can leave stray copies of a row's start when it moves rows between pages. A page of zeros here
    # pushes the fixes into overflow pages, which it never copies, and wipes whole.
    Column("padding", LargeBinary, nullable=False),
    Column("fixes", LargeBinary, nullable=False),
    Column("suspect_times", LargeBinary, nullable=False),
)

seen = Table(
    "mobsim_seen",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("period", Integer, primary_key=True),
    Column("times", LargeBinary, nullable=False),
)
