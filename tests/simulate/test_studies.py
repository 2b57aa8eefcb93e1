import polars as pl
import pytest
from polars.testing import assert_frame_equal

from mobsim.simulate import parse_scenario, people_table, resized, scenario_to_toml, true_effects, truth_of
from mobsim.support.errors import InputError
from tests.simulate.helpers import LOCAL, WEEK, ann, scenario, visits

OFFER = {"person": "treated", "kind": "mode_shift", "to": "ecar", "share": 1, "week": [3, 5], "intervention": True}


def study(treated=12, uptake=0.5, **values):
    groups = [
        {"name": "treated", "count": treated, "profiles": ["car_commuter"], "loggers": {"sparse": 2, "dozes": 1}},
        {"name": "control", "count": 4, "logger": "sparse"},
    ]
    return parse_scenario({"weeks": 6, "populations": groups, "changes": [OFFER | {"uptake": uptake}], **values})


def test_everyone_offered_has_a_start_and_only_some_change():
    planned = study(60, 0.3)
    people, truth = people_table(planned), truth_of(planned)
    starts = dict(people.group_by("group").agg(pl.col("starts_on").dt.week().unique().sort()).rows())
    assert starts == {"treated": [3, 4, 5], "control": [None]}
    takers = truth["changes"].join(people, on="user_id")
    assert 10 <= len(takers) <= 26
    assert (takers["starts_on"].dt.week() == takers["week_number"]).all()
    phones = truth["phones"].filter(pl.col("user_id").str.starts_with("treated"))
    assert (phones["logger"] == "dozes").sum() == pytest.approx(20, abs=1)


def test_without_the_intervention_lives_are_the_same_until_it_starts():
    planned = study(changes=[OFFER | {"from": "tram", "to": "bike"}], populations=[{"name": "treated", "count": 5}])
    offered, spared = truth_of(planned), truth_of(planned.without_intervention())
    assert_frame_equal(offered["triplegs"].filter(WEEK < 3), spared["triplegs"].filter(WEEK < 3))
    assert (len(offered["changes"]), len(spared["changes"])) == (5, 0)
    assert_frame_equal(people_table(planned), people_table(planned.without_intervention()))


def test_the_true_effect_is_a_mean_over_the_weeks_since_each_start():
    planned = study()
    weeks = sum(7 - start.isocalendar().week for start in people_table(planned)["starts_on"].drop_nulls())
    ecar_m = truth_of(planned)["triplegs"].filter(mode="ecar")["distance_m"].sum()
    effects = dict(true_effects(planned).groups.select("feature", "effect").rows())
    assert effects["distance_m.ecar"] == pytest.approx(ecar_m / weeks)
    assert effects["distance_m.car"] == pytest.approx(-ecar_m / weeks, rel=0.3)
    assert not true_effects(study(uptake=0)).groups["effect"].abs().sum()


def test_who_withdraws_records_nothing_more_and_stops_counting():
    leaving = [{"kind": "withdrawal", "week": 6, "day": "Wed"}]
    assert ann(gaps=leaving).fixes["tracked_at"].max().date().isoformat() == "2024-02-06"
    assert true_effects(study(gaps=leaving)).weeks["week"].max() == "2024-W05"
    assert 8 <= len(truth_of(study(76, 0, gaps=[{"kind": "withdrawal", "share": 0.2}]))["gaps"]) <= 24


def test_a_study_is_resized():
    smaller = resized(study(gaps=[{"kind": "phone_off", "week": 6}, {"kind": "withdrawal", "week": [2, 6]}]), 8, 5)
    assert [population.count for population in smaller.populations] == [6, 2]
    assert [(gap.kind, gap.week) for gap in smaller.gaps] == [("withdrawal", (2, 5))]
    with pytest.raises(InputError, match="week 5 is past the end"):
        resized(study(), weeks=4)


def test_a_season_moves_outings_and_cycling():
    def legs(peak_week):
        season = {"outings": 0.8, "cycling": 1, "peak_week": peak_week}
        return truth_of(scenario("bike_commuter", season=season))["triplegs"]

    summer, winter = legs(4), legs(30)
    assert summer["trip_id"].max() > 1.3 * winter["trip_id"].max()
    assert len(summer.filter(mode="bike")) > 10 * len(winter.filter(mode="bike"))


def test_an_erratic_person_skips_more_and_arrives_less_punctually():
    def arrivals_h(erratic):
        work = visits(truth_of(scenario(weeks=30, erratic=erratic))).filter(name="work")
        return work.group_by(LOCAL.dt.date()).agg(h=(LOCAL.dt.hour() + LOCAL.dt.minute() / 60).min())["h"]

    usual, erratic = arrivals_h(1), arrivals_h(4)
    assert len(erratic) / len(usual) == pytest.approx(0.8 / 0.95, abs=0.1)
    assert erratic.std() > 2.5 * usual.std()


def test_one_day_a_week_moves_home():
    work = visits(truth_of(scenario(reliability=1, changes=[{"kind": "remote_work", "week": 5, "home_days": 1}])))
    days = work.filter(name="work").group_by(WEEK >= 5).agg(days=LOCAL.dt.weekday().n_unique()).sort("started_at")
    assert days["days"].diff()[1] == -1


@pytest.mark.parametrize("mode", ["ecar", "ebike", "motorcycle", "subway", "ferry"])
def test_any_mode_is_a_target_and_is_labelled_if_positions_cannot_tell_it(mode):
    fixes, truth = ann("bike_commuter", weeks=2, changes=[{"kind": "mode_shift", "week": 2, "to": mode}])
    legs = truth["triplegs"].filter(mode=mode)
    assert len(legs) >= 6
    if mode == "ferry":
        assert "mode" not in fixes.columns
    else:
        beside = fixes.join_asof(legs, left_on="tracked_at", right_on="started_at")
        is_in_leg = (beside["tracked_at"] < beside["finished_at"]).fill_null(False)
        assert (fixes["mode"].eq_missing(mode) == is_in_leg).all()


def test_simulate_writes_the_people_the_labels_and_the_true_effects(cli, tmp_path):
    (tmp_path / "s.toml").write_text(scenario_to_toml(study(3, 1)))
    assert cli("simulate", tmp_path / "s.toml", "--out", tmp_path / "out", "--jobs", 1).code == 0
    assert_frame_equal(pl.read_csv(tmp_path / "out" / "people.csv", try_parse_dates=True), people_table(study(3, 1)))
    assert set(pl.read_parquet(tmp_path / "out" / "fixes.parquet")["mode"]) == {"ecar", None}
    assert pl.read_parquet(tmp_path / "out" / "truth" / "effects.parquet").filter(feature="co2_kg")["effect"][0] < 0
