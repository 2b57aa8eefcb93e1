"""Each format gives its fixes, and survives damage."""

import codecs
import json
import random
import re
import struct
from pathlib import Path

import polars as pl
import pytest
from pyproj import CRS

from mobsim.support.errors import InputError
from tests.readers import writers
from tests.readers.reading import read, utc

FIXES = list(writers.walk(25))


def near(fixes):
    """FIT and NMEA have units of their own, which round."""
    return [(time, round(latitude, 6), round(longitude, 6)) for time, latitude, longitude in fixes]


@pytest.mark.parametrize("format", writers.FORMATS)
def test_formats_are_recognised_by_content(tmp_path, format):
    path = writers.write(format, FIXES, tmp_path / "export.dat")
    assert near(read(path).fixes) == FIXES
    if format not in ("parquet", "fit"):
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes())
        assert near(read(path).fixes) == FIXES


@pytest.mark.parametrize("format", [format for format in writers.FORMATS if format != "parquet"])
def test_a_file_that_is_cut_short_gives_its_whole_records(tmp_path, format):
    path = writers.write(format, FIXES, tmp_path / "export.dat")
    content = path.read_bytes()
    for missing in (15, 19, 58, 73):
        path.write_bytes(content[:-missing])
        result = read(path)
        assert len(result.fixes) >= 19
        assert near(result.fixes) == FIXES[: len(result.fixes)]
    path.write_bytes(content[:-15])
    assert re.search(r"1 damaged row of \S*export\.dat, (line|record) \d+: .*cut short", read(path).notes)
    with pytest.raises(InputError, match=r"export\.dat.*cut short"):
        read(path, strict=True)


SPLINTERS = [b"", b'"', b"\0", b"\xff", b"\n", b",", b"-", b"9" * 30, b"1e999", b"{", b"]", b"<", b"&x;", b"\\ud800"]
STRANGERS = [None, True, -1, 1e300, 10**30, "", "x", "\ud800", [], [[]], [1, "a"], {}, {"a": 1}]


def mutated(content, rng):
    at = rng.randrange(len(content))
    kind = rng.choice(["cut", "splice", "splice", "shape"])
    if kind == "cut":
        return content[:at]
    if kind == "shape" and content[:1] in b"{[" and b"}\n{" not in content:
        tree = json.loads(content)
        places = list(places_in(tree))
        for parent, key in rng.sample(places, 3):
            parent[key] = rng.choice(STRANGERS)
        return json.dumps(tree).encode()
    return content[:at] + rng.choice(SPLINTERS) + content[at + rng.randrange(4) :]


