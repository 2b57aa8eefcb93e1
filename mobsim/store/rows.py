"""Polars tables into and out of SQL tables."""

from collections.abc import Collection

import polars as pl
from sqlalchemy import Connection, Table, bindparam, select

from mobsim.model.tables import Tables
from mobsim.store import schema

_CHUNK_ROWS = 50_000
_AS_OF_LATEST_WEEK = ("places", "timeslots")


def insert(connection: Connection, table: Table, rows: pl.DataFrame) -> None:
    for chunk in rows.iter_slices(_CHUNK_ROWS):
        connection.execute(table.insert(), chunk.to_dicts())


def add_results(connection: Connection, tables: Tables, user_ids: Collection[str]) -> None:
    """The rows of these people's new weeks. A stay or trip that went on replaces its earlier row."""
    for name, rows in tables.items():
        table = schema.results[name]
        if name in _AS_OF_LATEST_WEEK:
            connection.execute(table.delete().where(table.c.user_id.in_(user_ids)))
        elif "id" in rows and len(rows):
            firsts = rows.group_by(person="user_id").agg(first=pl.min("id")).to_dicts()
            superseded = (table.c.user_id == bindparam("person")) & (table.c.id >= bindparam("first"))
            connection.execute(table.delete().where(superseded), firsts)
        insert(connection, table, rows)


def read(connection: Connection, table: Table) -> pl.DataFrame:
    """Person by person, each in the order of writing."""
    columns: pl.Schema = table.info["schema"]
    query = select(*(table.c[name] for name in columns)).order_by(table.c.row_id)
    chunks = connection.execute(query.execution_options(yield_per=_CHUNK_ROWS)).partitions()
    parts = [pl.DataFrame(dict(zip(columns, zip(*chunk, strict=True), strict=True)), columns) for chunk in chunks]
    return pl.concat([pl.DataFrame(schema=columns), *parts]).sort("user_id", maintain_order=True)
