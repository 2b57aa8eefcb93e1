"""Where a scenario plays: a flat map in metres around a town."""

import re
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np

from mobsim.model.countries import zone_cities
from mobsim.model.geodesy import ECCENTRICITY_SQUARED, EQUATOR_RADIUS_M, MEAN_RADIUS_M, to_degrees, wrapped
from mobsim.support.compiled import Floats


def map_scale(east_m: Floats, north_m: Floats) -> Floats:
    """Metres on the ground for each metre on the map, which is stereographic so that far holidays keep their shape."""
    return 1 / (1 + (east_m * east_m + north_m * north_m) / (4 * MEAN_RADIUS_M**2))


def on_earth(centre: tuple[float, float], east_m: Floats, north_m: Floats) -> Floats:
    """Map positions as rows of latitude and longitude."""
    phi = np.radians(centre[0])
    sine, cosine = np.sin(phi), np.cos(phi)
    normal = EQUATOR_RADIUS_M / np.sqrt(1 - ECCENTRICITY_SQUARED * sine**2)
    scale = map_scale(east_m, north_m)
    north, up = north_m * scale, (scale - 1) * (2 * MEAN_RADIUS_M)
    xyz = np.empty((3, len(scale)))  # as if the town lay on the prime meridian
    xyz[0] = (normal + up) * cosine - north * sine
    xyz[1] = east_m * scale
    xyz[2] = (normal * (1 - ECCENTRICITY_SQUARED) + up) * sine + north * cosine
    degrees = to_degrees(xyz.T)
    degrees[:, 1] = wrapped(degrees[:, 1] + centre[1])
    return degrees


@cache
def town_of(zone: str) -> tuple[float, float]:
    """The city that a time zone is named after or, for a zone such as UTC, a spot on its meridian."""
    if city := zone_cities().get(zone):
        axes = zip(re.findall(r"([+-])(\d+)", city.position), (2, 3), strict=True)  # with the digits of their degrees
        latitude, longitude = (int(f"{sign}1") * (int(at[:n]) + int(at[n : n + 2]) / 60) for (sign, at), n in axes)
        return latitude, longitude
    offset = datetime(2024, 1, 1, tzinfo=ZoneInfo(zone)).utcoffset() or timedelta()
    return 45.0, (offset.total_seconds() / 240 + 180) % 360 - 180
