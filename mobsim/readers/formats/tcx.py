"""Garmin's Training Center XML."""

from collections.abc import Iterator
from pathlib import PurePath

import polars as pl

from mobsim.readers import xml_stream
from mobsim.readers.base import File, NotARecording, Reader, Row, in_chunks
from mobsim.readers.labels import known_mode
from mobsim.settings.reading import Reading


class Tcx(Reader):
    title = "TCX"
    position_unit = "line"
    implies_utc = True

    def recognises(self, name: PurePath, head: bytes) -> bool:
        return xml_stream.has_root(head, "TrainingCenterDatabase")

    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        return in_chunks(_points(file))


def _points(file: File) -> Iterator[Row]:
    track = mode = None
    is_course, has_activity = False, False
    for point in xml_stream.points(file, "Trackpoint", "Track"):
        if point.getparent() is not track:
            track = point.getparent()
            is_course = next(point.iterancestors("{*}Course"), None) is not None
            mode = next((known_mode(each.get("Sport")) for each in point.iterancestors("{*}Activity")), None)
        if not is_course:  # whose times are made up
            has_activity = True
            parts = point.iter("{*}Time", "{*}LatitudeDegrees", "{*}LongitudeDegrees")
            get = {part.tag.rpartition("}")[2]: part.text for part in parts}.get
            yield Row(point.sourceline, get("Time"), get("LatitudeDegrees"), get("LongitudeDegrees"), mode=mode)
    if is_course and not has_activity:
        raise NotARecording(file, "a planned course", "Give the activity that was recorded instead.")
