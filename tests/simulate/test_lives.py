import pickle
from collections import Counter
from datetime import UTC, date, datetime, time

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from mobsim.model.geodesy import zone_at
from mobsim.model.tables import FIXES
from mobsim.simulate import PROFILES, TRUTH, open_scenario, parse_scenario, simulate_person, truth_of
from tests.simulate.helpers import EXACT, LOCAL, SECONDS, WEEK, ann, metres, scenario, steps_m, visits, within


@pytest.mark.parametrize("profile", PROFILES)
def test_stays_and_legs_cover_the_time_once(profile):
    fixes, truth = ann(profile, weeks=14)  # past the change to summer time
    spans = pl.concat([truth[name].select("started_at", "finished_at") for name in ("staypoints", "triplegs")])
    spans = spans.sort("started_at")
    assert spans["started_at"][0] == datetime(2023, 12, 31, 23, tzinfo=UTC)
    assert spans["finished_at"][-1] == datetime(2024, 4, 7, 22, tzinfo=UTC)
    assert (spans["started_at"][1:] == spans["finished_at"][:-1]).all()
    assert spans.select(SECONDS.min()).item() > 0
    assert 1.5 < len(truth["trips"]) / (14 * 7) < 7
    assert fixes.schema == FIXES
    assert {name: table.schema for name, table in truth.items()} == TRUTH
    assert fixes["tracked_at"].diff().dt.total_milliseconds().min() > 0


@pytest.mark.parametrize("location", [[47.4, 8.5], [-16.8, 179.99], [78.2, 15.6]])
def test_exact_fixes_agree_with_the_truth_anywhere_on_earth(location):
    holiday = {"kind": "holiday", "week": 2, "duration_weeks": 1, "distance_km": 2000}
    fixes, truth = ann(weeks=2, location=location, logger={**EXACT, "moving_interval_s": 1}, changes=[holiday])
    assert fixes["longitude"].abs().max() <= 180
    assert "plane" in truth["triplegs"]["mode"]
    for stay in truth["staypoints"].filter("is_activity").iter_rows(named=True):
        inside = within(fixes, stay["started_at"], stay["finished_at"])
        assert metres(inside, stay["latitude"], stay["longitude"]).max(initial=0) < 0.1
    for leg in truth["triplegs"].filter(pl.col("distance_m") > 500).iter_rows(named=True):
        walked_m = steps_m(within(fixes, leg["started_at"], leg["finished_at"])).sum()
        assert walked_m == pytest.approx(leg["distance_m"], rel=0.015)


@pytest.mark.parametrize("zone", ["Europe/Zurich", "America/New_York", "Australia/Sydney", "Asia/Kolkata"])
def test_people_live_in_their_time_zone(zone):
    home = truth_of(scenario(weeks=1, timezone=zone))["places"].row(0, named=True)
    assert zone_at(home["latitude"], home["longitude"]) == zone


def test_the_seed_decides_the_fixes():
    assert_frame_equal(ann().fixes, ann().fixes)
    assert ann(seed=4).fixes["latitude"][0] != ann().fixes["latitude"][0]


def test_more_people_leave_the_others_as_they_were():
    few = scenario(populations=[{"count": 2}])
    bob = {"name": "bob", "profile": "student"}
    more = scenario(populations=[{"count": 5}], people=[bob, {"name": "ann", "profile": "car_commuter"}])
    for name in few.names:
        assert_frame_equal(simulate_person(few, name).fixes, simulate_person(more, name).fixes)


def test_batches_hold_everyone_and_survive_pickling():
    crowd = scenario(weeks=3, populations=[{"count": 3}])
    source = open_scenario(crowd)
    assert [batch.user_ids for batch in source.batches] == [["ann"], ["person-001", "person-002", "person-003"]]
    loaded = pl.concat(pickle.loads(pickle.dumps(batch)).load().fixes for batch in source.batches)
    assert_frame_equal(loaded, pl.concat(simulate_person(crowd, name).fixes for name in crowd.names))
    assert source.estimated_fixes == pytest.approx(len(loaded), rel=0.25)


def test_a_population_follows_its_mix():
    crowd = parse_scenario({"weeks": 1, "populations": [{"count": 40, "profiles": {"student": 3, "retiree": 1}}]})
    assert Counter(truth_of(crowd)["people"]["profile"])["student"] == pytest.approx(30, abs=2)


def test_routines_are_kept_as_reliably_as_asked():
    truth = truth_of(parse_scenario({"weeks": 13, "reliability": 0.9, "populations": [{"count": 30}]}))
    due = truth["routine_visits"].filter(pattern="RT-RL")
    assert due["probability"].unique().to_list() == [0.9]
    assert due["visited"].mean() == pytest.approx(0.9, abs=0.02)
    assert set(truth["timeslots"]["pattern"]) == {"RT-RL", "IT-RL", "RT-IL", "IT-IL"}
    assert set(truth["timeslots"]["period_weeks"]) == {1, 2, 3, None}


def test_a_life_can_be_spelled_out():
    person = {
        "name": "ann",
        "reliability": 1,
        "places": [{"name": "home", "offset_km": [0, 0]}, {"name": "pool", "offset_km": [3, 4]}],
        "routines": [
            {
                "place": "pool",
                "weekdays": "Tue Sat",
                "arrival": "17:30",
                "period_weeks": 2,
                "first_week": 2,
                "mode": "bike",
            }
        ],
    }
    truth = ann(weeks=4, people=[person], location=[50, 10]).truth
    swims = visits(truth).filter(name="pool")
    assert swims.select(LOCAL.dt.day()).to_series().to_list() == [9, 13, 23, 27]
    assert swims.select(LOCAL.dt.hour().is_between(16, 18).all()).item()
    assert metres(swims, 50, 10) == pytest.approx(5000, abs=1)
    assert truth["triplegs"]["mode"].to_list() == ["bike"] * 8
    slot = truth["timeslots"].filter(name="pool").select("weekdays", "period_weeks", "phase", "next_date", "arrival")
    assert slot.rows() == [("Tue Sat", 2, 1, date(2024, 2, 6), time(17, 30))]


def test_an_overfull_day_does_not_spill_into_the_next_ones():
    places = [{"name": name, "offset_km": [1, 1]} for name in "ab"] + [{"name": "c"}]
    routines = [{"place": name, "weekdays": ["Mon"], "dwell_h": 16, "reliability": 1} for name in "abc" * 5]
    stays = visits(ann(weeks=2, people=[{"name": "ann", "places": places, "routines": routines}]).truth)
    assert stays.filter(pl.col("name") != "home").select(LOCAL.dt.weekday().max()).item() <= 2


def test_weeks_differ_and_people_differ():
    trips = truth_of(parse_scenario({"weeks": 10, "populations": [{"count": 20, "profiles": "car_commuter"}]}))["trips"]
    weekly = trips.group_by("user_id", WEEK).len().group_by("user_id").agg(mean=pl.mean("len"), sd=pl.std("len"))
    assert np.median(weekly["sd"] / weekly["mean"]) > 0.12
    assert weekly["mean"].max() > 1.4 * weekly["mean"].min()
