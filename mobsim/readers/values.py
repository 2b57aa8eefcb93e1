"""Parses and checks what any reader yields, so that a spelling works in every format or in none."""

import math
import re
import sys
from collections import Counter
from dataclasses import replace
from functools import cached_property

import polars as pl

from mobsim.model.tables import LABEL_COLUMNS
from mobsim.readers import labels, times
from mobsim.readers.base import File, Reader
from mobsim.readers.columns import UNCLEAR_ID
from mobsim.readers.damage import MOST_EXAMPLES, Damage, Fault
from mobsim.settings.reading import Reading
from mobsim.support.errors import InputError

IMPOSSIBLE_DATE, NO_TIME = "impossible date", "no time"
_EARLIEST_US, _LATEST_US = 473_385_600 * 10**6, 4_102_444_800 * 10**6  # 1985 and 2100
_LEAST = {"distance_m": 0, "given_mps": -1}
_DATE_ONLY = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}")
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+\d+")
_DEGREES = (
    r"^(?<before>[NSEW])?\s*(?<sign>[-+−])?(?<degrees>[0-9]*\.?[0-9]+)\s*"
    r"(?:°\s*(?:(?<minutes>[0-9.]+)\s*['′]\s*(?:(?<seconds>[0-9.]+)\s*(?:\"|'')?)?)?)?\s*(?<after>[NSEW])?$"
)


