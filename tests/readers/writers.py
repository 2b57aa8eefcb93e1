"""One person's fixes in each format, written from the formats' descriptions. A fix is (UTC datetime, lat, lon)."""

import json
import struct
from datetime import UTC, datetime, timedelta, timezone
from functools import reduce
from operator import xor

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


def geojson_sequence(fixes):
    return (json.dumps(feature) + "\n" for feature in _features(fixes))


def owntracks_json(fixes):
    records = ({"_type": "location", "tst": int(time.timestamp()), "lat": lat, "lon": lon} for time, lat, lon in fixes)
    return _array('{"count": 1, "data": [', records, "]}")


def tcx(fixes):
    yield '<TrainingCenterDatabase xmlns="http://www.garmin.com/xmlschemas/TrainingCenterDatabase/v2">\n'
    yield '<Activities><Activity Sport="Biking"><Id>2030-01-01T00:00:00Z</Id><Lap><Track>\n'
    for time, lat, lon in fixes:
        position = f"<LatitudeDegrees>{lat}</LatitudeDegrees><LongitudeDegrees>{lon}</LongitudeDegrees>"
        yield f"<Trackpoint><Time>{iso(time)}</Time><Position>{position}</Position></Trackpoint>\n"
    yield "</Track></Lap></Activity></Activities></TrainingCenterDatabase>\n"


def nmea_sentence(body):
    return f"${body}*{reduce(xor, body.encode()):02X}\r\n"


def nmea(fixes):
    def angle(degrees, width, hemispheres):
        whole, minutes = divmod(round(abs(degrees) * 60, 6), 60)
        return f"{whole:0{width}.0f}{minutes:09.6f},{hemispheres[degrees < 0]}"

    for time, lat, lon in fixes:
        position = f"{angle(lat, 2, 'NS')},{angle(lon, 3, 'EW')}"
        yield nmea_sentence(f"GPGGA,{time:%H%M%S},{position},1,05,1.6,520.5,M,30.1,M,,")
        yield nmea_sentence(f"GPRMC,{time:%H%M%S},A,{position},0.1,90.0,{time:%d%m%y},,")


def fit(fixes):
    """Bytes: a session of cycling, and its records."""

    def definition(slot, message, *fields):
        return struct.pack("<BBBHB", 0x40 | slot, 0, 0, message, len(fields)) + b"".join(map(bytes, fields))

    rows = [
        (int(time.timestamp()) - 631_065_600, *(round(degrees * 2**31 / 180) for degrees in position))
        for time, *position in fixes
    ]
    body = definition(0, 18, (2, 4, 0x86), (7, 4, 0x86), (5, 1, 0))
    body += struct.pack("<BIIB", 0, rows[0][0], min(2**32 - 2, 1000 * (rows[-1][0] - rows[0][0])), 2)
    body += definition(1, 20, (253, 4, 0x86), (0, 4, 0x85), (1, 4, 0x85))
    body += b"".join(struct.pack("<BIii", 1, *row) for row in rows)
    content, crc = struct.pack("<BBHI4s", 12, 16, 2100, len(body), b".FIT") + body, 0
    for byte in content:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0xA001 * (crc & 1)
    return content + struct.pack("<H", crc)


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
    geojson_sequence,
    owntracks_json,
    tcx,
    nmea,
)
_WRITERS = {writer.__name__: writer for writer in _TEXT}
FORMATS = (*_WRITERS, "fit", "parquet")


def write(format, fixes, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if format == "parquet":
        pl.DataFrame(list(fixes), ["time", "latitude", "longitude"], orient="row").write_parquet(path)
    elif format == "fit":
        path.write_bytes(fit(fixes))
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(_WRITERS[format](fixes))
    return path
