"""Files that a logger, a copy or a download damaged."""

import gzip
import io
import json
import tarfile

import pytest

from mobsim.support.errors import InputError
from tests.readers import writers
from tests.readers.reading import read
from tests.readers.test_people import ANN


def gpx():
    points = (f'<trkpt lat="{lat}" lon="{lon}"><time>{time.isoformat()}</time></trkpt>' for time, lat, lon in ANN)
    return "<gpx><trk><type>cycling</type><trkseg>", points, "</trkseg></trk></gpx>"


def tcx():
    position = "<Position><LatitudeDegrees>{}</LatitudeDegrees><LongitudeDegrees>{}</LongitudeDegrees></Position>"
    points = (f"<Trackpoint><Time>{time.isoformat()}</Time>{position.format(*at)}</Trackpoint>" for time, *at in ANN)
    return "<TrainingCenterDatabase><Track>", points, "</Track></TrainingCenterDatabase>"


def csv():
    return "time,lat,lon", (f"{time.isoformat()},{lat},{lon}" for time, lat, lon in ANN), ""


@pytest.mark.parametrize(("layout", "kept"), [(gpx, 14), (gpx, -8), (gpx, -20), (tcx, 30), (tcx, -13), (csv, 28)])
@pytest.mark.parametrize("row", [0, 70, len(ANN) - 1])
def test_a_record_that_breaks_off_is_skipped_and_reported(put, layout, kept, row):
    head, records, tail = layout()
    lines = [record[:kept] if number == row else record for number, record in enumerate(records)]
    path = put("\n".join([head, *lines, tail]))
    result = read(path)
    assert (result.fixes, result.dropped) == (ANN[:row] + ANN[row + 1 :], {"damaged": 1})
    assert f"line {row + 2}:" in result.notes
    with pytest.raises(InputError, match=f"line {row + 2}:"):
        read(path, strict=True)


@pytest.mark.parametrize("format", ["gpx", "kml", "tcx", "google_records"])
def test_zeros_after_a_loss_of_power_end_the_file(tmp_path, format):
    path = writers.write(format, ANN, tmp_path / "a.dat")
    half = path.read_bytes()[: path.stat().st_size * 9 // 10]
    path.write_bytes(half)
    expected = read(path).fixes
    path.write_bytes(half + bytes(200_000))
    assert read(path).fixes == expected == ANN[: len(expected)] != []


@pytest.mark.parametrize("kind", ["owntracks", "geojson"])
def test_a_sequence_whose_first_line_is_damaged_is_read(put, kind):
    def record(time, lat, lon):
        feature = {"geometry": {"type": "Point", "coordinates": [lon, lat]}, "properties": {"time": str(time)}}
        return json.dumps(feature if kind == "geojson" else {"tst": time.timestamp(), "lat": lat, "lon": lon}) + "\n"

    result = read(put("".join(record(*fix) for fix in ANN)[25:]))
    assert (result.fixes, result.dropped) == (ANN[1:], {"damaged": 1})


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_tar_that_is_cut_short_gives_its_whole_rows(put, pack):
    text, archive = "".join(writers.csv(ANN)).encode(), io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name in ("ann.csv", "bob.csv"):
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text))
    end = archive.getvalue().rindex(text) + len(text)
    result = read(put(pack(archive.getvalue()[: end - 4])))
    assert result.fixes == ANN + ANN[:-1] and "Cut short" in result.notes


def test_a_row_that_breaks_off_inside_its_longitude_is_no_fix(put):
    rows = [f"{time.isoformat()},{lat},{lon:.6f},12" for time, lat, lon in ANN]
    rows[9], rows[20] = rows[9][:-9], rows[20].removesuffix(",12")
    result = read(put("\n".join(["time,lat,lon,speed", *rows, "# 144 rows\n"])))
    assert (result.fixes, result.dropped["damaged"]) == (ANN[:9] + ANN[10:], 1)


def test_a_bare_ampersand_in_a_tracks_name_costs_nothing(put):
    head, points, tail = gpx()
    result = read(put("".join([head.replace("<trk>", "<trk><name>Tom & Jerry</name>"), *points, tail])))
    assert (result.fixes, result.dropped) == (ANN, {})


def _spoilt(content, at, how):
    return content[:at] + {"overwritten": b"\x7f#" * 4, "zeros": bytes(8), "removed": b""}[how] + content[at + 8 :]


@pytest.mark.parametrize("how", ["overwritten", "zeros", "removed"])
@pytest.mark.parametrize("format", ["gpx", "kml", "fit", "geojson", "overland", "google_records", "google_android"])
def test_a_few_wrong_bytes_anywhere_cost_only_the_records_there(tmp_path, format, how):
    path = writers.write(format, ANN, tmp_path / "a.dat")
    content, clean, reported = path.read_bytes(), read(path).fixes, 0
    for at in range(len(content) // 3, len(content) // 3 + 200, 23):
        path.write_bytes(_spoilt(content, at, how))
        result = read(path)
        assert len(set(clean) - set(result.fixes)) <= (20 if format == "google_android" else 3), at  # ten a record
        assert len(set(result.fixes) - set(clean)) <= 1, at  # a value can change and still be a value
        if "damaged" in result.dropped:
            reported += 1
            with pytest.raises(InputError, match="Without --strict"):
                read(path, strict=True)
    assert reported


@pytest.mark.parametrize("format", ["kml", "fit", "geojson", "google_records"])
def test_a_file_that_has_lost_a_tenth_of_its_middle_is_refused(tmp_path, format):
    path = writers.write(format, ANN, tmp_path / "a.dat")
    content = path.read_bytes()
    tenth = len(content) // 10
    path.write_bytes(content[: 2 * tenth] + b"#" * tenth + content[3 * tenth :])
    with pytest.raises(InputError, match=r"over 5%|cannot be paired"):
        read(path)


@pytest.mark.parametrize("row", [0, 70, len(ANN) - 1])
def test_what_is_nested_in_a_broken_record_is_no_record(put, row):
    inner = [{"timestamp": "2024-03-14T00:00:00Z", "activity": [{"type": "STILL"}]}] * 2
    records = [
        json.dumps({"activity": inner, "latitudeE7": lat * 1e7, "longitudeE7": lon * 1e7, "timestamp": str(time)})
        for time, lat, lon in ANN
    ]
    records[row] = records[row].replace('"activity"', '"activity', 1)
    result = read(put('{"locations": [%s]}' % ",".join(records)))  # noqa: UP031
    assert result.times == [time for time, *_ in ANN[:row] + ANN[row + 1 :]]
    assert result.dropped == {"damaged": 1} and f"record {row + 1}: not valid JSON" in result.notes


def test_a_garbled_placemark_is_skipped(put):
    mark = (
        "<Placemark><TimeStamp><when>{}</when></TimeStamp><Point><coordinates>{},{}</coordinates></Point></Placemark>"
    )
    marks = [mark.format(time.isoformat(), lon, lat) for time, lat, lon in ANN]
    marks[70] = marks[70].replace("</Point>", "</Poi")
    result = read(put("\n".join(["<kml><Document>", *marks, "</Document></kml>"])))
    assert (result.fixes, result.dropped) == (ANN[:70] + ANN[71:], {"damaged": 1})


def test_a_track_whose_times_can_no_longer_be_paired_with_positions_is_refused(put):
    lines = list(writers.kml(ANN))
    lines[10], lines[-10] = "<when>2024", "<gx:coord>8"
    with pytest.raises(InputError, match="not valid XML"):
        read(put("".join(lines)))