def places_in(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places_in(node[key])


@pytest.mark.parametrize("format", writers.FORMATS)
def test_a_damaged_file_gives_sound_fixes_or_a_refusal(tmp_path, format, rounds=40):
    path = writers.write(format, FIXES[:4], tmp_path / "export.dat")
    content, rng, refused = path.read_bytes(), random.Random(format), 0
    for _ in range(rounds):
        path.write_bytes(mutated(content, rng))
        try:
            result = read(path, zone="UTC", strict=rng.random() < 0.5)
        except InputError as error:
            assert "export.dat" in str(error)
            refused += 1
        else:
            assert result.times == sorted(set(result.times))
            assert all(abs(lat) <= 90 and abs(lon) <= 180 for _, lat, lon in result.fixes)
    assert 0 < refused < rounds


def test_gpx_times_modes_and_waypoints(put):
    points = (
        '<trkpt lat="1" lon="2"><time>2024-03-14T08:00:00</time><extensions><accuracy>9</accuracy></extensions></trkpt>'
        '<trkpt lat="1" lon="2"/><trkpt lat="3" lon="4"><time>\n 2024-03-14T10:00:00+01:00\n</time></trkpt>'
    )
    waypoint = '<wpt lat="5" lon="6"><time>2024-03-14T07:00:00Z</time></wpt>'
    track = f"<trk><type>Cycling</type><trkseg>{points}</trkseg></trk>"
    result = read(put(f"<gpx>{waypoint}{track}</gpx>", "ann/a.gpx"), zone="Asia/Tokyo")
    assert result.table.rows() == [
        ("ann", utc("2024-03-14 08:00"), 1, 2, 9, "bike"),
        ("ann", utc("2024-03-14 09:00"), 3, 4, None, "bike"),
    ]
    assert result.dropped == {"no time": 1}
    assert "as UTC" in result.notes
    assert read(put(f"<gpx>{waypoint}</gpx>", "b.gpx")).fixes == [(utc("2024-03-14 07:00"), 5, 6)]


def test_kml_placemarks_and_records_with_no_position(put):
    path = put(
        """<kml><Placemark><Track><when>2024-03-14T06:00:00Z</when><coord/>
        <when>2024-03-14T07:00:00Z</when><coord>2 1 0</coord></Track></Placemark>
        <Placemark><TimeStamp><when>2024-03-14T08:00:00Z</when></TimeStamp>
        <Point><coordinates>4,3,0</coordinates></Point></Placemark>
        <Placemark><name>Gym</name><Point><coordinates>6,5</coordinates></Point>
        <TimeSpan><begin>2024-03-14T09:00:00Z</begin><end>2024-03-14T10:00:00Z</end></TimeSpan></Placemark>
        <Placemark><Point><coordinates>8,7</coordinates></Point></Placemark></kml>"""
    )
    result = read(path)
    assert [(time.hour, lat, lon) for time, lat, lon in result.fixes] == [(7, 1, 2), (8, 3, 4), (9, 5, 6), (10, 5, 6)]
    assert result.table["place_name"].to_list() == [None, None, "Gym", "Gym"]
    assert result.dropped == {"no position": 1, "no time": 1}


def test_geojson_lines_and_features_with_no_geometry(put):
    line = {"type": "MultiLineString", "coordinates": [[[2, 1]], [[4, 3, 500]]]}
    features = [
        {"geometry": None, "properties": {"time": 1710403100}},
        {"geometry": line, "properties": {"coordTimes": [[1710403200], [1710403260]], "user_id": "007"}},
    ]
    result = read(put({"features": features}))
    assert result.fixes == [(utc("2024-03-14 08:00"), 1, 2), (utc("2024-03-14 08:01"), 3, 4)]
    assert (result.people, result.dropped) == (["007"], {"no position": 1})


def test_kml_lines_in_parts_and_times_from_folders(put):
    def point(position):
        return f"<Placemark><Point><coordinates>{position}</coordinates></Point></Placemark>"

    lines = "".join(
        f"<LineString><coordinates>{line}</coordinates></LineString>" for line in ("6,5 6.1,5", "6.1,5 7,5")
    )
    path = put(
        f"""<kml><Folder><TimeStamp><when>2024-03-14T06:00:00Z</when></TimeStamp><Folder>{point("2,1")}</Folder></Folder>
        <Folder><TimeSpan><begin>2024-03-14T07:00:00Z</begin></TimeSpan>{point("4,3")}</Folder>{point("9,9")}
        <Placemark><TimeSpan><begin>2024-03-14T08:00:00Z</begin><end>2024-03-14T09:00:00Z</end></TimeSpan>
        <MultiGeometry>{lines}</MultiGeometry></Placemark></kml>"""
    )
    assert [(time.hour, lat, lon) for time, lat, lon in read(path).fixes] == [
        (6, 1, 2),
        (7, 3, 4),
        (8, 5, 6),
        (9, 5, 7),
    ]


def test_a_geojson_collection_of_lines(put):
    lines = [{"type": "LineString", "coordinates": [[east, 1], [east, 2]]} for east in (3, 4)]
    times = {"times": [[1710403200, 1710403260], [1710403320, 1710403380]]}
    feature = {
        "geometry": {"type": "GeometryCollection", "geometries": lines},
        "properties": {"coordinateProperties": times},
    }
    assert [fix[1:] for fix in read(put({"features": [feature]})).fixes] == [(1, 3), (2, 3), (1, 4), (2, 4)]


def test_a_geojson_sequence_with_record_separators_and_a_broken_line(put):
    lines = ["\x1e" + line for line in writers.geojson_sequence(FIXES)]
    lines[3] = lines[3][:40] + "\n"
    result = read(put("".join(lines)))
    assert (result.fixes, result.dropped) == (FIXES[:3] + FIXES[4:], {"damaged": 1})
    assert "line 4" in result.notes


def test_owntracks_files_that_begin_with_another_message_or_are_a_plain_list(put):
    assert read(put("2024-03-01T00:00:01Z\tstatus\t1\n" + "".join(writers.owntracks(FIXES)))).fixes == FIXES
    records = [{"tst": 1710403200, "lat": 1, "lon": 2, "username": name, "device": "a"} for name in ("bob", "cy")]
    records.append({"tst": 1710403200, "lat": 1, "lon": 2, "topic": "owntracks/di/phone"})
    assert read(put(records)).people == ["bob", "cy", "di"]


def test_nmea_takes_its_dates_from_other_sentences_and_skips_what_is_no_fix(put):
    sentences = [
        "GNGGA,235958.00,4730.0000,N,00815.0000,W,1,05,1.6,400,M,47,M,,",
        "GNRMC,235959.00,V,4730.0000,N,00815.0000,W,,,060180,,,N",
        "GNZDA,000000.00,15,03,2024,00,00",
        "GNGLL,4745.0000,S,00830.0000,E,000001.00,A,A",
        "GNGGA,000002.00,4745.0000,S,00830.0000,E,1,05,1.6,400,M,47,M,,",
    ]
    text = "".join(map(writers.nmea_sentence, sentences))
    result = read(put(text.replace("000002.00,4745", "000002.00,4845")))
    assert result.fixes == [(utc("2024-03-14 23:59:58"), 47.5, -8.25), (utc("2024-03-15 00:00:01"), -47.75, 8.5)]
    assert result.dropped == {"no position": 1, "damaged": 1}


@pytest.mark.parametrize("format", ["tcx", "fit"])
def test_the_sport_of_an_activity_is_its_mode(tmp_path, format):
    assert read(writers.write(format, FIXES, tmp_path / "ride")).table["mode"].to_list() == ["bike"] * len(FIXES)


@pytest.mark.parametrize(
    ("crs", "x", "y"),
    [(None, 8.5, 47.5), ("EPSG:4326", 8.5, 47.5), ("EPSG:3857", 946_215.672, 6_024_072.119)],
)
@pytest.mark.parametrize("encoding", ["WKB", "point"])
def test_geoparquet_in_any_reference_system(tmp_path, crs, x, y, encoding):
    point = struct.pack(">BIdd", 0, 1, x, y) if encoding == "WKB" else {"x": x, "y": y}
    column = {"encoding": encoding} | ({"crs": CRS(crs).to_json_dict()} if crs else {})
    geo = json.dumps({"primary_column": "where", "columns": {"where": column}})
    table = pl.DataFrame({"time": [1710403200, 1710403260], "where": [point, None]})
    table.write_parquet(tmp_path / "ann.parquet", metadata={"geo": geo})
    result = read(tmp_path / "ann.parquet")
    assert result.fixes == [(utc("2024-03-14 08:00"), pytest.approx(47.5, abs=1e-7), pytest.approx(8.5, abs=1e-7))]
    assert result.dropped == {"no position": 1}


def test_a_nan_that_python_wrote_into_json_spoils_only_its_value(put):
    records = [
        {"latitudeE7": 10**7, "longitudeE7": 10**7, "timestampMs": 1710403200000 + i, "accuracy": float(word)}
        for i, word in enumerate(["nan", "-inf", "7"] * 4000)
    ]
    assert read(put({"locations": records})).table["accuracy_m"].to_list() == [None, None, 7] * 4000


def test_geolife_people_and_labels(tmp_path, put):
    for person in ("007", "010"):
        writers.write("geolife", FIXES[:4], tmp_path / f"Data/{person}/Trajectory/20240304080000.plt")
    labels = "Start Time\tEnd Time\tTransportation Mode\n2024/03/04 08:01:00\t2024/03/04 08:02:00\ttaxi\n"
    put(labels, "Data/010/labels.txt")
    result = read(tmp_path, zone="Asia/Shanghai")
    assert (result.people, result.fixes) == (["007", "010"], 2 * FIXES[:4])
    assert result.table["mode"].to_list() == [None] * 5 + ["car", "car", None]
    assert "Skipped" not in result.notes


def test_old_records_with_wrapped_coordinates(put):
    record = {"timestampMs": "1710403200000", "latitudeE7": 2**32 - 334000000, "longitudeE7": 2**32 - 706000000}
    assert read(put({"locations": [record]})).fixes == [(utc("2024-03-14 08:00"), -33.4, -70.6)]


def test_semantic_history_labels_the_records_of_the_same_export(tmp_path, put):
    folder = "ann/Takeout/Location History"
    writers.write("google_records", FIXES[:4], tmp_path / folder / "Records.json")
    duration = {"startTimestamp": "2024-03-04T08:00:30Z", "endTimestamp": "2024-03-04T08:02:30Z"}
    visit = {"location": {"name": "Lab", "semanticType": "TYPE_WORK"}, "duration": duration}
    put({"timelineObjects": [{"placeVisit": visit}]}, f"{folder}/Semantic Location History/2024/2024_MARCH.json")
    result = read(tmp_path)
    assert (result.people, result.fixes) == (["ann"], FIXES[:4])
    assert result.table.select("purpose", "place_name").rows() == [
        (None, None),
        ("work", "Lab"),
        ("work", "Lab"),
        (None, None),
    ]


def test_timeline_visits_activities_and_raw_signals(put):
    def span(start, end):
        return {"startTime": f"2024-03-14T{start}:00+01:00", "endTime": f"2024-03-14T{end}:00+01:00"}

    visit = {"topCandidate": {"semanticType": "INFERRED_HOME", "placeLocation": {"latLng": "1°, 2°"}}}
    activity = {"start": {"latLng": "1°, 2°"}, "end": {"latLng": "5°, 6°"}, "topCandidate": {"type": "IN_TRAM"}}
    signal = {"position": {"LatLng": "3°, 4°", "timestamp": "2024-03-14T08:30:00Z", "accuracyMeters": 7}}
    segments = [{**span("07:00", "09:00"), "visit": visit}, {**span("09:00", "10:00"), "activity": activity}]
    table = read(put({"semanticSegments": segments, "rawSignals": [{"wifiScan": {}}, signal]})).table
    assert [(f"{time:%H:%M}", *rest) for _, time, *rest in table.drop("given_mps").rows()] == [
        ("06:00", 1, 2, None, None, "home"),
        ("08:00", 1, 2, None, "tram", "home"),
        ("08:30", 3, 4, 7, "tram", None),
        ("09:00", 5, 6, None, "tram", None),
    ]


def test_the_plug_in_of_the_manual(put, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "recordings.md").read_text(encoding="utf-8")
    exec(manual.partition("```python")[2].partition("```")[0], defined := {})
    monkeypatch.setattr("mobsim.readers.walk.readers", lambda: [defined["Beacon"]()])
    assert read(put("BEACON\n1710403200 47.5N 8,25\n")).fixes == [(utc("2024-03-14 08:00"), 47.5, 8.25)]


def test_a_geojson_text_sequence_may_spread_each_feature_over_lines(put):
    feature = '\x1e{{\n"geometry": {{"type": "Point", "coordinates": [8.5, 47.5]}},\n"properties": {{"time": {}}}\n}}\n'
    result = read(put(feature.format(1710460800) + feature.format(1710460860)))
    assert result.fixes == [(utc("2024-03-15 00:00"), 47.5, 8.5), (utc("2024-03-15 00:01"), 47.5, 8.5)]


def test_nmea_minutes_need_no_decimals(put):
    result = read(put(writers.nmea_sentence("GPRMC,120000,A,4730,S,00815,E,0,0,150324,,")))
    assert result.fixes == [(utc("2024-03-15 12:00"), -47.5, 8.25)]
