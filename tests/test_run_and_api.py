"""`mobsim run` and the Python API, on the same recording."""

import subprocess
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import mobsim
from tests.engine.tracks import commuter

FIXED_COLUMNS = {
    "staypoints": "id started_at finished_at latitude longitude is_activity purpose place_id",
    "triplegs": "id trip_id started_at finished_at mode distance_m co2_kg",
    "routes": "tripleg_id seq from_node to_node",
    "trips": "id started_at finished_at purpose distance_m",
    "gaps": "started_at finished_at kind distance_m",
    "weeks": "week fixes gdur gdist accepted reason",
    "features": "week feature value",
    "days": "date feature value",
    "places": "id latitude longitude purpose first_week",
    "place_weeks": "week place_id visits duration_s is_frequent",
    "anomalies": "week feature value expected score",
    "changes": "week onset_week kind explanation",
    "timeslots": "place_id pattern weekdays period_weeks probability",
    "predictions": "week place_id date arrival probability",
}


@pytest.fixture(scope="module")
def fixes():
    return pl.concat(commuter(2).record(user_id=name) for name in ("007", "[/x]"))


@pytest.fixture
def recording(fixes, tmp_path):
    fixes.write_csv(tmp_path / "fixes.csv")
    return tmp_path / "fixes.csv"


def test_run_writes_every_table_and_a_summary(cli, recording, tmp_path):
    code, out, err = cli("run", recording, "--out", tmp_path / "out", "--tz", "utc")
    assert (code, err) == (0, "")
    assert "4 of 4 accepted" in out and "[/x]" in out and "40 trips" in out
    for name, columns in FIXED_COLUMNS.items():
        table = pl.read_parquet(tmp_path / "out" / f"{name}.parquet")
        assert table.columns[: len(columns.split()) + 1] == ["user_id", *columns.split()]
        assert not any(column.is_nan().any() for column in table.select(pl.selectors.float()))
    assert pl.read_parquet(tmp_path / "out/weeks.parquet")["user_id"].to_list() == ["007", "007", "[/x]", "[/x]"]


def test_every_way_in_gives_the_same_tables(cli, fixes, recording, tmp_path):
    cli("run", recording, "--out", tmp_path / "out", "--jobs", 2)
    shuffled = fixes.sample(fraction=1, shuffle=True, seed=1).rename({"latitude": "Lat"})
    for tables in (
        mobsim.run(recording),
        mobsim.run(shuffled),
        mobsim.to_tables(mobsim.replay(mobsim.read_fixes([str(recording)]))),
    ):
        for name, table in tables.items():
            assert_frame_equal(table, pl.read_parquet(tmp_path / "out" / f"{name}.parquet"))


def test_frames_come_person_by_person_and_cannot_be_changed(recording):
    frames = list(mobsim.replay(recording, settings={"time": {"zone": "UTC"}}))
    assert [(frame.user_id, frame.week.label, frame.week.features["trips"]) for frame in frames] == [
        (name, week, 10) for name in ("007", "[/x]") for week in ("2024-W02", "2024-W03")
    ]
    with pytest.raises(AttributeError):
        frames[0].week.accepted = False


def test_bands_and_traces_print_their_contents():
    verdict = list(mobsim.replay(commuter(7).record(60, 600)))[-1].verdict
    assert "'trips': Band(expected=10.0, " in repr(verdict.bands)
    assert repr(verdict.traces).startswith("{")


def test_set_wins_over_the_config_file(cli, recording, tmp_path):
    (tmp_path / "settings.toml").write_text("[co2]\ncar_g_per_km = 0\n[stays]\nmin_activity_s = 1e9\n")
    options = ("--config", tmp_path / "settings.toml", "--set", "stays.min_activity_s=900", "--tz", "UTC")
    assert "40 trips" in cli("run", recording, "--out", tmp_path / "out", *options).out
    assert "2 trips" in cli("run", recording, "--out", tmp_path / "out", *options[:2]).out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "stays.radius=5"], "Did you mean 'radius_m'?"),
        (["--set", "stay.radius_m=5"], "Did you mean 'stays'?"),
        (["--set", "stays.radius_m=-5"], "greater than 0"),
        (["--set", "stays.radius_m=wide"], "stays.radius_m = 'wide'"),
        (["--set", "radius_m"], "section.key=value"),
        (["--tz", "Europe/Zurick"], "Europe/Zurich"),
        (["--detector", "zscor"], "Did you mean 'zscore'?"),
        (["--config", "absent.toml"], "absent.toml"),
        (["--seed", "3"], "applies to a scenario"),
        (["absent.csv"], "absent.csv"),
    ],
)
def test_bad_input_exits_2_and_leaves_earlier_results(cli, recording, tmp_path, options, message):
    (tmp_path / "weeks.parquet").write_text("earlier")
    code, out, err = cli("run", recording, "--out", tmp_path, *options)
    assert (code, out) == (2, "")
    assert message in err
    assert (tmp_path / "weeks.parquet").read_text() == "earlier"


def test_an_interrupted_run_exits_130_and_leaves_earlier_results(cli, recording, tmp_path):
    (tmp_path / "weeks.parquet").write_text("earlier")
    (tmp_path / "stop.py").write_text("class Stop:\n    def judge(self, history):\n        raise KeyboardInterrupt\n")
    assert cli("run", recording, "--out", tmp_path, "--detector", f"{tmp_path}/stop.py:Stop", "--force").code == 130
    assert (tmp_path / "weeks.parquet").read_text() == "earlier"


def test_the_command_line_starts_without_heavy_libraries():
    code = "import sys, mobsim.cli; print({'polars', 'numpy', 'pydantic', 'textual'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_twelve_students_get_features_and_most_full_weeks_are_accepted(real_data):
    tables = mobsim.run(real_data / "studentlife")
    week = pl.col("week")
    full = tables["weeks"].filter(week != week.first().over("user_id"), week != week.last().over("user_id"))
    assert full["accepted"].mean() >= 0.65
    assert tables["features"]["user_id"].n_unique() == 12
