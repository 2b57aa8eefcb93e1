"""Kills, a full disk, a lost connection and rival ingests."""

import multiprocessing
import os
import random
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import pytest
from sqlalchemy import Engine, event

from mobsim.settings import Settings
from mobsim.store import open_store, processing
from mobsim.store.ingest import ingest
from tests.store.studies import assert_same_tables, commuting, days, everything_in, one_run, query


@contextmanager
def listening(name, listener):
    event.listen(Engine, name, listener)
    try:
        yield
    finally:
        event.remove(Engine, name, listener)


def ingest_until_killed(store, chunk, flush, fatal_write):
    writes = count()

    def before_statement(connection, cursor, statement, *_):
        if statement.lstrip().startswith(("INSERT", "DELETE", "UPDATE")) and next(writes) == fatal_write:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_connect(connection):
        if connection.dialect.name == "sqlite":  # so that half a transaction reaches the file
            connection.connection.execute("PRAGMA cache_size = 2")

    with listening("before_cursor_execute", before_statement), listening("engine_connect", on_connect):
        ingest(store, [chunk], Settings(), flush=flush)


def test_ten_day_chunks_with_kills_give_the_tables_of_one_run(study, store):
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["numba", "psycopg", "pytest", "sqlalchemy"])  # polars does not survive a fork
    chance, ends = random.Random(str(type(store))), []
    for chunk in study.chunks:
        flush = chunk == study.chunks[-1]
        # The first kill falls while the store is made; the others while either person is saved.
        moment = chance.randrange(45) if ends else 0
        victim = processes.Process(target=ingest_until_killed, args=(store, chunk, flush, moment), daemon=True)
        victim.start()
        victim.join(120)
        ends.append(victim.exitcode)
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
