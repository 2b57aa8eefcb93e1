from datetime import date

import polars as pl
import pytest
from pytest import approx

from tests.engine.tracks import DAY, HOUR, MINUTE, WEEK, Life, commuter, seconds, tables_of


def values(table, **where):
    return dict(table.filter(**where).select("feature", "value").rows())


def labelled(life):
    fixes = life.record(moving_s=1)
    time_s, mode = pl.Series(seconds(fixes, "tracked_at")), pl.lit(None, pl.String)
    for start, end, its_mode, _ in life.legs:
        mode = pl.when(time_s.is_between(start - 0.5, end + 0.5)).then(pl.lit(its_mode)).otherwise(mode)
    return fixes.with_columns(mode=mode)


def test_features_by_week_and_by_day():
    life = Life()
    for day in (0, 1):  # 1,000 s by car, then 500 s on foot, and back
        life.until(day * DAY + 8 * HOUR).go((13_000, 0)).go((13_700, 0), mode="walk")
        life.until(day * DAY + 17 * HOUR).go((13_000, 0), mode="walk").go((0, 0))
    life.until(5 * DAY + 10 * HOUR).go((0, 4500), mode="bike").stay(30 * MINUTE).go((0, 0), mode="bike").until(WEEK)
    tables = tables_of(labelled(life))

    week = values(tables["features"], week="2024-W02")
    expected = {
        "trips": 6,
        "triplegs_per_trip": 10 / 6,
        "distance_m": 63_800,
        "distance_m.car": 52_000,
        "distance_m.walk": 2800,
        "distance_m.bike": 9000,
        "distance_m.bus": 0,
        "distance_m.work": 27_400,
        "distance_m.home": 31_900,
        "distance_m.errand": 4500,
        "distance_m.weekend": 9000,
        "mean_distance_m": 63_800 / 6,
        "duration_s": 8000,
        "duration_s.car": 4000,
        "duration_s.work": 3000,
        "mean_duration_s": 8000 / 6,
        "co2_kg": 52 * 0.1864 + 9 * 0.0056,
        "speed_mps": 63_800 / 8000,
        "speed_mps.car": 13,
        "speed_mps.walk": 1.4,
        "first_departure_s.weekdays": 8 * HOUR,
        "first_departure_s.weekend": 10 * HOUR,
        "frequent_places": 2,
    }
    assert {name: week[name] for name in expected} == approx(expected, rel=0.02)
    assert "speed_mps.bus" not in week

    tuesday, sunday = (values(tables["days"], date=date(2024, 1, day)) for day in (9, 14))
    assert [tuesday[name] for name in ("trips", "distance_m", "mean_duration_s")] == approx([2, 27_400, 1500], rel=0.02)
    assert (sunday["distance_m"], sunday["observed_s"], sunday.get("speed_mps")) == (0, DAY, None)


def test_sparse_travel_has_distance_but_no_mode_and_no_co2():
    tables = tables_of(commuter().record(1200, 1200))
    assert set(tables["triplegs"].select("mode", "co2_kg").rows()) == {("motorised", None)}
    week = values(tables["features"], week="2024-W02")
    assert (week["distance_m.motorised"], week["co2_kg"]) == (week["distance_m"], None)


@pytest.mark.parametrize("method", ["dbscan", "hdbscan"])
def test_places_keep_their_ids_and_every_activity_has_one(method):
    life = commuter(2)
    for x in (-2000, -9000):
        life.stay(HOUR).go((x, 0)).stay(40 * MINUTE).go((0, 0))
    tables = tables_of(life.stay(DAY).record(noise_m=15), places={"method": method})
    assert tables["places"].select("purpose", "first_week").rows() == [
        ("home", "2024-W02"),
        ("work", "2024-W02"),
        ("errand", "2024-W04"),
        ("errand", "2024-W04"),
    ]
    assert tables["place_weeks"].select("place_id", "visits", "is_frequent").rows() == [
        *[(0, 6, True), (1, 5, True)] * 2,
        *[(0, 3, True), (2, 1, False), (3, 1, False)],
    ]


@pytest.mark.parametrize(("weeks_away", "home_id"), [(1, 0), (4, 2)])
def test_home_moves_after_weeks_elsewhere_but_not_for_a_holiday(weeks_away, home_id):
    life = commuter(6).go((50_000, 0)).until((6 + weeks_away) * WEEK)
    assert tables_of(life.record(60, 600))["places"].filter(purpose="home")["id"].to_list() == [home_id]


def test_a_night_worker_lives_where_they_sleep_by_day():
    life = Life()
    for day in range(5):
        life.until(day * DAY + 22 * HOUR).go((5000, 0)).stay(8 * HOUR).go((0, 0))
    assert tables_of(life.until(WEEK).record())["places"]["purpose"].to_list() == ["home", "work"]
