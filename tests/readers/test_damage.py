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
