"""Times as files spell them, to microseconds since 1970."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple, cast

import polars as pl

MISSING = ("", "na", "n/a", "nan", "nat", "null", "none", "-", "#n/a", "\\n")
_SPREADSHEET_EPOCH_DAYS = 25_569
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(?::?\d\d)?)?")
_COMPACT = r"^((?:19|20)\d\d)([01]\d)([0-3]\d)[t _]*([0-2]\d):?([0-5]\d):?([0-5]\d)($|[^\d])"
_SPELLED = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
    r"(?<a>[0-9]{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?<mark>[-/.: ]) ?(?<b>[0-9]{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?"
    r"[-/.,: ] ?(?<c>[0-9]{1,4})\.?"
    r"(?:(?:t|_|,? +(?:at )?)(?<hour>[0-9]{1,2})[:.h](?<minute>[0-9]{2})"
    r"(?:[:.](?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]+))?)?\s*(?<half>[ap]\.?m\.?)?)?"
    r"\s*(?:[(\[]?(?<zone>z|[a-z]{3,4})[)\]]?(?:\[utc\])?)?"
    r"\s*(?:(?<sign>[+-])(?<east_h>[0-9]{1,2}):?(?<east_min>[0-9]{2})?(?: [a-z]{3,4}| ?[(\[].*)?)?$"
)
# Hours east of Greenwich. BST, CST, CDT, IST and PST are left out, as each names several zones.
_ZONE_HOURS = {
    name: hours
    for hours, names in {
        **{-7: "pdt mst", -6: "mdt", -5: "est", -4: "edt", 0: "z utc gmt wet", 1: "cet mez west", 2: "cest mesz eet"},
        **{3: "eest msk", 8: "awst hkt sgt", 9: "jst kst", 10: "aest", 11: "aedt", 12: "nzst", 13: "nzdt"},
    }.items()
    for name in names.split()
}


class Times(NamedTuple):
    """`micros` is null where there is no time or it is not understood. `local` marks times with no zone."""

    micros: pl.Series
    local: pl.Series


def parse(values: pl.Series, pattern: str | None, day_first: Callable[[], bool]) -> Times:
    """`day_first` is asked only if a date needs it."""
    kind = values.dtype
    if isinstance(kind, pl.Datetime):
        return _all(values, local=kind.time_zone is None)
    if kind.is_numeric() and not pattern:
        return _from_numbers(values)
    text = values.cast(pl.String)
    if pattern:
        parsed = text.str.strip_chars().str.to_datetime(pattern, strict=False, time_unit="us")
        return _all(parsed, local=not re.search(r"%[:#]*z|%[s+]|(?<!%)Z$", pattern))
    times = _like_first(text)
    if times.micros.null_count() == text.null_count():
        return times
    rest = (times.micros.is_null() & text.is_not_null()).arg_true()
    spelled = _from_words(text.gather(rest), day_first)
    return Times(times.micros.scatter(rest, spelled.micros), times.local.scatter(rest, spelled.local))


def _all(instants: pl.Series, local: bool) -> Times:
    in_micros = instants if instants.dtype.time_unit == "us" else instants.dt.cast_time_unit("us")  # type: ignore[attr-defined]
    return _alike(in_micros.to_physical(), local)


def _alike(micros: pl.Series, local: bool) -> Times:
    return Times(micros, pl.Series([local]).new_from_index(0, len(micros)))


def _like_first(text: pl.Series) -> Times:
    """Nearly every file spells all its times alike, as numbers or in ISO 8601."""
    iso = _ISO.fullmatch(str(text.drop_nulls().first()))
    if not iso:
        return _from_numbers(text.cast(pl.Float64, strict=False))
    between, fraction, zone = iso.groups("")
    digits = len(fraction) - 1
    # Polars is eight times as fast when it is told how many decimals there are.
    for decimals in (f".%{digits}f" if digits in (3, 6, 9) else "", "%.f"):
        pattern = f"%Y-%m-%d{between}%H:%M:%S{decimals}{'%#z' if len(zone) > 1 else zone}"
        instants = text.str.to_datetime(pattern, strict=False, time_unit="us", cache=False)
        if instants.null_count() == text.null_count():
            break
    return _all(instants, local=not zone)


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
        millis = ((value - _SPREADSHEET_EPOCH_DAYS) * 86_400_000).round().cast(pl.Int64, strict=False)
        return _alike(numbers.select(millis * 1000).to_series(), local=True)
    if 1.9e13 < low <= high < 2.1e13:
        return _all(values.cast(pl.Int64).cast(pl.String).str.to_datetime("%Y%m%d%H%M%S", strict=False), local=True)
    size = value.abs()
    scale = pl.when(size < 1e11).then(1e6).when(size < 1e14).then(1e3).when(size < 1e17).then(1.0).otherwise(1e-3)
    micros = numbers.select((value * scale).round().cast(pl.Int64, strict=False)).to_series()
    return _alike(micros, local=False)


def _parts(text: pl.Series) -> pl.DataFrame:
    tidy = text.str.to_lowercase().str.strip_chars().str.replace(_COMPACT, "$1-$2-$3 $4:$5:$6$7")
    return tidy.str.extract_groups(_SPELLED).struct.unnest()


def _number(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Int64, strict=False)


_YEAR_FIRST = pl.col("a").str.contains("^[0-9]{4}$")
_EITHER_ORDER = (~_YEAR_FIRST & _number("a").is_not_null() & _number("b").is_not_null()).fill_null(False)


def order_evidence(text: pl.Series) -> bool | None:
    """True if some date can only be day first, False if only month first."""
    dates = _parts(text).filter(_EITHER_ORDER)
    day_first, month_first, dotted = dates.select(
        a=(_number("a") > 12).any(), b=(_number("b") > 12).any(), dotted=(pl.col("mark") == ".").any()
    ).row(0)
    if day_first or month_first:
        return bool(day_first)
    return True if dotted else None  # nobody puts the month first between dots


def first_ambiguous(text: pl.Series) -> int | None:
    """The index of a date that reads differently day first and month first."""
    indices = _parts(text).select((_EITHER_ORDER & (_number("a") != _number("b"))).arg_true()).to_series()
    return indices[0] if len(indices) else None


def _from_words(text: pl.Series, day_first: Callable[[], bool]) -> Times:
    parts = _parts(text)
    needs_order = parts.select((_EITHER_ORDER & (_number("a") != _number("b"))).any()).item()
    numeric_day_first = day_first() if needs_order else True
    a, b = (
        pl.coalesce(_number(name), pl.col(name).str.head(3).replace_strict(_MONTHS, range(1, 13), default=None))
        for name in "ab"
    )
    c = _number("c")
    month_leads = _number("a").is_null() | (_EITHER_ORDER & (not numeric_day_first))
    year = pl.when(_YEAR_FIRST).then(a).when(c < 69).then(c + 2000).when(c < 100).then(c + 1900).otherwise(c)
    month = pl.when(month_leads).then(a).otherwise(b)
    day = pl.when(_YEAR_FIRST).then(c).when(month_leads).then(b).otherwise(a)
    date = (year * 10_000 + month * 100 + day).cast(pl.String).str.zfill(8).str.to_date("%Y%m%d", strict=False)
    hour, minute, second, east_h, east_min = (
        _number(name).fill_null(0) for name in ("hour", "minute", "second", "east_h", "east_min")
    )
    half = pl.col("half")
    hour_of_day = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + half.str.starts_with("p") * 12)
    east_s = (east_h * 3600 + east_min * 60) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    east_s += pl.col("zone").fill_null("z").replace_strict(_ZONE_HOURS, default=None, return_dtype=pl.Int64) * 3600
    seconds = date.to_physical().cast(pl.Int64) * 86_400 + hour_of_day * 3600 + minute * 60 + second - east_s
    fraction = pl.col("fraction").str.head(6).str.pad_end(6, "0").cast(pl.Int64).fill_null(0)
    is_valid = (hour * 60 + minute <= 1440) & (minute < 60) & (second <= 60) & (east_h <= 14)
    spelled = parts.select(
        micros=pl.when(is_valid).then(seconds * 1_000_000 + fraction),
        local=pl.col("zone").is_null() & pl.col("sign").is_null(),
    )
    numbers = _from_numbers(text.str.strip_chars().str.replace(",", ".", literal=True).cast(pl.Float64, strict=False))
    is_spelled = spelled["micros"].is_not_null()
    return Times(
        spelled["micros"].zip_with(is_spelled, numbers.micros), spelled["local"].zip_with(is_spelled, numbers.local)
    )
