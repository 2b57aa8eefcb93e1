"""Stores of every format version open, whole, and go on."""

import lzma
import sqlite3
from contextlib import closing

import polars as pl
import pytest

from mobsim.model.tables import RESULTS
from mobsim.store import open_store
from mobsim.store.versions import FORMAT_VERSION
from tests.store.formats import SPECIMENS, shape
from tests.store.studies import query

CHANGED = f"""
What a store saves has changed, and users' stores must still open. In mobsim/store/versions.py, raise
FORMAT_VERSION to {FORMAT_VERSION + 1} and add MIGRATIONS[{FORMAT_VERSION}]. Then run: python -m tests.store.formats
Only if version {FORMAT_VERSION} was never released, run instead: python -m tests.store.formats --replace
"""


def test_the_saved_shape_is_that_of_its_version():
    recorded = (SPECIMENS / str(FORMAT_VERSION) / "shape.txt").read_text()
    assert shape().splitlines() == recorded.splitlines(), CHANGED


def plain(value):
    """As SQLite holds it."""
    if hasattr(value, "microsecond"):
        return value.strftime("%Y-%m-%d %H:%M:%S.%f" if hasattr(value, "year") else "%H:%M:%S.%f")
    return value.isoformat() if hasattr(value, "year") else value


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_an_earlier_store_opens_exports_and_resumes(cli, sqlite, tmp_path, version):
    specimen = SPECIMENS / str(version)
    sqlite.write_bytes(lzma.decompress((specimen / "store.db.xz").read_bytes()))
    saved = {}
    with closing(sqlite3.connect(sqlite)) as database:
        names = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        for name in names & {*RESULTS, "late_fixes"}:
            columns = [column for _, column, *_ in database.execute(f"PRAGMA table_info({name})")]
            columns = [column for column in columns if column not in ("row_id", "engine_version")]
            quoted = ", ".join(f'"{column}"' for column in columns)
            saved[name] = columns, database.execute(f"SELECT {quoted} FROM {name} ORDER BY row_id").fetchall()

    outcome = cli("export", "--store", sqlite, "--out", tmp_path / "out", "--fixes")
    assert outcome.code == 0, outcome.err + CHANGED
    for name, (columns, rows) in saved.items():
        exported = pl.read_parquet(tmp_path / "out" / f"{name}.parquet", columns=columns)
        assert [tuple(map(plain, row)) for row in exported.rows()] == rows
    assert all(saved[name][1] for name in ("staypoints", "gaps", "changes", "timeslots", "predictions", "late_fixes"))
    frames = open_store(sqlite).frames("007")
    assert [frame.week.accepted for frame in frames] == [True, False, *[True] * 6]
    assert [len(frame.diary.trips) for frame in frames[2:]] == [10] * 6

    note = 'reactions.note={on="rejected_week", log="-"}'
    outcome = cli("ingest", specimen / "next.parquet", "--store", sqlite, "--flush", "--set", note)
    assert outcome.code == 0, outcome.err + CHANGED
    assert " 0 late" in outcome.out
    assert "Week 2024-W03 of 007 was rejected" in outcome.err
    assert query(sqlite, "SELECT accepted, gdur FROM weeks WHERE week = '2024-W10'") == [(True, 0)]
    trips = len(saved["trips"][1]) + 10
    assert query(sqlite, "SELECT count(*), max(id) + 1 FROM trips") == [(trips, trips)]
    assert query(sqlite, "SELECT count(*) FROM places") == [(3,)]
