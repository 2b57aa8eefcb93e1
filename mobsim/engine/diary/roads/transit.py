"""How closely legs follow rails, bus and ferry routes, and begin and end at stops: evidence for their mode."""

import numpy as np

from mobsim.engine.diary.roads.access import TRANSIT
from mobsim.engine.diary.roads.grid import Grid, nearest_on, segments_near
from mobsim.engine.diary.roads.network import Graph, Network
from mobsim.model.geodesy import between_m
from mobsim.settings.travel import Roads
from mobsim.support.compiled import Flags, Floats, Ints, kernel

# For each of TRANSIT: how far from the node of a stop its passengers may seem to get on and off.
_STOP_REACH_M = np.array([300.0, 120.0, 120.0, 300.0])
_FERRY = TRANSIT.index("ferry")  # the last
_FAIRWAY_M = 300.0  # a boat keeps to no line, but it does keep away from roads


def ends_at_stops(network: Network, starts: Floats, ends: Floats) -> Floats:
    """How many of each leg's two ends lie at a stop of each of `TRANSIT`; NaN for a kind that the file has none of."""
    counts = np.zeros((len(starts), len(TRANSIT)))
    for spots in (starts, ends):
        bands = np.searchsorted(network.stops[:, 0], spots[:, :1] + _STOP_REACH_M.max() * np.array([-1, 1]))
        for leg, (low, high) in enumerate(bands.tolist()):
            kind = network.stop_kind[low:high]
            is_near = np.linalg.norm(network.stops[low:high] - spots[leg], axis=1) <= _STOP_REACH_M[kind]
            counts[leg, kind[is_near]] += 1  # once for each kind, however many stops
    counts[:, np.bincount(network.stop_kind, minlength=len(TRANSIT)) == 0] = np.nan
    return counts


def transit_shares(network: Network, xyz: Floats, first: Ints, last: Ints, settings: Roads) -> Floats:
    """For rows `first[k]` to `last[k]`, the share of the length near the ways of each of `TRANSIT`.

    One column for each. It is NaN where the file cannot tell: it holds no way of that
    kind at all, or most of the leg lies outside it.
    """
    near_m, covered_m, total_m = np.zeros((len(first), len(TRANSIT))), np.zeros(len(first)), np.zeros(len(first))
    known = network.transit.any(axis=0)
    if known.any():
        where = network.graph, network.grid, network.transit, bool(network.transit[:, _FERRY].any())
        found = np.empty(8192, np.int64)
        _measure(*where, xyz, first, last, settings.transit_radius_m, found, near_m, covered_m, total_m)
    told = (covered_m > total_m / 2)[:, None] & known
    shares: Floats = np.divide(near_m, covered_m[:, None], out=np.full_like(near_m, np.nan), where=told)
    return shares


@kernel
def _measure(
    graph: Graph,
    grid: Grid,
    transit: Flags,
    has_ferries: bool,
    points: Floats,
    first: Ints,
    last: Ints,
    radius_m: float,
    found: Ints,
    near_m: Floats,
    covered_m: Floats,
    total_m: Floats,
) -> None:
    xyz, tail, length_m = graph.xyz, graph.tail, graph.length_m
    for leg in range(len(first)):
        previous = first[leg]
        for i in range(first[leg] + 1, last[leg] + 1):
            step_m = between_m(points, previous, points, i)
            if step_m < radius_m and i < last[leg]:  # so that jitter at a halt adds no length
                continue
            previous = i
            x, y, z = points[i, 0], points[i, 1], points[i, 2]
            count = segments_near(grid, x, y, z, radius_m, found)
            kinds, is_on_land = 0, False  # a bit for each of TRANSIT
            for k in range(count):
                s = found[k]
                if nearest_on(xyz, tail[2 * s], tail[2 * s + 1], length_m[s], 0.0, x, y, z)[1] <= radius_m:
                    is_on_land = is_on_land or not transit[s, _FERRY]
                    for kind in range(_FERRY):
                        kinds |= transit[s, kind] << kind
            if has_ferries and not is_on_land:
                for k in range(segments_near(grid, x, y, z, _FAIRWAY_M, found)):
                    kinds |= transit[found[k], _FERRY] << _FERRY
            total_m[leg] += step_m
            covered_m[leg] += step_m if count or kinds else 0.0
            for kind in range(transit.shape[1]):
                near_m[leg, kind] += step_m * (kinds >> kind & 1)
