from datetime import UTC, datetime

import numpy as np
import pytest
from pytest import approx

from tests.engine.tracks import DAY, HOUR, MINUTE, MONDAY, WEEK, Life, commuter, fixes_at, seconds, tables_of


def gaps_of(tables):
    gaps = tables["gaps"]
    return list(zip(seconds(gaps, "started_at"), seconds(gaps, "finished_at"), gaps["kind"], strict=True))


def test_a_silence_at_one_spot_is_a_temporal_gap_and_ends_the_stay():
    tables = tables_of(Life().stay(WEEK).record(off=[(DAY, 3 * DAY)]))
    assert gaps_of(tables) == [(DAY, 3 * DAY, "temporal")]
    assert seconds(tables["staypoints"], "finished_at")[0] == DAY
    week = tables["weeks"].row(0, named=True)
    assert (week["gdur"], week["gdist"], week["accepted"]) == (approx(2 / 7), 0, False)
    assert "28.6%" in week["reason"]
    assert tables["features"].is_empty()
    assert tables["staypoints"].height == 2


def test_gdist_is_gap_distance_over_leg_distance():
    week = tables_of(commuter().record(moving_s=1, off=[(7 * HOUR, 10 * HOUR)]))["weeks"].row(0, named=True)
    assert week["gdist"] == approx(5000 / 63_000, rel=0.01)
    assert week["accepted"]


def test_two_fixes_hours_and_kilometres_apart_are_only_a_gap():
    tables = tables_of(fixes_at(np.array([MONDAY, MONDAY + 5 * HOUR]), [47.0, 47.1], [8.0, 8.0]))
    assert gaps_of(tables) == [(0, 5 * HOUR, "spatio_temporal"), (5 * HOUR, WEEK, "temporal")]
    assert tables["gaps"]["distance_m"].to_list() == [approx(11_117, abs=2), None]
    assert tables["staypoints"].is_empty() and tables["triplegs"].is_empty()


def test_gap_distance_without_any_leg_rejects_the_week():
    life = Life().stay(DAY).go((5000, 0)).until(WEEK)
    week = tables_of(life.record(off=[(DAY - HOUR, DAY + HOUR)]))["weeks"].row(0, named=True)
    assert (week["gdist"], week["accepted"]) == (None, False)


@pytest.mark.parametrize(
    ("interval_s", "silence_s", "is_gap"),
    [(1, 5 * MINUTE, False), (1, 20 * MINUTE, True), (1200, 100 * MINUTE, False), (600, 3 * HOUR, True)],
)
def test_the_limit_follows_the_logger(interval_s, silence_s, is_gap):
    tables = tables_of(Life().stay(DAY).record(interval_s, interval_s, off=[(HOUR, HOUR + silence_s)]))
    assert ((HOUR, HOUR + silence_s, "temporal") in gaps_of(tables)) == is_gap


def test_a_logger_that_reports_in_bursts_has_no_gaps_between_them():
    time_s = (np.arange(0, WEEK, 900)[:, None] + np.arange(60)).ravel()
    assert tables_of(fixes_at(MONDAY + time_s, 47.0, 8.0))["gaps"].is_empty()


def test_gaps_are_clipped_to_weeks_and_an_empty_week_has_a_row():
    tables = tables_of(Life().stay(3 * WEEK).record(off=[(6 * DAY, 15 * DAY)]))
    assert [gap[:2] for gap in gaps_of(tables)] == [(6 * DAY, WEEK), (WEEK, 2 * WEEK), (2 * WEEK, 15 * DAY)]
    assert tables["weeks"].select("week", "accepted").rows() == [
        ("2024-W02", True),
        ("2024-W03", False),
        ("2024-W04", True),
    ]
    assert tables["days"].filter(date=datetime(2024, 1, 16).date()).select("feature", "value").rows() == [
        ("observed_s", 0)
    ]


def test_a_sleeping_logger_gives_stays_and_accepted_weeks():
    tables = tables_of(commuter(2).record(still_s=None))
    assert tables["gaps"].is_empty()
    assert tables["staypoints"]["place_id"].to_list() == [0, 1] * 10 + [0]
    assert tables["features"].filter(feature="trips")["value"].to_list() == [10, 10]


def test_a_sleeping_logger_is_trusted_for_72_hours():
    life = commuter().until(WEEK + 2 * DAY).go((3000, 0)).stay(HOUR).go((0, 0)).stay(1)
    arrival = 4 * DAY + 17 * HOUR + 7000 / 13
    first, *_ = gaps_of(tables_of(life.record(still_s=None, off=[(5 * DAY, WEEK + DAY)])))
    assert first == (approx(arrival + 72 * HOUR, abs=1), WEEK + 2 * DAY, "temporal")


def test_waking_elsewhere_is_charged_to_the_week_of_waking():
    tables = tables_of(commuter(2).record(still_s=None, off=[(WEEK, WEEK + 12 * HOUR)]))
    assert gaps_of(tables) == [(WEEK, WEEK + 17 * HOUR, "spatio_temporal")]
    assert tables["weeks"]["gdur"].to_list() == [0, approx(17 / 168)]


@pytest.mark.parametrize(
    ("monday", "label", "hours"),
    [((2024, 3, 25), "2024-W13", 167), ((2024, 10, 21), "2024-W43", 169), ((2020, 12, 28), "2020-W53", 168)],
)
def test_weeks_follow_the_local_calendar(monday, label, hours):
    start = datetime(*monday, tzinfo=UTC).timestamp() - DAY
    fixes = Life(start=start).stay(9 * DAY).record(off=[(3 * DAY, 4 * DAY)])
    week = tables_of(fixes, time={})["weeks"].row(1, named=True)
    assert (week["week"], week["gdur"]) == (label, approx(24 / hours))


def test_a_sleeping_logger_may_wake_a_minute_into_a_drive():
    life = commuter()
    tables = tables_of(life.record(still_s=None, off=[(start - 1, start + 70) for start, *_ in life.legs]))
    assert tables["gaps"].is_empty()
    assert tables["triplegs"]["distance_m"].sum() == approx(70_000, rel=0.01)
