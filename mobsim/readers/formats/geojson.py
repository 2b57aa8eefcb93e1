"""GeoJSON features with times, in a collection or one on each line, and Overland's lists of them."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import polars as pl

from mobsim.readers import columns
from mobsim.readers.base import File, NotARecording, Reader, Row, in_chunks
from mobsim.readers.json_stream import at, is_one_per_line, item_lines, list_at, records, starts_as
from mobsim.readers.names import file_person
from mobsim.settings.reading import Reading

_ROLES = ("time", "accuracy", "device", "mode", "purpose", "place_name", "user")
_TIME_LISTS = (("coordTimes",), ("coordinateProperties", "times"), ("times",), ("timestamps",))


class GeoJson(Reader):
    title = "GeoJSON"
    rank = 10
    position_unit = "feature"

    def recognises(self, name: PurePath, head: bytes) -> bool:
        return any(starts_as(head, opening, "features", "geometry") for opening in (b"{", b"["))

    def person(self, name: PurePath) -> PurePath:
        return file_person(name)

    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        if "Takeout" in file.name.parts[:-1] and starts_as(file.head, b"{", "google_maps_url", "Google Maps URL"):
            raise NotARecording(file, "saved places, not positions", "Give the location history instead.")
        return in_chunks(_rows(file, settings))


def _path(head: bytes) -> str:
    if starts_as(head, b"[", "geometry"):
        return "item"
    return next((f"{key}.item" for key in ("features", "locations") if starts_as(head, b"{", key)), "")


def _features(file: File) -> Iterator[tuple[int, Any]]:
    path = _path(file.head)
    if not path and is_one_per_line(file.head):
        return item_lines(file)
    return records(file, path, "geometry")


def _rows(file: File, settings: Reading) -> Iterator[Row]:
    keys: tuple[str, ...] | None = None
    for number, feature in _features(file):
        properties = found if isinstance(found := at(feature, "properties"), dict) else {}
        if keys != (keys := tuple(properties)):
            roles = columns.find(keys, settings)
            wanted = [keys[roles[role]] if role in roles else None for role in _ROLES]
        time, accuracy, device, mode, purpose, place_name, user = map(properties.get, wanted)
        for when, position in _positions(at(feature, "geometry"), properties, time):
            longitude, latitude = position[:2] if isinstance(position, list) and len(position) > 1 else (None, None)
            yield Row(
                number, when, latitude, longitude, accuracy, device or None, mode, purpose, place_name, None, user
            )


def _positions(geometry: Any, properties: dict[str, Any], time: Any) -> Iterator[tuple[Any, Any]]:
    """Each position with its time. Those of lines and collections have a list of times, of the same shape."""
    if at(geometry, "type") == "Point" and not isinstance(time, list):
        yield time, list_at(geometry, "coordinates")
        return
    times = list(_leaves(next(filter(None, (list_at(properties, *path) for path in _TIME_LISTS)), time)))
    positions = list(_corners(geometry)) or [None]
    yield from zip(times if len(times) == len(positions) else [None] * len(positions), positions, strict=True)


def _corners(geometry: Any) -> Iterator[Any]:
    kind, coordinates = at(geometry, "type"), list_at(geometry, "coordinates")
    if kind == "Point":
        yield coordinates
    elif kind in ("LineString", "MultiPoint"):
        yield from coordinates
    elif kind == "MultiLineString":
        yield from (corner for line in coordinates for corner in list_at(line))
    for part in list_at(geometry, "geometries"):
        yield from _corners(part)


def _leaves(nested: Any) -> Iterator[Any]:
    if isinstance(nested, list):
        for each in nested:
            yield from _leaves(each)
    else:
        yield nested
