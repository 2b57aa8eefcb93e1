"""GeoLife: `Data/NNN/Trajectory/*.plt`, and the modes in `Data/NNN/labels.txt`."""

import re
from collections.abc import Iterator
from pathlib import PurePath

import polars as pl

from mobsim.readers.base import File, Reader, Row, in_chunks, lines
from mobsim.readers.names import folder_person
from mobsim.settings.reading import Reading

_HEADER_LINES = 6
_LABELS = re.compile(rb"(\xef\xbb\xbf)?Start Time\tEnd Time\tTransportation Mode", re.I)


class GeoLife(Reader):
    title = "GeoLife"
    position_unit = "line"
    implies_utc = True

    def recognises(self, name: PurePath, head: bytes) -> bool:
        return bool(_LABELS.match(head) or re.match(rb"(\xef\xbb\xbf)?Geolife trajectory\s+WGS 84", head, re.I))

    def person(self, name: PurePath) -> PurePath:
        folder = folder_person(name)
        return folder.parent if folder.name.lower() == "trajectory" else folder

    def recorder(self, name: PurePath) -> PurePath:
        return self.person(name)

    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        return in_chunks(_labels(file) if _LABELS.match(file.head) else _fixes(file))


def _records(file: File, header_lines: int, separator: str, width: int) -> Iterator[tuple[int, list[str]]]:
    for number, line in lines(file):
        if number > header_lines:
            values = line.strip().split(separator)
            if len(values) != width:
                file.skip(number, f"cut short or garbled: {len(values)} values, not {width}")
            else:
                yield number, values


def _fixes(file: File) -> Iterator[Row]:
    for number, (latitude, longitude, _, _, _, date, time) in _records(file, _HEADER_LINES, ",", 7):
        if time[-6:-5] + time[-3:-2] == "::":
            yield Row(number, f"{date} {time}", latitude, longitude)
        else:
            file.skip(number, f"time {time[:60]!r} is cut short")


def _labels(file: File) -> Iterator[Row]:
    for number, (start, end, mode) in _records(file, 1, "\t", 3):
        yield Row(number, start, None, None, mode=mode, until=end)
