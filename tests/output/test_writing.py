import csv
import json
import os
import signal
import stat
from functools import partial
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from mobsim.model.tables import RESULTS
from mobsim.output import check_destination, trackintel, write_file, write_tables
from mobsim.support.errors import InputError
from tests.engine.tracks import commuter

OLD, NEW = pl.DataFrame({"n": [1]}), pl.DataFrame({"n": [2]})
NAMES = ["007", "=1+1", "+1", "-a", "@b", "'=c", "'d", "NA", "[/x]", "<b>", 'a,"b"', "\t=1"]


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_results_are_for_their_owner_only(tmp_path, format):
    (tmp_path / f"a.{format}").touch(0o644)
    write_tables({"a": NEW}, tmp_path, format)
    write_file([NEW], tmp_path / "new" / f"b.{format}")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")}
    assert modes == {f"a.{format}": 0o600, "new": 0o700, f"b.{format}": 0o600} | (
        {".b.csv.mobsim": 0o600} if format == "csv" else {}
    )


def test_a_failed_or_interrupted_write_changes_nothing(tmp_path):
    def interrupted():
        yield NEW
        raise KeyboardInterrupt

    write_tables({"a": OLD, "b": OLD, "unrelated": OLD}, tmp_path, "csv")
    before = contents(tmp_path)
    with pytest.raises(pl.exceptions.PolarsError):
        write_tables({"a": NEW, "b": pl.DataFrame({"lists do not fit CSV": [[1]]})}, tmp_path, "csv", force=True)
    with pytest.raises(KeyboardInterrupt):
        write_file(interrupted(), tmp_path / "a.csv", force=True)
    assert contents(tmp_path) == before


