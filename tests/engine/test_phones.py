"""The diary that was lived, from each kind of phone."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

import mobsim
from mobsim.engine.diary import Recorded, record_diary, weeks_of
from mobsim.engine.diary.inspection import inspect_fixes
from mobsim.engine.diary.noise import drop_false
from mobsim.engine.diary.stays import find_stays
from mobsim.model.diary import DiaryTables, from_wkb
from tests.engine.phones import PHONES, Phone
from tests.engine.tracks import (
    DAY,
    GEOD,
    HOUR,
    MINUTE,
    MONDAY,
    WEEK,
    Life,
    activity_f1,
    commuter,
    fixes_at,
    seconds,
    settings_of,
    tables_of,
    true_distance_m,
    wanderer,
)

since_monday = pl.col("tracked_at").dt.epoch("s") - MONDAY


def diary_of(fixes, **sections):
    return record_diary(fixes, settings_of(**sections)).diary


def spans(table):
    return list(zip(seconds(table, "started_at"), seconds(table, "finished_at"), strict=True))


def without(fixes, start, end):
    return fixes.filter(~since_monday.is_between(start, end, "none"))


def gap_s(diary, start, end):
    return sum(max(0, min(b, end) - max(a, start)) for a, b in spans(diary.gaps))


@pytest.mark.parametrize("name", PHONES)
def test_a_first_week_gives_the_life_that_was_lived(name):
    life = wanderer(1, 104)
    tables = tables_of(PHONES[name].record(life).filter(since_monday < WEEK))
    assert activity_f1(life, tables["staypoints"], WEEK) >= 0.94
    # The streets of this town are a grid, with longer detours than real ones.
    assert tables["triplegs"]["distance_m"].sum() == approx(true_distance_m(life, 0), rel=0.12)
    assert tables["weeks"]["accepted"].to_list() == [True]


@pytest.mark.parametrize(
    "name", ["reports on movement", "dozes with masts", "masts with noise", "silent indoors with underground"]
)
def test_week_by_week_equals_all_at_once(name):
    fixes, settings = without(PHONES[name].record(wanderer(3, 105)), 12 * DAY, 15 * DAY), settings_of()
    recorded = Recorded(DiaryTables.joined(), pl.DataFrame())
    for week, chunk in enumerate(fixes.with_columns(week=since_monday // WEEK).partition_by("week", include_key=False)):
        new = record_diary(chunk, settings, recorded if week else None)
        recorded = Recorded(DiaryTables.joined([recorded.diary, new.diary]), new.habits)
    whole = record_diary(fixes, settings)
    for (_, found), (_, expected) in zip(recorded.diary.items(), whole.diary.items(), strict=True):
        assert_frame_equal(found, expected, check_exact=True)
    assert_frame_equal(recorded.habits, whole.habits, check_exact=True)


def test_people_who_are_cut_side_by_side_get_the_diaries_that_they_get_alone():
    life, people = wanderer(2, 107), []
    for number, (name, phone) in enumerate(PHONES.items()):
        fixes = without(phone.record(life, user_id=name), number * DAY / 2, (number / 2 + 2) * DAY)
        people.append(fixes.filter(since_monday < WEEK) if number % 3 == 1 else fixes)
    people.insert(1, people[0].head(1).with_columns(user_id=pl.lit("never believed"), accuracy_m=1e6))
    together = record_diary(pl.concat(people, how="vertical_relaxed"), settings_of())
    assert together.diary.gaps["user_id"].n_unique() > len(PHONES) / 2
    for fixes in people:
        alone, is_own = record_diary(fixes, settings_of()), pl.col("user_id") == fixes["user_id"][0]
        for (_, found), (_, expected) in zip(together.diary.items(), alone.diary.items(), strict=True):
            assert_frame_equal(found.filter(is_own), expected, check_exact=True)
        assert_frame_equal(together.habits.filter(is_own), alone.habits, check_exact=True)


def test_the_diary_is_the_same_before_and_after_its_kernels_are_compiled(monkeypatch):
    fixes = pl.concat(phone.record(wanderer(1, 106), user_id=name) for name, phone in PHONES.items())
    diaries = []
    for budget_s in (np.inf, 0):
        for function in (drop_false, find_stays):
            monkeypatch.setattr(function, "budget_s", budget_s)
            monkeypatch.setattr(function, "_spent_s", 0.0)
        diaries.append(diary_of(fixes))
    assert {"spike", "mast", "stale position"} <= set(diaries[0].dropped["reason"])
    for (_, interpreted), (_, compiled) in zip(*(diary.items() for diary in diaries), strict=True):
        assert_frame_equal(interpreted, compiled, check_exact=True)


def test_a_diary_goes_on_without_its_habits():
    fixes, settings = PHONES["travel only"].record(commuter(2)), settings_of()
    first = record_diary(fixes.filter(since_monday < WEEK), settings)
    second = record_diary(
        fixes.filter(since_monday >= WEEK), settings, first._replace(habits=first.habits.clear())
    ).diary
    assert second.gaps.is_empty()
    assert second.stays["continues"].to_list() == [True] + [False] * 10


def test_a_phone_without_signal_at_work_has_a_gap_when_it_is_silent_at_home():
    diary = diary_of(without(PHONES["silent indoors"].record(commuter()), 2 * DAY + 20 * HOUR, 3 * DAY + 5 * HOUR))
    assert spans(diary.gaps) == [approx((2 * DAY + 20 * HOUR, 3 * DAY + 5 * HOUR), abs=60)]
    assert spans(diary.inferred) == [
        approx((day * DAY + 8.15 * HOUR, day * DAY + 17 * HOUR), abs=60) for day in range(5)
    ]


def test_a_steady_phone_that_is_off_for_one_working_day_has_a_gap():
    diary = diary_of(without(Phone().record(commuter()), 3 * DAY + 8.16 * HOUR, 3 * DAY + 17 * HOUR))
    assert gap_s(diary, 0, WEEK) == approx(8.84 * HOUR, abs=120)
    assert diary.inferred.is_empty()


def test_a_silence_far_longer_than_a_dozing_phones_is_a_gap():
    diary = diary_of(without(PHONES["dozes"].record(commuter()), 5 * DAY, 6 * DAY))
    assert gap_s(diary, 5 * DAY, 6 * DAY) == DAY
    assert diary.gaps.height == 1


def test_days_at_home_are_an_inferred_stay_on_a_phone_that_is_silent_when_still():
    life = commuter().until(WEEK + 8 * HOUR).go((3000, 0)).stay(HOUR).go((0, 0)).until(WEEK + 3 * DAY).go((900, 0))
    tables = tables_of(PHONES["travel only"].record(life.stay(1)))
    home = tables["staypoints"].row(-2, named=True)
    assert home["inferred_s"] == approx(3 * DAY - 9 * HOUR - 6000 / 13, abs=5 * MINUTE)


def test_days_of_silence_are_a_gap_if_the_person_has_never_stayed_there_for_so_long():
    at_work = 2 * WEEK + 9 * HOUR, 2 * WEEK + 2 * DAY + 16 * HOUR
    diary = diary_of(without(PHONES["travel only"].record(commuter(3)), *at_work))
    assert diary.gaps.height == 1  # the weekends at home are as long, and remain stays
    assert gap_s(diary, at_work[0] + 14 * HOUR, at_work[1]) == approx(41 * HOUR)


def test_a_new_phone_is_learnt_in_its_first_week_and_the_old_one_is_forgotten():
    life = commuter(4)
    steady, sleeping = Phone().record(life), PHONES["reports on movement"].record(life)
    change = 2 * WEEK + 2 * DAY + 8.1 * HOUR
    assert diary_of(
        pl.concat([steady.filter(since_monday < change), sleeping.filter(since_monday >= change)])
    ).gaps.is_empty()
    back = pl.concat([sleeping.filter(since_monday < change), steady.filter(since_monday >= change)])
    night = 3 * WEEK + 20 * HOUR, 3 * WEEK + 30 * HOUR
    assert gap_s(diary_of(without(back, *night)), *night) == approx(10 * HOUR, abs=120)


@pytest.mark.parametrize("rule", [{"logger": "reports"}, {"limit_s": HOUR}, {"wake_radius_m": 100, "wake_delay_s": 0}])
def test_settings_override_what_is_learnt(rule):
    fixes = PHONES["travel only"].record(commuter())
    assert gap_s(diary_of(fixes), 9 * HOUR, 16 * HOUR) == 0
    assert gap_s(diary_of(fixes, gaps=rule), 9 * HOUR, 16 * HOUR) == 7 * HOUR


def metro(departure_s):
    life = Life().until(departure_s).go((400, 0), mode="walk").go((400, 9000), (6400, 9000))
    return life.go((6800, 9000), mode="walk").stay(2 * HOUR), life.legs[1][:2]


def test_a_ride_without_signal_is_an_inferred_part_of_one_trip():
    life, ride = metro(2 * HOUR)
    fixes = without(life.record(), *ride)
    assert tables_of(fixes)["trips"].height == 1
    diary = diary_of(fixes)
    assert spans(diary.inferred) == [approx(ride, abs=10)]
    (leg,) = diary.legs.filter(pl.col("inferred_m") > 0).iter_rows(named=True)
    assert 10_817 < leg["inferred_m"] < 15_000  # between the straight line and the true way
    (step,) = leg["inferred_steps"]
    assert from_wkb(leg["geometry"])[step : step + 2] == approx(
        np.column_stack(life.degrees([400, 6400], [0, 9000])), abs=2e-4
    )


@pytest.mark.parametrize("before_midnight_s", [8 * MINUTE, 20 * MINUTE])
@pytest.mark.parametrize("is_frozen", [False, True])
def test_such_a_trip_stays_one_across_sunday_midnight(before_midnight_s, is_frozen):
    life, ride = metro(WEEK - before_midnight_s)
    fixes = life.record(noise_m=5)
    lost = pl.when(~since_monday.is_between(ride[0] + 60, ride[1] - 60)).then(pl.col("latitude", "longitude"))
    tables = tables_of(fixes.with_columns(lost.forward_fill()) if is_frozen else without(fixes, *ride))
    assert tables["trips"].height == 1
    assert tables["staypoints"]["is_activity"].to_list() == [True, True]


def test_an_unseen_stretch_follows_the_way_that_was_seen_before():
    life, _ = metro(2 * HOUR)
    life.go((6400, 9000), mode="walk").go((400, 9000), (400, 0)).go((0, 0), mode="walk").stay(HOUR)
    (leg,) = (
        diary_of(without(life.record(), *life.legs[4][:2])).legs.filter(pl.col("inferred_m") > 100).rows(named=True)
    )
    assert leg["inferred_m"] == approx(15_000, rel=0.01)
    assert len(leg["inferred_steps"]) >= 2


def test_a_flight_without_fixes_has_the_length_of_the_geodesic():
    life = Life().stay(2 * HOUR).go((0, 6e6), mode="plane").stay(2 * HOUR)
    legs = diary_of(without(life.record(), *life.legs[0][:2])).legs
    assert legs.select("mode", "distance_m", "inferred_m").rows() == [("plane", *[approx(6e6, abs=50)] * 2)]


@pytest.mark.parametrize(
    ("interval_s", "rows", "north_m"), [(60, range(200, 212), 3e5), (60, range(200, 400), 3e5), (1200, [8], 25_000)]
)
def test_a_far_jump_of_any_length_is_dropped(interval_s, rows, north_m):
    fixes = Life().stay(DAY).record(interval_s, interval_s, noise_m=8)
    shift = pl.int_range(pl.len()).is_in(list(rows)) * north_m / 111_200
    diary = diary_of(fixes.with_columns(pl.col("latitude") + shift))
    assert (diary.stays.height, diary.legs.height, diary.dropped["fixes"].sum()) == (1, 0, len(rows))


def test_fixes_of_poor_accuracy_do_not_split_a_stay():
    fixes = Life().stay(DAY).record().with_columns(accuracy_m=10 + 1500.0 * since_monday.is_between(HOUR, 3 * HOUR))
    diary = diary_of(fixes)
    assert (diary.stays.height, gap_s(diary, 0, DAY - 120)) == (1, 0)
    assert spans(diary.inferred) == [(HOUR - 120, 3 * HOUR + 120)]


def traveller():
    """Is in Zurich, flies to New York on the second Monday, and back on the third Tuesday."""
    time_s = np.arange(0, 4 * WEEK - DAY, 600.0)
    knots = np.array([7.4, 7.75, 15.4, 15.75]) * DAY
    away = np.interp(time_s, knots, [0, 1, 1, 0])
    return fixes_at(MONDAY + time_s, 47.4 - 6.7 * away, 8.5 - 82.5 * away)


def test_the_zone_follows_the_person():
    settings, fixes = settings_of(time={}), traveller()
    weeks = record_diary(fixes, settings).diary.weeks
    assert weeks["zone"].to_list() == ["Europe/Zurich", "America/New_York", "Europe/Zurich", "Europe/Zurich"]
    edges = [-HOUR, WEEK - HOUR, 2 * WEEK + 5 * HOUR, 3 * WEEK - HOUR, 4 * WEEK - HOUR]
    assert spans(weeks) == list(pairwise(edges))
    second = fixes.filter(since_monday < edges[2])
    assert [week.end - MONDAY for week, _ in zip(weeks_of(second, settings), range(2), strict=False)] == edges[1:3]
    assert set(diary_of(fixes, time={"zone": "Asia/Tokyo"}).weeks["zone"]) == {"Asia/Tokyo"}


@pytest.mark.parametrize("row", [0, 30])
def test_one_stray_fix_never_sets_the_zone(row):
    fixes = Life(start=MONDAY + DAY).stay(HOUR + 120).record()
    stray = pl.int_range(pl.len()) == row
    diary = diary_of(fixes.with_columns(longitude=pl.when(stray).then(114.0).otherwise("longitude")), time={})
    assert diary.weeks["zone"].to_list() == ["Europe/Zurich"]


def test_the_inspector_gives_a_reason_for_each_dropped_fix_and_each_cut():
    life = commuter()
    fixes = replace(PHONES["silent indoors"], masts_per_day=3).record(life)
    inspection = inspect_fixes(fixes, settings_of())
    assert_frame_equal(inspection.diary.stays, diary_of(fixes).stays)
    at_home = inspection.fixes.filter(~(since_monday % DAY).is_between(8 * HOUR, 18 * HOUR))
    away_m = GEOD.inv(at_home["longitude"], at_home["latitude"], *np.full((len(at_home), 2), (8.5, 47.4)).T)[2]
    assert at_home["kept"].to_list() == (np.array(away_m) < 500).tolist()
    assert "mast" in set(at_home["reason"])
    noon = inspection.cuts.filter(kind="inferred stay").filter(pl.col("started_at").dt.hour() == 8)
    assert set(noon["reason"]) >= {"this phone falls silent at rest in such places, and for this long"}
    assert inspection.cuts.filter(kind="stay").height == 11


def test_one_position_that_a_sparse_phone_jumps_to_again_and_again_is_a_mast():
    fixes = Life().stay(DAY).record(900, 900, noise_m=10)
    on_mast = pl.int_range(pl.len()).is_in([10, 40, 70])
    spot = {"latitude": 47.42, "longitude": 8.5}
    diary = diary_of(
        fixes.with_columns(pl.when(on_mast).then(at).otherwise(name).alias(name) for name, at in spot.items())
    )
    assert (diary.stays.height, diary.legs.height, diary.dropped["reason", "fixes"].rows()) == (1, 0, [("mast", 3)])


def test_a_dozing_phone_that_reports_every_minute_does_not_visit_its_masts():
    life = commuter(2)
    phone = replace(PHONES["dozes with masts"], moving_s=62, mast_noise_m=10)
    assert activity_f1(life, tables_of(phone.record(life))["staypoints"], 2 * WEEK) >= 0.95


def test_a_mast_is_dropped_although_its_fixes_scatter():
    fixes = replace(PHONES["masts"], masts_per_day=20, mast_noise_m=40).record(Life().stay(3 * DAY))
    diary = diary_of(fixes)
    assert (diary.stays.height, diary.legs.height) == (1, 0)


@pytest.mark.parametrize(
    "phone",
    [
        Phone(still_s=30, masts_per_day=6, mast_noise_m=80),
        Phone(moving_s=300, still_s=300, masts_per_day=6, mast_noise_m=15),
        Phone(still_s=600, masts_per_day=6, mast_noise_m=20),
        Phone(still_s=120, scatter_m=90, scatter_memory_s=330),
    ],
    ids=["wide masts", "masts every 5 minutes", "masts every 10 minutes at rest", "slow drift"],
)
def test_positions_that_waver_or_wander_add_no_visits(phone):
    life = wanderer(2, 202)
    assert activity_f1(life, tables_of(phone.record(life, 2))["staypoints"], 2 * WEEK) >= 0.95


def test_a_daily_errand_that_a_sparse_phone_seldom_sees_on_the_way_is_no_mast():
    life = Life()
    for day in range(14):
        life.until(day * DAY + 11 * HOUR + day * 130).go((2000, 0)).stay(40 * MINUTE).go((0, 0))
    diary = diary_of(life.until(2 * WEEK).record(600, 600, noise_m=15))
    assert diary.dropped.is_empty()
    assert diary.stays.filter(pl.col("longitude") > 8.52).height == 14


def test_a_daily_short_visit_by_metro_is_no_mast():
    life = Life()
    for day in range(7):
        life.until(day * DAY + 11 * HOUR).go((0, 200), mode="walk").stay(200).go((6000, 200), mode="train")
        life.stay(40 * MINUTE).go((0, 200), mode="train").go((0, 0), mode="walk")
    diary = diary_of(Phone(moving_s=10, still_s=30, underground=1).record(life.until(WEEK)))
    assert diary.stays.filter(pl.col("longitude") > 8.56).height == 7


def test_minutes_far_off_are_false_if_the_way_back_does_not_wake_a_dozing_phone():
    life = commuter()
    false_s = 5 * DAY + 12 * HOUR + np.arange(0, 600, 60.0)
    mast = fixes_at(MONDAY + false_s, *life.degrees(3000 + 7 * np.sin(false_s), 7 * np.cos(false_s)))
    fixes = pl.concat([without(PHONES["dozes"].record(life), false_s[0] - HOUR, false_s[-1] + HOUR), mast])
    assert diary_of(fixes.sort("tracked_at")).dropped["reason", "fixes"].rows() == [("jump with no way there", 10)]


def test_a_working_day_between_two_frozen_rides_is_no_false_jump():
    life = Life().until(8 * HOUR).go((9000, 0)).until(17 * HOUR).go((0, 0)).until(DAY)
    time_s = np.arange(0, DAY, 15.0)
    east_m = np.interp(time_s, *np.array(life.knots).T[:2])
    for start, end, *_ in life.legs:
        frozen = (time_s > start + 60) & (time_s < end - 60)
        east_m[frozen] = east_m[frozen][0]
    noise_m = np.random.default_rng(0).normal(0, 3, (2, len(time_s)))  # so the frozen fixes are no exact copies
    tables = tables_of(fixes_at(MONDAY + time_s, *life.degrees(east_m + noise_m[0], noise_m[1])))
    assert activity_f1(life, tables["staypoints"], DAY) == 1
    assert tables["triplegs"]["distance_m"].sum() == approx(18_000, rel=0.1)


def test_a_recording_that_resumes_on_the_way_keeps_its_fixes():
    fixes = without(commuter().record(60, 600, noise_m=5), DAY + 8 * HOUR + 200, 2 * DAY + 17 * HOUR + 200)
    assert diary_of(fixes).dropped.is_empty()


def test_a_slow_ride_from_a_phone_that_is_silent_indoors_is_no_visit_to_the_stop():
    life = wanderer(1, 104).stay(HOUR).go((0, 0)).stay(2 * HOUR).go((0, -400), mode="walk")
    life.go((0, -8400), mode="bike").go((0, -8800), mode="walk").stay(2 * HOUR)
    ride = life.legs[-2][:2]
    diary = diary_of(without(PHONES["silent indoors"].record(life), *ride))
    assert not [start for start, _ in spans(diary.stays) if ride[0] - HOUR < start < ride[1]]


def test_a_short_silence_in_a_drive_is_no_stay_at_the_next_red_light():
    life = Life().stay(HOUR).go((3000, 0), (3000, 2000), (4000, 2000), (4000, 0)).stay(50).go((7000, 0)).stay(HOUR)
    diary = diary_of(life.record(30, 30, off=[(HOUR + 230, life.legs[0][1])]))
    assert diary.stays.height == 2


def test_jumps_to_masts_are_not_taken_for_the_phones_rhythm_on_the_move():
    life = commuter()
    fixes = Phone(moving_s=30, still_s=300, masts_per_day=8, mast_noise_m=10).record(life)
    assert activity_f1(life, tables_of(fixes)["staypoints"], WEEK) >= 0.9


def test_a_stray_quick_fix_does_not_make_each_fix_of_a_sparse_phone_a_visit(real_data):
    """This student's phone reports every 20 minutes, often from a wrong wifi position, and now and then twice."""
    fixes = mobsim.read_fixes(real_data / "studentlife").filter(user_id="gps_u04")
    activities = tables_of(fixes)["staypoints"].filter("is_activity")
    times = fixes["tracked_at"]
    held = times.search_sorted(activities["finished_at"], "right") - times.search_sorted(activities["started_at"])
    assert (held < 2).mean() < 0.05
