"""Writing the results of new or revised weeks after the rows that stay, under ids that go on from theirs."""

from collections.abc import Collection, Iterable, Mapping
from datetime import date, datetime
from typing import NamedTuple

import polars as pl
from sqlalchemy import Connection, bindparam, select

from mobsim.model.frames import WeekFrame
from mobsim.model.frames.verdict import Anomaly, Change, Evidence
from mobsim.model.geodesy import nearest_pairs, to_xyz
from mobsim.model.tables import Tables
from mobsim.store import rows, schema
from mobsim.support.version import __version__

_AS_OF_LATEST_WEEK = ("places", "timeslots")
_REFERENCES = {"triplegs": "tripleg_id", "trips": "trip_id", "staypoints": None}  # tables of numbered spans
_PLACE_IDS = pl.col("^(place|origin|destination)_id$")
_SAME_PLACE_M = 300


class RewriteStart(NamedTuple):
    """The first of a person's weeks whose rows are written."""

    user_id: str
    week: str
    date: date
    started_at: datetime
    is_revision: bool  # it may have rows already


def stored_alarms(connection: Connection, user_ids: Collection[str]) -> dict[str, list[Change]]:
    """Each person's alarms, with their evidence."""
    evidence: dict[tuple[str, str], list[Evidence]] = {}
    for user_id, week, *values in rows.read(connection, schema.results["evidence"], user_ids).rows():
        evidence.setdefault((user_id, week), []).append(Evidence(*values))
    alarms: dict[str, list[Change]] = {user_id: [] for user_id in user_ids}
    changes = rows.read(connection, schema.results["changes"], user_ids, columns=("user_id", *Change._fields))
    for user_id, week, onset_week, kind, explanation in changes.rows():
        alarms[user_id].append(Change(week, onset_week, kind, explanation, tuple(evidence.get((user_id, week), ()))))
    return alarms


def stored_anomalies(connection: Connection, user_id: str) -> dict[str, list[Anomaly]]:
    """One person's anomalies, by week."""
    anomalies: dict[str, list[Anomaly]] = {}
    for _, week, *values in rows.read(connection, schema.results["anomalies"], [user_id]).rows():
        anomalies.setdefault(week, []).append(Anomaly(*values))
    return anomalies


def weeks_of_other_releases(connection: Connection, user_ids: Collection[str]) -> dict[str, str]:
    """For people with results that another release wrote, the last such week."""
    weeks = schema.results["weeks"].c
    query = select(weeks.user_id, weeks.week).where(weeks.user_id.in_(user_ids), weeks.engine_version != __version__)
    return dict(connection.execute(query.order_by(weeks.row_id)).all())


def write(connection: Connection, tables: Tables, starts: Collection[RewriteStart]) -> None:
    """Replace each person's results from their start on.

    Args:
        connection: In a transaction that writes.
        tables: The results of those weeks, and perhaps of earlier ones. A stay or trip that reaches back before
            the start replaces its earlier row.
        starts: One for each person.
    """
    if not starts:
        return
    tables, user_ids = dict(tables), [start.user_id for start in starts]
    by_person = pl.DataFrame(list(starts), RewriteStart._fields, orient="row")
    for name, table in schema.results.items():
        if (column := _period_column(name)) and name not in _REFERENCES:
            tables[name] = tables[name].filter(pl.col(column) >= _of_person(by_person, column))
            rows.delete_from(
                connection, table.c[column], dict(by_person.filter("is_revision")["user_id", column].rows())
            )
    for name in _REFERENCES:
        tables = _go_on_numbering(connection, tables, name, by_person)
    # Another release may have found other places in the same weeks, and its rows refer to them.
    migrated = weeks_of_other_releases(connection, user_ids)
    for start in starts:
        if start.user_id in migrated:
            tables = _with_stored_place_ids(connection, tables, start)
    for name, table in schema.results.items():
        rows.replace(connection, table, user_ids if name in _AS_OF_LATEST_WEEK else (), tables[name])


def write_reviews(connection: Connection, frames: Iterable[WeekFrame]) -> None:
    """Update `review` of the stored alarms of these frames."""
    table = schema.results["changes"]
    for frame in frames:
        if frame.verdict.change:
            is_own = (table.c.user_id == frame.user_id) & (table.c.week == frame.week.label)
            is_stale = table.c.review.is_distinct_from(frame.verdict.review)
            connection.execute(table.update().where(is_own, is_stale).values(review=frame.verdict.review))


