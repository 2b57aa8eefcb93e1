"""Who is who, what is skipped, and the limits."""

import bz2
import gc
import gzip
import io
import stat
import tarfile
import tempfile
import zipfile

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from mobsim.readers import open_recording
from mobsim.settings import Settings
from mobsim.support.errors import InputError
from tests.readers import writers
from tests.readers.reading import read

FIXES = list(writers.walk(3))
CSV, GPX = "".join(writers.csv(FIXES)), "".join(writers.gpx(FIXES))


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    """The temporary folder."""
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.mark.parametrize(
    ("files", "people"),
    [
        (["gps_u00.csv", "007.csv", "12345678.csv"], ["007", "12345678", "gps_u00"]),
        (["ann_2024-03-04.csv", "20240305T081500Z-ann.tsv", "ann 06.03.2024.csv", "wave2/ann.csv"], ["ann"]),
        (["bob/2021-12-15 01_00_00+00_00.csv", "bob/2021-12/2021-12-16.csv"], ["bob"]),
        (["ann/gps/2021-12-15.csv", "bob/gps/2021-12-15.csv"], ["ann/gps", "bob/gps"]),
        (["ann/track.csv", "bob/track.csv"], ["ann/track", "bob/track"]),
        (["ann/gps_1.csv", "bob/gps_1.csv"], ["ann/gps_1", "bob/gps_1"]),
        (["wave1/gps_1.csv", "wave2/gps_1.csv", "wave2/gps_2.csv"], ["gps_1", "gps_2"]),
        (["user_id=007/part-0.csv", "user_id=8/day=1/part-0.csv"], ["007", "8"]),
        (["ann/Morning run.gpx", "ann/20240305.gpx", "bob/20240305.gpx"], ["ann", "bob"]),
    ],
)
def test_people_are_named_after_files_or_folders(tmp_path, put, files, people):
    for name in files:
        put(GPX if name.endswith(".gpx") else CSV, name)
    assert read(tmp_path).people == people
    assert read(tmp_path, person="all").people == ["all"]


def test_a_takeout_archive_is_read_and_the_rest_is_listed(put, scratch):
    members = {
        "Takeout/Standortverlauf/Records.json": "".join(writers.google_records(FIXES)),
        "Takeout/Standortverlauf/Settings.json": '{"deviceSettings": []}',
        "Takeout/Photos/a.jpg": b"\xff\xd8\xff\0",
        "Takeout/Fit/steps.csv": "date,steps\n2024-03-04,900\n",
        "Takeout/Maps/Pins.csv": "name,latitude,longitude\ncafe,47.1,8.2\n",
        "__MACOSX/._a.gpx": GPX,
    }
    result = read(put(zipped(members), "takeout-20240401T101500Z-001.zip"))
    assert (result.people, result.fixes) == (["takeout"], FIXES)
    assert "Read 1 Google Records file" in result.notes
    assert "2 files (not in a known format)" in result.notes
    assert "1 file (no latitude column)" in result.notes
    gc.collect()
    assert list(scratch.iterdir()) == []


PLANNED = '<gpx><rte><rtept lat="47.1" lon="8.2"/></rte></gpx>'


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("bob.csv", "when,lat,lon\n1710403200,47.1,8.2\n", "no time column"),
        ("bob.csv", "time,lat,lg\n1710403200,47.1,8.2\n", "no longitude column"),
        ("bob.csv", "1710403200,47.12345,8.23456\n", "no latitude column"),
        ("bob.csv", "time,lat,lon\n,47.1,8.2\n", "none with a usable time"),
        ("bob.csv", "time,lat,lon\n12,47.1,8.2\n13,47.1,8.2\n", "none with a usable time"),
        ("bob/day.gpx", PLANNED, "none with a usable time"),
    ],
)
def test_nobody_vanishes_from_a_folder_for_a_broken_file(tmp_path, put, name, text, cause):
    put(CSV, "ann.csv")
    put(text, name)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(tmp_path)


