from datetime import UTC, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from mobsim.model.vocabulary import CHANGE_KINDS
from mobsim.simulate import CHANGES, parse_scenario, truth_of
from mobsim.support.errors import InputError
from tests.simulate.helpers import LOCAL, WEEK, ann, metres, scenario, visits

AFTER = pl.col("week") >= 5


def changed(kind, **keys):
    return ann(reliability=1, changes=[{"kind": kind, "week": 5, **keys}]).truth


def crowd(*changes, weeks=8, count=12, **population):
    populations = [{"count": count, **population}]
    return truth_of(parse_scenario({"weeks": weeks, "populations": populations, "changes": list(changes)}))


def test_every_kind_can_be_injected():
    assert set(CHANGE_KINDS) <= set(CHANGES)


@pytest.mark.parametrize("kind", CHANGES)
def test_a_change_leaves_earlier_weeks_alone(kind):
    plain, (fixes, truth) = ann().fixes, ann(changes=[{"kind": kind, "week": 5}])
    is_before = pl.col("tracked_at") < datetime(2024, 1, 28, 23, tzinfo=UTC)
    assert_frame_equal(fixes.filter(is_before), plain.filter(is_before))
    assert not fixes.equals(plain)
    assert truth["changes"].select("week", "week_number", "kind").rows() == [("2024-W05", 5, kind)]


def bike_share_by_week(truth):
    legs = truth["triplegs"].filter(pl.col("mode").is_in(["car", "bike"]), pl.col("distance_m") < 15_000)
    return legs.group_by(week=WEEK).agg((pl.col("mode") == "bike").mean()).sort("week")["mode"].to_list()


def test_a_mode_shift_can_be_partial_gradual_and_temporary():
    shift = {"kind": "mode_shift", "week": 3, "from": "car", "to": "bike", "size": 0.8}
    truth = crowd(
        shift | {"ramp_weeks": 3, "duration_weeks": 5}, count=40, profiles="car_commuter", second_mode_share=0
    )
    assert bike_share_by_week(truth) == pytest.approx([0, 0, 0.2, 0.4, 0.6, 0.8, 0.8, 0], abs=0.1)
    assert set(truth["changes"].select("size", "size_key", "ramp_weeks", "duration_weeks").rows()) == {
        (0.8, "share", 3, 5)
    }


@pytest.mark.parametrize(("kind", "purpose"), [("relocation", "home"), ("job_change", "work")])
def test_a_place_moves(kind, purpose):
    stays = visits(changed(kind, distance_km=6)).filter(purpose=purpose)
    old, new = stays.filter(~AFTER), stays.filter(AFTER)
    assert new["place_id"].n_unique() == old["place_id"].n_unique() == 1
    assert metres(new, old["latitude"][0], old["longitude"][0]) == pytest.approx(6000, abs=400)


def test_remote_work_leaves_the_office_days():
    work = visits(changed("remote_work", office_days=2)).filter(name="work")
    days = work.group_by("week").agg(LOCAL.dt.date().n_unique()).sort("week")["started_at"].to_list()
    assert min(days[:4]) >= 4
    assert days[4:] == [2] * 4


def test_a_holiday_is_spent_far_away_and_ends_at_home():
    stays = visits(changed("holiday", duration_weeks=2, distance_km=300))
    stays = stays.with_columns(is_far=metres(stays, stays["latitude"][0], stays["longitude"][0]) > 150_000)
    assert set(stays.filter("is_far")["week"]) == {5, 6}
    assert stays.filter(~pl.col("is_far"), pl.col("week").is_between(5, 6)).select("name", LOCAL.dt.day()).rows() == [
        ("home", 11)
    ]


def test_routines_start_and_stop():
    new = {"kind": "new_routine", "week": 3, "name": "judo", "weekdays": ["Tue", "Sat"]}
    truth = ann(reliability=1, changes=[new, {"kind": "dropped_routine", "week": 5, "routine": "judo"}]).truth
    assert visits(truth).filter(name="judo").select(LOCAL.dt.day()).to_series().to_list() == [16, 20, 23, 27]
    assert "judo" not in truth["timeslots"]["name"]


@pytest.mark.parametrize(("factor", "lowest", "highest"), [(0.2, 0.3, 0.8), (3, 1.4, 3)])
def test_travel_volume_changes_the_number_of_trips(factor, lowest, highest):
    trips = crowd({"kind": "travel_volume", "week": 5, "factor": factor})["trips"].with_columns(week=WEEK)
    assert lowest < len(trips.filter(AFTER)) / len(trips.filter(~AFTER)) < highest


def test_other_moves_the_working_day():
    work = visits(changed("other", shift_h=3)).filter(name="work")
    arrivals = work.group_by(LOCAL.dt.date().alias("day"), "week").agg(
        hour=(LOCAL.dt.hour() + LOCAL.dt.minute() / 60).min()
    )
    assert arrivals.filter(AFTER)["hour"].median() - arrivals.filter(~AFTER)["hour"].median() == pytest.approx(
        3, abs=0.5
    )


def test_a_population_draws_onsets_and_only_people_whom_the_change_fits():
    truth = crowd({"kind": "remote_work", "week": [4, 7]}, count=40)
    assert truth["changes"]["user_id"].n_unique() == 40
    assert set(truth["changes"]["week_number"]) == {4, 5, 6, 7}
    assert not {"retiree", "remote_worker"} & set(truth["people"]["profile"])


@pytest.mark.parametrize(
    ("profile", "change", "cause"),
    [
        ("retiree", {"kind": "remote_work"}, "on 0 days a week"),
        ("retiree", {"kind": "job_change"}, "less than twice a week"),
        ("car_commuter", {"kind": "mode_shift", "from": "tram", "to": "bike"}, "they mostly go by car"),
        ("car_commuter", {"kind": "dropped_routine", "routine": "wrok"}, "Did you mean 'work'"),
        ("student", {"kind": "travel_volume", "factor": 1}, "changes nothing"),
    ],
)
def test_a_change_that_would_change_nothing_is_refused(profile, change, cause):
    with pytest.raises(InputError, match=rf"changes\[1\].*'ann'.*{cause}"):
        scenario(profile, changes=[{"week": 5, **change}])


def test_a_later_change_must_fit_the_changed_life():
    remote = {"kind": "remote_work", "office_days": 2}
    with pytest.raises(InputError, match=r"changes\[2\].*on 2 days a week"):
        scenario(changes=[remote | {"week": 3}, remote | {"week": 6}])
    assert len(scenario(changes=[remote | {"week": 3, "duration_weeks": 2}, remote | {"week": 6}]).changes) == 2
