"""Recordings for the store's tests, and ways to look into a store."""

import multiprocessing
import os
import signal
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

import polars as pl
from polars.testing import assert_frame_equal
from sqlalchemy import Engine, event, text

from mobsim.settings import Settings
from mobsim.store import open_store, schema
from mobsim.study import open_study
from mobsim.study.run import run_study
from tests.engine.tracks import DAY, MONDAY, commuter

ICELAND = (64.13, -21.9)  # its clocks show UTC all year

# It crosses a clock change, and one person is silent for a whole week.
SCENARIO = """
title = "A small study"
seed = 3
start = 2024-03-04
weeks = 8
timezone = "Europe/Zurich"

[[people]]
name = "007"
profile = "car_commuter"
logger = { moving_interval_s = 30, still_interval_s = 300 }

[[people]]
name = "=1+1 [/x]"
profile = "car_commuter"
logger = "sleeping"

[[changes]]
person = "007"
kind = "relocation"
week = 7

[[gaps]]
person = "=1+1 [/x]"
kind = "phone_off"
week = 3
days = 15
"""


class Study(NamedTuple):
    scenario: Path
    whole: Path
    chunks: list[Path]
    tables: dict


def ten_day_chunks(fixes, folder):
    numbered = fixes.with_columns(chunk=(pl.col("tracked_at") - pl.min("tracked_at")).dt.total_days() // 10)
    paths = []
    for (number,), chunk in sorted(numbered.partition_by("chunk", as_dict=True, include_key=False).items()):
        paths.append(folder / f"chunk-{number}.parquet")
        chunk.write_parquet(paths[-1])
    return paths


def commuting(weeks, user_id="ann", **logger):
    """From Monday of 2024-W02, which is day 0."""
    return commuter(weeks, origin=ICELAND).record(
        **{"moving_s": 60, "still_s": 600, "noise_m": 5, "user_id": user_id, **logger}
    )


def day(number):
    return datetime.fromtimestamp(MONDAY + number * DAY, UTC)


def days(fixes, start, end):
    return fixes.filter(pl.col("tracked_at").is_between(day(start), day(end), closed="left"))


def one_run(fixes, folder):
    fixes.write_parquet(path := folder / "whole.parquet")
    return run_study(open_study([path], Settings()), jobs=1).tables


def assert_same_tables(found, expected):
    assert list(found) == list(expected)
    for name, table in expected.items():
        assert_frame_equal(found[name], table, check_exact=True)


def query(store, sql):
    with open_store(store).database.reading() as connection:
        return [tuple(row) for row in connection.execute(text(sql))]


def everything_in(store):
    return {name: sorted(query(store, f"SELECT * FROM {name}"), key=repr) for name in schema.metadata.tables}


def weeks_in(store):
    return open_store(store).tables()["weeks"]["week"].to_list()


def agreement(found, expected):
    """The F1 of activities that overlap for half of each one's time, and each week's relative error of distance."""
    one, other = (
        each["staypoints"].filter("is_activity").select("user_id", "id", start="started_at", end="finished_at")
        for each in (found, expected)
    )
    shared = pl.min_horizontal("end", "end_right") - pl.max_horizontal("start", "start_right")
    longer = pl.max_horizontal(pl.col("end") - pl.col("start"), pl.col("end_right") - pl.col("start_right"))
    matches = one.join(other, "user_id").filter(2 * shared >= longer)
    one_m, other_m = (
        each["days"]
        .filter(feature="distance_m")
        .group_by("user_id", pl.col("date").dt.truncate("1w"))
        .agg(pl.sum("value"))
        for each in (found, expected)
    )
    weeks = other_m.join(one_m, ["user_id", "date"], "left").filter(pl.col("value") > 0)
    errors = (weeks["value_right"].fill_null(0) / weeks["value"] - 1).abs()
    return 2 * len(matches) / (len(one) + len(other)), errors


def assert_ids_hold(tables):
    """Ids count up from 0 for each person, and every reference finds its row."""
    for name in ("staypoints", "triplegs", "trips", "places"):
        assert tables[name].select((pl.col("id") == pl.int_range(pl.len()).over("user_id")).all()).item(), name
    for target, column in (("places", "place_id"), ("trips", "trip_id"), ("triplegs", "tripleg_id")):
        ids = tables[target].select("user_id", pl.col("id").alias(column))
        for name, table in tables.items():
            assert column not in table or table.drop_nulls(column).join(ids, ids.columns, "anti").is_empty(), name
    legs = tables["triplegs"].join(tables["trips"].rename({"id": "trip_id"}), ["user_id", "trip_id"])
    assert legs.select(pl.col("started_at").is_between("started_at_right", "finished_at_right").all()).item()


@contextmanager
def listening(name, listener):
    event.listen(Engine, name, listener)
    try:
        yield
    finally:
        event.remove(Engine, name, listener)


def killed_at(beginnings, survived, work, *args):
    """The exit code of a process that works until SIGKILL, after `survived` SQL statements that begin like this."""
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["numba", "psycopg", "pytest", "sqlalchemy"])  # polars does not survive a fork
    victim = processes.Process(target=_work_until_killed, args=(beginnings, survived, work, args), daemon=True)
    victim.start()
    victim.join(120)
    return victim.exitcode


def _work_until_killed(beginnings, survived, work, args):
    statements = count()

    def before_statement(connection, cursor, statement, *_):
        if statement.lstrip().startswith(beginnings) and next(statements) == survived:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_connect(connection):
        if connection.dialect.name == "sqlite":  # so that half a transaction reaches the file
            connection.connection.execute("PRAGMA cache_size = 2")

    with listening("before_cursor_execute", before_statement), listening("engine_connect", on_connect):
        work(*args)
