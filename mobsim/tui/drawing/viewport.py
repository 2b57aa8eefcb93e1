"""From latitude and longitude to braille dots."""

import math
from typing import NamedTuple

import numpy as np

from mobsim.support.compiled import Floats

_M_PER_DEGREE = 111_195.0
_CLOSEST_M_PER_DOT, _FARTHEST_M_PER_DOT = 0.5, 500_000.0


class Viewport(NamedTuple):
    """A flat map that is true to scale at its centre. Dots are about square."""

    latitude: float
    longitude: float
    m_per_dot: float

    @classmethod
    def around(cls, degrees: Floats, width: int, height: int) -> "Viewport":
        """All the points, with a margin, on a canvas of that many cells."""
        east = _wrapped(degrees[:, 1] - degrees[0, 1])
        latitude = float(degrees[:, 0].min() + degrees[:, 0].max()) / 2
        centre = cls(latitude, float(degrees[0, 1] + (east.min() + east.max()) / 2), 1.0)
        across_m, down_m = np.ptp(centre.dots(degrees, width, height), axis=0).tolist()
        return centre.zoomed(1 / max(5.0, across_m / max(2, 2 * width - 12), down_m / max(4, 4 * height - 6)))

    @property
    def _degrees_per_dot(self) -> tuple[float, float]:
        north = self.m_per_dot / _M_PER_DEGREE
        return north, north / max(0.01, math.cos(math.radians(self.latitude)))

    def dots(self, degrees: Floats, width: int, height: int) -> Floats:
        north, east = self._degrees_per_dot
        x = width + _wrapped(degrees[:, 1] - self.longitude) / east
        return np.column_stack((x, 2 * height - (degrees[:, 0] - self.latitude) / north))

    def bounds(self, width: int, height: int) -> tuple[float, float, float, float]:
        """South, west, north and east."""
        north, east = self._degrees_per_dot
        up, across = 2 * height * north, width * east
        return self.latitude - up, self.longitude - across, self.latitude + up, self.longitude + across

    def zoomed(self, factor: float) -> "Viewport":
        return self._replace(m_per_dot=max(_CLOSEST_M_PER_DOT, min(self.m_per_dot / factor, _FARTHEST_M_PER_DOT)))

    def panned(self, columns: float, rows: float) -> "Viewport":
        north, east = self._degrees_per_dot
        latitude = max(-90.0, min(self.latitude - 4 * rows * north, 90.0))
        return self._replace(latitude=latitude, longitude=self.longitude + 2 * columns * east)

    def scale_bar(self, most_cells: int) -> tuple[int, float]:
        """The cells and metres of the longest round distance that fits."""
        most_m = 2 * self.m_per_dot * max(1, most_cells)
        power = 10.0 ** math.floor(math.log10(most_m))
        metres = next(power * digit for digit in (5, 2, 1) if power * digit <= most_m)
        return round(metres / (2 * self.m_per_dot)), metres


def _wrapped(degrees_east: Floats) -> Floats:
    return (degrees_east + 180) % 360 - 180
