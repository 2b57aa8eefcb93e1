"""One person's fixes in each format, written from the formats' descriptions. A fix is (UTC datetime, lat, lon)."""

import json
from datetime import UTC, datetime, timedelta, timezone

import polars as pl

START = datetime(2024, 3, 4, 8, tzinfo=UTC)


def walk(count, step_s=60):
    """A stroll in the south and west, so that lost signs show."""
    for i in range(count):
        yield (
            START + timedelta(seconds=step_s * i),
            round(-33.4 - i % 9973 * 1e-5, 7),
            round(-70.6 + i % 7919 * 2e-5, 7),
        )


def iso(time, hours=0):
    return time.astimezone(timezone(timedelta(hours=hours))).isoformat().replace("+00:00", "Z")


def e7(degrees):
    return round(degrees * 1e7)


def _array(before, items, after):
    yield before
    for number, item in enumerate(items):
        yield ("," if number else "") + json.dumps(item, indent=2, ensure_ascii=False)
    yield after


def csv(fixes):
    yield "time,latitude,longitude\n"
    yield from (f"{iso(time)},{lat},{lon}\n" for time, lat, lon in fixes)


def gpx(fixes):
    yield '<?xml version="1.0"?>\n<gpx version="1.1" creator="t" xmlns="http://www.topografix.com/GPX/1/1">\n'
    yield "<metadata><time>2030-01-01T00:00:00Z</time></metadata><trk><trkseg/><trkseg>\n"
    for time, lat, lon in fixes:
        yield f'<trkpt lat="{lat}" lon="{lon}"><ele>520.5</ele><time>{iso(time)}</time></trkpt>\n'
    yield "</trkseg></trk></gpx>\n"


def kml(fixes):
    fixes = list(fixes)
    yield '<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2">\n'
    yield "<Document><Placemark><gx:Track>\n"
    yield from (f"<when>{iso(time)}</when>\n" for time, _, _ in fixes)
    yield from (f"<gx:coord>{lon} {lat} 520</gx:coord>\n" for _, lat, lon in fixes)
    yield "</gx:Track></Placemark></Document></kml>\n"


def geolife(fixes):
    yield "Geolife trajectory\r\nWGS 84\r\nAltitude is in Feet\r\nReserved 3\r\n0,2,255,My Track,0,0,2,8421376\r\n0\r\n"
    yield from (f"{lat},{lon},0,492,45355.3,{time:%Y-%m-%d,%H:%M:%S}\r\n" for time, lat, lon in fixes)


def owntracks(fixes):
    yield '2030-01-01T00:00:00Z\tlwt\t{"_type":"lwt","tst":1893456000}\n'
    for time, lat, lon in fixes:
        record = {"_type": "location", "tst": int(time.timestamp()), "lat": lat, "lon": lon, "batt": 80}
        yield f"2030-01-01T00:00:00Z\t*                 \t{json.dumps(record)}\n"


def _features(fixes):
    for time, lat, lon in fixes:
        properties = {"timestamp": iso(time, -7).replace("-07:00", "-0700")}
        yield {"type": "Feature", "geometry": {"type": "Point", "coordinates": [lon, lat]}, "properties": properties}


def geojson(fixes):
    return _array('{"type": "FeatureCollection", "features": [', _features(fixes), "]}")


def overland(fixes):
    return _array('{"locations": [', _features(fixes), "]}")


def google_records(fixes):
    nested = [{"activity": [{"type": "STILL", "confidence": 100}], "timestamp": "2030-01-01T00:00:00Z"}]
    records = (
        {"latitudeE7": e7(lat), "longitudeE7": e7(lon), "activity": nested, "deviceTag": 7, "timestamp": iso(time)}
        for time, lat, lon in fixes
    )
    return _array('{"locations": [', records, "]}")


def _in_tens(fixes):
    fixes = list(fixes)
    return (fixes[first : first + 10] for first in range(0, len(fixes), 10))


def google_semantic(fixes):
    def segment(part):
        start, end = ({"latitudeE7": e7(lat), "longitudeE7": e7(lon)} for _, lat, lon in (part[0], part[-1]))
        points = [{"latE7": e7(lat), "lngE7": e7(lon), "timestamp": iso(time)} for time, lat, lon in part[1:-1]]
        duration = {"startTimestamp": iso(part[0][0]), "endTimestamp": iso(part[-1][0])}
        return {
            "startLocation": start,
            "endLocation": end,
            "duration": duration,
            "simplifiedRawPath": {"points": points},
        }

    return _array('{"timelineObjects": [', ({"activitySegment": segment(part)} for part in _in_tens(fixes)), "]}")


def google_android(fixes):
    segments = (
        {"timelinePath": [{"point": f"{lat}°, {lon}°", "time": iso(time, -3)} for time, lat, lon in part]}
        for part in _in_tens(fixes)
    )
    return _array('{"semanticSegments": [', segments, '], "rawSignals": []}')


def google_ios(fixes):
    def segment(part):
        start = part[0][0]
        path = [
            {"point": f"geo:{lat},{lon}", "durationMinutesOffsetFromStartTime": f"{(time - start).seconds / 60:g}"}
            for time, lat, lon in part
        ]
        return {"startTime": iso(start, -3), "endTime": iso(part[-1][0]), "timelinePath": path}

    return _array("[", map(segment, _in_tens(fixes)), "]")


_TEXT = (
    csv,
    gpx,
    kml,
    geolife,
    owntracks,
    geojson,
    overland,
    google_records,
    google_semantic,
    google_android,
    google_ios,
)
_WRITERS = {writer.__name__: writer for writer in _TEXT}
FORMATS = (*_WRITERS, "parquet")


def write(format, fixes, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if format == "parquet":
        pl.DataFrame(list(fixes), ["time", "latitude", "longitude"], orient="row").write_parquet(path)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(_WRITERS[format](fixes))
    return path
