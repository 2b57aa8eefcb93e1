"""The likeliest sequence of modes along each journey."""

import numpy as np

from mobsim.engine.diary.modes.pieces import Spans
from mobsim.model.vocabulary import MODES, PUBLIC_MODES
from mobsim.support.compiled import Flags, Floats, Ints, kernel

CLASSES = tuple(mode for mode in MODES if mode != "unknown")
WALK = CLASSES.index("walk")

_FULL_WEIGHT_M = 1500.0  # a shorter ride, such as a crawl through a jam, says less about the vehicle


def _change_costs() -> Floats:
    """Negative log odds of going from one vehicle to another: after a mere stop, and after a walk or a stay."""
    public = np.array([mode in PUBLIC_MODES for mode in CLASSES])
    after_walk = np.where(public[:, None] & public, 0.7, 2.0)
    costs: Floats = np.array([after_walk + 2.5, after_walk]) * (1 - np.eye(len(CLASSES)))
    return costs


_CHANGE_COSTS = _change_costs()


def is_ride(probabilities: Floats) -> Flags:
    return probabilities[:, WALK] < 0.5


def likeliest_modes(probabilities: Floats, distance_m: Floats, spans: Spans) -> Ints:
    """A span is a walk on its own evidence. The rides of a journey are named together."""
    modes = np.full(len(distance_m), WALK)
    rides = np.flatnonzero(is_ride(probabilities))
    cost = -np.log(probabilities[rides] + 1e-9) * np.minimum((distance_m[rides, None] + 1) / _FULL_WEIGHT_M, 1)
    cost[:, WALK] = np.inf
    gets_out = (np.diff(rides, append=0) > 1) | (np.diff(spans.path[rides], append=0) > 0)
    chosen = np.empty(len(rides), np.int64)
    _viterbi(cost, np.diff(spans.journey[rides], append=-1) == 0, gets_out.astype(np.int64), _CHANGE_COSTS, chosen)
    modes[rides] = chosen
    return modes


@kernel
def _viterbi(cost: Floats, goes_on: Flags, gets_out: Ints, change_costs: Floats, chosen: Ints) -> None:
    """Backwards, `cost` becomes that of the best rest of the journey; forwards, the modes are read off it."""
    size, classes = cost.shape
    for k in range(size - 2, -1, -1):
        if goes_on[k]:
            for mode in range(classes):
                best = np.inf
                for then in range(classes):
                    best = min(best, change_costs[gets_out[k], mode, then] + cost[k + 1, then])
                cost[k, mode] += best
    for k in range(size):
        best = np.inf
        for mode in range(classes):
            total = cost[k, mode]
            if k and goes_on[k - 1]:
                total += change_costs[gets_out[k - 1], chosen[k - 1], mode]
            if total < best:
                best, chosen[k] = total, mode
