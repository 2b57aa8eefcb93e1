"""The country of a position, by way of its time zone."""

from functools import cache
from importlib.resources import files

from mobsim.model.geodesy import zone_at


def country_at(latitude: float, longitude: float) -> str | None:
    """The ISO 3166 code, such as `CH`. None at sea."""
    return _countries().get(zone_at(latitude, longitude))


@cache
def _countries() -> dict[str, str]:
    lines = (files("tzdata") / "zoneinfo" / "zone.tab").read_text(encoding="utf-8").splitlines()
    return {zone: country for country, _, zone, *_ in (line.split("\t") for line in lines if line[0] != "#")}
