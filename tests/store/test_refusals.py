"""What a store refuses, and what its settings allow."""

import json
import socket
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import make_url, text

from mobsim.store import open_store, versions
from mobsim.store.address import parse_address
from mobsim.store.database import Database
from tests.store.studies import commuting, days, everything_in, query, weeks_in


def execute(store, sql, **values):
    with Database(parse_address(store)).writing() as connection:
        connection.execute(text(sql), values)


@pytest.fixture
def recording(tmp_path):
    commuting(2).write_parquet(path := tmp_path / "ann.parquet")
    return path


def test_a_foreign_database_is_left_alone(cli, recording, store):
    execute(store, "CREATE TABLE invoices (id INTEGER)")
    outcome = cli("ingest", recording, "--store", store)
    assert outcome.code == 2
    assert "not a mobsim store: it holds other tables, such as 'invoices'" in outcome.err


def test_a_file_that_is_no_database_is_left_alone(cli, recording):
    before = recording.read_bytes()
    outcome = cli("ingest", recording, "--store", recording)
    assert (outcome.code, recording.read_bytes()) == (2, before)
    assert "not a mobsim store" in outcome.err


def test_a_newer_version_is_refused(cli, recording, store, tmp_path):
    cli("ingest", recording, "--store", store)
    execute(store, "UPDATE mobsim_store SET format_version = 99")
    for command in (("ingest", recording), ("export", "--out", tmp_path), ("forget", "ann")):
        outcome = cli(*command, "--store", store)
        assert outcome.code == 2
        assert "version 99, newer" in outcome.err


def test_an_older_version_is_migrated_whole_or_not_at_all(cli, recording, store, monkeypatch):
    cli("ingest", recording, "--store", store)
    steps = ["ALTER TABLE weeks ADD COLUMN note TEXT", "UPDATE nonesuch SET note = 1"]
    version = versions.FORMAT_VERSION
    monkeypatch.setattr(versions, "FORMAT_VERSION", version + 1)
    monkeypatch.setitem(versions.MIGRATIONS, version, lambda connection: [connection.execute(text(s)) for s in steps])
    assert cli("ingest", "--store", store).code == 2
    steps.pop()
    assert query(store, "SELECT format_version, note FROM mobsim_store, weeks") == [(version + 1, None)]


def test_a_damaged_record_is_named_as_such(cli, recording, sqlite):
    cli("ingest", recording, "--store", sqlite)
    execute(sqlite, "UPDATE mobsim_waiting SET fixes = x'00'")
    outcome = cli("ingest", "--store", sqlite, "--flush")
    assert outcome.code == 2
    assert "damaged" in outcome.err


def test_a_store_that_is_cut_short_is_not_written_to(cli, recording, sqlite, tmp_path):
    cli("ingest", recording, "--store", sqlite)
    whole = sqlite.read_bytes()
    for missing in (1, 100, 4096):
        sqlite.write_bytes(whole[:-missing])
        for command in (("ingest", "--flush"), ("export", "--out", tmp_path / "out"), ("forget", "ann")):
            outcome = cli(*command, "--store", sqlite)
            assert (outcome.code, sqlite.read_bytes()) == (2, whole[:-missing])
            assert "damaged" in outcome.err


def test_no_store_is_made_by_a_command_that_fails(cli, recording, sqlite, tmp_path):
    for command in (
        ("export", "--out", tmp_path / "out"),
        ("forget", "ann"),
        ("ingest", "--flush"),
        ("ingest", tmp_path / "missing.csv"),
        ("ingest", recording, "--detector", "nonesuch"),
        ("ingest", recording, "--network", tmp_path / "missing.osm"),
    ):
        assert cli(*command, "--store", sqlite).code == 2
        assert not sqlite.exists()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (("--set", "stays.radius_m=100"), "stays.radius_m is 150.0, not 100.0"),
        (("--tz", "Asia/Tokyo"), "time.zone is unset, not 'Asia/Tokyo'"),
        (("--detector", "adaptive"), "detector.name is 'zscore', not 'adaptive'"),
        (("--set", "detector.threshold_sd=9"), "detector.threshold_sd is 3"),
    ],
)
def test_different_settings_are_refused(cli, recording, sqlite, options, reason):
    cli("ingest", recording, "--store", sqlite, "--set", "stays.radius_m=150", "--detector", "zscore")
    before = everything_in(sqlite)
    outcome = cli("ingest", recording, "--store", sqlite, "--flush", *options)
    assert outcome.code == 2
    assert reason in outcome.err
    assert everything_in(sqlite) == before


