"""Corrections apply to a store's diary, whose fixes are gone."""

import polars as pl
import pytest

from mobsim.settings import Settings
from mobsim.settings.corrections import read_corrections
from mobsim.store import open_store
from mobsim.study import open_study
from mobsim.study.run import run_study
from tests.store.studies import assert_same_tables, commuting, days, everything_in, query

CORRECTIONS = """
[[modes]]
person = "ann"
at = 2024-01-24T08:02:00Z
mode = "tram"

[[ignored]]
person = "ann"
from = 2024-01-25T00:00:00Z
to = 2024-01-29T12:00:00Z
"""
PLACE = '[[places]]\nperson = "ann"\nlatitude = 64.13\nlongitude = -21.9\nname = "Annex"\n'


@pytest.fixture
def fixes():
    return pl.concat([commuting(4), commuting(4, "bob", seed=1)])


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "corrections.toml").write_text(CORRECTIONS)
    return path


def corrected_run(fixes, file):
    fixes.write_parquet(path := file.with_name("whole.parquet"))
    return run_study(open_study([path], Settings().corrected(read_corrections(file))), jobs=1).tables


def test_an_ingest_applies_remembers_and_undoes_them(cli, send, store, fixes, file):
    send(store, days(fixes, 0, 23))
    outcome = cli("ingest", "--store", store, "--corrections", file)
    assert "Revised   ann from 2024-W04 on: corrections\nAlarms" in outcome.out
    assert query(store, "SELECT count(*) FROM triplegs WHERE mode = 'tram'") == [(2,)]  # and the way back

    send(store, fixes, "--flush")
    assert_same_tables(open_store(store).tables(), corrected_run(fixes, file))
    for text in (CORRECTIONS + PLACE, ""):
        file.write_text(text)
        cli("ingest", "--store", store, "--corrections", file)
        assert_same_tables(open_store(store).tables(), corrected_run(fixes, file))


def test_an_export_and_the_app_apply_them_without_saving(cli, send, sqlite, fixes, file, tmp_path):
    send(sqlite, fixes, "--flush")
    before = everything_in(sqlite)
    assert cli("export", "--store", sqlite, "--out", tmp_path / "out", "--corrections", file).code == 0
    expected = corrected_run(fixes, file)
    assert_same_tables({name: pl.read_parquet(tmp_path / "out" / f"{name}.parquet") for name in expected}, expected)
    opened = open_store(sqlite)
    frames = opened.frames("ann", settings=opened.settings().corrected(read_corrections(file)))
    assert [frame.week.accepted for frame in frames] == [True, True, False, True]
    assert everything_in(sqlite) == before


def test_they_wait_for_their_person_and_are_forgotten_with_them(cli, send, sqlite, fixes, file):
    file.write_text(PLACE)
    assert "not in the store: ann" in send(sqlite, fixes.filter(user_id="bob"), "--corrections", file).err
    send(sqlite, fixes)
    assert query(sqlite, "SELECT user_id FROM places WHERE name = 'Annex'") == [("ann",)]
    cli("forget", "ann", "--store", sqlite)
    assert b"Annex" not in sqlite.read_bytes()


def test_a_dismissed_alarm_is_marked_and_its_waiting_message_withdrawn(cli, sqlite, study, file):
    cli("ingest", study.chunks[0], "--store", sqlite, "--set", 'reactions.note={on="change", log="-"}')
    cli("ingest", study.whole, "--store", sqlite, "--flush")
    [(week,)] = query(sqlite, "SELECT week FROM outbox WHERE user_id = '007' AND status = 'waiting'")
    file.write_text('[[alarms]]\nperson = "007"\nraised_on = 2024-04-22\nverdict = "dismissed"\n')
    assert "Revised" not in cli("ingest", "--store", sqlite, "--corrections", file).out
    assert query(sqlite, "SELECT week, review FROM changes WHERE user_id = '007'") == [(week, "dismissed")]
    assert query(sqlite, "SELECT status FROM outbox WHERE user_id = '007'") == [("withdrawn",)]
