"""What a reader plug-in implements, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import polars as pl

from mobsim.readers.names import folder_person
from mobsim.settings.reading import Reading
from mobsim.support.errors import InputError

HEAD_BYTES = 65_536
MAX_LINE_BYTES = 1_000_000
LINE_TOO_LONG = f"longer than {MAX_LINE_BYTES:,} bytes, so this is no list of fixes."
_CHUNK_ROWS = 10_000


class NotARecording(InputError):
    """The file is sound but holds no fixes. Found in a folder or archive, it is skipped."""

    def __init__(self, file: "File", cause: str, remedy: str) -> None:
        super().__init__(f"{file.name}: {cause}. {remedy}")
        self.cause = cause


class UnreadPositions(NotARecording):
    """The file has positions that cannot be made fixes. Skipping it could lose a person, so it is refused."""


@dataclass(frozen=True)
class File:
    """`path` holds the bytes, unpacked. `name` is what the user knows, such as `export.zip/2024/may.gpx`."""

    path: Path
    name: PurePath
    head: bytes

    def error(self, place: str | None, problem: str) -> InputError:
        return InputError(f"{self.name}{f', {place}' if place else ''}: {problem}")


class Reader(ABC):
    """One format. Register a subclass in the entry-point group `mobsim.readers`."""

    title: str
    rank = 0
    """Readers are asked in rising rank, so one that accepts nearly anything ranks high."""
    position_unit = "record"
    """What the `position` of a row counts, for messages."""
    implies_utc = False
    """Whether the format says that times with no zone are in UTC."""

    @abstractmethod
    def recognises(self, name: PurePath, head: bytes) -> bool:
        """Whether a file that starts with `head`, up to `HEAD_BYTES`, is in this format."""

    @abstractmethod
    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        """The file in chunks, with columns named as the fields of `Row`. Those with a default are optional.

        Values may be text as the file spells it: parsing and checking them is shared by all readers.
        """

    def person(self, name: PurePath) -> PurePath:
        """The file or folder whose name is the person's, for rows that do not say."""
        return folder_person(name)


class Row(NamedTuple):
    """A fix. With `until` it is no fix, but labels for all the person's fixes from `tracked_at` until then."""

    position: int
    tracked_at: Any
    latitude: Any
    longitude: Any
    accuracy_m: Any = None
    device: Any = None
    mode: Any = None
    purpose: Any = None
    place_name: Any = None
    until: Any = None
    user_id: Any = None


def in_chunks(rows: Iterable[Row]) -> Iterator[pl.DataFrame]:
    """What `Reader.read` yields, from single rows."""
    remaining = iter(rows)
    while chunk := list(islice(remaining, _CHUNK_ROWS)):
        yield pl.DataFrame(
            _column(name, values)
            for name, values in zip(Row._fields, zip(*chunk, strict=True), strict=True)
            if name not in Row._field_defaults or values.count(None) < len(values)
        )


def _column(name: str, values: tuple[Any, ...]) -> pl.Series:
    kinds = set(map(type, values)) - {type(None)}
    try:
        if kinds in ({str}, {float}, {int}):
            return pl.Series(name, values, {str: pl.String, float: pl.Float64, int: pl.Int64}[kinds.pop()])
    except (OverflowError, TypeError, UnicodeError):
        pass  # an integer too large, or half a character
    return pl.Series(name, [None if v is None else str(v).encode(errors="replace").decode() for v in values], pl.String)


def lines(file: File) -> Iterator[tuple[int, str]]:
    """The lines of a text file that are not blank, with their numbers."""
    with file.path.open(encoding="utf-8-sig", errors="replace") as stream:
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_BYTES + 1), ""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise file.error(f"line {number}", LINE_TOO_LONG)
            if not line.isspace():
                yield number, line
