"""Features, amounts and dates in words."""

import datetime
import math
import re
from functools import cache
from typing import NamedTuple

from mobsim.model.weeks import DAY_S
from mobsim.support.phrases import without_controls

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_COUNTS = ("trips", "places", "frequent_places", "place_anomalies", "tours")
_UNITS = {"m": ("km", 1e-3), "s": ("h", 1 / 3600), "mps": ("km/h", 3.6), "kg": ("kg", 1.0)}


class FeatureWording(NamedTuple):
    title: str
    unit: str
    factor: float  # from the tables' unit to `unit`
    is_clock: bool
    is_count: bool

    def number(self, value: float) -> str:
        return clock(min(value, DAY_S)) if self.is_clock and math.isfinite(value) else number(value * self.factor)

    def amount(self, value: float) -> str:
        return f"{self.number(value)} {self.unit}".rstrip()

    def change(self, difference: float) -> str:
        """A difference with its sign, in `change_unit`."""
        size = number(abs(difference) * self.change_factor)
        return size if size == "0" else f"{'+' if difference > 0 else '−'}{size}"

    @property
    def change_unit(self) -> str:
        return "min" if self.is_clock else self.unit

    @property
    def change_factor(self) -> float:
        return 1 / 60 if self.is_clock else self.factor

    def span(self, low: float, high: float) -> str:
        """The values that the feature can take inside a band: none is below zero, and counts are whole."""
        low = max(0.0, low)
        if self.is_count and math.isfinite(low + high) and math.ceil(low) <= high:
            low, high = math.ceil(low), math.floor(high)
        return "–".join(dict.fromkeys((self.number(low), self.number(high))))


@cache
def feature(name: str) -> FeatureWording:
    """How to show a feature. The unit comes from the end of its name, as does the title of a plug-in's own."""
    from mobsim.model.features import label_of  # it loads polars, which the app's first frame does without

    measure, _, part = name.partition(".")
    stem, _, suffix = measure.rpartition("_")
    unit, factor = _UNITS.get(suffix, ("", 1.0)) if stem else ("", 1.0)
    words = label_of(name) or f"{part} {stem if unit else measure}".strip()
    if measure == "mean_duration_s":
        unit, factor = "min", 1 / 60
    is_clock = measure == "first_departure_s"
    return FeatureWording(sentence_case(words), "" if is_clock else unit, factor, is_clock, measure in _COUNTS)


def sentence_case(name: str) -> str:
    return capitalised(name).replace("_", " ")


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves names as they are."""
    return text[:1].upper() + text[1:]


def number(value: float) -> str:
    """About three significant digits."""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if abs(value) >= 1e7:
        return f"{value:.1e}"
    if abs(value) >= 99.95:
        return f"{value:,.0f}"
    return f"{value:.{3 if abs(value) >= 1 else 2}g}" if abs(value) >= 1e-4 else "0"


def against(value: float, limit: float) -> str:
    """Such as `0.43 > 0.25`, with more digits where the two would look equal and are not."""
    shown = number(value), number(limit)
    if value > limit and shown[0] == shown[1]:
        shown = f"{value:.5g}", f"{limit:.5g}"
    return f"{shown[0]} {'>' if value > limit else '≤'} {shown[1]}"


def percent_against(share: float, limit: float) -> str:
    """Such as `43% > 25%`, with a decimal where the two would look equal and are not."""
    digits = int(share > limit and f"{share:.0%}" == f"{limit:.0%}")
    return f"{share:.{digits}%} {'>' if share > limit else '≤'} {limit:.0%}"


def distance(metres: float) -> str:
    return f"{metres:.0f} m" if metres < 999.5 else f"{metres / 1000:,.{int(metres < 99_950)}f} km"


def duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.{int(seconds < 36_000)}f} h"


def clock(seconds: float) -> str:
    hours, minutes = divmod(int(seconds // 60), 60)
    return f"{hours:02}:{minutes:02}"


def day(date: datetime.date) -> str:
    return f"{date.day} {_MONTHS[date.month - 1]}"


def dates(first: datetime.date, last: datetime.date) -> str:
    return f"{first.day if first.month == last.month else day(first)}–{day(last)} {last.year}"


def one_line(text: str) -> str:
    """For a row of the screen: without control characters or line breaks. A file's name may hold bytes of no text."""
    if text.isprintable():
        return text
    return " ".join(re.split(r"\s", without_controls(text))).encode(errors="replace").decode()
