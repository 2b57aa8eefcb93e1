"""Which weeks close when, and that chunks change no result."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from mobsim.settings import Settings
from mobsim.store import open_store
from mobsim.study import open_study
from mobsim.study.run import frames_of
from tests.engine.tracks import DAY, HOUR, MONDAY, WEEK, Life, fixes_at
from tests.store.conftest import new_postgres_database
from tests.store.studies import (
    ICELAND,
    assert_same_tables,
    commuting,
    day,
    days,
    everything_in,
    one_run,
    query,
    weeks_in,
)


def one_fix(time_s):
    return fixes_at([float(time_s)], [ICELAND[0]], [ICELAND[1]], "ann")


@pytest.mark.parametrize("format", ["parquet", "geojson"])
def test_export_writes_the_files_of_run(cli, study, sqlite, tmp_path, format):
    assert cli("ingest", study.whole, "--store", sqlite, "--flush").code == 0
    assert cli("export", "--store", sqlite, "--out", tmp_path / "export", "--format", format).code == 0
    assert cli("run", study.whole, "--out", tmp_path / "run", "--format", format).code == 0
    read = (lambda path: pl.read_parquet(path).rows()) if format == "parquet" else (lambda path: path.read_text())
    exported, ran = ({path.name: read(path) for path in (tmp_path / name).iterdir()} for name in ("export", "run"))
    assert exported == ran


def test_frames_come_back_as_the_engine_made_them(cli, study, store):
    cli("ingest", *study.chunks[:2], "--store", store)
    opened = open_store(store)
    assert opened.weeks_by_person() == {"007": 2, "=1+1 [/x]": 1}
    first = opened.frames("007")
    cli("ingest", *study.chunks[2:], "--store", store, "--flush")
    assert opened.weeks_by_person() == {"007": 8, "=1+1 [/x]": 8}

    def plain(frame):
        legs = [(*leg[:7], leg.geometry.tolist()) for leg in frame.diary.legs]
        return frame.zone, frame.week, frame.verdict, frame.routines, frame.diary.stays, frame.diary.gaps, legs

    expected = [frame for frame in frames_of(open_study([study.whole], Settings())) if frame.user_id == "007"]
    assert list(map(plain, first + opened.frames("007", after=2))) == list(map(plain, expected))


def test_infinite_scores_survive(send, store):
    life = Life(ICELAND).until(5 * WEEK + DAY).go((5000, 0)).until(6 * WEEK)
    send(store, life.record(60, 1200, user_id="ann"), "--flush", "--detector", "zscore")
    assert query(store, "SELECT score FROM anomalies WHERE feature = 'distance_m'") == [(np.inf,)]
    assert np.inf in [anomaly.score for anomaly in open_store(store).frames("ann")[-1].verdict.anomalies]


def test_a_history_longer_than_the_detectors_resumes_exactly(send, sqlite, tmp_path):
    fixes = commuting(31, still_s=1200, moving_s=300, off=[(10 * WEEK, 26 * WEEK)])
    for start, end in ((0, 190), (190, 205), (205, 217)):
        send(sqlite, days(fixes, start, end), *["--flush"] * (end == 217))
    assert_same_tables(open_store(sqlite).tables(), one_run(fixes, tmp_path))


def test_a_week_closes_at_the_first_fix_past_its_grace(send, sqlite):
    send(sqlite, days(commuting(2), 0, 8))
    assert weeks_in(sqlite) == []
    assert "1 closed" in send(sqlite, one_fix(MONDAY + 8 * DAY)).out
    assert weeks_in(sqlite) == ["2024-W02"]


def test_fixes_within_the_grace_may_come_in_any_order(send, sqlite, tmp_path):
    fixes = commuting(2)
    for start, end in ((6, 7.9), (3, 6.5), (0, 3), (7, 14)):
        send(sqlite, days(fixes, start, end).reverse(), *["--flush"] * (end == 14))
    assert_same_tables(open_store(sqlite).tables(), one_run(fixes, tmp_path))


def test_the_same_file_twice_changes_nothing(send, store):
    fixes = days(commuting(2), 0, 10)
    send(store, fixes)
    before = everything_in(store)
    assert f"0 new, {len(fixes):,} repeated, 0 late" in send(store, fixes).out
    assert everything_in(store) == before


def test_as_of_closes_the_weeks_of_people_who_fell_silent(cli, send, sqlite):
    send(sqlite, days(commuting(1), 0, 7))
    assert cli("ingest", "--store", sqlite, "--as-of", "2024-01-21T23:59").code == 0
    assert weeks_in(sqlite) == ["2024-W02"]
    cli("ingest", "--store", sqlite, "--as-of", "2024-01-21 19:00-05:00")
    assert query(sqlite, "SELECT week, fixes FROM weeks WHERE NOT accepted") == [("2024-W03", 0)]


@pytest.mark.parametrize(("time", "cause"), [("2224-01-01", "future"), ("01/02/2024", "write 2024-03-04")])
def test_a_doubtful_as_of_is_refused(cli, send, sqlite, time, cause):
    send(sqlite, days(commuting(1), 0, 1))
    outcome = cli("ingest", "--store", sqlite, "--as-of", time)
    assert (outcome.code, weeks_in(sqlite)) == (2, [])
    assert cause in outcome.err


@pytest.mark.parametrize("ahead_s", [5 * WEEK, 50 * 52 * WEEK, -1024 * WEEK])
def test_a_wild_date_in_a_chunk_of_its_own_closes_nothing(send, sqlite, tmp_path, ahead_s):
    fixes, wild = commuting(2), one_fix(MONDAY + ahead_s)
    send(sqlite, wild)
    send(sqlite, days(fixes, 0, 3))
    assert weeks_in(sqlite) == []
    assert " 0 late" in send(sqlite, days(fixes, 3, 7.5)).out
    send(sqlite, days(fixes, 7.5, 14))
    assert weeks_in(sqlite) == ["2024-W02"]
    send(sqlite, wild, "--flush")
    assert_same_tables(open_store(sqlite).tables(), one_run(pl.concat([fixes, wild]), tmp_path))


def test_stray_dates_close_nothing_as_the_true_ones_draw_near(send, sqlite, tmp_path):
    fixes, strays = commuting(6), pl.concat([one_fix(MONDAY + 30.1 * DAY), one_fix(MONDAY + 39.1 * DAY)])
    send(sqlite, pl.concat([days(fixes, 0, 10), strays]))
    for start, weeks in ((10, 2), (20, 4), (30, 5)):
        assert " 0 late" in send(sqlite, days(fixes, start, start + 10)).out
        assert len(weeks_in(sqlite)) == weeks
    send(sqlite, days(fixes, 40, 42), "--flush")
    assert_same_tables(open_store(sqlite).tables(), one_run(pl.concat([fixes, strays]), tmp_path))


def test_a_clock_that_runs_ahead_of_today_closes_nothing(send, sqlite):
    now_s = datetime.now(UTC).timestamp()
    ahead = pl.concat(one_fix(now_s + hours * HOUR) for hours in (-1, *range(240, 300)))
    assert "future" in send(sqlite, ahead).err
    assert weeks_in(sqlite) == []


def test_a_return_after_a_long_silence_closes_the_weeks_between(send, sqlite):
    fixes = commuting(6)
    send(sqlite, pl.concat([days(fixes, 0, 3), days(fixes, 36, 36.5)]))
    assert weeks_in(sqlite) == []
    send(sqlite, days(fixes, 36.5, 38))
    assert len(weeks_in(sqlite)) == 5


def test_two_devices_in_separate_files_do_not_teleport(send, sqlite, tmp_path):
    phone = commuting(2).with_columns(device=pl.lit("phone"))
    tablet = Life(ICELAND, begins_s=7).until(2 * WEEK).record(still_s=240, user_id="ann")
    tablet = tablet.with_columns(device=pl.lit("tablet"))
    for start, end in ((0, 4), (4, 7.5), (7.5, 14)):
        send(sqlite, days(tablet, start, end))
        send(sqlite, days(phone, start, end), *["--flush"] * (end == 14))
    assert query(sqlite, "SELECT count(*) FROM trips") == [(20,)]
    assert_same_tables(open_store(sqlite).tables(), one_run(pl.concat([phone, tablet]), tmp_path))


@pytest.mark.parametrize("closing", ["grace", "as-of"])
def test_a_tablet_does_not_stand_in_for_a_phone_that_is_off_for_a_week(send, sqlite, tmp_path, closing):
    phone = commuting(4, off=[(6.5 * DAY, 16 * DAY)]).with_columns(device=pl.lit("phone"))
    tablet = Life(ICELAND, begins_s=7).until(4 * WEEK).record(still_s=240, user_id="ann")
    both = pl.concat([phone, tablet.with_columns(device=pl.lit("tablet"))])
    for end in range(7, 29, 7):
        send(sqlite, days(both, end - 7, end), *["--as-of", day(end).isoformat()] * (closing == "as-of"))
    send(sqlite, both, "--flush")
    tables = open_store(sqlite).tables()
    assert tables["weeks"]["accepted"].to_list() == [True, False, False, True]
    assert_same_tables(tables, one_run(both, tmp_path))


def test_of_two_fixes_at_one_time_the_more_accurate_wins_in_either_order(send, sqlite, tmp_path):
    good = commuting(1).with_columns(accuracy_m=pl.lit(5.0))
    poor = days(good, 1, 2).with_columns(pl.col("latitude") + 0.01, accuracy_m=pl.lit(90.0))
    send(sqlite, poor)
    send(sqlite, good)
    send(sqlite, poor, "--flush")
    assert_same_tables(open_store(sqlite).tables(), one_run(good, tmp_path))


def test_a_repeated_neighbour_does_not_sway_the_choice_between_two_fixes(send, sqlite, tmp_path):
    time_s = MONDAY + np.array([0, 600, 600, 1200, 1200, 1800, 1800, 2400])
    latitude = ICELAND[0] + np.array([0, 0.02, 0.02, 0.02, 0, 0.02, 0.02, 0])
    fixes = fixes_at(time_s, latitude, [ICELAND[1]] * 8, "ann")
    send(sqlite, fixes, "--flush")
    tables = one_run(fixes, tmp_path)
    assert tables["staypoints"]["latitude"].to_list() == [pytest.approx(ICELAND[0] + 0.02)]
    assert_same_tables(open_store(sqlite).tables(), tables)


def test_times_without_a_zone_are_read_where_the_person_is(cli, sqlite, tmp_path):
    for name, row in (("1", "2024-01-08 12:00,64.13,-21.9"), ("2", "2024-01-09 12:00,40.7,-74.0")):
        (path := tmp_path / f"{name}.csv").write_text(f"user_id,time,latitude,longitude\nann,{row}\n")
        cli("ingest", path, "--store", sqlite, "--set", "store.keep_fixes=true")
    cli("ingest", "--store", sqlite, "--flush")
    noon, in_new_york = timedelta(hours=12), timedelta(hours=17)
    assert open_store(sqlite).tables(fixes=True)["fixes"]["tracked_at"].to_list() == [
        day(0) + noon,
        day(1) + in_new_york,
    ]


def test_files_with_the_same_plain_name_stay_different_people(cli, sqlite, tmp_path):
    def written(folder, start, end):
        (path := tmp_path / folder / f"gps-2024-01-{start + 8:02}.csv").parent.mkdir(exist_ok=True)
        days(commuting(2), start, end).drop("user_id").write_csv(path)
        return path

    assert "Joined    gps" in cli("ingest", written("ann", 0, 3), "--store", sqlite).out
    assert "Joined    bob/gps" in cli("ingest", written("bob", 0, 3), "--store", sqlite).out
    assert "Joined" not in cli("ingest", written("ann", 3, 14), written("bob", 3, 7), "--store", sqlite, "--flush").out
    assert open_store(sqlite).weeks_by_person() == {"bob/gps": 1, "gps": 2}


def test_a_chosen_device_applies_to_the_files_it_is_given_with(send, sqlite):
    fixes = commuting(1)
    old, new = (fixes.with_columns(device=pl.lit(name)) for name in ("old", "new"))
    send(sqlite, pl.concat([days(old, 0, 3), days(new, 0, 4)]), "--set", "reading.device=old")
    send(sqlite, days(new, 4, 7), "--set", "reading.device=new", "--flush")
    assert query(sqlite, "SELECT count(*) FROM trips") == [(8,)]  # all but Thursday's two


def test_labels_wait_with_their_fixes(send, sqlite):
    fixes = commuting(1)
    send(sqlite, days(fixes, 0, 2).with_columns(mode=pl.lit("ecar")))
    send(sqlite, days(fixes, 2, 7), "--flush")
    assert query(sqlite, "SELECT count(*) FROM triplegs WHERE mode = 'ecar'") == [(4,)]


def test_a_person_without_a_position_holds_nobody_up(send, sqlite):
    nowhere = fixes_at([MONDAY], [0.0], [0.0], "bob")
    assert "1 at (0, 0)" in send(sqlite, pl.concat([commuting(1), nowhere]), "--flush").out
    assert open_store(sqlite).weeks_by_person() == {"ann": 1}


@pytest.mark.parametrize("encoding", ["UTF8", "SQL_ASCII", "LATIN1"])
def test_postgresql_gives_back_any_text_in_any_encoding(cli, send, tmp_path, encoding):
    fixes = commuting(1, "Łukasz é").with_columns(place_name=pl.lit("Caf\0é 東京 🏠 \\u{41} \\"))
    with new_postgres_database(encoding) as store:
        send(store, fixes, "--flush")
        assert_same_tables(open_store(store).tables(), one_run(fixes, tmp_path))
        assert cli("forget", "Łukasz é", "--store", store).code == 0
