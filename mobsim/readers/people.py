"""The people file: who is in which group, and when the intervention starts for them."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from datetime import date
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from mobsim.model.studies import PEOPLE
from mobsim.readers import times
from mobsim.readers.columns import plain
from mobsim.readers.sheets import SheetRow, read_sheet
from mobsim.support.errors import InputError

_NEEDED, _OPTIONAL = ("user_id", "starts_on"), ("group",)
_MOST_GROUPS = 100
_EARLIEST, _LATEST = date(1990, 1, 1), date(2200, 1, 1)
_WEEK = re.compile(r"(?i)(\d{4})-?W(\d\d?)")
_TIME_OF_DAY = re.compile(r"(?:T|,? +)\d\d?:\d\d.*")


def read_people(source: Path | pl.DataFrame, user_ids: Collection[str]) -> pl.DataFrame:
    """The table `user_id, group, starts_on`, in the file's order. A control has no `starts_on`.

    Args:
        source: A CSV or Parquet file, or a table with those columns.
        user_ids: Everyone in the recordings. Any other name is refused.
    """
    name = "The people table" if isinstance(source, pl.DataFrame) else str(source)
    if isinstance(source, Path) and source.suffix.lower() != ".parquet":
        rows = list(read_sheet(source, _NEEDED, _OPTIONAL))
    else:
        rows = _rows_of(source, name)
    known = {_as_seen(user_id): user_id for user_id in user_ids} | {user_id: user_id for user_id in user_ids}
    groups: dict[str, str] = {}  # `App` and `app` are one group, spelled as it is first
    people: dict[str, tuple[str, str, date | None]] = {}
    for (where, cells), start in zip(rows, _starts(rows), strict=True):
        if (user_id := known.get(cells["user_id"]) or known.get(_as_seen(cells["user_id"]))) is None:
            raise InputError(f"{where}: {_unknown(cells['user_id'], user_ids)}")
        group = cells["group"] or ("treated" if start else "control")
        person = user_id, groups.setdefault(_as_seen(group).casefold(), group), start
        if people.setdefault(user_id, person) != person:
            raise InputError(f"{where}: {user_id!r} is listed above with another group or start. Keep one row.")
    table = pl.DataFrame(list(people.values()), PEOPLE, orient="row")
    if table["starts_on"].count() == 0:
        raise InputError(f"{name}: nobody has a starts_on. Give the date on which the intervention began for them.")
    if table["group"].n_unique() > _MOST_GROUPS:
        raise InputError(f"{name}: more than the limit of {_MOST_GROUPS} groups. Check the column `group`.")
    return table


def _rows_of(source: Path | pl.DataFrame, name: str) -> list[SheetRow]:
    """As text, to be checked like the rows of a CSV file."""
    try:
        table = pl.read_parquet(source, glob=False) if isinstance(source, Path) else source
        titles = {plain(title): title for title in table.columns}
        if missing := [column for column in _NEEDED if plain(column) not in titles]:
            raise InputError(f"{name}: there is no column {missing[0]}. It needs user_id, group and starts_on.")
        found = {column: titles[plain(column)] for column in PEOPLE if plain(column) in titles}
        texts = table.select(**found).select(pl.all().cast(pl.String).str.strip_chars().fill_null(""))
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{name}: cannot be read as a table: {str(error).splitlines()[0]}. Check it.") from None
    return [
        SheetRow(f"{name}, row {i}", {"group": ""} | cells) for i, cells in enumerate(texts.iter_rows(named=True), 1)
    ]


def _as_seen(text: str) -> str:
    """One spelling for text that looks the same: macOS stores the accents of a file's name apart from their letters."""
    return unicodedata.normalize("NFKC", text).strip()


def _unknown(name: str, known: Collection[str]) -> str:
    if not name:
        return "user_id is empty. Name the person, or delete the row."
    # A spreadsheet drops leading zeros, so `7` is nearest to `007`.
    by_plain = {user_id.casefold().lstrip("0"): user_id for user_id in known}
    nearest = get_close_matches(name.casefold().lstrip("0")[:200], by_plain, n=1, cutoff=0)
    offer = f"The nearest is {by_plain[nearest[0]]!r}. " if nearest else ""
    return f"nobody in the recordings is named {name!r}. {offer}Correct the name, or delete the row."


def _starts(rows: Sequence[SheetRow]) -> list[date | None]:
    """The calendar date as written: a time of day or a zone does not move it."""
    texts = pl.Series([_date_part(row.cells["starts_on"]) for row in rows], dtype=pl.String)

    def day_first() -> bool:
        if (order := times.order_evidence(texts)) is None:
            where, cells = rows[times.first_ambiguous(texts) or 0]
            raise InputError(f"{where}: day and month of {cells['starts_on']!r} cannot be told apart. Use YYYY-MM-DD.")
        return order

    starts: list[date | None] = times.parse(texts, None, day_first).micros.cast(pl.Datetime("us")).dt.date().to_list()
    for (where, cells), text, start in zip(rows, texts, starts, strict=True):
        if text is not None and not (start and _EARLIEST <= start < _LATEST):
            raise InputError(
                f"{where}: starts_on {cells['starts_on']!r} is not a date. Use YYYY-MM-DD, or nothing for a control."
            )
    return starts


def _date_part(text: str) -> str | None:
    if text.lower() in times.MISSING:
        return None
    try:
        week = _WEEK.fullmatch(text)
        return str(date.fromisocalendar(int(week[1]), int(week[2]), 1) if week else date.fromisoformat(text))
    except ValueError:
        return _TIME_OF_DAY.sub("", text)
