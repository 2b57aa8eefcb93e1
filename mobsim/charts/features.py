"""A weekly feature beside the band in which the detector expected it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from mobsim.model.vocabulary import MODES

if TYPE_CHECKING:
    from mobsim.model.frames import WeekFrame

HEADLINE_FEATURES = (
    "co2_kg",
    "distance_m",
    "trips",
    "duration_s",
    *(f"distance_m.{mode}" for mode in MODES if mode != "unknown"),
)


class Point(NamedTuple):
    value: float | None
    band: tuple[float, float] | None = None  # what would not have stood out
    flag: str = ""  # ↑ or ↓ if it did
    is_rejected: bool = False


def point_of(frame: "WeekFrame", name: str) -> Point:
    """A feature in one week, with its band and flag. If only an anomaly has its value, that one is shown."""
    from mobsim.model.features import value_of

    value = value_of(frame.week.features, name) if frame.week.accepted else None
    band, flag = frame.verdict.bands.get(name), ""
    for anomaly in frame.verdict.anomalies:
        if anomaly.feature == name:
            value, flag = anomaly.value if value is None else value, "↑" if anomaly.value > anomaly.expected else "↓"
    return Point(value, (band.low, band.high) if band else None, flag, not frame.week.accepted)


def headline_first(names: Iterable[str]) -> list[str]:
    """The order in which features are listed."""
    given = set(names)
    return [name for name in HEADLINE_FEATURES if name in given] + sorted(given.difference(HEADLINE_FEATURES))
