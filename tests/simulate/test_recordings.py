"""Injection into recordings. A simulated life, saved as a file, stands in for a real one whose places are known."""

from datetime import UTC, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from mobsim.simulate import load_scenario, parse_scenario, simulate_person
from mobsim.support.errors import InputError
from tests.simulate.helpers import ann, metres, steps_m

AT = pl.col("tracked_at").dt.convert_time_zone("Europe/Zurich")
AFTER = AT.dt.week() >= 3


@pytest.fixture(scope="module")
def life(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    fixes, truth = ann(weeks=5, reliability=1, logger={"spike_share": 0})
    fixes.write_parquet(folder / "ann.parquet")
    ann("student", weeks=5, start="2013-04-01", timezone="America/New_York").fixes.write_parquet(folder / "ny.parquet")
    return folder, fixes, {row[0]: row[1:] for row in truth["places"].select("name", "latitude", "longitude").rows()}


def injected(life, recording="ann.parquet", **values):
    people = [{"name": "eve", "recording": str(life[0] / recording)}]
    return simulate_person(parse_scenario({"weeks": 5, "people": people, **values}), "eve")


def changed(life, kind, **keys):
    fixes, truth = injected(life, changes=[{"kind": kind, "week": 3, **keys}])
    assert truth["changes"].select("week", "kind").rows() == [("2024-W03", kind)]
    is_early = pl.col("tracked_at") < datetime(2024, 1, 14, 23, tzinfo=UTC)
    assert_frame_equal(fixes.filter(is_early).drop("user_id"), life[1].filter(is_early).drop("user_id"))
    return fixes.filter(AFTER)


def days_at(fixes, place):
    near = fixes.with_columns(step_s=AT.diff().dt.total_seconds()).filter(metres(fixes, *place) < 80)
    return near.group_by(AT.dt.date()).agg(pl.sum("step_s")).filter(pl.col("step_s") > 600).height


def test_a_recording_is_found_beside_the_scenario_and_plays_unchanged(life):
    (life[0] / "s.toml").write_text('weeks = 5\n[[people]]\nname = "ann"\nrecording = "ann.parquet"')
    assert_frame_equal(simulate_person(load_scenario(life[0] / "s.toml"), "ann").fixes, life[1])


def test_a_recording_from_elsewhere_keeps_its_weekdays_and_hours(life):
    local = pl.read_parquet(life[0] / "ny.parquet")["tracked_at"].dt.convert_time_zone("America/New_York")
    played = injected(life, "ny.parquet").fixes.select(AT).to_series()
    assert played.dt.strftime("%a %T").equals(local.dt.strftime("%a %T"))
    assert played[0].date().isoformat() == "2024-01-01"


def test_a_splice_continues_in_another_life(life):
    assert changed(life, "other", recording=str(life[0] / "ny.parquet"))["longitude"].max() < -70


@pytest.mark.parametrize(("kind", "name", "hour"), [("relocation", "home", 3), ("job_change", "work", 11)])
def test_a_place_moves_and_trips_still_reach_it(life, kind, name, hour):
    fixes = changed(life, kind, distance_km=3)
    there = fixes.filter(AT.dt.hour() == hour, AT.dt.weekday() <= 5)
    assert pl.Series(metres(there, *life[2][name])).median() == pytest.approx(3000, abs=60)
    assert days_at(fixes.filter(AT.dt.day() != 15), life[2][name]) == 0  # the first night is spent where it began
    assert steps_m(fixes).max() < 1500


def test_work_moves_home_and_a_place_is_dropped(life):
    assert days_at(changed(life, "remote_work", office_days=1), life[2]["work"]) == 3
    before, after = life[1].filter(AFTER), changed(life, "dropped_routine")
    lost = [name for name, place in life[2].items() if days_at(before, place) >= 3 and not days_at(after, place)]
    assert len(lost) == 1
    assert lost[0] not in ("home", "work")


def test_a_holiday_takes_the_place_of_its_weeks(life):
    fixes = changed(life, "holiday", duration_weeks=1, distance_km=400)
    far = fixes.filter(metres(fixes, *life[2]["home"]) > 300_000)
    assert far.select(AT.dt.day().unique().sort()).to_series().to_list() == list(range(15, 22))
    assert days_at(fixes.filter(AT.dt.week() == 3), life[2]["work"]) == 0


@pytest.mark.parametrize("kind", ["phone_off", "dead_battery", "dropout", "tunnel", "missed_trips"])
def test_gaps_remove_fixes(life, kind):
    fixes, truth = injected(life, gaps=[{"kind": kind, "week": 2}])
    lost = life[1].join(fixes, on="tracked_at", how="anti")
    assert len(lost) == len(life[1]) - len(fixes) > 0
    assert lost["tracked_at"].min() >= truth["gaps"]["started_at"].min() >= datetime(2024, 1, 7, 23, tzinfo=UTC)
    assert lost["tracked_at"].max() < truth["gaps"]["finished_at"].max()


def test_a_recorded_phone_is_left_at_home(life):
    fixes = injected(life, gaps=[{"kind": "left_at_home", "week": 2}]).fixes
    assert len(fixes) == len(life[1])
    assert metres(fixes.filter(AT.dt.week() == 2), *life[2]["home"]).max() < 300


def test_what_cannot_be_injected_is_refused(life):
    with pytest.raises(InputError, match=r"mode_shift.*cannot be injected into a recording"):
        injected(life, changes=[{"kind": "mode_shift", "week": 3}])
    with pytest.raises(InputError, match=r"nowhere\.csv: no such recording"):
        injected(life, "nowhere.csv")
    with pytest.raises(InputError, match="no fix in the weeks from its week 9"):
        injected(life, changes=[{"kind": "other", "week": 3, "recording": str(life[0] / "ny.parquet"), "from_week": 9}])


@pytest.mark.parametrize("kind", ["relocation", "job_change", "remote_work", "holiday", "dropped_routine"])
def test_changes_go_into_a_real_recording(real_data, kind):
    plain = injected([real_data], "studentlife/gps_u00.csv").fixes
    fixes = injected([real_data], "studentlife/gps_u00.csv", changes=[{"kind": kind, "week": 4}]).fixes
    new = fixes.join(plain, on=["tracked_at", "latitude"], how="anti")
    assert len(new) > 5
    assert new["tracked_at"].min() >= datetime(2024, 1, 21, 23, tzinfo=UTC)


def test_a_recording_keeps_its_labels(life):
    labelled = life[1].with_columns(mode=pl.when(AT.dt.hour() == 8).then(pl.lit("ecar")), place_name=pl.lit("here"))
    labelled.write_parquet(life[0] / "labelled.parquet")
    changes = [{"kind": "job_change", "week": 3}, {"kind": "holiday", "week": 5}]
    fixes = injected(life, "labelled.parquet", changes=changes).fixes.drop("user_id")
    assert_frame_equal(fixes.filter(~AFTER), labelled.drop("user_id").filter(~AFTER))
    week_4 = AT.dt.week() == 4
    assert fixes.filter(week_4)["mode"].equals(labelled.filter(week_4)["mode"])
    assert fixes.filter(week_4, AT.dt.hour() == 11, AT.dt.weekday() == 2)["place_name"].is_null().all()
    assert fixes.filter(AT.dt.week() == 5)["mode"].is_null().all()


def test_known_changes_are_truth_and_alter_no_fix(life):
    fixes, truth = injected(life, known_changes=[{"week": 4, "kind": "holiday"}], quiet_periods=[{"week": [1, 3]}])
    assert truth["changes"].select("week", "kind").rows() == [("2024-W04", "holiday")]
    assert_frame_equal(fixes.drop("user_id"), life[1].drop("user_id"))
    with pytest.raises(InputError, match=r"quiet_periods\[1\] is about nobody with a recording"):
        ann(quiet_periods=[{"week": 2}])
