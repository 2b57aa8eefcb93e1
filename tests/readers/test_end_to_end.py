"""Ordinary recordings that break other tools, from the file to the tables."""

from datetime import UTC, datetime

import polars as pl
import pytest

from tests.engine.tracks import DAY, HOUR, WEEK, Life, commuter, seconds
from tests.readers import awkward


@pytest.fixture(scope="module")
def life():
    return awkward.Life()


@pytest.fixture(scope="module")
def clean_weeks(life, tmp_path_factory):
    weeks = awkward.weekly(awkward.clean, life, tmp_path_factory.mktemp("life") / "clean")
    assert [week[:2] for week in weeks] == [("2024-W43", True), ("2024-W44", True)]
    return weeks


@pytest.mark.parametrize("way", awkward.WAYS)
def test_one_life_recorded_awkwardly(life, clean_weeks, tmp_path, way):
    weeks = awkward.weekly(awkward.WAYS[way], life, tmp_path / "ann")
    assert weeks == [(week, True, pytest.approx(metres, rel=0.03)) for week, _, metres in clean_weeks]


@pytest.fixture
def run(cli, tmp_path):
    """The summary, and a way to look up each table."""

    def run(*people):
        pl.concat(people).write_csv(tmp_path / "fixes.csv")
        code, summary, _ = cli("run", tmp_path / "fixes.csv", "--out", tmp_path / "out")
        assert code == 0
        return summary, lambda name: pl.read_parquet(tmp_path / "out" / f"{name}.parquet")

    return run


@pytest.mark.parametrize("minutes", [10, 20])
def test_a_sparse_logger_gives_places_routines_and_accepted_weeks(run, minutes):
    _, table = run(commuter(weeks=8).record(minutes * 60, minutes * 60, noise_m=15))
    assert table("weeks")["accepted"].to_list()[:8] == [True] * 8
    assert table("places")["purpose"].to_list() == ["home", "work"]
    assert "Mon Tue Wed Thu Fri" in table("timeslots").filter(place_id=table("places")["id"][1])["weekdays"]
    assert set(table("triplegs")["mode"]) == {"motorised"}


def test_a_stay_before_a_long_silence_ends_at_its_last_fix(run):
    life = Life().until(8 * HOUR).go((3000, 0)).until(3 * DAY).go((0, 0)).until(4 * DAY)
    fixes = life.record(off=[(12 * HOUR, 3 * DAY + HOUR)])
    _, table = run(fixes)
    last_seen = max(time for time in seconds(fixes, "tracked_at") if time <= 12 * HOUR)
    assert seconds(table("staypoints"), "finished_at")[1] == last_seen


@pytest.mark.parametrize("phone_is_on", [True, False])
def test_a_flight_and_a_week_in_another_zone(run, phone_is_on):
    life = Life().until(5 * DAY).go((-6_000_000, 0), mode="plane").until(12 * DAY)
    life.go((0, 0), mode="plane").until(3 * WEEK - 2 * HOUR)
    fixes = life.record(off=[] if phone_is_on else [leg[:2] for leg in life.legs])
    _, table = run(fixes)
    assert table("weeks")["week"].to_list() == ["2024-W02", "2024-W03", "2024-W04"]
    assert table("weeks")["fixes"].sum() == fixes.height
    assert (table("staypoints")["longitude"] < -50).to_list() == [False, True, False]
    crossings = table("triplegs").filter(mode="plane")
    assert crossings["distance_m"].to_list() == pytest.approx([6e6, 6e6], rel=0.01)


def test_new_year_in_week_53(run):
    _, table = run(Life(start=datetime(2020, 12, 27, 12, tzinfo=UTC).timestamp()).until(8 * DAY).record())
    assert table("weeks")["week"].to_list() == ["2020-W52", "2020-W53", "2021-W01"]


def test_odd_people_and_odd_names_are_reported_beside_the_rest(run):
    never_still = Life().go((20_000, 0)).record(user_id="<b>")
    nowhere = never_still.with_columns(user_id=pl.lit("=1+1"), latitude=0.0, longitude=0.0)
    summary, table = run(
        commuter().record(user_id="007"), commuter().record(user_id="[/x]").head(1), never_still, nowhere
    )
    assert set(table("weeks")["user_id"]) == {"007", "[/x]", "<b>"}
    assert set(table("staypoints")["user_id"]) == {"007"}
    assert all(name in summary for name in ("007", "[/x]", "<b>", "=1+1"))


def test_convert_takes_a_scenario_and_reads_what_simulate_wrote(cli, put, tmp_path):
    scenario = put('weeks = 1\n[[people]]\nname = "007"\nprofile = "car_commuter"\n', "life.toml")
    assert cli("simulate", scenario, "--out", tmp_path / "simulated").code == 0
    for source in (scenario, tmp_path / "simulated"):
        assert cli("convert", source, "--out", tmp_path / "fixes.parquet").code == 0
        converted, simulated = (pl.read_parquet(path / "fixes.parquet") for path in (tmp_path, tmp_path / "simulated"))
        assert converted.equals(simulated)
