"""Times as files spell them, to microseconds since 1970."""

import math
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple, cast

import polars as pl

MISSING = ("", "na", "n/a", "nan", "nat", "null", "none", "-", "#n/a", "\\n")
SPREADSHEET_EPOCH_DAYS = 25_569
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(?::?\d\d)?)?")
_COMPACT = r"^((?:19|20)\d\d)([01]\d)([0-3]\d)[T _]*([0-2]\d):?([0-5]\d):?([0-5]\d)($|[^\d])"
_CLOCK = (
    r"^(?<before>.{6,40}?)[T_ ](?<hour>[0-9]{1,2})[:.H](?<minute>[0-9]{2})"
    r"(?:[:.](?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]+))?)?(?<after>(?:[^0-9:.].{0,50})?)$"
)
_NUMERIC_DATE = r"^(?:[A-Za-z]+\.?,? +)?(?<first>[0-9]{1,2})(?<mark>[-/. ]) ?(?<second>[0-9]{1,2})[-/. ] ?[0-9]{2}"
# What dateutil would refuse or misread: brackets, a name after an offset, `GMT+2` as west, and stray marks.
_RESPELLINGS = (
    (r"(Z|[+-]\d\d:?\d\d)\s*(?:[A-Z]{3,4}|[(\[].*)$", r"\1"),
    (r"[(\[]([A-Z]{3,4})[)\]]", r" \1"),
    (r"(?:UTC|GMT)\s*(?=[+-])", ""),
    (r"\b([AP])\.M\b\.?", r"\1M"),
    (r"^(\d{4}):(\d\d):", r"\1-\2-"),
)
# Hours east of Greenwich. BST, CST, CDT, IST and PST are left out, as each names several zones.
_ZONE_HOURS = {
    name: hours
    for hours, names in {
        **{-7: "PDT MST", -6: "MDT", -5: "EST", -4: "EDT", 0: "Z UTC GMT WET", 1: "CET MEZ WEST", 2: "CEST MESZ EET"},
        **{3: "EEST MSK", 8: "AWST HKT SGT", 9: "JST KST", 10: "AEST", 11: "AEDT", 12: "NZST", 13: "NZDT"},
    }.items()
    for name in names.split()
}


class Times(NamedTuple):
    """`micros` is null where there is no time or it is not understood. `local` marks times with no zone."""

    micros: pl.Series
    local: pl.Series


def parse(values: pl.Series, pattern: str | None, day_first: Callable[[], bool]) -> Times:
    """Reads a column of times.

    Args:
        values: Datetimes, numbers or text.
        pattern: A strftime pattern, if the user gave one.
        day_first: Whether 01/02/2024 is in February. It is asked only if a date needs it.
    """
    kind = values.dtype
    if isinstance(kind, pl.Datetime):
        return _from_datetimes(values, local=kind.time_zone is None)
    if kind.is_numeric() and not pattern:
        return _from_numbers(values)
    text = values.cast(pl.String)
    if pattern:
        parsed = text.str.strip_chars().str.to_datetime(pattern, strict=False, time_unit="us")
        return _from_datetimes(parsed, local=not re.search(r"%[:#]*z|%[s+]|(?<!%)Z$", pattern))
    times = _like_first(text)
    if times.micros.null_count() == text.null_count():
        return times
    rest = (times.micros.is_null() & text.is_not_null()).arg_true()
    spelled = _from_words(text.gather(rest), day_first)
    return Times(times.micros.scatter(rest, spelled.micros), times.local.scatter(rest, spelled.local))


