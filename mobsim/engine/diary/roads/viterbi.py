"""The most likely way through the graph for one path's fixes.

This is a hidden Markov model whose states are positions on directed edges, plus one state for being off
the network. Costs are negative log-likelihoods, scaled to metres of road. The cost of a transition adds
up along its route, so one A* search from all states at once does a whole step of Viterbi's algorithm:
there is no table of routes between pairs of candidates.
"""

import math
from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.roads.access import USUAL
from mobsim.engine.diary.roads.grid import Grid, nearest_on, segments_near
from mobsim.engine.diary.roads.network import Graph
from mobsim.engine.diary.roads.pieces import OFF_NETWORK, PIECE, QUEUED, add_piece, keep_routes, pop, push
from mobsim.engine.diary.track import Records
from mobsim.model.geodesy import between_m
from mobsim.support.compiled import Floats, Ints, kernel

# What the search for one fix knows of an edge: its cheapest entry, and which state lies on it.
MARK = np.dtype([("search", "i8"), ("entry_cost", "f8"), ("state", "i8")])
_MAX_PIECES = 1 << 17  # for one fix; a search that needs more gives up and goes off the network
# Above 1, a fix at the tip of an out-and-back detour outweighs the detour's length.
_PULL, _PULL_RANGE_M = 1.5, 300.0
_SILENT = 3.0  # the sparsity of a minute
_HOLE_M = 400.0  # the widest hole that is looked for between two fixes
_BANNED_TURN = 1.4  # of the cost of leaving the network: less than a hole, so fixes that show the turn are followed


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


class FixEvidence(NamedTuple):
    xyz: Floats
    sparsity: Floats  # see `thinning.Observations`
    profile: Ints  # whose rules hold on the way to each fix


class Workspace(NamedTuple):
    """Memory that the paths of a batch use in turn."""

    marks: Records
    queue: Records
    states: Ints
    found: Ints
    pieces: Records


def workspace(graph: Graph) -> Workspace:
    marks, queue = np.zeros(len(graph.tail), MARK), np.empty(2 * _MAX_PIECES, QUEUED)
    return Workspace(
        marks, queue, np.empty(_MAX_PIECES, np.int64), np.empty(8192, np.int64), np.empty(2 * _MAX_PIECES, PIECE)
    )


