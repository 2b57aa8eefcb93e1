"""Kills, a full disk, a lost connection and rival ingests."""

import random
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from mobsim.settings import Settings
from mobsim.store import open_store, processing
from mobsim.store.ingest import ingest
from tests.store.studies import assert_same_tables, commuting, days, everything_in, killed_at, listening, one_run, query


def test_ten_day_chunks_with_kills_give_the_tables_of_one_run(study, store):
    draws, ends = random.Random(str(type(store))), []
    for chunk in study.chunks:
        flush = chunk == study.chunks[-1]
        # The first kill falls while the store is made; the others while either person is saved.
        moment = draws.randrange(45) if ends else 0
        work = partial(ingest, store, [chunk], Settings(), flush=flush)
        ends.append(killed_at(("INSERT", "DELETE", "UPDATE"), moment, work))
        ingest(store, [chunk], Settings(), flush=flush)
    assert ends.count(-signal.SIGKILL) >= 4
    assert set(ends) <= {0, -signal.SIGKILL}
    assert_same_tables(open_store(store).tables(), study.tables)
    assert query(store, "SELECT sum(late_fixes), sum(waiting_fixes) FROM people") == [(0, 0)]


def fill_the_disk(connection, cursor, statement, *_):
    if statement == "BEGIN IMMEDIATE":
        cursor.execute("PRAGMA max_page_count = 1")  # no more pages than it has


def cut_the_connection(connection, cursor, statement, *_):
    if statement.startswith("INSERT INTO weeks"):
        cursor.connection.pgconn.exec_(b"SELECT pg_terminate_backend(pg_backend_pid())")


@pytest.mark.parametrize(
    ("backend", "mishap", "cause"),
    [("sqlite", fill_the_disk, "disk is full"), ("postgres", cut_the_connection, "conn")],
)
def test_a_failed_write_loses_nothing(request, cli, send, tmp_path, backend, mishap, cause):
    store, fixes = request.getfixturevalue(backend), commuting(3)
    send(store, days(fixes, 0, 10))
    before = everything_in(store)
    days(fixes, 10, 21).write_parquet(rest := tmp_path / "rest.parquet")
    with listening("before_cursor_execute", mishap):
        outcome = cli("ingest", rest, "--store", store, "--flush")
    assert outcome.code == 2
    assert cause in outcome.err
    assert everything_in(store) == before
    assert cli("ingest", rest, "--store", store, "--flush").code == 0
    assert_same_tables(open_store(store).tables(), one_run(fixes, tmp_path))


def test_ingests_at_once_process_each_week_once(study, store):
    with ThreadPoolExecutor(3) as pool:
        rivals = list(pool.map(lambda _: ingest(store, [study.whole], Settings(), flush=True), range(3)))
    assert sum(done.tally.weeks for done in rivals) == 16
    assert_same_tables(open_store(store).tables(), study.tables)


def test_fixes_that_arrive_while_a_week_is_computed_are_in_it(send, store, tmp_path, monkeypatch):
    fixes, interpret = commuting(2), processing.interpret
    days(fixes, 2, 4).write_parquet(middle := tmp_path / "middle.parquet")

    def overtaken(*args):
        monkeypatch.setattr(processing, "interpret", interpret)
        ingest(store, [middle], Settings())
        return interpret(*args)

    monkeypatch.setattr(processing, "interpret", overtaken)
    send(store, days(fixes, 0, 2).vstack(days(fixes, 4, 14)), "--flush")
    assert_same_tables(open_store(store).tables(), one_run(fixes, tmp_path))
