"""Google's raw positions: `Records.json` and `Timeline Edits.json`."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import polars as pl

from mobsim.readers.base import File, Reader, Row, in_chunks
from mobsim.readers.columns import from_e7
from mobsim.readers.json_stream import at, records, starts_as
from mobsim.readers.names import google_person
from mobsim.settings.reading import Reading


class GoogleRecords(Reader):
    title = "Google Records"
    implies_utc = True
    has_one_owner = True

    def recognises(self, name: PurePath, head: bytes) -> bool:
        has_records = starts_as(head, b"{", "locations") and starts_as(head, b"{", "latitudeE7", "timestampMs")
        return has_records or starts_as(head, b"{", "timelineEdits")

    def person(self, name: PurePath) -> PurePath:
        return google_person(name)

    def recorder(self, name: PurePath) -> PurePath:
        return google_person(name) if name.stem in ("Records", "Timeline Edits") else name

    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        return in_degrees(_edits(file) if starts_as(file.head, b"{", "timelineEdits") else _records(file))


def in_degrees(rows: Iterator[Row]) -> Iterator[pl.DataFrame]:
    """Chunks from rows with E7 coordinates."""
    for chunk in in_chunks(rows):
        yield chunk.with_columns(from_e7(chunk["latitude"]), from_e7(chunk["longitude"]))


def time_of(record: Any, key: str = "timestamp") -> Any:
    """Older exports have milliseconds, under a longer key."""
    return at(record, key) or at(record, f"{key}Ms")


def _records(file: File) -> Iterator[Row]:
    for number, record in records(file, "locations.item", "latitudeE7"):
        get = record.get
        yield Row(number, time_of(record), get("latitudeE7"), get("longitudeE7"), get("accuracy"), get("deviceTag"))


def _edits(file: File) -> Iterator[Row]:
    for number, edit in records(file, "timelineEdits.item", "deviceId", "rawSignal"):
        if position := at(edit, "rawSignal", "signal", "position"):
            millimetres = at(position, "accuracyMm")
            accuracy_m = millimetres / 1000 if isinstance(millimetres, int | float) else None
            latitude, longitude = at(position, "point", "latE7"), at(position, "point", "lngE7")
            yield Row(number, time_of(position), latitude, longitude, accuracy_m, at(edit, "deviceId"))
