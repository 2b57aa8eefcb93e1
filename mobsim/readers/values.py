"""Parses and checks what any reader yields, so that a spelling works in every format or in none."""

from collections import Counter
from functools import cached_property

import polars as pl

from mobsim.errors import InputError
from mobsim.readers import labels, times
from mobsim.readers.base import File, Reader
from mobsim.settings.reading import Reading
from mobsim.tables import LABEL_COLUMNS

IMPOSSIBLE_DATE = "impossible date"
_EARLIEST_US, _LATEST_US = 473_385_600 * 10**6, 4_102_444_800 * 10**6  # 1985 and 2100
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
            if column.dtype.is_nested() or column.dtype == pl.Binary:
                raise self._file.error(None, f"{column.name} holds {column.dtype}. Save it as text or numbers.")
        rows = pl.DataFrame([self._degrees(chunk, "latitude", 90), self._degrees(chunk, "longitude", 180)])
        is_wanted = rows["latitude"].is_not_null() & rows["longitude"].is_not_null()
        if "until" in chunk:
            is_span = chunk["until"].is_not_null()
            self._count("no position", ~is_wanted & ~is_span)
            is_wanted |= is_span
        else:
            self._count("no position", ~is_wanted)
        if not is_wanted.all():
            chunk, rows = chunk.filter(is_wanted), rows.filter(is_wanted)
        rows = rows.with_columns(*self._times(chunk), *self._extras(chunk))
        has_time = rows["tracked_at"].is_not_null()
        is_kept = rows["tracked_at"].is_between(_EARLIEST_US, _LATEST_US).fill_null(False)
        self._count("no time", ~has_time)
        self._count(IMPOSSIBLE_DATE, has_time & ~is_kept)
        if "until" in rows:
            is_kept &= rows["until"].is_not_null() | rows["latitude"].is_not_null()
        return rows if is_kept.all() else rows.filter(is_kept)

    def _count(self, reason: str, flags: pl.Series) -> None:
        if count := int(flags.sum()):
            self.dropped[reason] += count

    def _error(self, chunk: pl.DataFrame, index: int, column: str, problem: str) -> InputError:
        place = f"{self._reader.position_unit} {chunk['position'][index]}"
        name = column if column.endswith("itude") else "time"
        return self._file.error(place, f"{name} {str(chunk[column][index])[:60]!r} {problem}")

    def _refuse_unread(self, chunk: pl.DataFrame, column: str, parsed: pl.Series, problem: str) -> None:
        if parsed.null_count() > chunk[column].null_count():
            text = chunk[column].cast(pl.String).str.strip_chars().str.to_lowercase()
            if len(unread := (parsed.is_null() & ~text.is_in(times.MISSING)).arg_true()):
                raise self._error(chunk, unread[0], column, problem)

    def _degrees(self, chunk: pl.DataFrame, column: str, limit: int) -> pl.Series:
        degrees = _numbers(chunk[column])
        if degrees.null_count() > chunk[column].null_count():
            degrees = degrees.fill_null(_spelled_degrees(chunk[column]))
            problem = (
                f"is no number of degrees. Correct it, or name the column with --set reading.{column}_column=NAME."
            )
            self._refuse_unread(chunk, column, degrees, problem)
        if degrees.is_nan().any():
            degrees = degrees.fill_nan(None)
        if len(outside := (degrees.abs() > limit).arg_true()):
            remedy = "Correct it; if the columns are swapped, set reading.latitude_column and reading.longitude_column."
            raise self._error(chunk, outside[0], column, f"is out of range, -{limit} to {limit} degrees. {remedy}")
        return degrees

    def _times(self, chunk: pl.DataFrame) -> list[pl.Series]:
        started = self._parsed_times(chunk, "tracked_at")
        columns = [started.micros.alias("tracked_at")]
        if "until" in chunk:
            columns.append(self._parsed_times(chunk, "until").micros.alias("until"))
        if (started.local & started.micros.is_not_null()).any():
            if self._reader.implies_utc or "implies_utc" in chunk:
                self.took_utc = True
            else:
                columns.append(started.local.alias("local"))
        return columns

    def _parsed_times(self, chunk: pl.DataFrame, column: str) -> times.Times:
        values, pattern = chunk[column], self._settings.time_format
        if (
            values.dtype == pl.String
            and (rounded := values.head(5).str.contains(r"^\d[.,]\d{1,7}E\+\d+$")).all()
            and rounded.any()
        ):
            problem = "was rounded by a spreadsheet. Use the original file, or format the column as whole numbers."
            raise self._error(chunk, rounded.arg_true()[0], column, problem)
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
            accuracy = _numbers(chunk["accuracy_m"])
            is_unknown = (accuracy < 0) | ~accuracy.is_finite()  # phones write -1
            extras.append(accuracy.set(is_unknown.fill_null(False), None) if is_unknown.any() else accuracy)
        return extras


def as_names(values: pl.Series) -> pl.Series:
    """Ids as text. Whole numbers that a data frame turned into floats are 7 again, not 7.0."""
    text = values.cast(pl.String)
    return text.str.strip_suffix(".0") if values.dtype.is_float() else text


def _numbers(values: pl.Series) -> pl.Series:
    if values.dtype.is_numeric():
        return values.cast(pl.Float64)
    text = values.cast(pl.String)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return numbers
    return text.str.strip_chars().str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _spelled_degrees(values: pl.Series) -> pl.Series:
    """`47.5N`, `S 33.9`, `8.5°` and `47°22'30"N`."""
    text = values.cast(pl.String).str.strip_chars().str.to_uppercase().str.replace_all(",", ".", literal=True)
    degrees, minutes, seconds = (pl.col(n).cast(pl.Float64, strict=False) for n in ("degrees", "minutes", "seconds"))
    size = degrees + minutes.fill_null(0) / 60 + seconds.fill_null(0) / 3600
    is_negative = pl.concat_str("before", "sign", "after", ignore_nulls=True).str.contains("[-−SW]")
    parts = text.str.extract_groups(_DEGREES).struct.unnest()
    return parts.select(pl.when(is_negative).then(-size).otherwise(size)).to_series()
