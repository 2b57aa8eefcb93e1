"""CSV and TSV, as loggers, scripts and spreadsheets write them."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.model.tables import FORMULA_START
from mobsim.readers import columns
from mobsim.readers.base import HEAD_BYTES, LINE_TOO_LONG, MAX_LINE_BYTES, File, NotARecording, Reader
from mobsim.readers.damage import MOST_EXAMPLES, is_tolerated
from mobsim.readers.names import file_person
from mobsim.settings.reading import Reading
from mobsim.support.errors import InputError

_TITLE_LINES = 100
_COMPARED_LINES = 200
_BLOCK_CHARACTERS = 16_000_000
_ROW = re.compile(rb'\d"?(?:[;\t|] ?|,|, (?=-?\d+\.))"?-?\d|\d\.\d+ -?\d+\.\d|POINT ?\(|(?i:longitude)')
_TOTAL_ROW = re.compile(rb'(?i)(?<=\n)[,;\t"]*totals?[,;\t"][^\n:]*\s*\Z')
_DATA = re.compile(rb'^"?-?\d|^[^#\s]+[,;\t|]"?-?\d')  # as no remark or footer begins
_LOST_DIGITS = 3  # a value may lack fewer, as zeros at its end are left out
_STRAY_ROWS = 3
_ONE_LINE_ROLES = ("user", "time", "latitude", "longitude", "accuracy")
_TEXT_ROLES = ("user", "device", "mode", "purpose", "place_name")


class _Header(NamedTuple):
    names: list[str]
    separator: str
    line: int
    end: int


class Csv(Reader):
    title = "CSV"
    rank = 100
    position_unit = "line"

    def recognises(self, name: PurePath, head: bytes) -> bool:
        is_markup = re.match(rb'(\xef\xbb\xbf)?\s*(<[?!a-zA-Z]|\{\s*["}]|\[\s*[\]\[{"\d])', head)
        suffixes = set(map(str.lower, name.suffixes))
        if is_markup or not head.strip() or (b"\0" in head[:1000] and not suffixes & {".csv", ".tsv", ".txt"}):
            return False
        return bool(suffixes & {".csv", ".tsv"} or _ROW.search(head.replace(b"\0", b"")))

    def person(self, name: PurePath) -> PurePath:
        return file_person(name)

    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        blocks = _blocks(file, settings.encoding)
        first = next(blocks, b"")
        if b"\0" in first[:16]:
            raise _not_text(file, settings.encoding)
        header = _header(file, first, settings)
        layout = columns.TableLayout(file, header.names, settings)
        line = header.line + 1
        for block in chain([first[header.end :]], blocks):
            table, damaged = _table(file, block, header, layout, line)
            rows = layout.rows(_unescaped(table, block), line)
            line += len(table)
            is_header = table["time"] == header.names[layout.positions["time"]]  # files joined end to end
            if damaged or is_header.any() or table["time"].has_nulls():
                is_blank = table.select(pl.all_horizontal(pl.all().str.strip_chars().fill_null("") == "")).to_series()
                rows = rows.filter(~(is_header.fill_null(False) | is_blank).scatter(damaged, True))
            yield rows


def _not_text(file: File, encoding: str) -> InputError:
    remedy = "Save it as UTF-8, or name its encoding, as in --set reading.encoding=utf-16."
    return file.error(None, f"this is not text in {encoding}. {remedy}")


def _blocks(file: File, encoding: str) -> Iterator[bytes]:
    """The file in UTF-8, cut between rows."""
    rest, line = b"", 1
    file_size = file.path.stat().st_size
    size = min(_BLOCK_CHARACTERS, file_size + 1)
    with file.path.open("rb") as raw, io.TextIOWrapper(raw, encoding, errors="replace") as stream:
        while True:
            try:
                piece = stream.read(size)
            except UnicodeError:
                raise _not_text(file, encoding) from None
            block = rest + piece.encode(errors="replace")
            file.share_read = raw.tell() / max(1, file_size)
            for start in range(0, len(block) - MAX_LINE_BYTES, MAX_LINE_BYTES // 2):
                if block.find(b"\n", start, start + MAX_LINE_BYTES) < 0:
                    place = "line {}".format(line + block.count(b"\n", 0, start))
                    raise file.error(place, LINE_TOO_LONG)
            if len(piece) < size:
                total = _TOTAL_ROW.search(block, max(0, len(block) - 1000))
                yield block[: total.start()] if total else block
                return
            end = _last_row_end(block)
            if len(block) - end > MAX_LINE_BYTES:  # a quotation mark is never closed
                end = block.rfind(b"\n") + 1
            yield block[:end]
            rest, line = block[end:], line + int(np.count_nonzero(np.frombuffer(block, np.uint8, end) == ord("\n")))


def _last_row_end(block: bytes) -> int:
    """Just after the last line break that is outside quotes."""
    end = block.rfind(b"\n")
    quotes = block.count(b'"', 0, end) if b'"' in block else 0
    while quotes % 2 and end >= 0:
        previous = block.rfind(b"\n", 0, end)
        quotes -= block.count(b'"', previous + 1, end)
        end = previous
    return end + 1


def _header(file: File, start: bytes, settings: Reading) -> _Header:
    """The first line that names a position and a time, or else the one that comes closest."""

    def score(header: _Header) -> int:
        roles = columns.find(tuple(header.names), settings)
        return len(roles.keys() & {"time", "latitude", "longitude"}) + 2 * ("geometry" in roles)

    closest = []
    for separators in (",;\t|", " "):  # spaces last, or a title could pass for the header
        for header in _split_lines(start, separators):
            if score(header) >= 3:
                return header
            closest += [header] * (header.separator != " ")
    if not closest:
        raise NotARecording(file, "no table with a header", "Its first row must name the time, latitude and longitude.")
    return max(closest, key=score)


def _split_lines(start: bytes, separators: str) -> Iterator[_Header]:
    end = 0
    for number, line in enumerate(start[:MAX_LINE_BYTES].split(b"\n", _TITLE_LINES)[:_TITLE_LINES], 1):
        end += len(line) + 1
        text = line[:HEAD_BYTES].decode("utf-8-sig", "replace").replace("\0", "")
        for separator in filter(text.__contains__, separators):
            names = next(csv.reader([text], delimiter=separator, skipinitialspace=separator != " "))
            yield _Header(names, separator, number, end)


def _table(
    file: File, block: bytes, header: _Header, layout: columns.TableLayout, line: int
) -> tuple[pl.DataFrame, list[int]]:
    """The wanted columns as text, named for their roles, and the indices of the rows that are reported as damaged."""
    width, separator = len(header.names), header.separator
    if f'{separator} "'.encode() in block[:HEAD_BYTES]:
        block = block.replace(f'{separator} "'.encode(), f'{separator}"'.encode())
    if b"\0" in block:  # some loggers pad their values with it
        block = block.replace(b"\0", b"")
    table = _cells(block, header, layout)
    if table is None:
        lines = block.split(b"\n")
        sound = re.compile(rb'(?:(?:"(?:[^"]|"")*"|[^"%b]*)(?:[%b]|$))*' % (separator.encode(), separator.encode()))
        for index, text in enumerate(lines):
            if b'"' in text and not sound.fullmatch(text):
                file.skip(line + index, "a quotation mark is out of place or never closed")
                lines[index] = b""
        block = b"\n".join(lines)
        if (table := _cells(block, header, layout)) is None:
            raise file.error(f"line {line} or later", "a quotation mark is out of place. Correct it.")
    damaged, surplus = [], table[str(width)]
    if surplus.null_count() < len(table):
        damaged = (surplus.str.strip_chars() != "").arg_true().to_list()
        remedy = f"Quote values that contain {separator!r}, as decimals may."
        for index in damaged[:MOST_EXAMPLES]:
            file.skip(line + index, f"more values than the header's {width}", remedy)
        file.damage.rows += len(damaged[MOST_EXAMPLES:])
    if len(table) and _is_cut_short(block, header, layout):
        file.cut_short(line + len(table) - 1)
        damaged.append(len(table) - 1)
    for index in _short_rows(block, table, header, layout):
        if index not in damaged:
            file.skip(line + index, f"fewer values than the header's {width}")
            damaged.append(index)
    return pl.DataFrame([table[str(index)].alias(role) for role, index in layout.positions.items()]), damaged


def _cells(block: bytes, header: _Header, layout: columns.TableLayout) -> pl.DataFrame | None:
    """The wanted columns and those that show a row's length, by number. None if quotation marks do not pair up."""
    width = len(header.names)
    try:
        table = pl.read_csv(
            header.separator.join(map(str, range(width + 1))).encode() + b"\n" + block,
            separator=header.separator,
            columns=[str(index) for index in sorted({*layout.positions.values(), _last_needed(layout) + 1, width})],
            infer_schema=False,
            truncate_ragged_lines=True,
            encoding="utf8-lossy",
        )
    except pl.exceptions.PolarsError:
        return None
    one_line = (table[str(index)] for role, index in layout.positions.items() if role in _ONE_LINE_ROLES)
    swallows_rows = b'"' in block and any(column.str.contains("\n", literal=True).any() for column in one_line)
    return None if swallows_rows else table


