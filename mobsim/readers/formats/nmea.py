"""NMEA 0183 sentences, as receivers and data loggers write them."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from pathlib import PurePath
from types import ModuleType
from typing import Any, NamedTuple

import polars as pl

from mobsim.readers.base import File, Reader, Row, in_chunks, lines
from mobsim.settings.reading import Reading

# Apps put their own text around a sentence, and some loggers write no checksum.
_SENTENCE = re.compile(r"\$((?!P)[A-Z]{2}(RMC|GGA|GLL|ZDA),[^*$\r\n]*)(\*[0-9A-Fa-f]{0,2})?")
_END = re.compile(r",.*\*[0-9A-Fa-f]{2}\s*$")
_RMC_DATE = 9
_HALF_DAY = timedelta(hours=12)


class _Fields(NamedTuple):
    """How many values a kind of sentence has at least, and where some of them are."""

    least: int
    clock: int
    status: int = 0
    latitude: int = 0


_FIELDS = {"RMC": _Fields(11, 1, 2, 3), "GGA": _Fields(8, 1, 6, 2), "GLL": _Fields(7, 5, 6, 1), "ZDA": _Fields(5, 1)}


class _Sentence(NamedTuple):
    line: int
    clock: time
    moment: datetime | None  # only RMC and ZDA have a date
    position: tuple[Any, Any] | None  # ZDA has none; both are None if the receiver has no fix


class Nmea(Reader):
    title = "NMEA"
    rank = 50
    position_unit = "line"

    def recognises(self, name: PurePath, head: bytes) -> bool:
        return bool(re.search(rb"\$[A-Z]{2}(RMC|GGA|GLL),[\d.]*,", head))

    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        return in_chunks(_rows(file))


def _rows(file: File) -> Iterator[Row]:
    """One row for each instant. A sentence with no date is within half a day of the last that had one, or the next."""
    dated: datetime | None = None
    waiting: list[_Sentence] = []
    last = None
    for sentence in _sentences(file):
        waiting.append(sentence)
        if dated := sentence.moment or dated:
            for line, clock, _, position in waiting:
                moment = datetime.combine(dated, clock, UTC)
                moment += timedelta(days=(dated - moment + _HALF_DAY).days)
                if position and (moment, position[0] is None) != last:
                    last = moment, position[0] is None
                    yield Row(line, moment.timestamp(), *position)
            dated = moment
            waiting.clear()
    yield from (Row(each.line, None, *each.position) for each in waiting if each.position)


def _sentences(file: File) -> Iterator[_Sentence]:
    import pynmeagps  # its own reader makes an object of each sentence, which is several times as slow

    has_checksums = False
    for number, line in lines(file):
        if "$" not in line and number > 1 and _END.search(line):  # a log may begin in the middle of a sentence
            file.skip(number, "the start of the sentence is missing")
        for body, kind, checksum in _SENTENCE.findall(line):
            has_checksums |= bool(checksum)
            try:
                if has_checksums and checksum.upper() != f"*{pynmeagps.calc_checksum(body)}":
                    raise ValueError
                if sentence := _sentence(number, kind, body.split(","), pynmeagps):
                    yield sentence
            except (ValueError, TypeError, IndexError):
                file.skip(number, "the sentence is cut short or garbled")


def _sentence(line: int, kind: str, values: list[str], nmea: ModuleType) -> _Sentence | None:
    """None for a sentence with no time, from a receiver that has just started."""
    at = _FIELDS[kind]
    if len(values) < at.least:
        raise ValueError
    if not values[at.clock]:
        return None
    clock = nmea.time2utc(values[at.clock])
    if not isinstance(clock, time):
        raise ValueError
    if kind == "ZDA":
        day = values[4] and date(*map(int, values[4:1:-1]))
        return _Sentence(line, clock, datetime.combine(day, clock, UTC) if day else None, None)
    status = values[at.status]
    # A receiver with no fix may still be on the date that it was built with.
    if not (int(status or 0) if kind == "GGA" else status == "A") or not values[at.latitude]:
        return _Sentence(line, clock, None, (None, None))
    latitude, longitude = (
        float(nmea.dmm2ddd(text if "." in text else f"{text}.")) * (-1 if side in ("S", "W") else 1)
        for text, side in (values[first : first + 2] for first in (at.latitude, at.latitude + 2))
    )
    day = nmea.date2utc(values[_RMC_DATE]) if kind == "RMC" and values[_RMC_DATE] else ""
    return _Sentence(line, clock, datetime.combine(day, clock, UTC) if day else None, (latitude, longitude))
