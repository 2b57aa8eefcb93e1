"""Geometry on WGS 84.

Positions are earth-centred x, y, z in metres, so distances and means need no special case at the
antimeridian or the poles.
"""

import math

import numpy as np

from mobsim.support.compiled import Floats, kernel

EQUATOR_RADIUS_M = 6_378_137.0
MEAN_RADIUS_M = 6_371_008.8
ECCENTRICITY_SQUARED = 6.69437999014e-3


def to_xyz(latitude: Floats, longitude: Floats) -> Floats:
    """Degrees to an (n, 3) array of positions."""
    xyz = np.empty((len(latitude), 3))
    _fill_xyz(np.require(latitude, float, ["C", "W"]), np.require(longitude, float, ["C", "W"]), xyz)
    return xyz


@kernel
def _fill_xyz(latitude: Floats, longitude: Floats, xyz: Floats) -> None:
    for i in range(len(latitude)):
        phi, lam = math.radians(latitude[i]), math.radians(longitude[i])
        sine = math.sin(phi)
        normal = EQUATOR_RADIUS_M / math.sqrt(1 - ECCENTRICITY_SQUARED * sine * sine)
        ring = normal * math.cos(phi)
        xyz[i, 0] = ring * math.cos(lam)
        xyz[i, 1] = ring * math.sin(lam)
        xyz[i, 2] = normal * (1 - ECCENTRICITY_SQUARED) * sine


def to_degrees(xyz: Floats) -> Floats:
    """Positions on or near the surface to an (n, 2) array of latitude and longitude."""
    x, y, z = xyz.T
    degrees = np.empty((len(xyz), 2))
    degrees[:, 0] = np.arctan2(z, np.sqrt(x * x + y * y) * (1 - ECCENTRICITY_SQUARED))
    degrees[:, 1] = np.arctan2(y, x)
    return np.degrees(degrees, out=degrees)


@kernel
def average_into(out: Floats, row: int, xyz: Floats, start: int, stop: int) -> None:
    """Set `out[row]` to the mean of the positions `xyz[start:stop]`."""
    for axis in range(3):
        total = 0.0
        for i in range(start, stop):
            total += xyz[i, axis]
        out[row, axis] = total / (stop - start)


@kernel
def between_m(a: Floats, i: int, b: Floats, j: int) -> float:
    """Distance over the surface from position `a[i]` to `b[j]`."""
    dx, dy, dz = a[i, 0] - b[j, 0], a[i, 1] - b[j, 1], a[i, 2] - b[j, 2]
    chord = math.sqrt(dx * dx + dy * dy + dz * dz)
    if chord < 20_000:  # the arc is longer by under a centimetre
        return chord
    return 2 * MEAN_RADIUS_M * math.asin(min(1.0, chord / (2 * MEAN_RADIUS_M)))


def zone_at(latitude: float, longitude: float) -> str:
    """The IANA time zone of a position."""
    from tzfpy import get_tz

    return get_tz(longitude, latitude) or "UTC"