def best_route(
    graph: Graph,
    grid: Grid,
    evidence: FixEvidence,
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
        used = keep_routes(pieces, used, work.states, alive, np.full(used, -1))
        if len(pieces) < 2 * used + _MAX_PIECES:
            pieces = np.concatenate((pieces, np.empty_like(pieces)))
    work.states[0] = work.states[np.argmin(pieces["total"][work.states[:alive]])]
    return pieces[: keep_routes(pieces, used, work.states, 1, np.full(used, -1))].copy()


@kernel
def _advance(
    graph: Graph,
    grid: Grid,
    evidence: FixEvidence,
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
    xyz, tail, length_m, efforts, exits, first_exit, first_turn, banned = graph
    points, sparsity, profiles = evidence
    for fix in range(first, end):
        if used + _MAX_PIECES > len(pieces):
            return fix, used, alive
        x, y, z, profile = points[fix, 0], points[fix, 1], points[fix, 2], profiles[fix]
        step_m = between_m(points, fix - 1, points, fix) if alive else 0.0
        # Dense fixes weigh less, so a narrower beam will do. In a long silence a detour is likelier than a hole.
        weight = min(sparsity[fix], 1.0)
        leave_m, beam_m = costs.leave_m * sparsity[fix] ** 0.75, costs.beam_m * math.sqrt(weight)
        # After a silence, a fix that takes a long detour to reach is still no outlier.
        pull_m = max(_PULL_RANGE_M, step_m if sparsity[fix] >= _SILENT else 0.0)
        off, full = used, used + _MAX_PIECES
        used += 1

        # Each state goes on, turns back or leaves the network.
        source, off_cost = -1, math.inf if alive else 0.0
        for k in range(alive):
            before = pieces[states[k]]
            cost = before["total"] + (leave_m if k else 0.0) + costs.off_network_ratio * step_m
            if cost < off_cost:
                source, off_cost = states[k], cost
            if k == 0 or step_m > costs.max_step_m or used + 2 > full:
                continue
            edge = before["edge"]
            if efforts[profile, edge]:
                used = add_piece(pieces, used, edge, fix, states[k], before["to_m"], before["total"])
            if efforts[profile, edge ^ 1]:
                back_m = length_m[edge >> 1] - before["to_m"]
                used = add_piece(pieces, used, edge ^ 1, fix, states[k], back_m, before["total"] + costs.u_turn_m)
        add_piece(pieces, off, OFF_NETWORK, fix, source, 0.0, off_cost)
        pieces[off]["total"] = off_cost + costs.radius_m + weight * _fix_cost(costs.radius_m, pull_m, costs)
        best = pieces[off]["total"] + leave_m  # it has yet to pay for coming back
        join_cost = off_cost + (leave_m if alive else 0.0)
        join_m = costs.radius_m if alive else max(costs.radius_m, _PULL_RANGE_M)  # a door may be far from its road
        queue[0]["bound"], queue[0]["piece"], queued = join_cost, off, 1
        states[0], alive = off, 1

        seeds, seed = used, off + 1
        while seed < seeds or (queued and queue[0]["bound"] < best + beam_m):
            if seed < seeds:
                current = seed
                seed += 1
            else:
                current = queue[0]["piece"]
                queued = pop(queue, queued)
            if current == off:  # rejoin the network, on any edge near the fix
                for k in range(segments_near(grid, x, y, z, join_m, found)):
                    for edge in range(2 * found[k], 2 * found[k] + 2):
                        a, b = tail[edge], tail[edge ^ 1]
                        along_m, away_m = nearest_on(xyz, a, b, length_m[edge >> 1], 0.0, x, y, z)
                        if efforts[profile, edge] and away_m <= join_m and used < full:
                            queued = push(queue, queued, join_cost + away_m, used)
                            used = add_piece(pieces, used, edge, fix, source, along_m, join_cost)
                continue

            jumps = current < 0
            current = ~current if jumps else current
            piece = pieces[current]
            edge = piece["edge"]
            a, b, edge_m, effort = tail[edge], tail[edge ^ 1], length_m[edge >> 1], efforts[profile, edge] / USUAL
            end_cost = piece["cost"] + effort * (edge_m - piece["from_m"])
            left_m = between_m(xyz, b, points, fix)  # the least that the route will still cost
            jump_cost = end_cost + leave_m * _hole_end_share(first_exit, b)
            if jumps:  # over a hole in the map, to a node that is nearer to the fix
                for k in range(segments_near(grid, xyz[b, 0], xyz[b, 1], xyz[b, 2], min(left_m, _HOLE_M), found)):
                    for onward in range(2 * found[k], 2 * found[k] + 2):
                        c = tail[onward]
                        cost = jump_cost + costs.off_network_ratio * between_m(xyz, b, xyz, c)
                        cost += leave_m * _hole_end_share(first_exit, c)
                        bound = cost + between_m(xyz, c, points, fix)
                        if (
                            efforts[profile, onward]
                            and bound < best
                            and used < full
                            and _enters(marks, onward, fix, cost)
                        ):
                            queued = push(queue, queued, bound, used)
                            used = add_piece(pieces, used, onward, fix, current, 0.0, cost)
                continue

            # Either the fix was taken on this edge...
            along_m, away_m = nearest_on(xyz, a, b, edge_m, piece["from_m"], x, y, z)
            total = piece["cost"] + effort * (along_m - piece["from_m"]) + away_m
            if total < best + beam_m:
                total += weight * _fix_cost(away_m, pull_m, costs)
                piece["to_m"], piece["total"], best = along_m, total, min(best, total)
                _enters(marks, edge, fix, math.inf)
                mark = marks[edge]
                if not mark["state"]:
                    mark["state"], states[alive] = alive, current
                    alive += 1
                elif total < pieces[states[mark["state"]]]["total"]:
                    states[mark["state"]] = current

            # ...or the route goes on.
            if end_cost + left_m > best + beam_m:
                continue
            if jump_cost + left_m < best:  # queued last, so it is tried only while it could still win outright
                queued = push(queue, queued, jump_cost + left_m + beam_m, ~current)
            for k in range(first_exit[b], first_exit[b + 1]):
                onward = exits[k]
                c = tail[onward ^ 1]
                if c == a or not efforts[profile, onward] or used == full:
                    continue
                ahead = 0.0
                for axis in range(3):
                    ahead += (xyz[b, axis] - xyz[a, axis]) * (xyz[c, axis] - xyz[b, axis])
                cost = end_cost + costs.turn_m * (1 - ahead / (edge_m * length_m[onward >> 1]))
                if first_turn[edge] >= 0 and banned[first_turn[edge] + k - first_exit[b]] >> profile & 1:
                    cost += _BANNED_TURN * leave_m
                if _enters(marks, onward, fix, cost):
                    queued = push(queue, queued, cost + left_m, used)
                    used = add_piece(pieces, used, onward, fix, current, 0.0, cost)

        reached, alive = alive, 1
        for k in range(1, reached):
            if pieces[states[k]]["total"] < best + beam_m:
                states[alive] = states[k]
                alive += 1
    return end, used, alive


@kernel
def _enters(marks: Records, edge: int, fix: int, cost: float) -> bool:
    """Whether this is the cheapest way onto an edge so far, in the search for this fix."""
    mark = marks[edge]
    if mark["search"] != fix + 1:
        mark["search"], mark["entry_cost"], mark["state"] = fix + 1, math.inf, 0
    cheapest: bool = cost < mark["entry_cost"]
    mark["entry_cost"] = min(cost, mark["entry_cost"])
    return cheapest


@kernel
def _hole_end_share(first_exit: Ints, node: int) -> float:
    """The share of the cost of leaving the network that is paid at a node. Holes begin and end at dead ends."""
    return 0.25 if first_exit[node + 1] - first_exit[node] == 1 else 0.75


@kernel
def _fix_cost(away_m: float, pull_m: float, costs: Costs) -> float:
    """On top of the distance itself. Heavy-tailed and capped, so that an outlier cannot drag the route away."""
    ratio = min(away_m, costs.radius_m) / costs.noise_m
    return costs.fix_weight_m * math.log(1 + ratio * ratio) + _PULL * min(away_m, pull_m)
