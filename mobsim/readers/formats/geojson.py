"""GeoJSON features with times, and Overland's lists of them."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePath
from typing import Any

import polars as pl

from mobsim.readers import columns
from mobsim.readers.base import File, NotARecording, Reader, Row, in_chunks
from mobsim.readers.json_stream import at, items, listed, starts_as
from mobsim.readers.names import file_person
from mobsim.settings.reading import Reading

_ROLES = ("time", "accuracy", "device", "mode", "purpose", "place_name", "user")
_TIME_LISTS = (("coordTimes",), ("coordinateProperties", "times"), ("times",), ("timestamps",))
_find = lru_cache(maxsize=64)(columns.find)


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


def _rows(file: File, settings: Reading) -> Iterator[Row]:
    keys: tuple[str, ...] | None = None
    for number, feature in items(file, _path(file.head)):
        properties = found if isinstance(found := at(feature, "properties"), dict) else {}
        if keys != (keys := tuple(properties)):
            roles = _find(keys, settings)
            wanted = [keys[roles[role]] if role in roles else None for role in _ROLES]
        time, accuracy, device, mode, purpose, place_name, user = map(properties.get, wanted)
        for when, position in _positions(at(feature, "geometry"), properties, time):
            longitude, latitude = position[:2] if isinstance(position, list) and len(position) > 1 else (None, None)
            yield Row(
                number, when, latitude, longitude, accuracy, device or None, mode, purpose, place_name, None, user
            )


def _positions(geometry: Any, properties: dict[str, Any], time: Any) -> Iterator[tuple[Any, Any]]:
    """A line has a time for each position, in a list of the same shape."""
    kind, coordinates = at(geometry, "type"), listed(geometry, "coordinates")
    if kind not in ("LineString", "MultiPoint", "MultiLineString"):
        yield time, coordinates if kind == "Point" else None
        return
    times = next(
        filter(None, (listed(properties, *path) for path in _TIME_LISTS)), time if isinstance(time, list) else []
    )
    if kind == "MultiLineString":
        coordinates, times = ([each for line in lines for each in listed(line)] for lines in (coordinates, times))
    yield from zip(times if len(times) == len(coordinates) else [None] * len(coordinates), coordinates, strict=True)
