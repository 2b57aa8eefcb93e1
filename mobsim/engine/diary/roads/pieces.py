"""The tree of routes that a search grows, and the priority queue of its open ends."""

import numpy as np

from mobsim.engine.diary.track import Records
from mobsim.support.compiled import Ints, kernel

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
QUEUED = np.dtype([("bound", "f8"), ("piece", "i8")])


@kernel
def add_piece(pieces: Records, at: int, edge: int, fix: int, parent: int, from_m: float, cost: float) -> int:
    piece = pieces[at]
    piece["edge"], piece["fix"], piece["parent"] = edge, fix, parent
    piece["from_m"], piece["to_m"], piece["cost"] = from_m, from_m, cost
    return at + 1


@kernel
def push(queue: Records, size: int, bound: float, piece: int) -> int:
    at = size
    while at and queue[(at - 1) >> 1]["bound"] > bound:
        queue[at] = queue[(at - 1) >> 1]
        at = (at - 1) >> 1
    queue[at]["bound"], queue[at]["piece"] = bound, piece
    return size + 1


@kernel
def pop(queue: Records, size: int) -> int:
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
def keep_routes(pieces: Records, used: int, states: Ints, alive: int, place: Ints) -> int:
    """Move the routes that lead to `states[:alive]` to the front, dropping dead ends. Returns their size.

    `place` holds -1 for each used piece, and is overwritten.
    """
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
