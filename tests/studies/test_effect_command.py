import polars as pl
import pytest
from polars.testing import assert_frame_equal

import mobsim
from mobsim.model.tables import RESULTS
from mobsim.output import write_tables


def test_the_command_and_python_agree(cli, study, tmp_path):
    code, out, _ = cli("effect", study / "study.toml", "--people", study / "people.csv", "--out", tmp_path, "--jobs", 1)
    assert code == 0
    assert "[/x] <b>bikes" in out and "by chance" in " ".join(out.split()) and "does not list them: 1 person" in out
    effects = pl.read_parquet(tmp_path / "effects.parquet")
    assert effects.columns[:6] == ["group", "feature", "estimate", "low", "high", "people"]
    assert effects.filter(feature="distance_m.car")["estimate"].item() < -10_000
    assert_frame_equal(mobsim.effect(mobsim.load(study / "results"), study / "people.csv")["effects"], effects)


def test_without_controls_it_says_what_that_cannot_show(cli, study, tmp_path):
    pl.read_csv(study / "people.csv").drop_nulls().write_csv(people := tmp_path / "people.csv")
    code, out, _ = cli("effect", "--results", study / "results", "--people", people, "--out", tmp_path)
    assert code == 0 and "before against after" in out and "season" in out
    assert mobsim.load(tmp_path)["effects"].filter(feature="distance_m.car")["high"].item() < 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "Give --people"),
        (("--tz", "Asia/Tokyo"), "used as they are"),
        (("--store", "x.db"), "Give one of"),
        (("--people", "people.csv", "--feature", "co2"), "Did you mean 'co2_kg'"),
    ],
)
def test_refusals(cli, study, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(study)
    code, _, err = cli("effect", "--results", "results", "--out", tmp_path / "out", *words)
    assert code == 2 and message in err and not (tmp_path / "out").exists()


def test_csv_loads_as_parquet_does(study, tmp_path):
    tables = mobsim.load(study / "results")
    tables |= mobsim.effect(tables, study / "people.csv")
    write_tables(tables, tmp_path, "csv")
    loaded = mobsim.load(tmp_path)
    assert loaded.keys() == tables.keys()
    for name, table in tables.items():
        assert_frame_equal(loaded[name], table)


def test_what_an_earlier_version_did_not_write_is_null_or_empty(tmp_path):
    (tmp_path / "weeks.csv").write_text("user_id,week,fixes,gdur,gdist,accepted\n007,2024-W01,5,0.1,inf,true\n")
    tables = mobsim.load(tmp_path)
    assert {name: table.schema for name, table in tables.items()} == RESULTS
    assert tables["weeks"].select("user_id", "accepted", "reason").row(0) == ("007", True, None)
    with pytest.raises(mobsim.InputError, match="no such folder"):
        mobsim.load(tmp_path / "absent")
