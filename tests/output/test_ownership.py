"""No command destroys a file that is not its own earlier output."""

import polars as pl
import pytest

from tests.engine.tracks import commuter

SCENARIO = (
    'weeks = 1\nlogger = "sparse"\n[[people]]\nname = "ann"\nprofile = "car_commuter"\n[expect]\nmax_false_alarms = 0\n'
)
MINE = b"name,latitude\nmy own,47\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.toml").write_text(SCENARIO)
    (tmp_path / "out" / "truth").mkdir(parents=True)
    commuter().record(60, 600).write_parquet("walks.parquet")
    return tmp_path


def names_in(folder):
    return {path.name for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("run walks.parquet --out out", "out/places.parquet"),
        ("run walks.parquet --out out --format csv", "out/places.csv"),
        ("run walks.parquet --out out --format geojson", "out/places.geojson"),
        ("run walks.parquet --out out --format trackintel", "out/trackintel_trips.csv"),
        ("simulate s.toml --out out", "out/fixes.parquet"),
        ("simulate s.toml --out out", "out/truth/staypoints.parquet"),
        ("convert walks.parquet --out out/all.csv", "out/all.csv"),
        ("convert walks.parquet --out out/all.parquet", "out/all.parquet"),
        ("test s.toml --json s.db", "s.db"),
        ("test s.toml --junit s.xml", "s.xml"),
        ("compare s.toml --seeds 1 --json c.json", "c.json"),
        ("compare s.toml --seeds 1 --markdown README.md", "README.md"),
    ],
)
def test_a_strangers_file_needs_force_and_an_earlier_output_does_not(cli, folder, command, file):
    (folder / file).write_bytes(MINE)
    before = set(folder.rglob("*"))
    refused = cli(*command.split())
    assert (refused.code, (folder / file).read_bytes(), set(folder.rglob("*"))) == (2, MINE, before)
    assert file in refused.err and "--force" in refused.err
    assert cli(*command.split(), "--force").code == 0
    assert (folder / file).read_bytes() != MINE
    assert cli(*command.split()).code == 0


@pytest.mark.parametrize(
    "made_by", [None, "simulate s.toml --out out", "convert walks.parquet --out out/fixes.parquet"]
)
def test_an_export_leaves_the_recording_that_the_store_has_deleted(cli, folder, made_by):
    recording = folder / "out" / "fixes.parquet"
    cli(*made_by.split()) if made_by else (folder / "walks.parquet").rename(recording)
    content = recording.read_bytes()
    assert cli("ingest", recording, "--store", "s.db", "--flush").code == 0
    assert cli("export", "--store", "s.db", "--out", "out", "--fixes").code == 2
    assert cli("export", "--store", "s.db", "--out", "out").code == 0
    assert recording.read_bytes() == content


def test_a_mark_holds_for_one_content_alone(cli, folder):
    assert cli("convert", "walks.parquet", "--out", "all.csv").code == 0
    pl.read_csv("all.csv").head(5).write_csv("all.csv")
    assert cli("convert", "walks.parquet", "--out", "all.csv").code == 2


@pytest.mark.parametrize("earlier", ["parquet", "csv", "geojson", "trackintel"])
def test_a_fresh_export_removes_its_earlier_files_and_no_others(cli, folder, earlier):
    cli("ingest", "walks.parquet", "--store", "s.db", "--flush", "--set", "store.keep_fixes=true")
    cli("export", "--store", "s.db", "--out", "out", "--fixes", "--format", earlier)
    assert any(name.startswith("fixes.") for name in names_in(folder / "out"))
    for name in ("notes.txt", "trips.csv"):
        (folder / "out" / name).write_bytes(MINE)
    assert cli("export", "--store", "s.db", "--out", "out").code == 0
    cli("export", "--store", "s.db", "--out", "fresh")
    assert names_in(folder / "out") == names_in(folder / "fresh") | {"notes.txt", "trips.csv"}


def test_results_from_before_the_tables_gained_columns_are_replaced(cli, folder):
    (folder / "out" / "weeks.csv").write_text("user_id,week,fixes,gdur,gdist,accepted,reason\n")
    assert cli("run", "walks.parquet", "--out", "out", "--format", "csv").code == 0
    assert pl.read_csv("out/weeks.csv")["week"][0] == "2024-W02"


@pytest.mark.parametrize(("origin", "file"), [("walks.parquet", "walks.parquet"), ("--store s.db", "s.db")])
def test_not_even_force_replaces_what_a_report_is_made_from(cli, folder, origin, file):
    cli("ingest", "walks.parquet", "--store", "s.db", "--flush")
    content = (folder / file).read_bytes()
    assert cli("report", *origin.split(), "--out", file, "--force").code == 2
    assert (folder / file).read_bytes() == content


def test_geojson_that_another_program_laid_out_like_ours_is_kept(cli, folder):
    feature = '{"type": "Feature", "id": 0, "geometry": null, "properties": {"name": "mum"}}'
    (folder / "out/places.geojson").write_text(mine := f'{{"type": "FeatureCollection", "features": [\n{feature}\n]}}')
    assert cli("run", "walks.parquet", "--out", "out").code == 0
    assert cli("run", "walks.parquet", "--out", "out", "--format", "geojson").code == 2
    assert (folder / "out/places.geojson").read_text() == mine


def test_an_export_names_the_unmarked_fixes_that_it_leaves(cli, folder):
    cli("ingest", "walks.parquet", "--store", "s.db", "--flush")
    assert "forgotten" not in cli("export", "--store", "s.db", "--out", "out", "--fixes").err
    (folder / "walks.parquet").replace("out/fixes.parquet")
    assert "forgotten people: out/fixes.parquet." in cli("export", "--store", "s.db", "--out", "out").err


def test_marks_of_homework_are_written_twice_but_not_over_a_teachers_own(cli, folder):
    (folder / "class").mkdir()
    (folder / "class/eve.csv").write_text("user_id,week\n")
    command = "score", "class", "s.toml", "--out", "marks.csv"
    assert [cli(*command).code, cli(*command).code] == [0, 0]
    (folder / "marks.csv").write_bytes(MINE)
    assert cli(*command).code == 2
