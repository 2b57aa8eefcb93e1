"""From the pieces that the search chose to each leg's node pairs, distance and geometry."""

from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.roads.network import Network
from mobsim.engine.diary.roads.pieces import OFF_NETWORK
from mobsim.engine.diary.track import Records
from mobsim.model.geodesy import chords_m, to_degrees
from mobsim.support.compiled import Flags, Floats, Ints

_BRUSH_M = 1.0  # travelling less of a longer edge is only touching its node


class Route(NamedTuple):
    nodes: Ints  # rows of the OSM nodes from and to. A pair that two legs share belongs to the first
    distance_m: float
    geometry: Floats  # rows of latitude and longitude


def cut_routes(
    network: Network, pieces: Records, points: Floats, leg_of: Ints, min_share: Floats, radius_m: float
) -> list[Route | None]:
    """The route of each leg, or None where too little of it is on the network.

    Args:
        network: What the pieces lie on.
        pieces: Those of many paths, in order.
        points: The positions that were matched.
        leg_of: The leg of each point.
        min_share: For each leg, how much of its length and its points must be matched.
        radius_m: A point farther from its route is not matched.
    """
    graph, edge, fix, legs = network.graph, pieces["edge"], pieces["fix"], len(min_share)
    leg, on, point = leg_of[fix], edge != OFF_NETWORK, points[fix]
    opens_path, opens_leg = pieces["parent"] < 0, _differs(leg)
    closes_path, closes_leg, holds_fix = _next(opens_path), _next(opens_leg), _next(_differs(fix))

    # Each piece runs `origin -> start -> stop -> end`, and only the middle part is on its edge.
    edge_m, nodes = graph.length_m[edge >> 1], graph.tail[edge[:, None] ^ (0, 1)]
    to_m = np.where(holds_fix, pieces["to_m"], edge_m)
    tail, head = graph.xyz[nodes[:, 0]], graph.xyz[nodes[:, 1]]
    start, stop = (
        np.where(on[:, None], tail + (head - tail) * (along_m / edge_m)[:, None], point)
        for along_m in (pieces["from_m"], to_m)
    )
    strays = chords_m(stop, point) > radius_m
    origin = np.where(opens_path[:, None], np.where(strays[:, None], point, start), stop[np.arange(len(stop)) - 1])
    end = np.where((closes_path & strays)[:, None], point, stop)
    before_m, on_m, after_m = chords_m(origin, start), to_m - pieces["from_m"], chords_m(stop, end)

    distance_m = np.bincount(leg, before_m + on_m + after_m)
    straight_m = chords_m(point[closes_leg], np.where(opens_path[:, None], point, origin)[opens_leg])
    length_share = np.bincount(leg, on_m) / np.maximum(np.maximum(distance_m, straight_m), _BRUSH_M)
    fix_share = np.bincount(leg, holds_fix & on & ~strays) / np.bincount(leg, holds_fix)
    matched = np.minimum(length_share, fix_share) >= min_share

    # An edge is listed once, however many fixes or legs lie on it.
    passage: Ints = np.cumsum(_differs(edge) | opens_path, dtype=np.int64)
    counts = np.bincount(passage, on_m)[passage] > np.minimum(_BRUSH_M, edge_m / 2)
    travelled = np.flatnonzero(matched[leg] & counts & (on_m > 0))
    listed = travelled[_differs(passage[travelled])]
    pairs = network.node_ids[nodes[listed]]

    bends = ~on | _next(_differs(edge)) | closes_leg
    drawn = np.column_stack((opens_leg, on & (before_m > 1e-3), bends, after_m > 0))
    geometry = to_degrees(np.stack((origin, start, stop, end), axis=1)[drawn])
    geometry.flags.writeable = pairs.flags.writeable = False

    pair_at, point_at = (np.searchsorted(leg[rows], np.arange(legs + 1)) for rows in (listed, np.nonzero(drawn)[0]))
    return [
        Route(pairs[pair_at[k] : pair_at[k + 1]], float(distance_m[k]), geometry[point_at[k] : point_at[k + 1]])
        if matched[k]
        else None
        for k in range(legs)
    ]


def _differs(values: Ints) -> Flags:
    """From the value before; the first does."""
    differs = np.ones(len(values), bool)
    differs[1:] = values[1:] != values[:-1]
    return differs


def _next(flags: Flags) -> Flags:
    """Each flag's successor; the last has True."""
    return np.concatenate((flags[1:], [True]))