def test_what_lies_beside_a_recording_is_skipped(tmp_path, put):
    put(GPX, "ann/day.gpx")
    put(PLANNED, "ann/planned.gpx")
    put("from_node,to_node\n144,141\n", "ann/route.csv")
    put("timestamp,x,y,z\n1710403200,0.01,-0.98,0.1\n", "ann/accelerometer.csv")
    put("time,lat,lon\n", "bob.csv")
    result = read(tmp_path)
    assert f"Skipped 1 file (no fixes): {tmp_path / 'bob.csv'}" in result.notes
    assert (result.people, result.fixes) == (["ann"], FIXES)


def test_results_may_lie_among_the_sources_but_never_replace_one(cli, tmp_path, put):
    path = put("time,lat,lon\n" + "".join(f"{1710403200 + 60 * i},47.1,8.2\n" for i in range(99)))
    for format in ("geojson", "trackintel", "parquet"):
        assert cli("run", tmp_path, "--out", tmp_path, "--format", format).code == 0
    result = read(tmp_path)
    assert (result.people, result.dropped) == (["ann"], {})
    text = path.read_text()
    path = path.replace(tmp_path / "trips.csv")
    code, _, message = cli("run", tmp_path, "--out", tmp_path, "--format", "csv")
    assert (code, path.read_text()) == (2, text)
    assert "trips.csv: this is among the files to read" in message


def test_archives_nest_and_their_names_lead_nowhere(tmp_path, put, scratch):
    inner = zipped({"../../ann.csv.gz": gzip.compress(CSV.encode()), f"{tmp_path}/bob.csv": CSV})
    with tarfile.open(tmp_path / "all.tgz", "w:gz") as tar:
        entry = tarfile.TarInfo("inner.zip")
        entry.size = len(inner)
        tar.addfile(entry, io.BytesIO(inner))
        link = tarfile.TarInfo("eve.csv")
        link.type, link.linkname = tarfile.SYMTYPE, str(put(CSV, "elsewhere.csv"))
        tar.addfile(link)
    assert read(tmp_path / "all.tgz").people == ["ann", "bob"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["all.tgz", "elsewhere.csv"]


def test_a_link_that_loops_and_a_file_named_twice_are_read_once(tmp_path, put):
    path = put(CSV)
    (tmp_path / "loop").symlink_to(tmp_path)
    assert read(tmp_path, path).dropped == {}


def test_a_bad_file_in_an_archive_is_named(put):
    with pytest.raises(InputError, match=r"all\.zip.ann\.csv, line 2: latitude"):
        read(put(zipped({"ann.csv": CSV.replace("-33.4,", "-93.4,")}), "all.zip"), strict=True)


@pytest.mark.parametrize("level", [1, 5, 9])
def test_bzip2_at_any_level(put, level):
    assert read(put(bz2.compress(CSV.encode(), level), "ann.csv.bz2")).fixes == FIXES


def test_a_compressed_file_that_is_cut_short_gives_its_whole_rows(put):
    fixes = list(writers.walk(500))
    result = read(put(gzip.compress("".join(writers.csv(fixes)).encode())[:-300], "ann.csv.gz"))
    assert 400 < len(result.fixes) < 500
    assert result.fixes == fixes[: len(result.fixes)]
    assert "Cut short, and read up to there" in result.notes


def test_entities_are_not_resolved(put):
    secret = put("2031-01-01T00:00:00Z", "secret.txt")
    declared = f'<!DOCTYPE gpx [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    point = '<trkpt lat="1" lon="1"><time>&e;</time></trkpt>'
    result = read(put(GPX.replace("<gpx", declared + "<gpx").replace("</trkseg></trk>", point + "</trkseg></trk>")))
    assert (result.fixes, result.dropped) == (FIXES, {"no time": 1})


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)} if depth else {"ann.csv": CSV})


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (lambda: nested(5), {}, "nested more than 5 deep"),
        (lambda: gzip.compress(CSV.encode() + b"\n" * 70_000_000), {}, "400 times its size.*max_expansion_ratio"),
        (lambda: gzip.compress(CSV.encode() * 100), {"max_expanded_gb": 1e-6}, "max_expanded_gb"),
        (lambda: gzip.compress(CSV.encode())[:-12], {"strict": True}, "cut short"),
        (lambda: zipped({"ann.csv": CSV})[:-30], {}, "cannot unpack"),
        (lambda: zipped({"[Content_Types].xml": "<Types/>"}), {}, "Save a workbook as CSV"),
        (lambda: CSV + "1," * 800_000 + "\n", {}, "line 5: longer than 1,000,000 bytes"),
        (lambda: "".join(writers.owntracks(FIXES)) + "x" * 1_100_000, {}, "line 5: longer than 1,000,000 bytes"),
        (lambda: '{"features": ' + "[" * 1_000_000, {}, "nested more than 100 deep"),
        (lambda: "<gpx>" + "<a>" * 1_000_000, {}, "(?i)depth"),
        (lambda: CSV + "2024-04-04T00:00:00Z,1,1\n", {"max_weeks": 3}, "4 weeks.*max_weeks"),
    ],
)
def test_limits_and_damaged_archives(put, content, settings, message):
    with pytest.raises(InputError, match=message):
        read(put(content(), "input"), **settings)


