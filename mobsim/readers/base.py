"""What a reader plug-in implements, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple

import polars as pl

from mobsim.readers.damage import Damage, Fault
from mobsim.readers.names import folder_person
from mobsim.settings.reading import Reading
from mobsim.support.errors import InputError
from mobsim.support.memory import without_cycle_search

HEAD_BYTES = 65_536
MAX_LINE_BYTES = 1_000_000
LINE_TOO_LONG = f"longer than {MAX_LINE_BYTES:,} bytes, so this is no list of fixes."
CUT_SHORT = "the file is cut short"
_CHUNK_ROWS = 10_000
_ZEROS = bytes(4)  # more than any character of UTF-16 or UTF-32 ends in
_TYPES = {str: pl.String, float: pl.Float64, int: pl.Int64, bool: pl.Boolean}


class NotARecording(InputError):
    """The file is sound but holds no fixes. Found in a folder or archive, it is skipped."""

    def __init__(self, file: "File", cause: str, remedy: str) -> None:
        super().__init__(f"{file.name}: {cause}. {remedy}")
        self.cause = cause


class UnreadPositions(NotARecording):
    """The file has positions that cannot be made fixes. Skipping it could lose a person, so it is refused."""


@dataclass
class File:
    """A file that is being read.

    Attributes:
        path: Where its bytes are, unpacked.
        name: What the user knows it as, such as `export.zip/2024/may.gpx`.
        head: Its first bytes, up to `HEAD_BYTES`.
        damage: The rows skipped so far.
        share_read: How far its reader has come, from 0 to 1, if the reader says so.
    """

    path: Path
    name: PurePath
    head: bytes
    damage: Damage = field(default_factory=Damage)
    share_read: float = 0

    def error(self, place: str | None, problem: str) -> InputError:
        """The refusal of the whole file, for a `problem` at a `place` such as `line 3`."""
        return InputError(f"{self.name}{f', {place}' if place else ''}: {problem}")

    def skip(self, position: int, cause: str, remedy: str = "Correct or delete it.", unit: str = "line") -> None:
        """Reports the damaged record at a `position`, which counts `unit`s. The reader then goes on."""
        self.damage.add(Fault(position, f"{unit} {position}", cause, remedy))

    def cut_short(self, position: int, unit: str = "line") -> None:
        """Reports that the file ends in the middle of the record at a `position`."""
        if not any(fault.cause == CUT_SHORT for fault in self.damage.examples):  # by an earlier pass
            self.skip(position, CUT_SHORT, "Export or copy it again.", unit)


class WatchedStream:
    """Notes how far a parser has read a file. An error after the end means that the file is cut short.

    A logger that lost power leaves zeros where the rest of its file would be. They end the file too.
    """

    def __init__(self, file: File, stream: IO[bytes]) -> None:
        self.has_ended = False
        self._file, self._stream, self._size = file, stream, max(1, file.path.stat().st_size)

    def read(self, size: int) -> bytes:
        block = self._stream.read(size)
        if block.endswith(_ZEROS):
            resume = self._stream.tell()
            if any(rest.strip(b"\0") for rest in iter(partial(self._stream.read, HEAD_BYTES), b"")):
                self._stream.seek(resume)
            else:
                block = block.rstrip(b"\0")
        self.has_ended = bool(size) and not block
        self._file.share_read = self._stream.tell() / self._size
        return block


class Reader(ABC):
    """One format. Register a subclass in the entry-point group `mobsim.readers`."""

    title: str
    rank = 0
    """Readers are asked in rising rank, so one that accepts nearly anything ranks high."""
    position_unit = "record"
    """What the `position` of a row counts, for messages."""
    implies_utc = False
    """Whether the format says that times with no zone are in UTC."""
    has_one_owner = False
    """Whether the format says that all the devices in a file are one person's."""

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

    def recorder(self, name: PurePath) -> PurePath:
        """The file, or the folder if the format says that all in it is one person's and need not be compared."""
        return name


class Row(NamedTuple):
    """A fix at a `position` in its file, such as a line.

    With `until` it is a span: its labels apply to all the person's fixes from `tracked_at` until then, and it needs no
    coordinates. `is_visit` then says that the person stayed (True) or travelled `distance_m` (False) all that time.
    """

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
    is_visit: bool | None = None
    distance_m: Any = None


def span_rows(span: Row, end: tuple[Any, Any]) -> Iterator[Row]:
    """A visit or journey from where it starts, and the fix at its `end`, which is a latitude and a longitude."""
    if span.tracked_at and span.until:
        yield span
    else:
        yield Row(span.position, span.tracked_at, span.latitude, span.longitude)
    yield Row(span.position, span.until, *end)


def in_chunks(rows: Iterable[Row]) -> Iterator[pl.DataFrame]:
    """Gather single rows into the tables that `Reader.read` yields."""
    remaining = iter(rows)
    while True:
        with without_cycle_search():
            columns = list(zip(*islice(remaining, _CHUNK_ROWS), strict=True))
        if not columns:
            return
        yield pl.DataFrame(
            _column(name, values)
            for name, values in zip(Row._fields, columns, strict=True)
            if name not in Row._field_defaults or values[0] is not None or values.count(None) < len(values)
        )


def _column(name: str, values: tuple[Any, ...]) -> pl.Series:
    kinds = set(map(type, values)) - {type(None)}
    try:
        if kinds in ({str}, {float}, {int}) or name == "is_visit":
            return pl.Series(name, values, _TYPES[kinds.pop()])
    except (OverflowError, TypeError, UnicodeError):
        pass  # an integer too large, or half a character
    return pl.Series(name, [None if v is None else str(v).encode(errors="replace").decode() for v in values], pl.String)


def lines(file: File) -> Iterator[tuple[int, str]]:
    """The lines of a text file that are not blank, with their numbers."""
    with file.path.open(encoding="utf-8-sig", errors="replace") as stream:
        size, done = file.path.stat().st_size, 0
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_BYTES + 1), ""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise file.error(f"line {number}", LINE_TOO_LONG)
            done += len(line)
            file.share_read = done / size
            if not line.isspace():
                yield number, line
