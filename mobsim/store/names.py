"""Keeping `ann/gps.csv` and `bob/gps.csv` two people, as `run` does, when they come in separate ingests."""

from collections.abc import Mapping

from sqlalchemy import Connection, select

from mobsim.store import schema


def claim(connection: Connection, full_names: Mapping[str, str]) -> dict[str, str]:
    """The store's id for each of the source's. The first to bring a short id, such as `gps`, keeps it."""
    table = schema.names
    known: dict[str, str] = dict(connection.execute(select(table.c.full_name, table.c.user_id)).all())
    taken = set(known.values())
    for user_id, full_name in full_names.items():
        if full_name not in known:
            known[full_name] = full_name if user_id in taken else user_id
            connection.execute(table.insert(), {"full_name": full_name, "user_id": known[full_name]})
    return {user_id: known[full_name] for user_id, full_name in full_names.items()}
