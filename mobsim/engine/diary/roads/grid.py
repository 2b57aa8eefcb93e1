"""Finds the segments near a position.

Cells lie on a plane that touches the earth at the network. Projecting onto it never lengthens a distance,
so no segment is missed, however far the network reaches.
"""

import math
from typing import NamedTuple

import numpy as np

from mobsim.support.compiled import Floats, Ints, kernel
from mobsim.support.scans import ranges

CELL_M = 100.0
_SAMPLE_M = 40.0  # a segment is listed in the cells of points this far apart
_ROW = 1 << 20  # more cells than the earth is wide


class Grid(NamedTuple):
    axes: Floats  # the plane's two unit vectors
    cells: Ints  # sorted, one for each entry of `segments`
    segments: Ints


def build_grid(starts: Floats, ends: Floats, length_m: Floats) -> Grid:
    """Index the segments from `starts` to `ends` by the cells that they pass through."""
    axes = np.linalg.svd(starts.mean(axis=0, keepdims=True))[2][1:].copy()
    samples = np.ceil(length_m / _SAMPLE_M).astype(np.int64).clip(1)
    segment = np.repeat(np.arange(len(samples)), samples)
    share = (ranges(0 * samples, samples) + 0.5) / samples[segment]
    plane = (starts @ axes.T)[segment] + ((ends - starts) @ axes.T)[segment] * share[:, None]
    row, column = np.floor(plane / CELL_M).astype(np.int64).T
    cell = row * _ROW + column
    fresh = np.concatenate(([True], (cell[1:] != cell[:-1]) | (segment[1:] != segment[:-1])))
    order = np.argsort(cell[fresh], kind="stable")
    return Grid(axes, cell[fresh][order], segment[fresh][order])


@kernel
def segments_near(grid: Grid, x: float, y: float, z: float, radius_m: float, found: Ints) -> int:
    """Fill `found` with the segments within the radius, among others and some twice. Returns how many."""
    axes, cells, segments = grid
    u = x * axes[0, 0] + y * axes[0, 1] + z * axes[0, 2]
    v = x * axes[1, 0] + y * axes[1, 1] + z * axes[1, 2]
    reach = radius_m + _SAMPLE_M / 2
    count = 0
    for row in range(math.floor((u - reach) / CELL_M), math.floor((u + reach) / CELL_M) + 1):
        first = row * _ROW + math.floor((v - reach) / CELL_M)
        last = row * _ROW + math.floor((v + reach) / CELL_M)
        low, high = 0, len(cells)
        while low < high:
            middle = (low + high) // 2
            if cells[middle] < first:
                low = middle + 1
            else:
                high = middle
        while low < len(cells) and cells[low] <= last and count < len(found):
            found[count] = segments[low]
            count += 1
            low += 1
    return count


@kernel
def nearest_on(
    xyz: Floats, a: int, b: int, length_m: float, from_m: float, x: float, y: float, z: float
) -> tuple[float, float]:
    """Where the line from node `a` to `b`, from `from_m` on, is nearest to a position: metres along, and away."""
    dx, dy, dz = xyz[b, 0] - xyz[a, 0], xyz[b, 1] - xyz[a, 1], xyz[b, 2] - xyz[a, 2]
    x, y, z = x - xyz[a, 0], y - xyz[a, 1], z - xyz[a, 2]
    along_m = min(max((x * dx + y * dy + z * dz) / length_m, from_m), length_m)
    share = along_m / length_m
    x, y, z = x - share * dx, y - share * dy, z - share * dz
    return along_m, math.sqrt(x * x + y * y + z * z)
