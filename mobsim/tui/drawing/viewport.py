"""From latitude and longitude to braille dots."""

import math
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mobsim.support.compiled import Floats

if TYPE_CHECKING:
    from pyproj import Proj

_EARTH_RADIUS_M = 6_371_008.8
_CLOSEST_M_PER_DOT, _FARTHEST_M_PER_DOT = 0.5, 500_000.0
_FARTHEST_M = 0.999 * math.pi * _EARTH_RADIUS_M  # the projection ends at the far side of the globe


@lru_cache(maxsize=8)
def projection(latitude: float, longitude: float) -> "Proj":
    """Azimuthal equidistant: distances and directions from the centre are true, for a flight as for a walk."""
    from pyproj import Proj

    return Proj(f"+proj=aeqd +lat_0={latitude} +lon_0={longitude} +R={_EARTH_RADIUS_M}")


class Viewport(NamedTuple):
    """A map around a centre, at which north is up. Dots are about square."""

    latitude: float
    longitude: float
    m_per_dot: float

    @classmethod
    def around(cls, degrees: Floats, width: int, height: int, closest_m_per_dot: float = 5.0) -> "Viewport":
        """All the points, with a margin, on a canvas of that many cells."""
        first = cls(float(degrees[0, 0]), float(degrees[0, 1]), 1.0)
        metres = first._metres(degrees)
        centre = first._moved(*((metres.min(axis=0) + metres.max(axis=0)) / 2).tolist())
        across_m, down_m = (2 * np.abs(centre._metres(degrees)).max(axis=0)).tolist()
        fitted = max(across_m / max(2, 2 * width - 12), down_m / max(4, 4 * height - 6))
        return centre.zoomed(1 / max(closest_m_per_dot, fitted))

    def dots(self, degrees: Floats, width: int, height: int) -> Floats:
        """Rows of x and y, for rows of latitude and longitude, on a canvas of that many cells."""
        return self._metres(degrees) / (self.m_per_dot, -self.m_per_dot) + (width, 2 * height)

    def bounds(self, width: int, height: int) -> tuple[float, float, float, float]:
        """South, west, north and east. Across the antimeridian, a longitude goes on past 180°."""
        edges = [self.panned(x * width / 2, y * height / 2) for x in (-1, 0, 1) for y in (-1, 0, 1)]
        latitudes = [edge.latitude for edge in edges]
        longitudes = [self.longitude + (edge.longitude - self.longitude + 180) % 360 - 180 for edge in edges]
        return min(latitudes), min(longitudes), max(latitudes), max(longitudes)

    def zoomed(self, factor: float) -> "Viewport":
        return self._replace(m_per_dot=max(_CLOSEST_M_PER_DOT, min(self.m_per_dot / factor, _FARTHEST_M_PER_DOT)))

    def panned(self, columns: float, rows: float) -> "Viewport":
        return self._moved(2 * columns * self.m_per_dot, -4 * rows * self.m_per_dot)

    def scale_bar(self, most_cells: int) -> tuple[int, float]:
        """The cells and metres of the longest round distance that fits."""
        most_m = 2 * self.m_per_dot * max(1, most_cells)
        power = 10.0 ** math.floor(math.log10(most_m))
        metres = next(power * digit for digit in (5, 2, 1) if power * digit <= most_m)
        return round(metres / (2 * self.m_per_dot)), metres

    def _metres(self, degrees: Floats) -> Floats:
        """East and north of the centre."""
        metres: Floats = np.column_stack(projection(self.latitude, self.longitude)(degrees[:, 1], degrees[:, 0]))
        return metres.clip(-_FARTHEST_M, _FARTHEST_M)

    def _moved(self, east_m: float, north_m: float) -> "Viewport":
        shrink = min(1.0, _FARTHEST_M / max(1.0, math.hypot(east_m, north_m)))
        longitude, latitude = projection(self.latitude, self.longitude)(east_m * shrink, north_m * shrink, inverse=True)
        return self._replace(latitude=latitude, longitude=longitude)
