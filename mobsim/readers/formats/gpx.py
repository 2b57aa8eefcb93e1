"""GPX 1.0 and 1.1."""

from collections.abc import Iterator
from pathlib import PurePath

import polars as pl

from mobsim.readers import xml_stream
from mobsim.readers.base import File, Reader, Row, in_chunks
from mobsim.readers.labels import known_mode
from mobsim.settings.reading import Reading


class Gpx(Reader):
    title = "GPX"
    position_unit = "line"
    implies_utc = True

    def recognises(self, name: PurePath, head: bytes) -> bool:
        return xml_stream.has_root(head, "gpx")

    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        has_track = False
        for chunk in in_chunks(_rows(xml_stream.points(file, "trkpt", "trkseg"))):
            has_track = True
            yield chunk
        if not has_track:  # beside a track, a waypoint's time is only when it was saved
            yield from in_chunks(_rows(point for _, point in xml_stream.elements(file, "wpt", "rtept")))


def _rows(points: Iterator[xml_stream.Element]) -> Iterator[Row]:
    segment = mode = None
    for point in points:
        if (parent := point.getparent()) is not segment:
            segment, track = parent, None if parent is None else parent.getparent()
            mode = None if track is None else known_mode(track.findtext("{*}type"))
        time = accuracy = None
        for child in point.iter("{*}time", "{*}accuracy"):
            if child.tag.endswith("accuracy"):
                accuracy = child.text
            elif time is None:
                time = child.text
        yield Row(point.sourceline, time, point.get("lat"), point.get("lon"), accuracy, None, mode)
