"""The graph of roads and railways, as flat arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mobsim.engine.diary.roads.grid import Grid, build_grid
from mobsim.engine.diary.roads.osm import Ways
from mobsim.model.geodesy import chords_m, to_xyz
from mobsim.support.compiled import Flags, Floats, Ints
from mobsim.support.scans import offsets_of

MAX_SEGMENT_M = 50_000  # a longer one has a misplaced node


class Graph(NamedTuple):
    """Segment `s` joins two consecutive nodes of a way. Its directions are the edges `2 * s` and `2 * s + 1`."""

    xyz: Floats  # of each node
    tail: Ints  # the node that edge `e` leaves; it reaches `tail[e ^ 1]`
    length_m: Floats  # of each segment
    effort: NDArray[np.uint8]  # for each of access.PROFILES and each edge
    exits: Ints  # the edges that leave node `n` are `exits[first_exit[n]:first_exit[n + 1]]`
    first_exit: Ints
    first_turn: Ints  # if restrictions apply at the end of edge `e`, `banned[first_turn[e] + k]` is for its `k`th exit
    banned: NDArray[np.uint8]  # a bit for each of access.PROFILES; `first_turn` is -1 where none apply


class Network(NamedTuple):
    graph: Graph
    grid: Grid
    node_ids: Ints
    degrees: Floats  # latitude and longitude of each node
    transit: Flags  # for each segment and each of access.TRANSIT
    stops: Floats  # positions, as `graph.xyz`, in rising order of their first coordinate
    stop_kind: Ints  # in access.TRANSIT
    bounds_deg: NDArray[np.float32]  # rows of the south, west, north and east of each segment

    def segments_in(self, south: float, west: float, north: float, east: float, limit: int = 20_000) -> Floats:
        """Segments that reach into a box, as an (n, 2 ends, 2) array of latitude and longitude.

        Main roads and railways come first, and are what `limit` keeps. A box across the antimeridian has
        `west > east`, or a side beyond 180 degrees.
        """
        low, left, high, right = self.bounds_deg
        inside = (low <= np.float32(north)) & (high >= np.float32(south))
        if east - west < 360:
            start, stop = np.float32((west + 180) % 360 - 180), np.float32((east + 180) % 360 - 180)
            join = np.logical_and if start <= stop else np.logical_or
            inside &= join(right >= start, left <= stop)
        ends: Floats = self.degrees[self.graph.tail.reshape(-1, 2)[np.flatnonzero(inside)[:limit]]]
        return ends


def build_network(ways: Ways) -> Network | None:
    """The graph of these ways. None if no two consecutive nodes of any way have a position."""
    xyz = to_xyz(*ways.degrees.T)
    node = np.searchsorted(ways.node_ids, ways.refs)
    ends = np.column_stack((node[:-1], node[1:]))
    length_m = chords_m(xyz[ends[:, 0]], xyz[ends[:, 1]])
    real = np.flatnonzero((ways.way[:-1] == ways.way[1:]) & (ends[:, 0] != ends[:, 1]) & (length_m < MAX_SEGMENT_M))
    if not len(real):
        return None
    use = ways.use[ways.way[real]]
    by_rank = np.argsort(np.array([each.rank for each in ways.uses])[use], kind="stable")
    use, ends, length_m = use[by_rank], ends[real[by_rank]], length_m[real[by_rank]]

    tail = ends.ravel()
    effort = np.array([(each.forward, each.backward) for each in ways.uses], np.uint8)[use].reshape(len(tail), -1)
    first_exit = offsets_of(np.bincount(tail, minlength=len(xyz)))
    exits = np.argsort(tail, kind="stable")
    turns = _banned_turns(ways, np.repeat(ways.way_ids[ways.way[real[by_rank]]], 2), exits, first_exit)
    stop_latitude, stop_longitude, stop_kind = ways.stops.T.copy()
    stops = to_xyz(stop_latitude, stop_longitude)
    by_x = np.argsort(stops[:, 0])
    # Two nodes can share a position, and lengths are divided by.
    graph = Graph(xyz, tail, np.maximum(length_m, 1e-3), effort.T.copy(), exits, first_exit, *turns)
    corners = ways.degrees.astype(np.float32)[ends]
    return Network(
        graph,
        build_grid(xyz[ends[:, 0]], xyz[ends[:, 1]], length_m),
        ways.node_ids,
        ways.degrees,
        np.array([each.transit for each in ways.uses])[use],
        stops[by_x],
        stop_kind[by_x].astype(np.int64),
        np.hstack((corners.min(axis=1), corners.max(axis=1))).T.copy(),
    )


def _banned_turns(ways: Ways, way_of_edge: Ints, exits: Ints, first_exit: Ints) -> tuple[Ints, NDArray[np.uint8]]:
    """`Graph.first_turn` and `Graph.banned`. A restriction whose ways do not meet at its node is ignored."""
    first_turn = np.full(len(way_of_edge), -1)
    banned: list[int] = []
    for rule in ways.restrictions:
        node = min(int(np.searchsorted(ways.node_ids, rule.via_node)), len(ways.node_ids) - 1)
        leaving = exits[first_exit[node] : first_exit[node + 1]]
        is_named = way_of_edge[leaving] == rule.to_way
        # Within one way, such as a ban on turning back, the rule does not say which direction is meant.
        if ways.node_ids[node] != rule.via_node or not is_named.any() or rule.from_way == rule.to_way:
            continue
        for edge in leaving[way_of_edge[leaving] == rule.from_way] ^ 1:
            if first_turn[edge] < 0:
                first_turn[edge] = len(banned)
                banned += [0] * len(leaving)
            for exit_ in np.flatnonzero(is_named != rule.is_only):
                banned[first_turn[edge] + exit_] |= 1 << rule.profile
    return first_turn, np.array(banned, np.uint8)
