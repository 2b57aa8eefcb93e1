"""Parses and checks what any reader yields, so that a spelling works in every format or in none."""

import re
from collections import Counter
from functools import cached_property

import polars as pl

from mobsim.model.tables import LABEL_COLUMNS
from mobsim.readers import labels, times
from mobsim.readers.base import File, Reader
from mobsim.readers.columns import UNCLEAR_ID
from mobsim.settings.reading import Reading
from mobsim.support.errors import InputError

IMPOSSIBLE_DATE, NO_TIME = "impossible date", "no time"
_EARLIEST_US, _LATEST_US = 473_385_600 * 10**6, 4_102_444_800 * 10**6  # 1985 and 2100
_DATE_ONLY = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}")
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+\d+")
_DEGREES = (
    r"^(?<before>[NSEW])?\s*(?<sign>[-+−])?(?<degrees>[0-9]*\.?[0-9]+)\s*"
    r"(?:[°º]\s*(?:(?<minutes>[0-9.]+)\s*['′]\s*(?:(?<seconds>[0-9.]+)\s*(?:\"|″|'')?)?)?)?\s*(?<after>[NSEW])?$"
)


class Parser:
    """Turns one file's chunks into typed rows.

    These have `tracked_at` in microseconds, `latitude` and `longitude`, and whichever apply of `accuracy_m`,
    `user_id`, `device`, the labels, `until`, and `local`, which marks times that still lack their zone.
    """

    def __init__(self, file: File, reader: Reader, settings: Reading) -> None:
        self.dropped: Counter[str] = Counter()
        self.took_utc = False
        self._file, self._reader, self._settings = file, reader, settings

    def parse(self, chunk: pl.DataFrame) -> pl.DataFrame:
        for column in chunk:
            if (column.dtype.is_nested() or column.dtype == pl.Binary) and not column.name.startswith(UNCLEAR_ID):
                raise self._file.error(None, f"{column.name} holds {column.dtype}. Save it as text or numbers.")
        rows = pl.DataFrame([self._degrees(chunk, "latitude", 90), self._degrees(chunk, "longitude", 180)])
        if rows["latitude"].has_nulls() or rows["longitude"].has_nulls():
            is_wanted = rows["latitude"].is_not_null() & rows["longitude"].is_not_null()
            if "until" in chunk:
                is_wanted |= chunk["until"].is_not_null()
            self._count("no position", ~is_wanted)
            chunk, rows = chunk.filter(is_wanted), rows.filter(is_wanted)
        rows = rows.hstack([*self._times(chunk), *self._extras(chunk)])
        for column in chunk:
            if column.name.startswith(UNCLEAR_ID) and _are_apart(rows, column):
                name = column.name.removeprefix(UNCLEAR_ID)
                remedy = f"If they are people, add --set reading.user_column={name}; if not, set reading.person."
                raise self._file.error(None, f"the values of {name!r} are in different places at once. {remedy}")
        micros = rows["tracked_at"]
        earliest, latest = times.extremes(micros)
        if micros.has_nulls() or earliest < _EARLIEST_US or latest > _LATEST_US:
            is_possible = micros.is_between(_EARLIEST_US, _LATEST_US)
            self._count(NO_TIME, micros.is_null())
            self._count(IMPOSSIBLE_DATE, ~is_possible)
            rows = rows.filter(is_possible)
        if "until" in rows:
            rows = rows.filter(pl.col("until").is_not_null() | pl.col("latitude").is_not_null())
        return rows

    def _count(self, reason: str, flags: pl.Series) -> None:
        if count := int(flags.sum()):
            self.dropped[reason] += count

    def _error(self, chunk: pl.DataFrame, index: int, column: str, problem: str) -> InputError:
        place = f"{self._reader.position_unit} {chunk['position'][index]}"
        name = "time" if column in ("tracked_at", "until") else column.removesuffix("_m")
        return self._file.error(place, f"{name} {str(chunk[column][index])[:60]!r} {problem}")

    def _refuse_unread(self, chunk: pl.DataFrame, column: str, parsed: pl.Series, problem: str) -> None:
        if parsed.null_count() > chunk[column].null_count():
            text = chunk[column].cast(pl.String).str.strip_chars().str.to_lowercase()
            if len(unread := (parsed.is_null() & ~text.is_in(times.MISSING)).arg_true()):
                raise self._error(chunk, unread[0], column, problem)

    def _degrees(self, chunk: pl.DataFrame, column: str, limit: int) -> pl.Series:
        degrees = _numbers(chunk[column])
        for respelled in (_with_decimal_point, _spelled_degrees):
            if degrees.null_count() > chunk[column].null_count():
                degrees = degrees.fill_null(_numbers(respelled(chunk[column])))
        if degrees.has_nulls():
            problem = (
                f"is no number of degrees. Correct it, or name the column with --set reading.{column}_column=NAME."
            )
            self._refuse_unread(chunk, column, degrees, problem)
        if degrees.is_nan().any():
            degrees = degrees.fill_nan(None)
        low, high = times.extremes(degrees)
        if low < -limit or high > limit:
            outside = (degrees.abs() > limit).arg_true()
            remedy = "Correct it; if the columns are swapped, set reading.latitude_column and reading.longitude_column."
            raise self._error(chunk, outside[0], column, f"is out of range, -{limit} to {limit} degrees. {remedy}")
        return degrees

    def _times(self, chunk: pl.DataFrame) -> list[pl.Series]:
        started = self._parsed_times(chunk, "tracked_at")
        columns = [started.micros.alias("tracked_at")]
        if "until" in chunk:
            columns.append(self._parsed_times(chunk, "until").micros.alias("until"))
        if started.local.any() and (started.local & started.micros.is_not_null()).any():
            if self._reader.implies_utc or "implies_utc" in chunk:
                self.took_utc = True
            else:
                columns.append(started.local.alias("local"))
        return columns

    def _parsed_times(self, chunk: pl.DataFrame, column: str) -> times.Times:
        values, pattern = chunk[column], self._settings.time_format
        if values.dtype == pl.String and _ROUNDED.fullmatch(str(values.first())):
            problem = "was rounded by a spreadsheet. Use the original file, or format the column as whole numbers."
            raise self._error(chunk, 0, column, problem)
        if not pattern and _DATE_ONLY.fullmatch(str(values.first())) and len(values) > 1 and _are_dates(values):
            problem = "has no time of day. Name the column that has one with --set reading.time_column=NAME."
            raise self._error(chunk, 0, column, problem)
        try:
            parsed = times.parse(values, pattern, lambda: self._day_first)
        except pl.exceptions.PolarsError as error:
            remedy = "Check reading.time_format and reading.time_column."
            raise self._file.error(None, f"cannot read the times: {str(error).splitlines()[0]}. {remedy}") from None
        problem = "is not understood. Correct it, or set reading.time_format, reading.day_first or reading.time_column."
        self._refuse_unread(chunk, column, parsed.micros, problem)
        return parsed

    @cached_property
    def _day_first(self) -> bool:
        """Any date in the file can settle it, so the file is read again until one does."""
        if self._settings.day_first is not None:
            return self._settings.day_first
        doubt = None
        for chunk in self._reader.read(self._file, self._settings):
            text = chunk["tracked_at"].cast(pl.String)
            if (evidence := times.order_evidence(text)) is not None:
                return evidence
            if doubt is None and (index := times.first_ambiguous(text)) is not None:
                problem = "could be day first or month first. Say which with --set reading.day_first=true or false."
                doubt = self._error(chunk, index, "tracked_at", problem)
        raise doubt or self._file.error(None, "cannot tell day from month. Set reading.day_first.")

    def _extras(self, chunk: pl.DataFrame) -> list[pl.Series]:
        extras = [labels.normalised(chunk[name]) for name in LABEL_COLUMNS if name in chunk]
        extras += [as_names(chunk[name]) for name in ("user_id", "device") if name in chunk]
        if "accuracy_m" in chunk:
            extras.append(self._accuracy(chunk))
        return extras

    def _accuracy(self, chunk: pl.DataFrame) -> pl.Series:
        values = chunk["accuracy_m"]
        metres = _numbers(values)
        if values.dtype == pl.String:
            has_decimal_commas = chunk["latitude"].head(100).cast(pl.String).str.contains(",", literal=True).any()
            if has_decimal_commas or metres.null_count() > values.null_count():
                metres = _spelled_metres(values, thousands_mark="." if has_decimal_commas else ",")
                problem = (
                    "is no number of metres. Correct it, or ignore the column with --set reading.accuracy_column=."
                )
                self._refuse_unread(chunk, "accuracy_m", metres, problem)
        is_known = (metres >= 0) & metres.is_finite()  # phones write -1
        return metres if is_known.all() else metres.set(~is_known.fill_null(False), None)


