"""KML tracks, and placemarks that have a time."""

from collections import deque
from collections.abc import Iterator
from pathlib import PurePath

import polars as pl

from mobsim.readers import xml_stream
from mobsim.readers.base import File, Reader, Row, in_chunks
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
    stamp = None
    for name, element in xml_stream.elements(file, "when", "coord", "Track", "Placemark"):
        if name == "coord":
            positions.append((element.sourceline, element.text))
        elif name == "when":
            parent = element.getparent()
            if parent.tag.endswith("Track"):
                times.append(element.text)
            elif parent.getparent() is not None and parent.getparent().tag.endswith("Placemark"):
                stamp = element.text
        elif name == "Placemark":
            yield from _placemark(element, stamp)
            stamp = None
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


def _placemark(placemark: Element, stamp: str | None) -> Iterator[Row]:
    line = placemark.sourceline
    begin, end = (placemark.findtext(f"{{*}}TimeSpan/{{*}}{edge}") for edge in ("begin", "end"))
    name = placemark.findtext("{*}name")
    if (point := placemark.findtext(".//{*}Point/{*}coordinates")) is not None:
        if begin and end:
            yield from (Row(line, time, *_position(point), place_name=name) for time in (begin, end))
        else:
            yield Row(line, stamp or begin or end, *_position(point))
    elif corners := placemark.findtext(".//{*}LineString/{*}coordinates", "").split():
        times = {0: begin, len(corners) - 1: end}  # only the ends of a line have a time
        for index, corner in enumerate(corners):
            yield Row(line, times.get(index), *_position(corner), mode=known_mode(name))
