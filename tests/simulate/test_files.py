import json
import re
import tomllib
from datetime import time
from pathlib import Path

import jsonschema
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from mobsim.simulate import (
    CHANGES,
    GAPS,
    TRUTH,
    json_schema,
    load_scenario,
    parse_scenario,
    scenario_to_toml,
    simulate_person,
    truth_of,
)
from mobsim.support.bundled import bundled_scenarios
from mobsim.support.errors import InputError

ROOT = Path(__file__).parents[2]
SCHEMA = ROOT / "docs" / "scenario.schema.json"
PLAIN = """\
seed = 7
weeks = 4

[[people]]
name = "driver"
profile = "car_commuter"

[[changes]]
person = "driver"
kind = "mode_shift"
week = 3
from = "car"
to = "bike"

[[gaps]]
kind = "phone_off"
week = 2
day = "Tue"
"""


@pytest.fixture
def write(tmp_path):
    def write(text):
        (tmp_path / "s.toml").write_text(text, encoding="utf-8")
        return tmp_path / "s.toml"

    return write


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("weeks", "weekz", "unknown key 'weekz'. Did you mean 'weeks'?"),
        ("from", "form", "unknown key 'changes[1].form'. Did you mean 'from'?"),
        ("day =", "dayz =", "unknown key 'gaps[1].dayz'. Did you mean 'day"),
        ("seed = 7", "logger.noise = 3", "unknown key 'logger.noise'. Did you mean 'noise_m'?"),
        ("seed = 7", 'logger = "spars"', "Did you mean 'sparse'?"),
        (
            'person = "driver"',
            'person = "drivr"',
            "changes[1].person = 'drivr': no such person. Did you mean 'driver'?",
        ),
        ("mode_shift", "modeshift", "changes[1]: kind = 'modeshift': no such choice. Did you mean 'mode_shift'?"),
        ('kind = "phone_off"', "", "gaps[1]: the key 'kind' is missing"),
        ("car_commuter", "commuter", "people[1].profile = 'commuter': no such choice. Did you mean 'car_commuter'?"),
        ('"bike"', '"bik"', "changes[1].to = 'bik': no such choice. Did you mean 'bike'?"),
        ("week = 3", "week = 5", "changes[1].week: week 5 is past the end. The last is week 4."),
        ("week = 3", "week = [4, 2]", "changes[1].week = [4, 2]: write a range as [lowest, highest]."),
        ("week = 3", "week = [0, 2]", "changes[1].week[1] = 0: Input should be greater than or equal to 1."),
        ("week = 3", "", "the key 'changes[1].week' is missing."),
        ('day = "Tue"', "days = nan", "gaps[1].days = nan"),
        ("[[people]]", "[people]", "write [[people]], with two brackets"),
        ("seed = 7", 'timezone = "Europe/Zurik"', "Did you mean 'Europe/Zurich'?"),
        ("seed = 7", 'start = "01/02/2024"', "start = '01/02/2024': write the date as 2024-01-31."),
        ("seed = 7", 'detector = "evil.py:Run"', "a file can only be named with --detector"),
        ("seed = 7", 'settings.detector.name = "evil.py:Run"', "a file can only be named with --detector"),
        ("seed = 7", 'settings.reactions.log = "x"', "the section 'settings.reactions'"),
        ("seed = 7", "settings.stays.radius = 1", "Did you mean 'radius_m'?"),
        ("seed = 7", 'populations = [{name = "driver", count = 1}]', "the name 'driver' is used twice"),
        ("weeks = 4", "weeks = 500\npopulations = [{count = 5000}]", "person-weeks is past the limit of 300,000"),
        ("weeks = 4", "weeks = 500\nlogger.still_interval_s = 1", "fixes for one person is past the limit"),
        ("weeks = 4", "weeks = 99999999999", "weeks = 99999999999: Input should be less than or equal to 530."),
        pytest.param("seed = 7", "#" * 2_000_001, "2,000,000 bytes at most", id="huge"),
        ("seed = 7", "seed = ", "not valid TOML"),
        ("seed = 7", 'timezone = "new york"', "Did you mean 'America/New_York'?"),
        ("seed = 7", 'notes = [{week = 1, text = "", view = "weak"}]', "notes[1].view = 'weak': no such choice. Did"),
        ("week = 3", "week = 3\nramp_weeks = true", "changes[1]: ramp_weeks takes a number"),
        ("week = 3", "week = 3\nshare = 1\nsize = 1", "'size' is another name for 'share'"),
        ('day = "Tue"', 'timezone = "UTC"', "'gaps[1].timezone'. Move it above the file's first [table]."),
        ('day = "Tue"', "[[expect]]", "expect = [{}]: write a table, with its name in single brackets"),
        ('"phone_off"', '"dead_battery"\ndies_at = 8.30', "gaps[1].dies_at = 8.3: write the time as 18:30:00."),
        ('name = "driver"', 'name = "driver"\nuser_id = "007"', "'user_id' picks from a recording"),
        ('name = "driver"', 'name = "driver"\nplaces = [{name = "a"}, {name = "a"}]', "two places are named 'a'"),
        ('name = "driver"', 'name = "driver"\nplaces = [{name = "home", distance_km = 3}]', "only offset_km"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_way_out(cli, write, tmp_path, old, new, message):
    path = write(PLAIN.replace(old, new, 1))
    code, _, err = cli("simulate", path, "--out", tmp_path / "out")
    assert code == 2
    assert str(path) in err
    assert message in err
    assert not (tmp_path / "out").exists()


def test_a_file_as_people_type_it_means_the_same(write):
    clean = load_scenario(write(PLAIN))
    typed = PLAIN.replace("car_commuter", "Car commuter").replace("mode_shift", "Mode-Shift").replace("Tue", "TUESDAY")
    assert load_scenario(write("\ufeff" + typed.replace('"bike"', '"Bike"').replace("\n", "\r\n"))) == clean


@pytest.mark.parametrize(
    ("weekdays", "arrival", "meant"),
    [("Mon-Wed, sat", 18, ("Mon Tue Wed Sat", time(18))), ("Sunday - Monday", "8:30", ("Mon Sun", time(8, 30)))],
)
def test_days_and_times_as_people_type_them(weekdays, arrival, meant):
    routine = {"place": "pool", "weekdays": weekdays, "arrival": arrival}
    person = {"name": "a", "places": [{"name": "pool"}], "routines": [routine]}
    timeslots = truth_of(parse_scenario({"weeks": 2, "people": [person]}))["timeslots"]
    assert timeslots.filter(name="pool").select("weekdays", "arrival").rows() == [meant]


def test_the_empty_folders_of_an_interrupted_run_are_not_in_the_way(cli, write, tmp_path):
    (tmp_path / "out" / "truth").mkdir(parents=True)
    assert cli("simulate", write(PLAIN), "--out", tmp_path / "out", "--no-truth").code == 0


def test_settings_reach_the_engine(write):
    text = 'timezone = "asia/tokyo"\ndetector = "zscore"\nsettings.stays.radius_m = 70\n' + PLAIN
    settings = load_scenario(write(text)).engine_settings()
    assert (settings.time.zone, settings.detector.name, settings.stays.radius_m) == ("Asia/Tokyo", "zscore", 70)


def test_a_saved_scenario_is_the_same_scenario():
    person = {
        "name": 'a "[/x]" =1+1',
        "logger": {"preset": "sparse", "noise_m": 3},
        "places": [{"name": "pool", "offset_km": [1, 2]}],
        "routines": [{"place": "pool", "weekdays": ["Mon"], "arrival": "07:15"}],
    }
    values = {
        "start": "2025-03-05",
        "weeks": 9,
        "logger": "dense",
        "settings": {"stays": {"radius_m": 80}},
        "people": [person],
        "populations": [{"name": kind, "count": 1, "profiles": {"student": 2, "car_commuter": 1}} for kind in CHANGES],
        "changes": [{"person": kind, "kind": kind, "week": [3, 5]} for kind in CHANGES],
        "gaps": [{"kind": kind, "days": [1, 2]} for kind in GAPS if kind != "withdrawal"],
        "notes": [{"week": 2, "text": "Two\nlines"}],
        "expect": {"min_recall": 1.0},
    }
    values["people"][0]["routines"] *= 4
    scenario = parse_scenario(values)
    assert parse_scenario(tomllib.loads(scenario_to_toml(scenario))) == scenario


def test_simulate_writes_private_fixes_and_truth(cli, write, tmp_path):
    path, out = write(PLAIN + '[[people]]\nname = "007"\nprofile = "retiree"'), tmp_path / "out"
    assert cli("simulate", path, "--out", out, "--seed", 8).code == 0
    scenario = load_scenario(path, 8)
    expected = pl.concat(simulate_person(scenario, name).fixes for name in ("driver", "007"))
    assert_frame_equal(pl.read_parquet(out / "fixes.parquet"), expected)
    for name, table in truth_of(scenario).items():
        assert_frame_equal(pl.read_parquet(out / "truth" / f"{name}.parquet"), table)
    assert {file.name for file in out.rglob("*")} == {"fixes.parquet", "truth", *(f"{name}.parquet" for name in TRUTH)}
    assert not any(file.stat().st_mode & 0o077 for file in out.rglob("*"))


def test_homework_has_no_truth_beside_it(cli, write, tmp_path):
    assert cli("simulate", write(PLAIN), "--out", tmp_path / "a", "--no-truth").code == 0
    assert [file.name for file in (tmp_path / "a").iterdir()] == ["fixes.parquet"]
    assert cli("simulate", write(PLAIN), "--out", tmp_path / "a").code == 0
    assert cli("simulate", write(PLAIN), "--out", tmp_path / "a", "--no-truth").code == 2


def test_the_json_schema_accepts_a_scenario_and_flags_mistakes(cli):
    schema = jsonschema.Draft202012Validator(json.loads(cli("simulate", "--schema").out))
    assert schema.is_valid(tomllib.loads(PLAIN))
    assert schema.is_valid(tomllib.loads('logger = "sparse"\nsettings.stays.radius_m = 70\n' + PLAIN))
    for old, new in (("from", "form"), ("mode_shift", "shift"), ("bike", "bik"), ("seed", "settings.stays.radius")):
        assert not schema.is_valid(tomllib.loads(PLAIN.replace(old, new)))


def test_the_published_schema_is_current(cli):
    published = json.loads(SCHEMA.read_text(encoding="utf-8"))
    is_current = published == json.loads(cli("simulate", "--schema").out)
    assert is_current, "Run: mobsim simulate --schema > docs/scenario.schema.json"


def test_the_schema_flags_nothing_in_the_manual_or_the_bundled_scenarios():
    texts = [path.read_text(encoding="utf-8") for path in bundled_scenarios().values()]
    for page in ("scenarios.md", "testing.md"):
        texts += re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)
    schema = jsonschema.Draft202012Validator(json_schema())
    for text in [*texts, PLAIN.replace("week = 3", "week = 3\nsize = 0.5")]:
        schema.validate(json.loads(json.dumps(tomllib.loads(text), default=str)))  # editors see dates as text


def test_the_examples_of_the_manual_are_scenarios(write, tmp_path):
    for name, seed in (("anna", 1), ("ben", 2)):
        fixes = simulate_person(load_scenario(write(PLAIN.replace("weeks = 4", "weeks = 9")), seed), "driver").fixes
        fixes.write_csv(tmp_path / f"{name}.csv")
    examples = re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / "scenarios.md").read_text(), re.DOTALL)
    assert len(examples) >= 4
    for text in examples:
        scenario = load_scenario(write(text))
        assert len(simulate_person(scenario, scenario.names[0]).fixes) > 1000


def test_values_that_are_no_table_are_refused():
    with pytest.raises(InputError, match=r"changes\[1\] = 3"):
        parse_scenario({"weeks": 3, "changes": [3]})
