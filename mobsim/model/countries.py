"""The country and the city of each time zone, and so the country of a position."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

from mobsim.model.geodesy import zone_at


class ZoneCity(NamedTuple):
    country: str  # the ISO 3166 code, such as `CH`
    position: str  # in ISO 6709, such as `+4723+00832`


def country_at(latitude: float, longitude: float) -> str | None:
    """The country's code. None at sea."""
    city = zone_cities().get(zone_at(latitude, longitude))
    return city.country if city else None


@cache
def zone_cities() -> dict[str, ZoneCity]:
    """The city that each zone is named after. A zone such as UTC has none."""
    lines = (files("tzdata") / "zoneinfo" / "zone.tab").read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines if line[0] != "#")
    return {zone: ZoneCity(country, position) for country, position, zone, *_ in rows}
