"""Geometry on WGS 84.

Positions are earth-centred x, y, z in metres, so distances and means need no special case at the
antimeridian or the poles.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from mobsim.support.compiled import Floats, inlined

EQUATOR_RADIUS_M = 6_378_137.0
MEAN_RADIUS_M = 6_371_008.8
DEGREE_M = math.radians(MEAN_RADIUS_M)  # along a meridian
ECCENTRICITY_SQUARED = 6.69437999014e-3
_ARC_M = 20_000.0  # over a shorter chord, the arc is longer by under a centimetre
_GEODESIC_M = 100_000.0  # over a shorter one, a sphere's arc is within a metre of the ellipsoid's


def to_xyz(latitude: Floats, longitude: Floats) -> Floats:
    """Degrees to an (n, 3) array of positions."""
    return np.column_stack(position_at(latitude, longitude))


def position_at(latitude: Any, longitude: Any) -> tuple[Any, Any, Any]:
    """The x, y and z of degrees, or of arrays of them."""
    return position_from(half_tangent(latitude), half_tangent(longitude))


def half_tangent(degrees: Any) -> Any:
    """The tangent of half of each angle. It gives both sine and cosine, and numpy is many times as fast at it."""
    return np.tan(degrees * (math.pi / 360))


@inlined
def position_from(north: Any, east: Any) -> tuple[Any, Any, Any]:
    """The x, y and z for the `half_tangent` of a latitude and of a longitude."""
    sine, cosine = 2 * north, 1 - north * north  # of the latitude, but for a common factor
    normal = EQUATOR_RADIUS_M / np.sqrt(cosine * cosine + (1 - ECCENTRICITY_SQUARED) * sine * sine)
    ring = normal * cosine / (1 + east * east)
    return ring * (1 - east * east), ring * 2 * east, normal * (1 - ECCENTRICITY_SQUARED) * sine


def to_degrees(xyz: Floats) -> Floats:
    """Positions on or near the surface to an (n, 2) array of latitude and longitude."""
    x, y, z = xyz.T
    latitude = np.arctan2(z, np.sqrt(x * x + y * y) * (1 - ECCENTRICITY_SQUARED))
    degrees: Floats = np.column_stack([latitude, np.arctan2(y, x)]) * (180 / math.pi)
    return degrees


@inlined
def between_m(a: Floats, i: int, b: Floats, j: int) -> float:
    """Distance over the surface from position `a[i]` to `b[j]`."""
    dx, dy, dz = a[i, 0] - b[j, 0], a[i, 1] - b[j, 1], a[i, 2] - b[j, 2]
    return arc_m(math.sqrt(dx * dx + dy * dy + dz * dz))


@inlined
def arc_m(chord_m: float) -> float:
    """The distance over a sphere between two positions that are this far apart in space."""
    return chord_m if chord_m < _ARC_M else 2 * MEAN_RADIUS_M * math.asin(min(1.0, chord_m / (2 * MEAN_RADIUS_M)))


def lengths_m(x: Floats, y: Floats, z: Floats) -> Floats:
    """The lengths of offsets. As such arrays are large, it works in them and leaves them changed."""
    x *= x
    x += np.square(y, out=y)
    x += np.square(z, out=z)
    metres: Floats = np.sqrt(x, out=x)
    return metres


def chords_m(a: Floats, b: Floats) -> Floats:
    """Straight-line distances between the rows of two (n, 3) arrays of positions."""
    return lengths_m(*np.subtract(a.T, b.T, order="C", dtype=float))


def geodesic_m(a: Floats, b: Floats) -> Floats:
    """Distances over the ellipsoid between the rows of two (n, 3) arrays of positions."""
    chord_m = chords_m(a, b)
    metres: Floats = 2 * MEAN_RADIUS_M * np.arcsin(np.minimum(1.0, chord_m / (2 * MEAN_RADIUS_M)))
    if (is_long := chord_m > _GEODESIC_M).any():
        from pyproj import Geod  # slow to import, and most batches have no such distance

        ends = (to_degrees(end[is_long]).T[::-1].tolist() for end in (a, b))
        metres[is_long] = Geod(ellps="WGS84").inv(*(degrees for end in ends for degrees in end))[2]
    return metres


def distances_m(a: Floats, b: Floats) -> Floats:
    """Straight-line distance from each position of `a` to each of `b`."""
    offsets = a[:, None, :] - b[None, :, :]
    return np.sqrt(np.einsum("ijk,ijk->ij", offsets, offsets))  # type: ignore[no-any-return]


def nearest_pairs(a: Floats, b: Floats, max_m: float) -> dict[int, int]:
    """Rows of `a` to rows of `b` within `max_m` of them: one to one, and the nearest first."""
    apart_m, pairs = distances_m(a, b), dict[int, int]()
    near = np.argwhere(apart_m <= max_m)
    for row, other in near[np.argsort(apart_m[*near.T], kind="stable")].tolist():
        if row not in pairs and other not in pairs.values():
            pairs[row] = other
    return pairs


def wrapped(longitude: Floats) -> Floats:
    """Longitudes, or differences between them, brought into the range from -180 to 180."""
    turns: Floats = np.rint(longitude / 360)
    return longitude - 360 * turns


def zone_at(latitude: float, longitude: float) -> str:
    """The IANA time zone of a position, rounded to about 100 m."""
    return _zone_at(round(float(latitude) * 1000), round(float(longitude) * 1000))


@lru_cache(maxsize=65_536)
def _zone_at(latitude_e3: int, longitude_e3: int) -> str:
    from tzfpy import get_tz

    return get_tz(longitude_e3 / 1000, latitude_e3 / 1000) or "UTC"
