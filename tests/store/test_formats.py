"""Stores of every format version open, whole, and go on."""

import lzma
import signal
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import polars as pl
import pytest
from sqlalchemy import MetaData, inspect, text

from mobsim.model.tables import RESULTS
from mobsim.store import open_store
from mobsim.store.address import parse_address
from mobsim.store.database import Database
from mobsim.store.versions import FORMAT_VERSION
from tests.store.formats import SPECIMENS, life, shape
from tests.store.studies import agreement, assert_ids_hold, days, killed_at, one_run, query

CHANGED = f"""
What a store saves has changed, and users' stores must still open. In mobsim/store/versions.py, raise
FORMAT_VERSION to {FORMAT_VERSION + 1} and add MIGRATIONS[{FORMAT_VERSION}]. Then run: python -m tests.store.formats
Only if version {FORMAT_VERSION} was never released, run instead: python -m tests.store.formats --replace
"""
NOT_EXPORTED = ("engine_version", "is_filled")
NEXT = SPECIMENS / "1" / "next.parquet"


def test_the_saved_shape_is_that_of_its_version():
    recorded = (SPECIMENS / str(FORMAT_VERSION) / "shape.txt").read_text()
    assert shape().splitlines() == recorded.splitlines(), CHANGED


def restore(version, store, folder, *changes):
    """Put a specimen into an empty database, after these SQL statements. Returns the rows of its documented tables."""
    specimen = SPECIMENS / str(version)
    file = folder / "specimen.db" if isinstance(store, str) else store
    file.write_bytes(lzma.decompress((specimen / "store.db.xz").read_bytes()))
    with closing(sqlite3.connect(file)) as database:
        database.executescript(";".join(changes))
    with Database(parse_address(file)).reading() as connection:
        (tables := MetaData()).reflect(connection)
        saved = {name: connection.execute(table.select()).mappings().all() for name, table in tables.tables.items()}
    saved = {
        name: [{key: in_utc(value) for key, value in row.items() if key != "row_id"} for row in rows]
        for name, rows in saved.items()
    }
    if file != store:
        with Database(parse_address(store)).writing() as connection:
            for statement in (specimen / "shape.txt").read_text().splitlines():
                if statement.startswith("CREATE"):
                    connection.execute(text(statement))
            for name in filter(saved.get, saved):
                connection.execute(tables.tables[name].insert(), saved[name])
    return {
        name: [{key: value for key, value in row.items() if key not in NOT_EXPORTED} for row in rows]
        for name, rows in saved.items()
        if name in (*RESULTS, "late_fixes") and rows
    }


def in_utc(value):
    return value.replace(tzinfo=UTC) if isinstance(value, datetime) else value


def as_saved(table, rows):
    return table.select(list(rows[0])).to_dicts()


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_an_earlier_store_opens_exports_and_resumes(cli, store, tmp_path, version):
    saved = restore(version, store, tmp_path)
    assert {"staypoints", "gaps", "changes", "timeslots", "predictions", "late_fixes"} <= set(saved)
    outcome = cli("export", "--store", store, "--out", tmp_path / "out", "--fixes")
    assert outcome.code == 0, outcome.err + CHANGED
    for name, rows in saved.items():
        assert as_saved(pl.read_parquet(tmp_path / "out" / f"{name}.parquet"), rows) == rows
    frames = open_store(store).frames("007")
    assert [frame.week.accepted for frame in frames] == [True, False, *[True] * 6]
    assert [len(frame.diary.trips) for frame in frames[2:]] == [10] * 6
    assert [frame.week.label for frame in frames if frame.verdict.change] == [row["week"] for row in saved["changes"]]

    note = 'reactions.note={on="rejected_week", log="-"}'
    outcome = cli("ingest", SPECIMENS / str(version) / "next.parquet", "--store", store, "--flush", "--set", note)
    assert outcome.code == 0, outcome.err + CHANGED
    assert " 0 late" in outcome.out
    assert "Week 2024-W03 of 007 was rejected" in outcome.err
    assert query(store, "SELECT accepted, gdur FROM weeks WHERE week = '2024-W10'") == [(True, 0)]
    tables = open_store(store).tables()
    assert (len(tables["trips"]), len(tables["places"])) == (len(saved["trips"]) + 10, 3)
    assert_ids_hold(tables)


