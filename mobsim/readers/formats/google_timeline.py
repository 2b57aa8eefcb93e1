"""The Timeline export that Google Maps makes on the phone, on Android or iOS."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import PurePath
from typing import Any

import polars as pl

from mobsim.readers.base import File, Reader, Row, in_chunks, span_rows
from mobsim.readers.json_stream import at, list_at, records, starts_as
from mobsim.readers.names import google_person
from mobsim.settings.reading import Reading


class GoogleTimeline(Reader):
    title = "Google Timeline"

    def recognises(self, name: PurePath, head: bytes) -> bool:
        return starts_as(head, b"{", "semanticSegments", "rawSignals") or _is_ios(head)

    def person(self, name: PurePath) -> PurePath:
        return google_person(name)

    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        is_ios = _is_ios(file.head)
        segments = records(file, "item" if is_ios else "semanticSegments.item", "startTime", "timelinePath")
        yield from in_chunks(row for number, segment in segments for row in _segment(number, segment))
        if not is_ios:
            yield from in_chunks(
                Row(number, at(signal, "timestamp"), *_position(signal), at(signal, "accuracyMeters"))
                for number, record in records(file, "rawSignals.item", "position", "wifiScan", "activityRecord")
                if (signal := record.get("position"))
            )


def _is_ios(head: bytes) -> bool:
    return starts_as(head, b"[", "startTime") and starts_as(head, b"[", "timelinePath", "topCandidate")


def _position(value: Any) -> tuple[str | None, str | None]:
    """From `geo:47.1,8.5` or `47.1°, 8.5°`, bare or under a key."""
    text = at(value, "latLng") or at(value, "LatLng") or value
    if not isinstance(text, str):
        return None, None
    latitude, _, longitude = text.removeprefix("geo:").replace("Â", "").replace("°", "").partition(",")
    return latitude, longitude.lstrip()


def _segment(number: int, segment: Any) -> Iterator[Row]:
    start, end = at(segment, "startTime"), at(segment, "endTime")
    for point in list_at(segment, "timelinePath"):
        time = at(point, "time") or _later(start, at(point, "durationMinutesOffsetFromStartTime"))
        yield Row(number, time, *_position(at(point, "point")))
    if visit := at(segment, "visit", "topCandidate"):
        first = last = at(visit, "placeLocation")
        stated = {"purpose": at(visit, "semanticType"), "is_visit": True}
    elif activity := at(segment, "activity"):
        first, last = at(activity, "start"), at(activity, "end")
        mode = at(activity, "topCandidate", "type")
        stated = {"mode": mode, "is_visit": False, "distance_m": at(activity, "distanceMeters")}
    else:
        return
    yield from span_rows(Row(number, start, *_position(first), until=end, **stated), _position(last))


def _later(start: Any, minutes: Any) -> str | None:
    try:
        return (datetime.fromisoformat(start) + timedelta(minutes=float(minutes))).isoformat(timespec="milliseconds")
    except (TypeError, ValueError, OverflowError):
        return None
