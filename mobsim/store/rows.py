"""Polars tables into and out of SQL tables. Polars converts whole columns, which SQLAlchemy would do value by value."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any

import polars as pl
from sqlalchemy import Column, ColumnElement, Connection, Table, bindparam, select, type_coerce
from sqlalchemy.types import NullType

from mobsim.model.tables import INSTANT
from mobsim.store.packing import undamaged
from mobsim.support.memory import without_cycle_search
from mobsim.support.version import __version__

_CHUNK_ROWS = 50_000
_STATEMENT_VALUES = 999  # the most that any SQLite takes
_AS_TEXT: dict[pl.DataType, str] = {INSTANT: "%Y-%m-%d %H:%M:%S%.6f", pl.Date(): "%Y-%m-%d", pl.Time(): "%H:%M:%S%.6f"}


def insert(connection: Connection, table: Table, rows: pl.DataFrame) -> None:
    """Append rows. Columns that they lack are null."""
    if "engine_version" in table.c and "engine_version" not in rows:
        rows = rows.with_columns(engine_version=pl.lit(__version__))
    names = ", ".join(map(connection.dialect.identifier_preparer.quote, rows.columns))
    marks = "({})".format(", ".join(["?" if connection.dialect.name == "sqlite" else "%s"] * rows.width))
    at_once = _STATEMENT_VALUES // rows.width  # a statement for each row takes over twice as long
    for chunk in rows.iter_slices(_CHUNK_ROWS):
        values = tuple(chain.from_iterable(zip(*map(_to_sql, chunk), strict=True)))
        for start in range(0, len(values), at_once * rows.width):
            some = values[start : start + at_once * rows.width]
            statement = f"INSERT INTO {table.name} ({names}) VALUES {', '.join([marks] * (len(some) // rows.width))}"
            connection.exec_driver_sql(statement, some)


def replace(connection: Connection, table: Table, user_ids: Collection[str], rows: pl.DataFrame) -> None:
    """Put rows in the place of all that these people have in a table."""
    if user_ids:
        connection.execute(table.delete().where(table.c.user_id.in_(user_ids)))
    insert(connection, table, rows)


def delete_from(connection: Connection, column: Column[Any], firsts: Mapping[str, Any]) -> None:
    """Delete each of these people's rows in which a column has their value or a later one."""
    if firsts:
        is_later = (column.table.c.user_id == bindparam("person")) & (column >= bindparam("first"))
        connection.execute(
            column.table.delete().where(is_later), [{"person": name, "first": firsts[name]} for name in firsts]
        )


@without_cycle_search()
def read(
    connection: Connection,
    table: Table,
    user_ids: Collection[str] | None = None,
    *conditions: ColumnElement[bool],
    columns: Collection[str] | None = None,
) -> pl.DataFrame:
    """The rows of some people or of all, person by person, each in the order of writing."""
    types = {name: dtype for name, dtype in table.info["schema"].items() if columns is None or name in columns}
    query = select(*(type_coerce(table.c[name], NullType()) for name in types)).where(*conditions)
    if user_ids is not None:
        query = query.where(table.c.user_id.in_(user_ids))
    result = connection.execute(
        query.order_by(table.c.user_id, table.c.row_id).execution_options(yield_per=_CHUNK_ROWS)
    )
    parts = [pl.DataFrame(schema=types)]
    for chunk in result.partitions():
        with undamaged():
            parts.append(pl.DataFrame(list(map(_from_sql, types, types.values(), zip(*chunk, strict=True)))))
    return pl.concat(parts).sort("user_id", maintain_order=True)


def _to_sql(column: pl.Series) -> list[Any]:
    if column.dtype in _AS_TEXT:
        return column.dt.to_string(_AS_TEXT[column.dtype]).to_list()
    if column.dtype == pl.List:  # of numbers, as JSON. That has no word for infinity
        return ("[" + column.cast(pl.List(pl.String)).list.join(",").str.replace_all("inf", "1e999") + "]").to_list()
    return column.to_list()


def _from_sql(name: str, dtype: Any, values: Sequence[Any]) -> pl.Series:
    if dtype == pl.List:
        numbers = pl.Series(name, values, pl.String).str.strip_chars("[]").str.split(",")
        return numbers.list.filter(pl.element() != "").cast(dtype)
    column = pl.Series(name, values, None if dtype in _AS_TEXT or dtype == pl.Boolean else dtype)
    if dtype in _AS_TEXT and column.dtype == pl.String:  # SQLite has no types for these
        return column.str.strptime(dtype, _AS_TEXT[dtype], cache=False)
    return column.cast(dtype)