def test_recorded_settings_hold_without_options_but_reading_options_do_not(send, sqlite):
    fixes = commuting(2)
    send(sqlite, days(fixes, 0, 3), "--set", "stays.min_duration_s=1e9", "--set", "reading.person=bob")
    send(sqlite, fixes, "--set", "store.grace_s=0", "--set", "stays.radius_m=100", "--jobs", 1)
    assert open_store(sqlite).weeks_by_person() == {"ann": 1}
    assert query(sqlite, "SELECT count(*) FROM staypoints") == [(0,)]
    assert open_store(sqlite).settings().store.grace_s == 0


def test_a_store_from_before_a_setting_came_went_or_changed_its_default_goes_on(send, sqlite):
    send(sqlite, days(commuting(1), 0, 1))
    with closing(sqlite3.connect(sqlite)) as database:
        settings = json.loads(database.execute("SELECT settings FROM mobsim_store").fetchone()[0])
    del settings["completeness"], settings["stays"]["radius_m"]
    settings["co2"]["car_g_per_km"] = 1000
    settings["gone"] = {"gone": 1}
    settings["stays"]["gone"] = settings["detector"]["gone"] = 1
    settings["places"]["method"] = "gone"
    execute(sqlite, "UPDATE mobsim_store SET settings = :settings", settings=json.dumps(settings))
    send(sqlite, commuting(1), "--flush")
    assert weeks_in(sqlite) == ["2024-W02"]
    assert open_store(sqlite).settings().co2.car_g_per_km == 1000


def test_a_store_never_runs_a_detectors_file_unasked(cli, recording, sqlite, tmp_path):
    (file := tmp_path / "quiet.py").write_text(
        "from mobsim.detectors import Verdict\nclass Quiet:\n    def judge(self, history):\n        return Verdict()\n"
    )
    assert cli("ingest", recording, "--store", sqlite, "--detector", f"{file}:Quiet").code == 0
    outcome = cli("ingest", "--store", sqlite, "--flush")
    assert outcome.code == 2
    assert f"--detector {file}:Quiet" in outcome.err
    assert open_store(sqlite).settings().detector.file is None
    assert cli("ingest", "--store", sqlite, "--flush", "--detector", f"{file}:Quiet").code == 0


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@127.0.0.1:{port}/study",
        "postgres://me@127.0.0.1:{port}/study?password=hunter2",
        "postgresql://me:a@hunter2@127.0.0.1:{port}/study",
        "postgresql://me:a@b/hunter2@127.0.0.1:{port}/study",
        "postgresql://me:hunter2/study",
        "postgresql:/me:hunter2@127.0.0.1:{port}/study",
        "mysql://me:hunter2@127.0.0.1:{port}/study",
        "me:hunter2@127.0.0.1:{port}/study",
        "host=127.0.0.1 port={port} password=hunter2",
    ],
)
def test_a_password_is_in_no_message(cli, recording, sqlite, tmp_path, monkeypatch, caplog, url):
    monkeypatch.chdir(tmp_path)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = url.format(port=unanswered.getsockname()[1])
        outcomes = [cli("ingest", recording, "--store", url)]
    if url.startswith("postgres"):
        outcomes += [cli("ingest", url, "--store", sqlite), cli("forget", "ann", url, "--store", sqlite)]
    assert {outcome.code for outcome in outcomes} == {2}
    assert "hunter2" not in repr(outcomes) + caplog.text
    assert list(tmp_path.iterdir()) == [recording]


def test_a_wrong_password_is_refused_without_showing_it(cli, recording, postgres):
    url = make_url(postgres).set(password="hunter2").render_as_string(hide_password=False)
    outcome = cli("ingest", recording, "--store", url)
    assert outcome.code == 2
    assert "authentication failed" in outcome.err
    assert "hunter2" not in outcome.err
