"""Corrections, on a commuter who drives to work and back on each weekday from 8 January 2024."""

import polars as pl
import pytest
from pytest import approx

import mobsim
from mobsim.settings.corrections import read_corrections
from tests.engine.test_no_look_ahead import assert_same, assert_sound, at_once, week_by_week
from tests.engine.tracks import DAY, HOUR, WEEK, Life, seconds, settings_of


def commute(weeks=2, work=(9000, 0), extra=None):
    life = Life()
    for day in range(7 * weeks):
        if day % 7 < 5:
            life.until(day * DAY + 8 * HOUR).go(work).until(day * DAY + 17 * HOUR).go((0, 0))
        elif extra:
            life.until(day * DAY + 10 * HOUR).go(extra[day % 2]).stay(2 * HOUR).go((0, 0))
    return life.until(weeks * WEEK - 60).record(20, 240)


@pytest.fixture
def run(tmp_path):
    def corrected(text, fixes):
        (tmp_path / "c.toml").write_text(text)
        tables = mobsim.run(fixes, settings=settings_of(), corrections=tmp_path / "c.toml")
        assert_sound(tables)
        settings = settings_of().corrected(read_corrections(tmp_path / "c.toml"))
        assert_same(week_by_week(fixes, settings), at_once(fixes, settings))
        return tables

    return corrected


def place(tables, number):
    latitude, longitude = tables["places"]["latitude", "longitude"].row(number)
    return f'[[places]]\nperson = "a"\nlatitude = {latitude}\nlongitude = {longitude}\n'


def test_a_mode_carries_over_to_later_rides_on_that_route_alone(run):
    fixes = commute(extra=[(0, 9000), (0, -9000)])
    text = '[[modes]]\nperson = "a"\nat = 2024-01-10T08:05:00Z\nmode = "Tram"\n'
    legs = run(text, fixes)["triplegs"]
    days = [int(instant // DAY) for instant in seconds(legs.filter(mode="tram"), "started_at")]
    assert days == sorted([2, 3, 4, 7, 8, 9, 10, 11] * 2)
    assert legs.filter(mode="tram")["co2_kg"].to_list() == approx([9 * 0.0428] * 16, rel=0.02)
    assert run(text + "carry_over = false", fixes)["triplegs"].filter(mode="tram").height == 1


def test_an_ignored_period_is_a_gap_that_can_reject_weeks(run):
    tables = run('[[ignored]]\nperson = "a"\nfrom = 2024-01-13T00:00:00Z\nto = 2024-01-16T00:00:00Z', commute())
    gaps = tables["gaps"]
    assert (seconds(gaps, "started_at"), seconds(gaps, "finished_at")) == ([5 * DAY, WEEK], [WEEK, 8 * DAY])
    assert tables["weeks"]["gdur"].to_list() == approx([2 / 7, 1 / 7])
    assert tables["weeks"]["accepted"].to_list() == [False, True]
    assert tables["trips"].height == 18


def test_dates_are_local_and_included_and_a_cut_leg_joins_the_gap(run):
    text = '[[ignored]]\nperson = "a"\nfrom = "2024-01-09 08:05"\nto = 2024-01-09'
    gaps = run(text, commute(1))["gaps"]
    assert seconds(gaps, "started_at") == approx([DAY + 8 * HOUR], abs=60)
    assert seconds(gaps, "finished_at") == [2 * DAY]


def test_naming_a_place_and_setting_its_purpose(run):
    fixes = commute()
    plain = run("", fixes)
    assert plain["places"]["purpose"].to_list() == ["home", "work"]
    tables = run(place(plain, 1) + 'name = "=Gran"\npurpose = "home"', fixes)
    assert tables["places"]["name", "purpose"].row(1) == ("=Gran", "home")
    assert tables["places"]["purpose"][0] != "home"
    assert tables["trips"]["purpose"][0] == "home"


def test_merging_and_splitting_places(run):
    fixes = commute(extra=[(0, 3000), (0, 3600)])
    plain = run("", fixes)
    other = list(plain["places"]["latitude", "longitude"].row(3))
    merged = run(place(plain, 2) + f"also_at = [{other}]", fixes)
    assert (plain["places"].height, merged["places"].height) == (4, 3)
    assert merged["place_weeks"].filter(place_id=2)["visits"].to_list() == [2, 2]

    fixes = commute(extra=[(0, 3000), (0, 3080)])
    plain = run("", fixes)
    doors = plain["staypoints"].filter(place_id=2).head(2)
    split = run(place({"places": doors}, 0) + place({"places": doors}, 1), fixes)
    assert (plain["places"].height, split["places"].height) == (3, 4)
    assert split["staypoints"].filter(pl.col("place_id") >= 2)["place_id"].to_list() == [
        2,
        3,
        3,
        2,
    ]  # even and odd days


def test_a_review_holds_for_an_alarm_near_its_date(run):
    later = commute(1, work=(30_000, 0)).with_columns(pl.col("tracked_at") + pl.duration(weeks=6))
    fixes = pl.concat([commute(6), later])
    review = '[[alarms]]\nperson = "a"\nraised_on = {}\nverdict = "dismissed"'
    for day, expected in (("2024-02-28", "dismissed"), ("2024-04-01", None)):
        assert run(review.format(day), fixes)["changes"].filter(week="2024-W08")["review"].to_list() == [expected]


def test_a_file_reads_back_as_it_was_written(tmp_path):
    file = tmp_path / "c.toml"
    file.write_text(
        "[[ignored]]\nperson = 7\nfrom = 2024-03-11\nto = 2024-03-15T00:00:00Z\n"
        '[[places]]\nperson = "a"\nlatitude = 1\nlongitude = 2\nalso_at = [[3, 4]]\nname = "\\"x\\"\\n[y]"'
    )
    first = read_corrections(file)
    file.write_text(first.to_toml())
    assert read_corrections(file) == first and first.people == {"7", "a"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[[modes]]\nperson = "a"\nat = 2024-01-10T08:05:00Z\nmode = "trm"', "Did you mean 'tram'"),
        ('[[modes]]\nperson = "a"\nat = 5\nmode = "tram"', "give a date or a time"),
        ('[[modes]]\nperson = "a"\nat = 2024-01-10\nmode = "tram"', "time of day"),
        ('[[ignored]]\nperson = "a"\nfrom = 2024-03-15\nto = 2024-03-11', "must be after"),
        ('[[mode]]\nperson = "a"', "Did you mean 'modes'"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(cli, tmp_path, text, words):
    (tmp_path / "c.toml").write_text(text)
    outcome = cli("run", "demo", "--out", tmp_path / "out", "--corrections", tmp_path / "c.toml")
    assert outcome.code == 2 and "c.toml" in outcome.err and words in outcome.err


def test_the_summary_says_which_corrections_found_nothing(cli, tmp_path):
    commute(1).write_parquet(tmp_path / "a.parquet")
    entry = '[[modes]]\nperson = "{}"\nat = 2024-01-10T{}:00Z\nmode = "tram"\n'
    (tmp_path / "c.toml").write_text(
        entry.format("a", "08:05") + entry.format("a", "03:00") + entry.format("b", "08:05")
    )
    said = cli("run", tmp_path / "a.parquet", "--out", tmp_path / "out", "--corrections", tmp_path / "c.toml").out
    assert "Nobody is named 'b'" in said and "2024-01-10 03:00" in said and "08:05" not in said
