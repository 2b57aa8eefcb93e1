"""The most likely way through the graph for one path's fixes.

This is a hidden Markov model whose states are positions on directed edges, plus one state for being off
the network. Costs are negative log-likelihoods, scaled to metres of road. The cost of a transition adds
up along its route, so one A* search from all states at once does a whole step of Viterbi's algorithm:
there is no table of routes between pairs of candidates.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mobsim.compiled import Floats, Ints, kernel
from mobsim.geo import between_m
from mobsim.roads.access import USUAL
from mobsim.roads.grid import Grid, nearest_on, segments_near
from mobsim.roads.network import Graph

Records = NDArray[np.void]

OFF_NETWORK = -1
# A stretch of one edge, travelled on the way to one fix. A route is a chain of them.
PIECE = np.dtype(
    [
        ("edge", "i8"),
        ("fix", "i8"),
        ("parent", "i8"),
        ("from_m", "f8"),
        ("to_m", "f8"),  # where the fix is placed, if the route stops on this edge
        ("cost", "f8"),  # of the route up to `from_m`
        ("total", "f8"),  # up to `to_m`, with the fix's own cost
    ]
)
# What the search for one fix knows of an edge: its cheapest entry, and which state lies on it.
MARK = np.dtype([("search", "i8"), ("entry_cost", "f8"), ("state", "i8")])
_QUEUED = np.dtype([("bound", "f8"), ("piece", "i8")])
_MAX_PIECES = 1 << 17  # for one fix; a search that needs more gives up and goes off the network
# Above 1, a fix at the tip of an out-and-back detour outweighs the detour's length.
_PULL, _PULL_RANGE_M = 1.5, 300.0


class Costs(NamedTuple):
    noise_m: float
    fix_weight_m: float
    turn_m: float
    u_turn_m: float
    leave_m: float
    off_network_ratio: float
    radius_m: float
    max_step_m: float
    beam_m: float


class Evidence(NamedTuple):
    xyz: Floats
    weight: Floats
    profile: Ints  # whose rules hold on the way to each fix


class Workspace(NamedTuple):
    """Memory that the paths of a batch use in turn."""

    marks: Records
    queue: Records
    states: Ints
    found: Ints
    pieces: Records


def workspace(graph: Graph) -> Workspace:
    marks, queue = np.zeros(len(graph.tail), MARK), np.empty(_MAX_PIECES, _QUEUED)
    return Workspace(
        marks, queue, np.empty(_MAX_PIECES, np.int64), np.empty(8192, np.int64), np.empty(2 * _MAX_PIECES, PIECE)
    )


def follow(
    graph: Graph,
    grid: Grid,
    evidence: Evidence,
    rows: range,
    costs: Costs,
    work: Workspace,
) -> Records:
    """The pieces of the best route through those rows of the evidence, in order. No two calls may share a row."""
    pieces, fix, used, alive = work.pieces, rows.start, 0, 0
    while True:
        fix, used, alive = _advance(graph, grid, evidence, fix, rows.stop, costs, *work[:-1], pieces, used, alive)
        if fix == rows.stop:
            break
        used = _keep_routes(pieces, used, work.states, alive)
        if len(pieces) < 2 * used + _MAX_PIECES:
            pieces = np.concatenate((pieces, np.empty_like(pieces)))
    work.states[0] = work.states[np.argmin(pieces["total"][work.states[:alive]])]
    return pieces[: _keep_routes(pieces, used, work.states, 1)].copy()


@kernel
def _advance(
    graph: Graph,
    grid: Grid,
    evidence: Evidence,
    first: int,
    end: int,
    costs: Costs,
    marks: Records,
    queue: Records,
    states: Ints,
    found: Ints,
    pieces: Records,
    used: int,
    alive: int,
) -> tuple[int, int, int]:
    """Move `states[:alive]` on, fix by fix, until `end` or until `pieces` is full. State 0 is off the network."""
    xyz, tail, length_m, efforts, exits, first_exit = graph
    points, weights, profiles = evidence
    for fix in range(first, end):
        if used + _MAX_PIECES > len(pieces):
            return fix, used, alive
        x, y, z, profile = points[fix, 0], points[fix, 1], points[fix, 2], profiles[fix]
        step_m = between_m(points, fix - 1, points, fix) if alive else 0.0
        beam_m = costs.beam_m * math.sqrt(weights[fix])  # light fixes cannot turn the tables quickly
        off, full = used, used + _MAX_PIECES
        used += 1

        source, off_cost = -1, math.inf if alive else 0.0
        for k in range(alive):
            before = pieces[states[k]]
            cost = before["total"] + (costs.leave_m if k else 0.0) + costs.off_network_ratio * step_m
            if cost < off_cost:
                source, off_cost = states[k], cost
            if k == 0 or step_m > costs.max_step_m or used + 2 > full:
                continue
            edge = before["edge"]
            if efforts[profile, edge]:
                used = _add(pieces, used, edge, fix, states[k], before["to_m"], before["total"])
            if efforts[profile, edge ^ 1]:
                back_m = length_m[edge >> 1] - before["to_m"]
                used = _add(pieces, used, edge ^ 1, fix, states[k], back_m, before["total"] + costs.u_turn_m)
        _add(pieces, off, OFF_NETWORK, fix, source, 0.0, off_cost)
        best = pieces[off]["total"] = off_cost + costs.radius_m + weights[fix] * _fix_cost(costs.radius_m, costs)
        join_cost = off_cost + (costs.leave_m if alive else 0.0)
        queue[0]["bound"], queue[0]["piece"], queued = join_cost, off, 1
        states[0], alive = off, 1

        seeds, seed = used, off + 1
        while seed < seeds or (queued and queue[0]["bound"] < best + beam_m):
            if seed < seeds:
                current = seed
                seed += 1
            else:
                current = queue[0]["piece"]
                queued = _pop(queue, queued)
            if current == off:  # rejoin the network, on any edge near the fix
                for k in range(segments_near(grid, x, y, z, costs.radius_m, found)):
                    for edge in range(2 * found[k], 2 * found[k] + 2):
                        if efforts[profile, edge] and used < full:
                            a, b = tail[edge], tail[edge ^ 1]
                            along_m, away_m = nearest_on(xyz, a, b, length_m[edge >> 1], 0.0, x, y, z)
                            if away_m <= costs.radius_m:
                                queued = _push(queue, queued, join_cost + away_m, used)
                                used = _add(pieces, used, edge, fix, source, along_m, join_cost)
                continue

            piece = pieces[current]
            if piece["cost"] > best + beam_m:
                continue
            edge = piece["edge"]
            a, b, edge_m, effort = tail[edge], tail[edge ^ 1], length_m[edge >> 1], efforts[profile, edge] / USUAL
            dx, dy, dz = (
                (xyz[b, 0] - xyz[a, 0]) / edge_m,
                (xyz[b, 1] - xyz[a, 1]) / edge_m,
                (xyz[b, 2] - xyz[a, 2]) / edge_m,
            )

            # Either the fix was taken on this edge...
            along_m, away_m = nearest_on(xyz, a, b, edge_m, piece["from_m"], x, y, z)
            total = piece["cost"] + effort * (along_m - piece["from_m"]) + away_m
            if total < best + beam_m:
                total += weights[fix] * _fix_cost(away_m, costs)
                piece["to_m"], piece["total"], best = along_m, total, min(best, total)
                mark = marks[edge]
                if mark["search"] != fix + 1:
                    mark["search"], mark["entry_cost"], mark["state"] = fix + 1, math.inf, 0
                if not mark["state"]:
                    mark["state"], states[alive] = alive, current
                    alive += 1
                elif total < pieces[states[mark["state"]]]["total"]:
                    states[mark["state"]] = current

            # ...or the route goes on. The straight line to the fix is the least that it will still cost.
            end_cost = piece["cost"] + effort * (edge_m - piece["from_m"])
            left_m = math.sqrt((xyz[b, 0] - x) ** 2 + (xyz[b, 1] - y) ** 2 + (xyz[b, 2] - z) ** 2)
            if end_cost + left_m > best + beam_m:
                continue
            for k in range(first_exit[b], first_exit[b + 1]):
                onward = exits[k]
                c = tail[onward ^ 1]
                if c == a or not efforts[profile, onward] or used == full:
                    continue
                cost = end_cost
                if first_exit[b + 1] - first_exit[b] > 2:  # a bend in the road is no choice
                    ahead_m = dx * (xyz[c, 0] - xyz[b, 0]) + dy * (xyz[c, 1] - xyz[b, 1]) + dz * (xyz[c, 2] - xyz[b, 2])
                    cost += costs.turn_m * (1 - ahead_m / length_m[onward >> 1])
                mark = marks[onward]
                if mark["search"] != fix + 1:
                    mark["search"], mark["entry_cost"], mark["state"] = fix + 1, math.inf, 0
                if cost < mark["entry_cost"]:
                    mark["entry_cost"] = cost
                    queued = _push(queue, queued, cost + left_m, used)
                    used = _add(pieces, used, onward, fix, current, 0.0, cost)

        reached, alive = alive, 1
        for k in range(1, reached):
            if pieces[states[k]]["total"] < best + beam_m:
                states[alive] = states[k]
                alive += 1
    return end, used, alive


@kernel
def _fix_cost(away_m: float, costs: Costs) -> float:
    """On top of the distance itself. Heavy-tailed and capped, so that an outlier cannot drag the route away."""
    ratio = min(away_m, costs.radius_m) / costs.noise_m
    return costs.fix_weight_m * math.log(1 + ratio * ratio) + _PULL * min(away_m, _PULL_RANGE_M)


@kernel
def _add(pieces: Records, at: int, edge: int, fix: int, parent: int, from_m: float, cost: float) -> int:
    piece = pieces[at]
    piece["edge"], piece["fix"], piece["parent"] = edge, fix, parent
    piece["from_m"], piece["to_m"], piece["cost"] = from_m, from_m, cost
    return at + 1


@kernel
def _push(queue: Records, size: int, bound: float, piece: int) -> int:
    at = size
    while at and queue[(at - 1) >> 1]["bound"] > bound:
        queue[at] = queue[(at - 1) >> 1]
        at = (at - 1) >> 1
    queue[at]["bound"], queue[at]["piece"] = bound, piece
    return size + 1


@kernel
def _pop(queue: Records, size: int) -> int:
    size -= 1
    at, child = 0, 1
    while child < size:
        if child + 1 < size and queue[child + 1]["bound"] < queue[child]["bound"]:
            child += 1
        if queue[size]["bound"] <= queue[child]["bound"]:
            break
        queue[at] = queue[child]
        at, child = child, 2 * child + 1
    queue[at] = queue[size]
    return size


@kernel
def _keep_routes(pieces: Records, used: int, states: Ints, alive: int) -> int:
    """Move the routes that lead to `states[:alive]` to the front, dropping dead ends. Returns their size."""
    place = np.empty(used, np.int64)
    for i in range(used):
        place[i] = -1
    for k in range(alive):
        i = states[k]
        while i >= 0 and place[i] < 0:
            place[i] = 0
            i = pieces[i]["parent"]
    kept = 0
    for i in range(used):
        if place[i] == 0:
            place[i] = kept
            pieces[kept] = pieces[i]
            if pieces[kept]["parent"] >= 0:
                pieces[kept]["parent"] = place[pieces[kept]["parent"]]
            kept += 1
    for k in range(alive):
        states[k] = place[states[k]]
    return kept