def _last_needed(layout: columns.TableLayout) -> int:
    return max(layout.positions.get(role, 0) for role in ("time", "latitude", "longitude", "geometry"))


def _short_rows(block: bytes, table: pl.DataFrame, header: _Header, layout: columns.TableLayout) -> list[int]:
    """The rows that end before their time or position is whole. If many do, that is how the logger writes them."""
    last = _last_needed(layout)
    values, suspects = table[str(last)], table[str(last)].is_null()
    if last + 1 < len(header.names) and (following := table[str(last + 1)]).has_nulls():
        lengths = values.str.len_bytes()
        suspects |= following.is_null() & (lengths + _LOST_DIGITS <= (lengths.median() or 0))
    if not suspects.any() or len(lines := block.removesuffix(b"\n").split(b"\n")) != len(table):
        return []
    separator, is_empty = header.separator.encode(), values.is_null().to_numpy()
    short = [
        index
        for index in suspects.arg_true()
        if lines[index].count(separator) + is_empty[index] <= last and _DATA.search(lines[index])
    ]
    return short if is_tolerated(len(short), len(table)) else []


def _is_cut_short(block: bytes, header: _Header, layout: columns.TableLayout) -> bool:
    """Whether a last line that has no line break ends early. A footer, such as `Total: 12`, does not."""
    if block.endswith(b"\n"):
        return False
    *earlier, last = block[-HEAD_BYTES:].split(b"\n")[-_COMPARED_LINES:]
    separator = header.separator.encode()
    rows = [line.split(separator) for line in earlier[1:] if separator in line]
    if not re.search(rb"\d", last) or (re.match(rb'"?[A-Za-z#]', last) and all(row[0][:2] != last[:2] for row in rows)):
        return False
    values = last.split(separator)
    usual = min(map(len, rows), default=max(layout.positions.values()) + 1)
    if len(values) < min(usual, len(header.names)):
        return True
    role = next((role for role, index in layout.positions.items() if index == len(values) - 1), None)
    if role not in ("time", "latitude", "longitude") or len(rows) < _COMPARED_LINES // 10:
        return False
    # It may end inside its last value: then that has fewer digits than any before it.
    *lengths, length = (len(row[-1] if role == "time" else row[-1].lstrip(b'"-0123456789')) for row in (*rows, values))
    return length < min(lengths) - (len(set(lengths)) > 1)


def _unescaped(table: pl.DataFrame, block: bytes) -> pl.DataFrame:
    """Text less its padding, and less the apostrophe that keeps a spreadsheet from running it."""
    texts = [table[role].str.strip_chars() for role in _TEXT_ROLES if role in table]
    if b"'" in block:
        texts = [text.str.replace(f"^'({FORMULA_START})", "$1") for text in texts]
    if "user" in table and not texts[0].equals(table["user"]):
        texts[0] = _still_distinct(table["user"], texts[0])
    return table.with_columns(texts) if texts else table


def _still_distinct(given: pl.Series, tidied: pl.Series) -> pl.Series:
    """The tidied names, but as given where tidying would merge two. A few stray spellings are no other person."""
    is_regular = pl.col("is_regular")
    would_merge = is_regular & (pl.col("given").filter(is_regular).n_unique().over("tidied") > 1)
    names = pl.DataFrame({"given": given, "tidied": tidied}).with_columns(
        is_regular=pl.len().over("given") > _STRAY_ROWS
    )
    return names.select(pl.when(would_merge).then("given").otherwise("tidied").alias(given.name)).to_series()