def _from_datetimes(instants: pl.Series, local: bool) -> Times:
    count, unit = instants.cast(pl.Int64), cast(pl.Datetime, instants.dtype).time_unit
    return _alike(count if unit == "us" else count * 1000 if unit == "ms" else count // 1000, local)


def _alike(micros: pl.Series, local: bool) -> Times:
    return Times(micros, pl.Series([local]).new_from_index(0, len(micros)))


def _like_first(text: pl.Series) -> Times:
    """Nearly every file spells all its times alike, as numbers or in ISO 8601."""
    iso = _ISO.fullmatch(str(text[0] or text.drop_nulls().first())) if len(text) else None
    if not iso:
        return _from_numbers(text.cast(pl.Float64, strict=False))
    between, fraction, zone = iso.groups("")
    digits = len(fraction) - 1
    # Polars is several times as fast when it is told how many decimals there are, and the offset is plain text.
    decimals = f".%{digits}f" if digits in (3, 6, 9) else ""
    instants = _by_pattern(text, f"%Y-%m-%d{between}%H:%M:%S{decimals}{zone}")
    if instants.null_count() > text.null_count():
        instants = _by_pattern(text, f"%Y-%m-%d{between}%H:%M:%S%.f{'%#z' if len(zone) > 1 else zone}")
    elif east_min := int(zone[1:3] or 0) * 60 + int(zone[3:].lstrip(":") or 0):
        instants -= (-east_min if zone[0] == "-" else east_min) * 60_000_000
    return _alike(instants, local=not zone)


def _by_pattern(text: pl.Series, pattern: str) -> pl.Series:
    return text.str.to_datetime(pattern, strict=False, time_unit="us", cache=False).cast(pl.Int64)


def extremes(numbers: pl.Series) -> tuple[float, float]:
    """The least and the greatest; NaN if there are none."""
    low, high = numbers.min(), numbers.max()
    return (math.nan, math.nan) if low is None else (cast(float, low), cast(float, high))


def _from_numbers(values: pl.Series) -> Times:
    """Seconds to nanoseconds since 1970, by size. Also 20240131235959, and a spreadsheet's days since 1900."""
    value = pl.col("value")
    numbers = values.cast(pl.Float64).to_frame("value")
    low, high = extremes(numbers["value"])
    if 32_000 < low <= high < min(73_000, low + 7_000) and (values % 1 > 0).any():
        millis = ((value - SPREADSHEET_EPOCH_DAYS) * 86_400_000).round().cast(pl.Int64, strict=False)
        return _alike(numbers.select(millis * 1000).to_series(), local=True)
    if 1.9e13 < low <= high < 2.1e13:
        digits = values.cast(pl.Int64, strict=False).cast(pl.String)
        return _from_datetimes(digits.str.to_datetime("%Y%m%d%H%M%S", strict=False), local=True)
    size = value.abs()
    scale = pl.when(size < 1e11).then(1e6).when(size < 1e14).then(1e3).when(size < 1e17).then(1.0).otherwise(1e-3)
    micros = numbers.select((value * scale).round().cast(pl.Int64, strict=False)).to_series()
    return _alike(micros, local=False)


def _numeric_dates(text: pl.Series) -> pl.DataFrame:
    """The two numbers that lead dates such as 01/02/2024, and the mark between them."""
    parts = text.str.strip_chars().str.extract_groups(_NUMERIC_DATE).struct.unnest()
    return parts.cast({"first": pl.Int64, "second": pl.Int64})


def order_evidence(text: pl.Series) -> bool | None:
    """True if the dates can only be day first, False if only month first. A few damaged ones are outvoted."""
    dates = _numeric_dates(text)
    day_first, month_first = (int((dates[number] > 12).sum()) for number in ("first", "second"))
    if day_first or month_first:
        return day_first >= month_first
    return True if (dates["mark"] == ".").any() else None  # nobody puts the month first between dots


def first_ambiguous(text: pl.Series) -> int | None:
    """The index of a date that reads differently day first and month first."""
    dates = _numeric_dates(text)
    indices = (dates["first"] != dates["second"]).arg_true()
    return indices[0] if len(indices) else None


def _from_words(text: pl.Series, day_first: Callable[[], bool]) -> Times:
    """Dateutil is too slow for every row. It reads each day once, with the clock set to one o'clock."""
    tidy = text.str.normalize("NFKC").str.strip_chars().str.to_uppercase().str.replace(_COMPACT, "$1-$2-$3 $4:$5:$6$7")
    hour, minute, second = (pl.col(name).cast(pl.Int64).fill_null(0) for name in ("hour", "minute", "second"))
    hour_of_half = pl.when(pl.col("after").str.contains(r"^\s*[AP]\.?M\b")).then(hour % 12).otherwise(hour)
    fraction = pl.col("fraction").str.head(6).str.pad_end(6, "0").cast(pl.Int64).fill_null(0)
    is_on_clock = (hour * 60 + minute <= 1440) & (minute < 60) & (second <= 60)
    days, since_one_us = (
        tidy.str.extract_groups(_CLOCK)
        .struct.unnest()
        .select(
            day=pl.coalesce(pl.col("before") + " 1:00:00" + pl.col("after"), tidy.str.head(40) + " 1:00:00"),
            since_one_us=pl.when(is_on_clock).then(
                ((hour_of_half - 1) * 3600 + minute * 60 + second) * 10**6 + fraction
            ),
        )
    )
    numbers = _from_numbers(tidy.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False))
    distinct = days.filter(numbers.micros.is_null()).unique()
    is_day_first = first_ambiguous(distinct) is None or day_first()
    read = [(day, *_instant(day, is_day_first)) for day in distinct]
    known = pl.DataFrame(read, {"day": pl.String, "micros": pl.Int64, "local": pl.Boolean}, orient="row")
    found = days.to_frame().join(known, "day", "left", maintain_order="left")
    return Times((found["micros"] + since_one_us).fill_null(numbers.micros), found["local"].fill_null(numbers.local))


@lru_cache(maxsize=65_536)
def _instant(text: str, day_first: bool) -> tuple[int | None, bool]:
    """Microseconds since 1970, or None if the text is no whole date; and whether it lacks a zone."""
    from dateutil import parser

    for pattern, replacement in _RESPELLINGS:
        text = re.sub(pattern, replacement, text)
    numbers = re.findall(r"\d+", re.sub(r" 1:00:00(\D*[+-][\d:]+)?", " ", text))
    is_date = len(numbers) in (2, 3) and max(map(len, numbers)) <= 4
    if not (is_date or re.fullmatch(r"(19|20)\d{6}", " ".join(numbers))) or re.search(r"\dT ", text):
        return None, False  # dateutil would guess what 240314 means, or a number too many
    numeric = re.match(_NUMERIC_DATE.replace("(?<", "(?P<"), text)
    try:
        # What the text leaves out comes from the default, so two defaults show it.
        moment, again = (
            parser.parse(text, default=default, dayfirst=day_first and bool(numeric), tzinfos=_offset_s)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
        is_swapped = numeric and moment.day != int(numeric["first" if day_first else "second"])
        if moment != again or is_swapped:
            return None, False
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1), not moment.tzinfo
    except (ValueError, ArithmeticError, LookupError):
        return None, False


def _offset_s(zone: str | None, offset_s: int | None) -> int | None:
    return _ZONE_HOURS[zone] * 3600 if zone and offset_s is None else offset_s