class Parser:
    """Turns one file's chunks into typed rows.

    These have `tracked_at` in microseconds, `latitude` and `longitude`, and whichever apply of the other fields of
    `Row`, `given_mps`, and `local`, which marks times that still lack their zone.

    Attributes:
        dropped: Sound rows that are no fix, by reason. Damaged ones are reported to the file.
        took_utc: Whether a time with no zone was read as UTC.
        devices: Those that the rows have named.
        earliest_us: The earliest time so far, and `latest_us` the latest.
    """

    def __init__(self, file: File, reader: Reader, settings: Reading) -> None:
        self.dropped: Counter[str] = Counter()
        self.took_utc = False
        self.devices: set[str | None] = set()
        self.earliest_us, self.latest_us = math.inf, -math.inf
        self._file, self._reader, self._settings = file, reader, settings
        self._is_damaged: pl.Series | None = None  # in the current chunk

    def parse(self, chunk: pl.DataFrame) -> pl.DataFrame:
        """The usable rows of a chunk that a reader yielded."""
        for name, kind in chunk.schema.items():
            if (kind.is_nested() or kind == pl.Binary) and not name.startswith(UNCLEAR_ID):
                raise self._file.error(None, f"{name} holds {kind}. Save it as text or numbers.")
        if "is_void" in chunk:
            self._count("marked as invalid", chunk["is_void"])
            chunk = chunk.filter(~chunk["is_void"])
        self._is_damaged = None
        rows = pl.DataFrame([self._degrees(chunk, "latitude", 90), self._degrees(chunk, "longitude", 180)])
        if rows["latitude"].has_nulls() or rows["longitude"].has_nulls():
            is_wanted = self._has_position(chunk, rows)
            chunk, rows = chunk.filter(is_wanted), rows.filter(is_wanted)
        rows = rows.hstack([*self._times(chunk), *self._extras(chunk)])
        for name in chunk.columns:
            if name.startswith(UNCLEAR_ID) and _jump_with(rows, chunk[name]):
                title = name.removeprefix(UNCLEAR_ID)
                remedy = f"If they are people, add --set reading.user_column={title}; if not, set reading.person."
                raise self._file.error(None, f"the values of {title!r} are in different places at once. {remedy}")
        if self._is_damaged is not None:
            rows = rows.filter(~self._is_damaged)
        if "device" in rows:
            self.devices.update(rows["device"].unique())
        micros = rows["tracked_at"]
        earliest, latest = times.extremes(micros)
        if micros.has_nulls() or earliest < _EARLIEST_US or latest > _LATEST_US:
            is_possible = micros.is_between(_EARLIEST_US, _LATEST_US)
            self._count(NO_TIME, micros.is_null())
            self._count(IMPOSSIBLE_DATE, ~is_possible)
            rows = rows.filter(is_possible)
        self.earliest_us, self.latest_us = min(self.earliest_us, earliest), max(self.latest_us, latest)
        if "until" in rows:
            until = pl.col("until")
            rows = rows.with_columns(pl.when(until.is_between(_EARLIEST_US, _LATEST_US)).then(until))
            rows = rows.filter(until.is_not_null() | pl.col("latitude").is_not_null())
        return rows

    def _has_position(self, chunk: pl.DataFrame, rows: pl.DataFrame) -> pl.Series:
        """The rows to go on with. Of the others, half a position or half a time is damage, and nothing is not."""
        no_latitude, no_longitude = rows["latitude"].is_null(), rows["longitude"].is_null()
        self._report(chunk, no_latitude & ~no_longitude, "latitude", "is missing")
        self._report(chunk, no_longitude & ~no_latitude, "longitude", "is missing")
        is_empty = no_latitude & no_longitude
        if "until" in chunk:
            is_empty &= chunk["until"].is_null()
        if chunk.schema["tracked_at"] == pl.String:
            text = chunk["tracked_at"].set(~is_empty | ~chunk["tracked_at"].str.contains(r"^\s*\d"), None)
            micros = times.parse(text, self._settings.time_format, lambda: self._day_first).micros
            self._report(chunk, text.is_not_null() & micros.is_null(), "tracked_at", "is not understood")
        is_sound = pl.repeat(True, len(chunk), eager=True) if self._is_damaged is None else ~self._is_damaged
        self._is_damaged = None
        self._count("no position", is_empty & is_sound)
        return is_sound & ~is_empty

    def _count(self, reason: str, flags: pl.Series) -> None:
        if count := int(flags.sum()):
            self.dropped[reason] += count

    def _fault(self, chunk: pl.DataFrame, index: int, column: str, problem: str, remedy: str) -> Fault:
        position, value = chunk["position"][index], chunk[column][index]
        name = "time" if column in ("tracked_at", "until") else column.removesuffix("_m")
        cause = f"{name} {problem}" if value is None else f"{name} {str(value)[:60]!r} {problem}"
        return Fault(position, f"{self._reader.position_unit} {position}", cause, remedy)

    def _error(self, chunk: pl.DataFrame, index: int, column: str, problem: str, remedy: str) -> InputError:
        return Damage(1, [self._fault(chunk, index, column, problem, remedy)]).refusal(self._file.name)

    def _report(self, chunk: pl.DataFrame, flags: pl.Series, column: str, problem: str, remedy: str = "") -> None:
        """Notes the flagged rows as damaged, each only once."""
        flags, before = flags.fill_null(False), self._is_damaged
        new = (flags if before is None else flags & ~before).arg_true()
        for index in new.head(MOST_EXAMPLES):
            self._file.damage.add(self._fault(chunk, index, column, problem, f"Correct it{remedy}."))
        if len(new):
            self._file.damage.rows += max(0, len(new) - MOST_EXAMPLES)
            self._is_damaged = flags if before is None else flags | before

    def _report_unread(self, chunk: pl.DataFrame, column: str, parsed: pl.Series, problem: str, remedy: str) -> None:
        if parsed.null_count() > chunk[column].null_count():
            text = chunk[column].cast(pl.String).str.strip_chars().str.to_lowercase()
            self._report(chunk, parsed.is_null() & ~text.is_in(times.MISSING), column, problem, remedy)

    def _degrees(self, chunk: pl.DataFrame, column: str, limit: int) -> pl.Series:
        values = chunk[column]
        degrees = _numbers(values)
        if degrees.has_nulls():
            for respelled in (_with_decimal_point, _spelled_degrees):
                if degrees.null_count() > values.null_count():
                    degrees = degrees.fill_null(_numbers(respelled(values)))
            remedy = f", or name the column with --set reading.{column}_column=NAME"
            self._report_unread(chunk, column, degrees, "is no number of degrees", remedy)
        if not _are_within(degrees, -limit, limit):
            degrees = degrees.fill_nan(None)
            is_outside = (degrees.abs() > limit).fill_null(False)
            remedy = "; if the columns are swapped, set reading.latitude_column and reading.longitude_column"
            self._report(chunk, is_outside, column, f"is out of range, -{limit} to {limit} degrees", remedy)
            degrees = degrees.set(is_outside, None)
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
        first = str(values.first()) if values.dtype in (pl.String, pl.Date) else ""
        if _ROUNDED.fullmatch(first):
            remedy = "Use the original file, or format the column as whole numbers."
            raise self._error(chunk, 0, column, "was rounded by a spreadsheet", remedy)
        if not pattern and _DATE_ONLY.fullmatch(first) and len(values) > 1 and _are_dates(values):
            remedy = "Name the column that has one with --set reading.time_column=NAME."
            raise self._error(chunk, 0, column, "has no time of day", remedy)
        try:
            parsed = times.parse(values, pattern, lambda: self._day_first)
        except pl.exceptions.PolarsError as error:
            remedy = "Check reading.time_format and reading.time_column."
            raise self._file.error(None, f"cannot read the times: {str(error).splitlines()[0]}. {remedy}") from None
        remedy = ", or set reading.time_format, reading.day_first or reading.time_column"
        self._report_unread(chunk, column, parsed.micros, "is not understood", remedy)
        return parsed

    @cached_property
    def _day_first(self) -> bool:
        """Any date in the file can settle it, so the file is read again until one does."""
        if self._settings.day_first is not None:
            return self._settings.day_first
        doubt = None
        for chunk in self._reader.read(replace(self._file, damage=Damage()), self._settings):
            text = chunk["tracked_at"].cast(pl.String)
            if (evidence := times.order_evidence(text)) is not None:
                return evidence
            if doubt is None and (index := times.first_ambiguous(text)) is not None:
                remedy = "Say which with --set reading.day_first=true or false."
                doubt = self._error(chunk, index, "tracked_at", "could be day first or month first", remedy)
        raise doubt or self._file.error(None, "cannot tell day from month. Set reading.day_first.")

    def _extras(self, chunk: pl.DataFrame) -> list[pl.Series]:
        extras = [labels.normalised(chunk[name]) for name in LABEL_COLUMNS if name in chunk]
        extras += [as_names(chunk[name]) for name in ("user_id", "device") if name in chunk]
        extras += [_at_least(least, _numbers(chunk[name])) for name, least in _LEAST.items() if name in chunk]
        if "is_visit" in chunk:
            extras.append(chunk["is_visit"])
        if "accuracy_m" in chunk:
            extras.append(self._accuracy(chunk))
        return extras

    def _accuracy(self, chunk: pl.DataFrame) -> pl.Series:
        values = chunk["accuracy_m"]
        metres = _numbers(values)
        if values.dtype == pl.String:
            has_decimal_commas = any("," in str(text) for text in chunk["latitude"].head(20).to_list())
            if has_decimal_commas or metres.null_count() > values.null_count():
                metres = _spelled_metres(values, thousands_mark="." if has_decimal_commas else ",")
                remedy = ", or ignore the column with --set reading.accuracy_column="
                self._report_unread(chunk, "accuracy_m", metres, "is no number of metres", remedy)
        return _at_least(0, metres)  # phones write -1 if they do not know


