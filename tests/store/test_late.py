"""Fixes that arrive after their week has closed."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from mobsim.store import open_store
from tests.engine.tracks import DAY, HOUR, WEEK, Life
from tests.store.studies import (
    ICELAND,
    agreement,
    assert_ids_hold,
    assert_same_tables,
    commuting,
    day,
    days,
    everything_in,
    one_run,
    query,
    weeks_in,
)

KEEP = ("--set", "store.keep_fixes=true")


def assert_like_one_run(store, fixes, folder):
    found, expected = open_store(store).tables(), one_run(fixes, folder)
    stay_f1, distance_errors = agreement(found, expected)
    assert stay_f1 == 1
    assert distance_errors.max() < 0.02
    assert_frame_equal(found["weeks"]["week", "accepted"], expected["weeks"]["week", "accepted"])
    counted = "SELECT sum(fixes) FROM (SELECT fixes FROM weeks UNION ALL SELECT fixes FROM diary_dropped) AS counts"
    assert query(store, counted) == [(len(fixes),)]
    assert [len(found[name]) for name in ("trips", "places", "gaps")] == [
        len(expected[name]) for name in ("trips", "places", "gaps")
    ]
    assert_ids_hold(found)
    assert query(store, "SELECT 1 FROM fixes UNION SELECT 1 FROM late_fixes") == []


@pytest.mark.parametrize("order", [(0, 2, 1), (1, 0, 2), (2, 0, 1), (2, 1, 0)], ids=str)
def test_whole_weeks_in_any_order_lose_nothing(send, sqlite, tmp_path, order):
    fixes = commuting(3)
    for week in order:
        send(sqlite, days(fixes, 7 * week, 7 * week + 7), "--flush")
    assert_like_one_run(sqlite, fixes, tmp_path)


def test_weeks_sent_after_a_later_one_revise_only_what_follows(send, store, tmp_path):
    fixes = commuting(5)
    send(store, days(fixes, 0, 7))
    send(store, days(fixes, 21, 30))
    before = open_store(store).tables()
    assert before["weeks"]["accepted"].to_list() == [True, False, False, True]

    late = days(fixes, 7, 21)
    assert f"Revised   ann from 2024-W03 on: {len(late):,} late fixes\n" in send(store, late).out
    after = open_store(store).tables()
    assert after["features"].filter(week="2024-W02").equals(before["features"].filter(week="2024-W02"))
    cuts = [each["triplegs"].tail(10).drop("id", "trip_id") for each in (before, after)]
    assert_frame_equal(*cuts, check_exact=True)

    unchanged = everything_in(store)
    assert f"0 new, {len(late):,} repeated, 0 late" in send(store, late).out
    assert everything_in(store) == unchanged
    send(store, fixes, "--flush")
    assert_like_one_run(store, fixes, tmp_path)


def test_history_from_before_the_first_ingest_is_added(send, sqlite, tmp_path):
    fixes = commuting(4, off=[(7 * DAY, 14 * DAY)])
    send(sqlite, days(fixes, 14, 28))
    assert "2 earlier weeks added" in send(sqlite, days(fixes, 0, 14), "--flush").out
    assert_like_one_run(sqlite, fixes, tmp_path)


@pytest.mark.parametrize(
    "missing",
    [(2, 4), (2 + 8.05 / 24, 3 + 17.05 / 24), (5, 9), (3, 14)],
    ids=["two days", "from mid-trip to mid-trip", "over a weekend", "after a flush"],
)
def test_parts_of_weeks_fill_the_gaps_that_they_left(send, sqlite, tmp_path, missing):
    fixes = commuting(2)
    late = days(fixes, *missing)
    send(sqlite, fixes.join(late, "tracked_at", "anti"), "--flush")
    send(sqlite, late, "--flush")
    assert_like_one_run(sqlite, fixes, tmp_path)


def test_fixes_among_those_already_cut_change_no_cut(send, sqlite):
    fixes = commuting(1, still_s=120)
    send(sqlite, fixes.gather_every(2), "--flush")
    before = open_store(sqlite).tables()
    send(sqlite, fixes)
    after = open_store(sqlite).tables()
    assert after["triplegs"].equals(before["triplegs"])
    assert after["staypoints"]["started_at"].equals(before["staypoints"]["started_at"])
    assert after["weeks"]["fixes"].to_list() == [len(fixes)]


def test_a_late_trip_splits_the_stay_that_a_silent_phone_seemed_to_make(send, sqlite):
    fixes = commuting(3, still_s=None)
    send(sqlite, fixes.join(days(fixes, 15, 16), "tracked_at", "anti"), "--flush")
    assert query(sqlite, "SELECT count(*) FROM trips") == [(28,)]
    send(sqlite, days(fixes, 15, 16))
    assert query(sqlite, "SELECT count(*) FROM trips") == [(30,)]


@pytest.mark.parametrize("late_device", ["phone", "tablet"])
def test_the_device_that_travels_wins_whichever_is_late(send, sqlite, late_device):
    tablet = Life(ICELAND, begins_s=7).until(WEEK).record(still_s=240, user_id="ann")
    both = pl.concat([commuting(1).with_columns(device=pl.lit("phone")), tablet.with_columns(device=pl.lit("tablet"))])
    send(sqlite, both.filter(pl.col("device") != late_device), "--flush")
    send(sqlite, both.filter(device=late_device))
    assert query(sqlite, "SELECT count(*) FROM trips") == [(10,)]
    assert query(sqlite, "SELECT accepted FROM weeks") == [(True,)]


def test_with_kept_fixes_any_order_gives_the_tables_of_one_run(send, sqlite, study):
    fixes = pl.read_parquet(study.whole)
    third = pl.int_range(pl.len()).over("user_id") * 3 // pl.len().over("user_id")
    for number in (2, 0, 1):
        send(sqlite, fixes.filter(third == number), "--flush", *KEEP)
    assert_same_tables(open_store(sqlite).tables(), study.tables)


@pytest.mark.parametrize("years", ["1y", "-1y"])
def test_two_days_with_a_wrong_year_make_no_weeks_and_no_reminders(send, sqlite, years):
    fixes, reminder = commuting(4), ("--set", 'reactions.note={on="rejected_week", log="-"}')
    send(sqlite, days(fixes, 0, 14), *reminder)
    wrong = days(fixes, 14, 16).with_columns(pl.col("tracked_at").dt.offset_by(years))
    assert f"held back, as their dates are in the future or far from the rest: {len(wrong)}" in send(sqlite, wrong).err
    send(sqlite, days(fixes, 14, 28), *reminder)
    assert weeks_in(sqlite) == ["2024-W02", "2024-W03", "2024-W04"]
    assert query(sqlite, "SELECT * FROM outbox") == []


def test_a_true_return_after_a_year_is_believed_after_two_weeks(send, sqlite):
    send(sqlite, commuting(1))
    send(sqlite, commuting(3).with_columns(pl.col("tracked_at").dt.offset_by("50w")))
    assert len(weeks_in(sqlite)) == 52


def test_the_inspector_gets_kept_fixes_or_hears_that_they_are_deleted(send, store):
    fixes = commuting(2)
    send(store, days(fixes, 0, 7), "--flush")
    send(store, days(fixes, 7, 14), "--flush", *KEEP)
    start_s, opened = day(8).timestamp(), open_store(store)
    assert opened.fixes("ann", start_s, start_s + DAY).select(fixes.columns).equals(days(fixes, 8, 9))
    assert opened.fixes("ann", start_s - DAY - HOUR, start_s) is None
    assert opened.fixes("ann", start_s + WEEK, start_s + 2 * WEEK).is_empty()
