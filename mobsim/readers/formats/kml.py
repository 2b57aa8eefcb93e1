"""KML tracks, and placemarks that have a time."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import PurePath

import polars as pl

from mobsim.readers import xml_stream
from mobsim.readers.base import File, Reader, Row, in_chunks, span_rows
from mobsim.readers.labels import known_mode
from mobsim.readers.xml_stream import Element
from mobsim.settings.reading import Reading


class Kml(Reader):
    title = "KML"
    position_unit = "line"

    def recognises(self, name: PurePath, head: bytes) -> bool:
        return xml_stream.has_root(head, "kml")

    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        return in_chunks(_rows(file))


def _rows(file: File) -> Iterator[Row]:
    times: deque[str | None] = deque()
    positions: deque[tuple[int, str | None]] = deque()
    periods: dict[Element, dict[str, str | None]] = defaultdict(dict)  # of the placemark, and the folders around it
    for name, element in xml_stream.elements(file, "when", "begin", "end", "coord", "Track", "Placemark"):
        if name == "coord":
            positions.append((element.sourceline, element.text))
        elif name in ("when", "begin", "end"):
            parent = element.getparent()
            if parent.tag.endswith("Track"):
                times.append(element.text)
            else:
                periods[parent.getparent()][name] = element.text
        elif name == "Placemark":
            own = periods.pop(element, None)
            inherited = (periods[folder] for folder in element.iterancestors() if folder in periods)
            yield from _placemark(element, own or next(inherited, {}), is_inherited=own is None)
        elif times:
            raise file.error(f"line {element.sourceline}", "a track has more times than positions. Export it again.")
        else:
            yield from (Row(line, None, *_position(text)) for line, text in positions)
            positions.clear()
        if times and positions:  # times and positions come in turn, or one list after the other
            line, text = positions.popleft()
            yield Row(line, times.popleft(), *_position(text))


def _position(text: str | None) -> tuple[str | None, str | None]:
    parts = (text or "").replace(",", " ").split()
    return (parts[1], parts[0]) if len(parts) > 1 else (None, None)


def _placemark(placemark: Element, period: dict[str, str | None], is_inherited: bool) -> Iterator[Row]:
    """A point or line with a time span of its own is a visit or journey. A folder's span gives only its start."""
    line, name = placemark.sourceline, placemark.findtext("{*}name")
    begin, end = period.get("when") or period.get("begin"), None if is_inherited else period.get("end")
    lines = placemark.iterfind(".//{*}LineString/{*}coordinates")
    corners = [_position(corner) for each in lines for corner in re.sub(r",\s+", ",", each.text or "").split()]
    if (point := placemark.findtext(".//{*}Point/{*}coordinates")) is not None:
        position = _position(point)
        if begin and end:
            yield from span_rows(Row(line, begin, *position, place_name=name, until=end, is_visit=True), position)
        else:
            yield Row(line, begin or end, *position)
    elif corners:
        mode, distance_m = known_mode(name), placemark.findtext(".//{*}Data[@name='Distance']/{*}value")
        journey = Row(line, begin, *corners[0], mode=mode, until=end, is_visit=False, distance_m=distance_m)
        yield from span_rows(journey, corners[-1])
        yield from (Row(line, None, *corner) for corner in corners[1:-1])  # to be counted: these have no time
