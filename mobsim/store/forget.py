"""Removing a person from a store."""

from sqlalchemy import select

from mobsim.store import Store, schema
from mobsim.support.errors import InputError, suggest


def forget(store: Store, user_id: str) -> int:
    """Delete every row about the person. Returns how many weeks they had."""
    with store.database.writing() as connection:
        weeks: dict[str, int] = dict(connection.execute(select(schema.people.c.user_id, schema.people.c.weeks)).all())
        for table in schema.metadata.tables.values():
            if "user_id" in table.c:
                connection.execute(table.delete().where(table.c.user_id == user_id))
    store.database.vacuum()  # also for an unknown person: an earlier attempt may have been cut short here
    if not store.database.empty_log():
        raise InputError(
            f"{store.name}: another program is reading the store, so the rows of {user_id!r} are deleted but not yet"
            " wiped from the file. Close that program, and run this again."
        )
    if user_id not in weeks:
        hint = suggest(user_id, sorted(weeks)) if weeks else "The store is empty."
        raise InputError(f"{store.name}: nobody is named {user_id!r}. {hint}")
    return weeks[user_id]