def test_brackets_in_text_are_not_nesting(put):
    text = "".join(writers.geojson(FIXES)).replace('"type"', '"note": "' + '[\\"\\\\' * 20_000 + '", "type"', 2)
    assert read(put('{"features": ' + text[text.index('"features":') + 11 :])).fixes == FIXES


@pytest.mark.parametrize("order", ["user_id", "time"])
def test_the_first_person_can_be_shown_while_the_rest_is_read(put, monkeypatch, order):
    monkeypatch.setattr("mobsim.readers.formats.csv._BLOCK_CHARACTERS", 4000)
    monkeypatch.setattr("mobsim.readers.recording._REPORT_EVERY_S", 0)
    rows = [(f"p{n}", time, lat + n, lon) for n in range(6) for time, lat, lon in writers.walk(100)]
    table = pl.DataFrame(rows, ["user_id", "time", "lat", "lon"], orient="row").sort(order, maintain_order=True)
    shares, previews = [], []

    def watch(progress):
        shares.append(progress.share)
        previews.append(progress.first_person().batches[0].load().fixes)

    whole = open_recording([put(table.write_csv())], Settings(), watch).batches[0].load().fixes
    assert (shares[0] < 0.3, shares[-1], sorted(shares)) == (True, 1, shares)
    assert 10 < len(previews[0]) < 100
    assert_frame_equal(previews[0], whole.head(len(previews[0])))
    assert_frame_equal(previews[-1], whole)


@pytest.mark.parametrize("layout", ["grouped", "interleaved", "csv"])
def test_large_tables_come_in_batches_of_whole_people(tmp_path, monkeypatch, scratch, layout):
    for limit in ("spool._HELD_ROWS", "formats.parquet._CHUNK_ROWS", "formats.parquet._IN_PLACE_ROWS"):
        monkeypatch.setattr(f"mobsim.readers.{limit}", 70)
    monkeypatch.setattr("mobsim.readers.formats.csv._BLOCK_CHARACTERS", 4000)
    monkeypatch.setattr("mobsim.readers.batches.BATCH_FIXES", 250)
    rows = [(f"p{n}", time, lat + n, lon) for n in range(6) for time, lat, lon in writers.walk(100)]
    rows[250] = (*rows[250][:2], None, None)
    table = pl.DataFrame(rows, ["user_id", "tracked_at", "latitude", "longitude"], orient="row")
    saved = table if layout == "grouped" else table.sort("tracked_at", descending=True)
    saved = saved.with_columns(pl.col("user_id").cast(pl.Categorical))
    (saved.write_csv if layout == "csv" else saved.write_parquet)(path := tmp_path / "all")

    result = read(path)
    assert_frame_equal(result.table.drop("accuracy_m"), table.drop_nulls())
    assert result.dropped == {"no position": 1}

    batches = open_recording([path], Settings()).batches
    assert [batch.user_ids for batch in batches] == [["p0"], ["p1", "p2"], ["p3", "p4"], ["p5"]]
    gc.collect()
    assert [stat.S_IMODE(folder.stat().st_mode) for folder in scratch.iterdir()] == [0o700] * (layout != "grouped")
    assert batches[-1].load().fixes.height == 100
    del batches
    gc.collect()
    assert list(scratch.iterdir()) == []
