"""Other projects' sample files, against gpxpy and against plain readings with the standard library."""

import csv
import gzip
import json
import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import gpxpy
import pytest

from mobsim.support.errors import InputError
from tests.readers.reading import read

REFUSED = {"Mojstrovka.gpx": "impossible date", "route.gpx": "no time", "semantic_history.json": "no time"}


def instant(value, zone=UTC):
    if str(value).isdigit():
        return datetime.fromtimestamp(int(value) / (1000 if int(value) > 1e11 else 1), UTC)
    time = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    return (time if time.tzinfo else time.replace(tzinfo=zone)).astimezone(UTC)


def from_gpx(text, name):
    gpx = gpxpy.parse(text.lstrip())
    for point in list(gpx.walk(only_points=True)) or gpx.waypoints:
        if point.time:
            yield point.time, point.latitude, point.longitude


def from_kml(text, name):
    for track in ElementTree.fromstring(text).iterfind(".//{*}Track"):
        for when, position in zip(track.findall("{*}when"), track.findall("{*}coord"), strict=True):
            if position.text:
                yield when.text, *position.text.split()[1::-1]


def from_tcx(text, name):
    for point in ElementTree.fromstring(text).iterfind(".//{*}Trackpoint"):
        yield (point.findtext(f".//{{*}}{tag}") for tag in ("Time", "LatitudeDegrees", "LongitudeDegrees"))


def from_rec(text, name):
    for record in map(json.loads, re.findall(r"\{.*", text)):
        if record["_type"] == "location":
            yield record["tst"], record["lat"], record["lon"]


def from_csv(text, name):
    zone = ZoneInfo("Europe/Zurich") if "posmo" in name else UTC
    for row in csv.DictReader(text.splitlines(), delimiter=";" if ";" in text[:30] else ","):
        if row.get("VALID") == "No fix" or row.get("visible", "").lower() == "false":
            continue
        if "RCR" in row:
            row["TIME"] = f"{row['DATE']} {row['TIME']}".replace("/", "-")
        time, *position = (
            next(value for key, value in row.items() if re.match(pattern, key, re.I))
            for pattern in ("time|tracked_at|start time", "(location.)?lat", "(location.)?lon")
        )
        if position[0] not in ("", "NA"):
            scale = 1e7 if "latitudeE7" in row else 1
            yield instant(time, zone), *(float(value.replace(",", ".").rstrip("NE")) / scale for value in position)


def pair(place):
    if isinstance(place, dict) and "latitudeE7" in place:
        return place["latitudeE7"] / 1e7, place["longitudeE7"] / 1e7
    return re.findall(r"-?\d+\.\d+", str(place))


def from_json(text, name):
    """Every object that has both a time and a place, wherever it is."""
    objects = []
    top = json.loads(text, object_hook=lambda each: objects.append(each) or each)
    for each in top.get("locations", objects) if isinstance(top, dict) else objects:  # not those inside a record
        get, ends = each.get, ()
        if get("geometry"):
            properties = each["properties"]
            yield properties.get("timestamp") or properties["time"], *each["geometry"]["coordinates"][::-1]
        elif "timestamp" in each and ("latitudeE7" in each or "LatLng" in each):
            yield each["timestamp"], *pair(get("LatLng", each))
        elif "timestamp" in each and "latE7" in (point := get("point", each)):
            yield each["timestamp"], point["latE7"] / 1e7, point["lngE7"] / 1e7
        for point in get("timelinePath", ()):
            offset = timedelta(minutes=int(point.get("durationMinutesOffsetFromStartTime", 0)))
            yield instant(point.get("time", get("startTime"))) + offset, *pair(point["point"])
        if "visit" in each:
            ends = [(get(edge), each["visit"]["topCandidate"]["placeLocation"]) for edge in ("startTime", "endTime")]
        elif "startTime" in each and "activity" in each:
            ends = [(get(f"{edge}Time"), each["activity"][edge]) for edge in ("start", "end")]
        elif "startTimestamp" in get("duration", ()):
            ends = [(each["duration"][f"{e}Timestamp"], get("location", get(f"{e}Location"))) for e in ("start", "end")]
        yield from ((time, *pair(place)) for time, place in ends if pair(place))


PARSERS = {
    ".tcx": from_tcx,
    ".gpx": from_gpx,
    ".kml": from_kml,
    ".rec": from_rec,
    ".csv": from_csv,
    ".gz": from_csv,
    ".json": from_json,
}


@pytest.mark.parametrize("suffix", PARSERS)
def test_every_sample_gives_the_right_fixes_or_a_true_refusal(real_data, suffix):
    paths = sorted((real_data / "formats").rglob(f"*{suffix}"))
    assert paths
    for path in paths:
        if path.name in REFUSED:
            with pytest.raises(InputError, match=REFUSED[path.name]):
                read(path)
            continue
        text = (gzip.decompress(path.read_bytes()) if suffix == ".gz" else path.read_bytes()).decode("utf-8-sig")
        expected = defaultdict(list)
        for time, latitude, longitude in PARSERS[suffix](text, path.name):
            expected[instant(time)].append((float(latitude), float(longitude)))
        result = read(path, keep_lone_fixes=True)
        assert result.times == sorted(expected), path
        assert [fix for fix in result.fixes if fix[1:] not in expected[fix[0]]] == [], path
