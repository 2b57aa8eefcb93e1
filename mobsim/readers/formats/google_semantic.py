"""Google's Semantic Location History: visits and the segments between them, one file a month."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import polars as pl

from mobsim.readers.base import File, Reader, Row, span_rows
from mobsim.readers.formats.google_records import in_degrees, time_of
from mobsim.readers.json_stream import at, list_at, records, starts_as
from mobsim.readers.names import google_person
from mobsim.settings.reading import Reading


class GoogleSemantic(Reader):
    title = "Google Semantic History"
    implies_utc = True

    def recognises(self, name: PurePath, head: bytes) -> bool:
        return starts_as(head, b"{", "timelineObjects")

    def person(self, name: PurePath) -> PurePath:
        is_in_year = name.parent.name.isdigit() and name.name.startswith(f"{name.parent.name}_")  # 2013/2013_MAY.json
        return google_person(name.parent if is_in_year else name)

    def recorder(self, name: PurePath) -> PurePath:
        return self.person(name) if re.match(r"\d{4}_", name.name) else name

    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        items = records(file, "timelineObjects.item", "placeVisit", "activitySegment")
        return in_degrees(row for number, item in items for row in _rows(number, item))


def _position(location: Any) -> tuple[Any, Any]:
    return at(location, "latitudeE7"), at(location, "longitudeE7")


def _rows(number: int, item: Any) -> Iterator[Row]:
    visit = at(item, "placeVisit")
    span = visit or at(item, "activitySegment")
    if not span:
        return
    start, end = (time_of(at(span, "duration"), key) for key in ("startTimestamp", "endTimestamp"))
    if visit:
        place = at(visit, "location")
        first = last = _position(place)
        if first[0] is None:
            first = last = at(visit, "centerLatE7"), at(visit, "centerLngE7")
        stated = {"purpose": at(place, "semanticType"), "place_name": at(place, "name"), "is_visit": True}
    else:
        first, last = _position(at(span, "startLocation")), _position(at(span, "endLocation"))
        distance_m = at(span, "distance") or at(span, "waypointPath", "distanceMeters")
        likeliest = span if at(span, "activityType") else next(iter(list_at(span, "activities")), None)
        stated = {"mode": at(likeliest, "activityType"), "is_visit": False, "distance_m": distance_m}
    yield from span_rows(Row(number, start, *first, until=end, **stated), last)
    for point in list_at(span, "simplifiedRawPath", "points"):
        yield Row(number, time_of(point), at(point, "latE7"), at(point, "lngE7"), at(point, "accuracyMeters"))
    for waypoint in list_at(span, "waypointPath", "waypoints"):
        yield Row(number, None, at(waypoint, "latE7"), at(waypoint, "lngE7"))  # to be counted: these have no time
