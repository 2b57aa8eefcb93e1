"""NMEA 0183 sentences, as receivers and data loggers write them."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from pathlib import PurePath
from typing import Any, NamedTuple

import polars as pl

from mobsim.readers.base import File, Reader, Row, in_chunks, lines
from mobsim.settings.reading import Reading

# Apps put their own text around a sentence, and some loggers write no checksum.
_SENTENCE = re.compile(r"\$(?!P)[A-Z]{2}(?P<kind>RMC|GGA|GLL|ZDA),[^*$\r\n]*(?P<checksum>\*[0-9A-Fa-f]{0,2})?")
_FEWEST_COMMAS = {"RMC": 10, "GGA": 7, "GLL": 6, "ZDA": 4}  # up to the last field that is used
_HALF_DAY = timedelta(hours=12)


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
    from pynmeagps import NMEAMessageError, NMEAParseError, NMEAReader, NMEATypeError

    has_checksums = False
    for number, line in lines(file):
        for found in _SENTENCE.finditer(line):
            text, checksum = found[0], found["checksum"]
            has_checksums |= bool(checksum)
            try:
                is_whole = text.count(",") >= _FEWEST_COMMAS[found["kind"]] and bool(checksum) == has_checksums
                message = NMEAReader.parse(text if checksum else f"{text}*00", validate=int(bool(checksum)))
                if not is_whole or message is None:
                    file.skip(number, "the sentence is cut short")
                elif isinstance(message.time, time):  # a receiver that has just started knows none
                    yield _sentence(number, found["kind"], message)
            except (NMEAMessageError, NMEAParseError, NMEATypeError, ValueError, TypeError, AttributeError):
                file.skip(number, "the sentence is cut short or garbled")


def _sentence(line: int, kind: str, message: Any) -> _Sentence:
    clock = message.time
    if kind == "ZDA":
        day = message.year and datetime(message.year, message.month, message.day)
        return _Sentence(line, clock, datetime.combine(day, clock, UTC) if day else None, None)
    has_fix = bool(message.quality) if kind == "GGA" else message.status == "A"
    # A receiver with no fix may still be on the date that it was built with.
    moment = datetime.combine(message.date, clock, UTC) if kind == "RMC" and has_fix and message.date else None
    return _Sentence(line, clock, moment, (message.lat, message.lon) if has_fix else (None, None))
