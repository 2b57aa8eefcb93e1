"""The times of the fixes that are dealt with. They tell a repeat from a late fix, and hold no position."""

import numpy as np
from sqlalchemy import Connection, select

from mobsim.store import codec, schema
from mobsim.support.compiled import Ints

_PERIOD_US = 7 * 86_400_000_000  # a row for each, so that no more is read than the new fixes span


def recall(connection: Connection, user_id: str, near: Ints) -> Ints:
    """The known times of every period that these fall in."""
    table = schema.seen.c
    query = select(table.times).where(table.user_id == user_id, table.period.in_(_periods(near)))
    return np.concatenate([near[:0], *map(codec.load_times, connection.scalars(query))])


def remember(connection: Connection, user_id: str, micros: Ints) -> None:
    if not len(micros):
        return
    table, periods = schema.seen, _periods(micros)
    times = np.sort(np.concatenate([recall(connection, user_id, micros), micros]), kind="stable")
    parts = np.split(times, np.searchsorted(times, np.array(periods[1:]) * _PERIOD_US))
    connection.execute(table.delete().where(table.c.user_id == user_id, table.c.period.in_(periods)))
    connection.execute(
        table.insert(),
        [
            {"user_id": user_id, "period": period, "times": codec.dump_times(part)}
            for period, part in zip(periods, parts, strict=True)
        ],
    )


def _periods(micros: Ints) -> list[int]:
    return [int(period) for period in np.flatnonzero(np.bincount(micros // _PERIOD_US))]
