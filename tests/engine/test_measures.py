"""Measures of a diary that is written by hand, with no fix and no segmenter before them."""

import math
from datetime import date, timedelta
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

from mobsim.engine import interpret
from mobsim.model.diary import DIARY, DiaryTables, to_wkb
from mobsim.model.frames.tabulate import tabulate
from mobsim.model.tables import table_of
from tests.engine.tracks import DAY, GEOD, HOUR, MONDAY, WEEK, settings_of

ZURICH, MILAN, BERLIN, LONDON = (47.38, 8.54), (45.49, 9.2), (52.52, 13.37), (51.53, -0.12)


def spot(km_east, origin=ZURICH):
    longitude, latitude, _ = GEOD.fwd(origin[1], origin[0], 90, 1000 * km_east)
    return latitude, longitude


HOME, WORK, SHOP, HOTEL = spot(0), spot(9), spot(-3), spot(40)


class Diary:
    """Each call goes on from where the last one ended. Times are seconds from Monday."""

    def __init__(self, at=HOME):
        self.now, self.at, self.spans = 0, at, []

    def _add(self, table, end, **values):
        for week in range(int(self.now // WEEK), math.ceil(end / WEEK)):
            times = {"started_at": max(self.now, week * WEEK), "finished_at": min(end, (week + 1) * WEEK)}
            self.spans.append((table, week, {"continues": week * WEEK > self.now} | values | times))

    def stay(self, until, seen=True):
        self._add("stays", until, latitude=self.at[0], longitude=self.at[1])
        if not seen:
            self._add("inferred", until)
        self.now = until
        return self

    def go(self, to, mode="car", **values):
        metres, line = GEOD.inv(*self.at[::-1], *to[::-1])[2], to_wkb(np.array([self.at, to]))
        self._add("legs", self.now + 1800, mode=mode, distance_m=metres, inferred_m=0.0, geometry=line, **values)
        self.now, self.at = self.now + 1800, to
        return self

    def gap(self, until, at=None):
        self._add("gaps", until, kind="temporal")
        self.now, self.at = until, at or self.at
        return self

    def commute(self, week, home=HOME, work=WORK, leaves_h=8, seen=True, mode="car"):
        for day in range(5):
            start = week * WEEK + day * DAY + leaves_h * HOUR
            self.stay(start, seen).go(work, mode).stay(start + 8.5 * HOUR, seen).go(home, mode)
        return self

    def tables(self, **settings):
        weeks = math.ceil(self.now / WEEK)
        if self.now < weeks * WEEK:
            self.stay(weeks * WEEK)
        spans = self.spans + [
            ("weeks", n, {"started_at": n * WEEK, "finished_at": (n + 1) * WEEK, "zone": "UTC", "fixes": 1})
            for n in range(weeks)
        ]
        rows = {name: [] for name in DIARY}
        for name, week, values in spans:
            values = values | {key: MONDAY + values[key] for key in ("started_at", "finished_at")}
            values |= {"user_id": "a", "week": f"2024-W{week + 2:02}", "monday": date(2024, 1, 8) + timedelta(7 * week)}
            rows[name].append([values.get(column) for column in DIARY[name]])
        diary = DiaryTables(**{name: table_of(DIARY[name], rows[name]) for name in DIARY})
        return tabulate(interpret(diary, settings_of(**settings)))


def features(tables, week="2024-W02"):
    return dict(tables["features"].filter(week=week)["feature", "value"].rows())


def purposes(tables):
    return tables["places"]["purpose"].to_list()


def test_mobility_measures():
    tables = (
        Diary()
        .commute(0)
        .stay(5 * DAY)
        .go(SHOP)
        .stay(5 * DAY + 3.5 * HOUR)
        .go(WORK)
        .stay(5 * DAY + 5 * HOUR)
        .go(HOME)
        .tables()
    )
    hours = np.array([168 - 45 - 5.5, 41, 3])  # at home, at work and in the shop
    share, km = hours / hours.sum(), np.array([0, 9, -3])
    week = features(tables)
    assert (week["places"], week["tours"], week["time_at_home_s"]) == (3, 6, hours[0] * HOUR)
    assert week["place_entropy"] == approx(-(share * np.log(share)).sum())
    assert week["radius_of_gyration_m"] == approx(1000 * math.sqrt(share @ (km - share @ km) ** 2), rel=1e-4)
    flows = tables["origin_destination"]
    assert flows["origin_id", "destination_id", "trips"].rows() == [(0, 1, 5), (0, 2, 1), (1, 0, 6), (2, 1, 1)]
    assert flows["distance_m"].to_list() == approx([45_000, 3000, 54_000, 12_000], rel=1e-4)


def test_a_tour_needs_a_seen_start_and_a_seen_end():
    diary = Diary().stay(DAY).go(WORK).stay(DAY + 5 * HOUR).gap(DAY + 6 * HOUR, HOME).stay(2 * DAY)
    diary.gap(2 * DAY + HOUR, WORK).stay(2 * DAY + 5 * HOUR).go(HOME)
    assert features(diary.tables())["tours"] == 0


@pytest.mark.parametrize(
    ("mode", "null", "zero"),
    [
        ("unknown", ["co2_kg", "distance_m.car", "duration_s.walk"], ["distance_m.motorised", "distance_m.plane"]),
        ("motorised", ["co2_kg", "distance_m.car", "distance_m.bus"], ["distance_m.bike", "distance_m.unknown"]),
        ("horse", ["co2_kg"], ["distance_m.car"]),
    ],
)
def test_what_cannot_be_told_is_null_even_beside_a_flight(mode, null, zero):
    tables = Diary().commute(0, mode=mode).commute(1, mode=mode).stay(13 * DAY).go(spot(3000), "plane").tables()
    week, monday = features(tables), dict(tables["days"].filter(date=date(2024, 1, 8))["feature", "value"].rows())
    assert week[f"distance_m.{mode}"] == approx(90_000)
    for values in (week, monday, features(tables, "2024-W03")):
        assert [values[name] for name in null] == [None] * len(null)
    assert [week[name] for name in zero] == [0] * len(zero)


def test_a_week_with_long_flights_is_summed_exactly():
    diary = Diary()
    for day in range(6):
        diary.stay(day * DAY + HOUR).go(spot(17_000 + day / 7), "plane").stay(day * DAY + 9 * HOUR).go(spot(day / 3))
    tables = diary.tables()
    assert Fraction(features(tables)["distance_m"]) == sum(map(Fraction, tables["triplegs"]["distance_m"]))


def test_a_little_unknown_travel_leaves_the_sums():
    week = features(Diary().commute(0).stay(5 * DAY).go(spot(1), "unknown").tables())
    assert (week["distance_m.car"], week["co2_kg"]) == approx((90_000, 90 * 0.1864))


@pytest.mark.parametrize(
    ("start", "mode", "settings", "g_per_km", "name"),
    [
        (ZURICH, "train", {}, 7.0, "train CH"),
        (MILAN, "train", {}, 74.7, "train IT"),
        (BERLIN, "train", {}, 40.8, "train DE"),
        (LONDON, "train", {}, 40.8, "train general"),
        (LONDON, "train", {"train_g_per_km_in": {"gb": 35}}, 35, "train GB"),
        (MILAN, "train", {"train_g_per_km_in": {"gb": 35}}, 74.7, "train IT"),
        (MILAN, "train", {"train_g_per_km": 7}, 7, "train"),
        (MILAN, "motorcycle", {}, 163.6, "motorcycle"),
    ],
)
def test_co2_follows_the_country(start, mode, settings, g_per_km, name):
    legs = Diary(start).stay(HOUR).go(spot(10, start), mode).tables(co2=settings)["triplegs"]
    assert legs["co2_kg", "co2_factor"].row(0) == (approx(g_per_km / 100), name)


def test_a_ride_across_a_border_has_both_factors():
    leg = Diary().stay(HOUR).go(MILAN, "train").tables()["triplegs"].row(0, named=True)
    assert leg["co2_factor"] == "train CH IT" and 15 < 1e6 * leg["co2_kg"] / leg["distance_m"] < 40


@pytest.mark.parametrize("seen", [True, False])
@pytest.mark.parametrize("leaves_h", [8, 21.5])
def test_home_and_work_by_day_or_night_seen_or_inferred(seen, leaves_h):
    tables = Diary().commute(0, leaves_h=leaves_h, seen=seen).commute(1, leaves_h=leaves_h, seen=seen).tables()
    assert purposes(tables) == ["home", "work"]


def test_a_phone_that_is_off_every_night_and_weekend():
    diary = Diary()
    for day in range(5):
        diary.gap(day * DAY + 7.5 * HOUR).stay(day * DAY + 8 * HOUR).go(WORK).stay(day * DAY + 18 * HOUR).go(HOME)
        diary.stay(day * DAY + 19 * HOUR)
    assert purposes(diary.gap(WEEK).tables()) == ["home", "work"]


def test_one_long_silence_makes_no_home_and_no_workplace():
    alone = Diary(HOTEL).stay(HOUR).go(SHOP).stay(WEEK + 4 * DAY, seen=False).gap(2 * WEEK).tables()
    assert not {"home", "work"} & set(purposes(alone))
    diary = Diary().stay(8 * HOUR).go(HOTEL).stay(4 * DAY, seen=False).go(HOME).stay(4 * DAY + 8 * HOUR).gap(WEEK)
    assert purposes(diary.tables()) == ["home", "other"]


def test_a_first_week_in_a_hotel_does_not_fix_home():
    tables = Diary(HOTEL).stay(WEEK - HOUR).go(HOME).commute(1).commute(2).tables()
    assert purposes(tables) == ["other", "home", "work"]


def test_one_night_away_after_months_without_a_record_does_not_move_home():
    diary = Diary().commute(0).commute(1).stay(2 * WEEK).gap(20 * WEEK, HOTEL).stay(20 * WEEK + DAY).gap(21 * WEEK)
    assert purposes(diary.tables())[0] == "home"


def test_inferred_time_is_kept_apart_in_stays_days_and_weeks():
    tables = Diary().stay(5 * DAY).go(SHOP).stay(WEEK + 6 * HOUR, seen=False).go(HOME).tables()
    assert tables["staypoints"]["inferred_s"].to_list() == [0, 53.5 * HOUR, 0]
    assert tables["weeks"]["inferred_s"].to_list() == [47.5 * HOUR, 6 * HOUR]
    assert tables["days"].filter(feature="inferred_s")["value"][4:8].to_list() == [0, 23.5 * HOUR, DAY, 6 * HOUR]


def test_a_silence_over_sunday_midnight_that_proves_to_be_travel_keeps_the_trip_whole():
    diary = Diary().stay(WEEK - 2 * HOUR).go(WORK).gap(WEEK).go(spot(900), "plane", continues=True)
    tables = diary.tables()
    assert tables["triplegs"]["trip_id"].to_list() == [0, 0]
    assert tables["trips"]["distance_m"].to_list() == approx([900_000])


@pytest.mark.parametrize(("weeks_away", "expected"), [(2, ["home", "work", "other"]), (3, ["other", "work", "home"])])
def test_home_follows_a_move_in_the_third_week_and_not_a_shorter_holiday(weeks_away, expected):
    diary = Diary().commute(0).commute(1).commute(2).commute(3).stay(4 * WEEK - DAY).go(HOTEL)
    assert purposes(diary.stay((4 + weeks_away) * WEEK).tables()) == expected
