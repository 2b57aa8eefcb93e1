"""The tables of a store. Any change here, or to the schemas they come from, needs a new format: see `versions.py`."""

from collections.abc import Mapping
from typing import Any, get_type_hints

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

from mobsim.model.diary import DIARY, HABITS
from mobsim.model.tables import FIXES, INSTANT, LABEL_COLUMNS, RESULTS, SPAN_COLUMNS
from mobsim.readers.devices import DeviceUse

RAW_FIXES = pl.Schema({**FIXES, **dict.fromkeys((*LABEL_COLUMNS, "device"), pl.String()), **SPAN_COLUMNS})

metadata = MetaData()


def _sql_type(dtype: pl.DataType) -> Any:
    if dtype.is_integer():
        return BigInteger
    if dtype.is_float():
        return Double
    if dtype == INSTANT:
        return DateTime(timezone=True)
    others = {pl.Boolean(): Boolean, pl.Date(): Date, pl.Time(): Time, pl.Binary(): LargeBinary}
    return others.get(dtype, Text)  # a list is JSON text


def _row_id() -> Column[int]:
    """Rises in the order of writing. SQLite counts only a column of the type INTEGER."""
    return Column("row_id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def _from_polars(name: str, columns: Mapping[str, Any]) -> Table:
    """A table that `rows.py` reads and writes. Those of weeks also say which release wrote each."""
    schema = pl.Schema(columns)
    return Table(
        name,
        metadata,
        *(Column(column, _sql_type(dtype)) for column, dtype in schema.items()),
        *([Column("engine_version", Text)] if name.removeprefix("diary_") == "weeks" else []),
        _row_id(),
        Index(f"{name}_by_person", "user_id", *({"id"} & set(schema))),
        info={"schema": schema},
    )


diary = {name: _from_polars(f"diary_{name}", columns) for name, columns in DIARY.items()}
habits = _from_polars("habits", HABITS)
devices = _from_polars("devices", {"user_id": str, "device": str, **get_type_hints(DeviceUse)})
results = {name: _from_polars(name, columns) for name, columns in RESULTS.items()}
kept_fixes = _from_polars("fixes", RAW_FIXES)
late_fixes = _from_polars("late_fixes", RAW_FIXES)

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
    Column("zone", Text),  # of the latest week
    Column("weeks", Integer, nullable=False),
    Column("open_week", Date),  # its Monday; null until a week has closed
    Column("waiting_fixes", BigInteger, nullable=False),
    Column("late_fixes", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("corrections", Text),  # those that their results include; it lags only after a kill
)

corrections = Table(
    "corrections",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("toml", Text, nullable=False),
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
    Column("status", Text, nullable=False, index=True),  # waiting, delivered, no_address or withdrawn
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

fix_times = Table(
    "mobsim_fix_times",
    metadata,
    Column("user_id", Text, nullable=False),
    Column("period", Integer, nullable=False),  # sevens of days since 1970
    Column("device", Text),
    Column("is_used", Boolean, nullable=False),  # false if another device's fixes were taken instead
    Column("times", LargeBinary, nullable=False),
    Column("checksums", LargeBinary),  # of a position every five minutes; format 1 had none
    Index("mobsim_fix_times_by_person", "user_id", "period"),
)