def test_an_interrupt_between_two_tables_never_mixes_old_and_new(tmp_path, monkeypatch, request):
    # A shell starts a background job with Ctrl-C ignored.
    request.addfinalizer(
        partial(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
    )

    def replace_and_interrupt(draft, target):
        os.replace(draft, target)  # noqa: PTH105
        signal.raise_signal(signal.SIGINT)

    write_tables({"a": OLD, "b": OLD, "unrelated": OLD}, tmp_path, "csv")
    monkeypatch.setattr(Path, "replace", replace_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_tables({"a": NEW, "b": NEW}, tmp_path, "csv")
    assert contents(tmp_path) == {"a.csv": "n\n2\n", "b.csv": "n\n2\n", "unrelated.csv": "n\n1\n"}


def test_destinations_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "b.csv").mkdir()
    check_destination(tmp_path / "not" / "yet")
    with pytest.raises(InputError, match="cannot write there"):
        check_destination(tmp_path / "file" / "out")
    with pytest.raises(InputError, match="not a plain file"):
        write_tables({"a": NEW, "b": NEW}, tmp_path, "csv")
    with pytest.raises(InputError, match=r"\.parquet or \.csv"):
        write_file([NEW], tmp_path / "a.xlsx")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b.csv", "file"]


def test_a_column_may_first_appear_in_a_later_chunk(tmp_path):
    write_file([OLD, NEW.with_columns(mode=pl.lit("bus"))], tmp_path / "a.parquet")
    assert pl.read_parquet(tmp_path / "a.parquet").rows() == [(1, None), (2, "bus")]


def test_csv_is_inert_in_a_spreadsheet_and_reads_back_the_same(cli, tmp_path):
    some = commuter().record(noise_m=5).head(3).with_columns(pl.col("tracked_at") + pl.duration(microseconds=123_456))
    fixes = pl.concat(some.with_columns(user_id=pl.lit(name), place_name=pl.lit(name)) for name in sorted(NAMES))
    fixes.write_parquet(tmp_path / "a.parquet")
    assert cli("convert", tmp_path / "a.parquet", "--out", tmp_path / "b.csv").code == 0
    with (tmp_path / "b.csv").open(newline="") as file:
        assert not [row for row in csv.reader(file) if row[0][0] in "=+-@\t" or row[-1][0] in "=+-@\t"]
    assert "36 fixes of 12 people" in cli("convert", tmp_path / "b.csv", "--out", tmp_path / "c.parquet").out
    assert_frame_equal(pl.read_parquet(tmp_path / "c.parquet"), fixes, check_exact=True)


def test_convert_never_replaces_what_it_reads(cli, tmp_path):
    commuter().record().head(3).write_csv(tmp_path / "a.csv")
    before = contents(tmp_path)
    for source in (tmp_path, tmp_path / "a.csv"):
        assert cli("convert", source, "--out", tmp_path / "a.csv").code == 2
    assert contents(tmp_path) == before


@pytest.fixture
def exported(cli, tmp_path):
    """Two commuters, one of them across the antimeridian."""

    def export(format):
        people = [commuter().record(user_id="a"), commuter(origin=(-16.8, 179.99)).record(user_id="b")]
        pl.concat(people).write_parquet(tmp_path / "fixes.parquet")
        assert cli("run", tmp_path / "fixes.parquet", "--out", tmp_path, "--format", format, "--tz", "UTC").code == 0
        return tmp_path

    return export


def test_geojson_has_points_and_lines_longitude_first(exported):
    folder = exported("geojson")
    stays, legs, places = (
        json.loads((folder / f"{name}.geojson").read_text())["features"]
        for name in ("staypoints", "triplegs", "places")
    )
    assert (len(stays), len(legs), len(places)) == (22, 20, 4)
    assert places[0]["properties"]["purpose"] == "home"
    assert places[0]["geometry"] == {"type": "Point", "coordinates": pytest.approx([8.5, 47.4], abs=1e-4)}
    line = legs[0]["geometry"]["coordinates"]
    assert line[0] + line[-1] == pytest.approx([8.5, 47.4, 8.5398, 47.436], abs=1e-3)
    west, east = legs[10]["geometry"]["coordinates"]
    assert (west[-1][0], east[0][0]) == (180, -180)
    assert pl.read_csv(folder / "triplegs.csv").height == 20


def test_a_trip_has_the_activities_next_to_it_unless_a_gap_lies_between():
    def spans(name, minutes, **columns):
        starts, ends = (pl.Series(side) * 60_000_000 for side in zip(*minutes, strict=True))
        table = pl.DataFrame({"started_at": starts, "finished_at": ends}).cast(pl.Datetime("us", "UTC"))
        table = table.with_columns(user_id=pl.lit("ann"), id=pl.int_range(pl.len()), **columns)
        return pl.concat([RESULTS[name].to_frame(), table], how="diagonal_relaxed").lazy()

    results = {name: pl.LazyFrame(schema=schema) for name, schema in RESULTS.items()}
    results["triplegs"] = results["triplegs"].with_columns(geometry=pl.lit(None, pl.List(pl.List(pl.Float64))))
    results["staypoints"] = spans("staypoints", [(0, 40), (90, 200), (400, 500)], is_activity=True)
    results["trips"] = spans("trips", [(60, 80), (200, 210), (390, 400)])  # the first touches neither activity
    results["gaps"] = spans("gaps", [(215, 380)])
    trips = trackintel.tables(results)["trips"].collect()
    assert trips["origin_staypoint_id", "destination_staypoint_id"].rows() == [(0, 1), (1, None), (None, 2)]


def test_trackintel_ids_are_unique_and_join_within_each_person(exported):
    folder = exported("trackintel")
    stays, legs, trips, places = (
        pl.read_csv(folder / f"trackintel_{name}.csv") for name in ("staypoints", "triplegs", "trips", "locations")
    )
    assert trips["id"].to_list() == legs["trip_id"].to_list() == list(range(20))
    assert trips["origin_staypoint_id"].to_list() == [*range(10), *range(11, 21)]
    assert trips["destination_staypoint_id"].to_list() == [*range(1, 11), *range(12, 22)]
    assert places[stays["location_id"], "user_id"].equals(stays["user_id"])
    assert legs["geom"][0].startswith("LINESTRING (8.5 47.4, ")
