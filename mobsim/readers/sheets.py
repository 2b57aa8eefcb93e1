"""Small CSV files that people fill in by hand, such as labels or a list of alarms."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from mobsim.model.tables import FORMULA_START
from mobsim.readers.columns import plain
from mobsim.support.errors import InputError

MAX_BYTES = 20_000_000
_TITLE_LINES = 100
_HEADER_LENGTH = 10_000
_OTHER_NAMES = {"user": "userid", "person": "userid", "lat": "latitude", "lon": "longitude", "lng": "longitude"}


class SheetRow(NamedTuple):
    where: str  # the file and the line, for messages
    cells: dict[str, str]  # empty where a cell or its column is left out


def read_sheet(path: Path, needed: Collection[str], optional: Collection[str] = ()) -> Iterator[SheetRow]:
    """The rows below the first line that names the needed columns, whichever separator it uses."""
    lines, columns = _lines(path), {plain(name): name for name in (*needed, *optional)}

    def named(cells: Sequence[str]) -> list[str | None]:
        return [columns.get(_OTHER_NAMES.get(title, title)) for title in map(plain, cells)]

    # A title that happens to name the one needed column loses to a line that names more.
    headers = []
    for (start, line), separator in product(enumerate(lines[:_TITLE_LINES]), ",;\t|"):
        header = named(next(csv.reader([line[:_HEADER_LENGTH]], delimiter=separator, skipinitialspace=True)))
        if set(needed) <= set(header):
            headers.append((start, separator, header))
    if not headers:
        raise InputError(f"{path}: no header with the columns {', '.join(needed)}. Add one as the first row.")
    start, separator, header = max(headers, key=lambda one: len(set(one[2]) - {None}))
    if twice := [name for name in columns.values() if header.count(name) > 1]:
        raise InputError(f"{path}, line {start + 1}: two columns could be {twice[0]!r}. Rename or remove one.")
    for where, cells in _rows(path, lines, start + 1, separator):
        if any(cells[len(header) :]):
            raise InputError(f"{where}: more values than the header's {len(header)}. Give each entry its own row.")
        values = {name: cell for name, cell in zip(header, cells, strict=False) if name and cell}
        if values and named(cells) != header:  # files joined end to end repeat their header
            yield SheetRow(where, dict.fromkeys(columns.values(), "") | values)


def _lines(path: Path) -> list[str]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 10**6} MB. Check that it is the file.")
        with path.open(encoding="utf-8-sig") as file:
            return file.readlines()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise InputError(f"{path}: not in UTF-8. Save it as CSV in UTF-8.") from None


def _rows(path: Path, lines: Sequence[str], start: int, separator: str) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    where = f"{path}, line {start + 1}"
    try:
        for cells in reader:
            yield where, [re.sub(f"^'(?={FORMULA_START})", "", cell.strip()) for cell in cells]
            where = f"{path}, line {start + reader.line_num + 1}"
    except csv.Error:
        raise InputError(f"{where}: a quotation mark is out of place or never closed. Correct it.") from None