def as_names(values: pl.Series) -> pl.Series:
    """Ids as text. Whole numbers that a data frame turned into floats are 7 again, not 7.0."""
    text = values.cast(pl.String)
    return text.str.strip_suffix(".0") if values.dtype.is_float() else text


def _are_apart(rows: pl.DataFrame, ids: pl.Series) -> bool:
    """Whether the rows, taken as one person, would jump about at airliner speed as the id changes."""
    if ids.n_unique() * 2 > len(ids):
        return False
    step_deg = pl.col("latitude").diff().abs() + pl.col("longitude").diff().abs()
    jumps = (pl.col("id") != pl.col("id").shift()) & (step_deg > 0.002 * (1 + pl.col("tracked_at").diff() / 1e6))
    return bool(rows.with_columns(id=ids).sort("tracked_at").select(jumps.mean() > 0.05).item())


def _are_dates(values: pl.Series) -> bool:
    return values.cast(pl.String).str.contains(f"^{_DATE_ONLY.pattern}$").all()


def _numbers(values: pl.Series) -> pl.Series:
    return (values if values.dtype.is_numeric() else values.cast(pl.String)).cast(pl.Float64, strict=False)


def _with_decimal_point(text: pl.Series) -> pl.Series:
    return text.cast(pl.String).str.strip_chars().str.replace(",", ".", literal=True)


def _spelled_metres(text: pl.Series, thousands_mark: str) -> pl.Series:
    """`12,5`, `± 12 m`, `1 200` and `1,200`."""
    bare = text.str.replace_all(r"[\s'’±]|m\s*$", "")
    return _numbers(_with_decimal_point(bare.str.replace(rf"^([1-9]\d{{0,2}})[{thousands_mark}](\d{{3}})\b", "$1$2")))


def _spelled_degrees(values: pl.Series) -> pl.Series:
    """`47.5N`, `S 33.9`, `8.5°` and `47°22'30"N`."""
    text = values.cast(pl.String).str.strip_chars().str.to_uppercase().str.replace_all(",", ".", literal=True)
    degrees, minutes, seconds = (pl.col(n).cast(pl.Float64, strict=False) for n in ("degrees", "minutes", "seconds"))
    size = degrees + minutes.fill_null(0) / 60 + seconds.fill_null(0) / 3600
    is_negative = pl.concat_str("before", "sign", "after", ignore_nulls=True).str.contains("[-−SW]")
    parts = text.str.extract_groups(_DEGREES).struct.unnest()
    return parts.select(pl.when(is_negative).then(-size).otherwise(size)).to_series()
