"""What is left in a store's bytes."""

import sqlite3
import stat
import subprocess
from contextlib import closing

import numpy as np
import polars as pl

from mobsim.model.diary import from_wkb
from mobsim.store import database, open_store
from tests.store.studies import assert_same_tables, commuting, days, everything_in, query


def bytes_of(store):
    """The database and any journal beside it."""
    return b"".join(path.read_bytes() for path in store.parent.glob(f"{store.name}*"))


def bytes_in_use(store):
    """The same, read by another process: closing the file in this one would release SQLite's locks."""
    return subprocess.run(["cat", *store.parent.glob(f"{store.name}*")], check=True, capture_output=True).stdout


def readable(fixes, content):
    """How many latitudes are in the bytes, as Arrow or as SQLite writes them."""
    latitudes = fixes["latitude"].to_numpy()
    found = np.zeros(len(latitudes), bool)
    for order in "<>":
        for offset in range(8):
            words = np.frombuffer(content, f"{order}u8", (len(content) - offset) // 8, offset)
            found |= np.isin(latitudes.view(np.uint64), words[words >> 52 == 0x405])  # from 64 to 128
    return int(found.sum())


def not_in_the_diary(fixes, store):
    """Without the few that are a corner of a leg or the end of a gap."""
    corners = [from_wkb(line)[:, 0] for (line,) in query(store, "SELECT geometry FROM diary_legs")]
    ends = query(
        store, "SELECT from_latitude, to_latitude FROM diary_gaps UNION SELECT last_latitude, 0 FROM diary_weeks"
    )
    others = fixes.filter(~np.isin(fixes["latitude"], np.concatenate([*corners, np.array(ends, float).ravel()])))
    assert len(others) > 0.9 * len(fixes)
    return others


def test_processed_fixes_leave_no_trace_in_the_file(send, sqlite):
    fixes = pl.concat(commuting(2, f"person {number}", seed=number, still_s=1200) for number in range(8))
    for start, end in ((0, 0.05), (0.05, 0.2), (0.2, 3), (3, 7.5)):
        send(sqlite, days(fixes, start, end))
    assert readable(days(fixes, 0, 7), bytes_of(sqlite)) > len(days(fixes, 0, 7)) / 2  # the scan can see them
    send(sqlite, days(fixes, 7.5, 8.1))
    assert readable(not_in_the_diary(days(fixes, 0, 7), sqlite), bytes_of(sqlite)) == 0
    send(sqlite, days(fixes, 8.1, 14), "--flush")
    assert readable(not_in_the_diary(fixes, sqlite), bytes_of(sqlite)) == 0


def test_a_setting_keeps_them(send, store):
    fixes = commuting(2)
    send(store, days(fixes, 0, 10), "--set", "store.keep_fixes=true")
    send(store, fixes, "--flush")
    assert open_store(store).tables(fixes=True)["fixes"].select(fixes.columns).equals(fixes)


def test_the_store_is_private_and_sources_are_untouched(cli, tmp_path):
    commuting(2).write_parquet(source := tmp_path / "ann.parquet")
    before = source.read_bytes(), source.stat().st_mtime_ns
    cli("ingest", source, "--store", store := tmp_path / "new" / "study.db", "--flush")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (store, store.parent)] == [0o600, 0o700]
    assert (source.read_bytes(), source.stat().st_mtime_ns) == before


def test_forget_removes_one_person_entirely(cli, send, store, tmp_path):
    hers, his = commuting(3, "Annabelle"), commuting(3, "bob", seed=1)
    both = pl.concat([hers, his])
    options = ("--set", "store.keep_fixes=true", "--set", 'reactions.note={on="rejected_week", log="-"}')
    send(store, days(both, 4, 17), *options)
    send(store, days(both, 0, 4).with_columns(pl.col("tracked_at").dt.offset_by("-20y")))
    before = open_store(store).tables(fixes=True)
    assert ("Annabelle",) in query(store, "SELECT user_id FROM outbox INTERSECT SELECT user_id FROM late_fixes")

    assert cli("forget", "Annabelle", "--store", store).code == 0
    assert "Annabelle" not in repr(everything_in(store))
    kept = {name: table.filter(user_id="bob") for name, table in before.items()}
    assert_same_tables(open_store(store).tables(fixes=True), kept)
    if store == tmp_path / "study.db":
        assert b"Annabelle" not in bytes_of(store)
        assert readable(hers, bytes_of(store)) == 0 < readable(his, bytes_of(store))

    unknown = cli("forget", "bobb", "--store", store)
    assert unknown.code == 2
    assert "Did you mean 'bob'?" in unknown.err


def test_a_store_in_wal_mode_is_wiped_too(cli, send, sqlite, monkeypatch):
    monkeypatch.setattr(database, "_CHECKPOINT_S", 0)
    hers = commuting(2, "Annabelle")
    send(sqlite, days(hers, 0, 7))
    with closing(sqlite3.connect(sqlite, isolation_level=None)) as viewer:  # while it is open, SQLite keeps the log
        viewer.execute("PRAGMA journal_mode = WAL").fetchall()
        viewer.execute("SELECT * FROM people").fetchall()
        send(sqlite, days(hers, 7, 14))
        assert readable(not_in_the_diary(days(hers, 0, 7), sqlite), bytes_in_use(sqlite)) == 0

        viewer.execute("BEGIN")
        viewer.execute("SELECT * FROM people").fetchall()
        blocked = cli("forget", "Annabelle", "--store", sqlite)
        assert blocked.code == 2
        assert "not yet wiped" in blocked.err
        viewer.execute("COMMIT")
        cli("forget", "Annabelle", "--store", sqlite)
        assert b"Annabelle" not in bytes_in_use(sqlite)