def _at_least(least: float, numbers: pl.Series) -> pl.Series:
    """The numbers, with null for those that are less or infinite."""
    if _are_within(numbers, least, sys.float_info.max):
        return numbers
    return numbers.set(~(numbers.is_finite() & (numbers >= least)).fill_null(False), None)


def _are_within(numbers: pl.Series, least: float, most: float) -> bool:
    """Whether all are, and none is null or NaN. It copies nothing, as sound files are to cost little."""
    pieces = (piece.to_numpy() for piece in numbers.get_chunks() if len(piece))
    return all(least <= piece.min() and piece.max() <= most for piece in pieces)


def as_names(values: pl.Series) -> pl.Series:
    """Ids as text. Whole numbers that a data frame turned into floats are 7 again, not 7.0."""
    text = values.cast(pl.String)
    return text.str.strip_suffix(".0") if values.dtype.is_float() else text


def _jump_with(rows: pl.DataFrame, ids: pl.Series) -> bool:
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
    text = values.cast(pl.String).str.replace_many(["º", "″", ","], ["°", '"', "."]).str.normalize("NFKC")
    text = text.str.strip_chars().str.to_uppercase()
    degrees, minutes, seconds = (pl.col(n).cast(pl.Float64, strict=False) for n in ("degrees", "minutes", "seconds"))
    size = degrees + minutes.fill_null(0) / 60 + seconds.fill_null(0) / 3600
    is_negative = pl.concat_str("before", "sign", "after", ignore_nulls=True).str.contains("[-−SW]")
    parts = text.str.extract_groups(_DEGREES).struct.unnest()
    return parts.select(pl.when(is_negative).then(-size).otherwise(size)).to_series()