def test_the_late_fixes_of_format_1_are_merged_by_the_next_ingest(cli, sqlite, tmp_path):
    saved = restore(1, sqlite, tmp_path)
    late = len(saved["late_fixes"])
    assert f"Revised   007 from 2024-W02 on: {late} late fixes" in cli("ingest", "--store", sqlite).out
    assert query(sqlite, "SELECT * FROM late_fixes") == []
    assert query(sqlite, "SELECT fixes FROM weeks WHERE week = '2024-W02'") == [(len(days(life(), 0, 7)),)]
    tables = open_store(sqlite).tables()
    assert tables["triplegs"]["distance_m"].to_list() == pytest.approx([leg["distance_m"] for leg in saved["triplegs"]])
    stay_f1, _ = agreement(tables, one_run(days(life(), 0, 56), tmp_path))
    assert stay_f1 == 1


def test_going_on_keeps_the_rows_and_ids_of_an_engine_that_counted_otherwise(cli, sqlite, tmp_path):
    referring = ("staypoints", "place_weeks", "timeslots", "predictions", "outcomes")
    saved = restore(
        1,
        sqlite,
        tmp_path,
        "DELETE FROM late_fixes; UPDATE people SET late_fixes = 0",
        # Its places were numbered backwards, it knew a further one, and it took the first two trips for one.
        *(f"UPDATE {name} SET place_id = 2 - place_id" for name in referring),
        "UPDATE places SET id = 2 - id",
        "INSERT INTO places (user_id, id, latitude, longitude, purpose, first_week)"
        " VALUES ('007', 3, 60, -20, 'errand', '2024-W02')",
        "UPDATE staypoints SET place_id = 3 WHERE id = 1",
        "DELETE FROM trips WHERE id = 0; UPDATE trips SET id = id - 1",
        "UPDATE trips SET started_at = (SELECT min(started_at) FROM triplegs) WHERE id = 0",
        "UPDATE triplegs SET trip_id = max(0, trip_id - 1)",
    )
    assert cli("ingest", NEXT, "--store", sqlite, "--flush").code == 0
    tables = open_store(sqlite).tables()
    saved["staypoints"].pop()  # it went on
    for name, rows in saved.items():
        assert name in ("places", "timeslots") or as_saved(tables[name].head(len(rows)), rows) == rows, name
    assert_ids_hold(tables)
    assert len(tables["places"]) == 4
    assert tables["staypoints"].tail(4).select("purpose", "place_id").rows() == [("work", 0), ("home", 2)] * 2
    assert set(tables["origin_destination"]["origin_id", "destination_id"].rows()) == {(0, 2), (2, 0)}
    versions = query(sqlite, "SELECT engine_version = '0.1.0' FROM weeks ORDER BY week")
    assert versions == [(True,)] * 8 + [(False,)]


def test_a_migration_that_is_killed_leaves_the_old_store(store, tmp_path):
    saved = restore(1, store, tmp_path)
    for statement in ("INSERT INTO diary_legs", "DROP TABLE mobsim_seen"):
        assert killed_at(statement, 0, open_store, store) == -signal.SIGKILL
        with Database(parse_address(store)).reading() as connection:
            assert connection.scalar(text("SELECT format_version FROM mobsim_store")) == 1
            assert connection.scalar(text("SELECT count(*) FROM mobsim_frames")) == 8
            assert "diary_legs" not in inspect(connection).get_table_names()
    tables = open_store(store).tables(fixes=True)
    assert all(as_saved(tables[name], rows) == rows for name, rows in saved.items())
    assert query(store, "SELECT count(*) FROM diary_legs") == [(len(saved["triplegs"]),)]