def _period_column(name: str) -> str | None:
    """The column that says which week a table's rows belong to."""
    columns = schema.results[name].c
    if name == "outcomes":  # its `week` is that of the prediction
        return "date"
    return next((column for column in ("week", "date", "started_at") if column in columns), None)


def _of_person(table: pl.DataFrame, column: str) -> pl.Expr:
    return pl.col("user_id").replace_strict(table["user_id"], table[column])


def _go_on_numbering(connection: Connection, tables: Tables, name: str, starts: pl.DataFrame) -> Tables:
    """Delete the spans that are replaced, and shift the ids of the new ones to follow those that are left."""
    table, reference = schema.results[name], _REFERENCES[name]
    is_earlier = pl.col("started_at") < _of_person(starts, "started_at")
    may_be_open = (pl.col("id") == pl.col("id").filter(is_earlier).max().over("user_id")) & (name != "triplegs")
    spans = tables[name].filter(~is_earlier | may_be_open)
    firsts = spans.group_by("user_id").agg(first=pl.min("id"), reaches_back=is_earlier.any())
    firsts = starts.join(firsts, "user_id", "left")

    is_kept = (table.c.user_id == bindparam("person")) & (table.c.started_at < bindparam("start"))
    last_id, next_ids = select(table.c.id).where(is_kept).order_by(table.c.id.desc()).limit(1), {}
    for user_id, started_at, reaches_back in firsts["user_id", "started_at", "reaches_back"].rows():
        last = connection.scalar(last_id, {"person": user_id, "start": started_at})
        next_ids[user_id] = 0 if last is None else last + (not reaches_back)
    rows.delete_from(connection, table.c.id, next_ids)
    shift = pl.col("user_id").replace_strict(next_ids, return_dtype=pl.Int64) - _of_person(firsts, "first")

    tables = {**tables, name: spans.with_columns(pl.col("id") + shift)}
    for other, its_rows in tables.items():
        if reference and reference in its_rows:
            if other not in _REFERENCES:  # its rows are parts of the spans, and go with them
                revised = {user_id: next_ids[user_id] for user_id in starts.filter("is_revision")["user_id"]}
                rows.delete_from(connection, schema.results[other].c[reference], revised)
                its_rows = its_rows.filter(pl.col(reference) >= _of_person(firsts, "first"))
            tables[other] = its_rows.with_columns(pl.col(reference) + shift)
    return tables


def _with_stored_place_ids(connection: Connection, tables: Tables, start: RewriteStart) -> Tables:
    """Give one person's places the ids of the stored ones at the same spots. No stored place is removed."""
    table, is_own = schema.results["places"], pl.col("user_id") == start.user_id
    stored = rows.read(connection, table, [start.user_id]).filter(pl.col("first_week") < start.week)
    found = tables["places"].filter(is_own)
    ids = _nearest_ids(found, stored)
    found = found.with_columns(pl.col("id").replace(ids)).update(stored["id", "first_week"], "id")
    is_taken = pl.col("purpose").is_in({"home", "work"} & set(found["purpose"]))
    others = stored.join(found, "id", "anti").with_columns(
        purpose=pl.when(is_taken).then(pl.lit("other")).otherwise("purpose")
    )
    renamed = pl.when(is_own).then(_PLACE_IDS.replace(ids)).otherwise(_PLACE_IDS)
    places = pl.concat([tables["places"].filter(~is_own), pl.concat([found, others]).sort("id")])
    return {name: each.with_columns(renamed) for name, each in tables.items()} | {"places": places}


def _nearest_ids(found: pl.DataFrame, stored: pl.DataFrame) -> Mapping[int, int]:
    """Pairs places one to one, nearest first. Those that are left get ids after the stored ones."""
    one, other = (to_xyz(each["latitude"].to_numpy(), each["longitude"].to_numpy()) for each in (found, stored))
    found_ids, stored_ids = found["id"].to_list(), stored["id"].to_list()
    ids = {found_ids[i]: stored_ids[j] for i, j in nearest_pairs(one, other, _SAME_PLACE_M).items()}
    left = [each for each in found_ids if each not in ids]
    return ids | {each: number for number, each in enumerate(left, max(stored_ids, default=-1) + 1)}
