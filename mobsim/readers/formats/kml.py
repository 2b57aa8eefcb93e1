"""KML tracks, and placemarks that have a time."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import partial
from pathlib import PurePath
from typing import IO

import polars as pl

from mobsim.readers import xml_stream
from mobsim.readers.base import File, Reader, Row, in_chunks, span_rows
from mobsim.readers.labels import known_mode
from mobsim.readers.xml_stream import Element
from mobsim.settings.reading import Reading

_TRACK = re.compile(rb"(?s)(<(?:\w+:)?Track\b[^<>]*>)(.*?)(?=</(?:\w+:)?Track>)")
_VALUE = re.compile(rb"(<((?:\w+:)?(?:when|coord))(?:/>|>[^<>&\x00-\x08]*</\2>))")
_WHEN, _COORD = b"<when>garbled</when>", b"<coord>garbled garbled</coord>"  # they are reported as any bad value is


class Kml(Reader):
    title = "KML"
    position_unit = "line"

    def recognises(self, name: PurePath, head: bytes) -> bool:
        return xml_stream.has_root(head, "kml")

    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        parse, mend = partial(_rows, file), partial(_mended_track, file)
        return in_chunks(xml_stream.past_damage(file, "Placemark", "Document|Folder", parse, mend))


def _rows(file: File, raw: IO[bytes]) -> Iterator[Row]:
    times: deque[str | None] = deque()
    positions: deque[tuple[int, str | None]] = deque()
    periods: dict[Element, dict[str, str | None]] = defaultdict(dict)  # of the placemark, and the folders around it
    is_timed = False  # whether the current track has any time
    for name, element in xml_stream.elements_in(file, raw, ("when", "begin", "end", "coord", "Track", "Placemark")):
        if name == "coord":
            positions.append((element.sourceline, element.text))
        elif name in ("when", "begin", "end"):
            parent = element.getparent()
            if parent.tag.endswith("Track"):
                times.append(element.text)
                is_timed = True
            else:
                periods[parent.getparent()][name] = element.text
        elif name == "Placemark":
            own = periods.pop(element, None)
            inherited = (periods[folder] for folder in element.iterancestors() if folder in periods)
            yield from _placemark(element, own or next(inherited, {}), is_inherited=own is None)
        elif times or (positions and is_timed):
            problem = "a track's times and positions differ in number, so they cannot be paired. Export it again."
            raise file.error(f"line {element.sourceline}", problem)
        else:
            is_timed = False
            yield from (Row(line, None, *_position(text)) for line, text in positions)
            positions.clear()
        if times and positions:  # times and positions come in turn, or one list after the other
            line, text = positions.popleft()
            yield Row(line, times.popleft(), *_position(text))


def _mended_track(file: File, placemark: bytes, line: int) -> bytes | None:
    """A garbled placemark with stand-ins for the lost values of its tracks. None if it has no track.

    Times and positions are paired by their order. Where it is not certain how many were lost, the text stays as it is,
    and the file is refused.
    """

    def mended(track: re.Match[bytes]) -> bytes:
        parts = _VALUE.split(track[2])
        between, values, is_time = parts[::3], parts[1::3], [tag.endswith(b"when") for tag in parts[2::3]]
        broken = [i for i, text in enumerate(between) if text.strip() and not xml_stream.is_well_formed(text)]
        more_times = 2 * sum(is_time) - len(values)
        is_one_stretch = len(broken) == 1 and is_time[max(0, broken[0] - 1) : broken[0] + 1] != [True, False]
        if abs(more_times) != len(broken) and not is_one_stretch:
            return track[0]
        for i in broken:
            stand_ins = (_COORD if more_times > 0 else _WHEN) * (abs(more_times) // len(broken))
            before, own, after = between[i].rpartition(between[i].strip())
            between[i] = before + stand_ins + b"\n" * own.count(b"\n") + after
            if not stand_ins:
                file.skip(line, "a part of the track is garbled")
        return track[1] + b"".join(text + value for text, value in zip(between, [*values, b""], strict=True))

    return _TRACK.sub(mended, placemark) if b"Track" in placemark else None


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
