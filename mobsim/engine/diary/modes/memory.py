"""What a person's earlier rides say about this one: their taste, their routes, and where they left the car.

Without it, a commute that looks a little like a car and a little like a bus changes mode with the traffic.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from mobsim.engine.diary.modes.sequence import IS_VEHICLE, WALK
from mobsim.model.vocabulary import TOLD_MODES
from mobsim.support.compiled import Floats, kernel

# The latest rides, oldest first, each as its start, its end and the probability of each mode.
RideMemory = dict[str, tuple[float, ...]]

_LATEST = "latest"
_START, _END, _MODES = 0, 3, 6
_WIDTH = _MODES + len(TOLD_MODES)
_KEPT_RIDES = 60
_SAME_SPOT_M = 500.0
_NEWEST_OF_ROUTE, _NEWEST_OF_ALL = 0.25, 0.06  # a ride's share in the fading mean of its route, and of all rides
_TASTE_STRENGTH, _PARKED_STRENGTH = 0.4, 0.4  # beside that of the route
_IS_PARKED = np.array([mode in ("bike", "car") for mode in TOLD_MODES], float)


def with_memory(
    probabilities: Floats, start: Floats, end: Floats, memories: Sequence[RideMemory], strength: float
) -> Floats:
    """Rides, in order of time, weighed by those before them. Each is added to its person's memory.

    The past can only multiply a mode's odds by a bounded factor, so a ride that is plainly of another mode
    shows at once, and one that is less plainly so after a few repeats.

    Args:
        probabilities: Of each mode, from each ride on its own.
        start: Where each ride began.
        end: Where it ended.
        memories: That of each ride's person.
        strength: How far a route's past can raise the odds of a mode.
    """
    rides, weighed, done = np.hstack([start, end, probabilities]), np.empty_like(probabilities), 0
    for _, (memory, *same) in groupby(memories, id):
        own = slice(done, done + 1 + len(same))
        history = np.vstack([np.reshape(memory.get(_LATEST, ()), (-1, _WIDTH)), rides[own]])
        _weigh(history, float(strength), _IS_PARKED, weighed[own])
        memory.clear()
        memory[_LATEST], done = tuple(history[-_KEPT_RIDES:].ravel().tolist()), own.stop
    # The past chooses among vehicles. Whether this was a ride at all is left to its own evidence.
    weighed *= ((1 - probabilities[:, WALK]) / weighed[:, IS_VEHICLE].sum(axis=1))[:, None]
    weighed[:, WALK] = probabilities[:, WALK]
    return weighed


@kernel
def _weigh(rides: Floats, strength: float, is_parked: Floats, weighed: Floats) -> None:
    """Fills `weighed` with the odds of the last of `rides`."""
    modes = len(is_parked)
    for new in range(len(weighed)):
        now, liking = len(rides) - len(weighed) + new, weighed[new]
        for mode in range(modes):
            liking[mode] = 0.0
        of_route, of_all = _NEWEST_OF_ROUTE, _NEWEST_OF_ALL * _TASTE_STRENGTH
        for past in range(now - 1, max(now - _KEPT_RIDES, 0) - 1, -1):
            starts = ends = resumes = returns = 0.0  # squared distances
            for axis in range(3):
                starts += (rides[now, _START + axis] - rides[past, _START + axis]) ** 2
                ends += (rides[now, _END + axis] - rides[past, _END + axis]) ** 2
                resumes += (rides[now, _START + axis] - rides[past, _END + axis]) ** 2
                returns += (rides[now, _END + axis] - rides[past, _START + axis]) ** 2
            share, of_all = of_all, of_all * (1 - _NEWEST_OF_ALL)
            if min(max(starts, ends), max(resumes, returns)) < _SAME_SPOT_M**2:
                share, of_route = share + of_route, of_route * (1 - _NEWEST_OF_ROUTE)
            parked = _PARKED_STRENGTH if past == now - 1 and resumes < _SAME_SPOT_M**2 else 0.0
            for mode in range(modes):
                liking[mode] += (share + parked * is_parked[mode]) * rides[past, _MODES + mode]
        total = 0.0
        for mode in range(modes):
            liking[mode] = rides[now, _MODES + mode] * (1 + strength * liking[mode])
            total += liking[mode]
        for mode in range(modes):  # half of what is remembered is the ride's own evidence, so no habit feeds on itself
            rides[now, _MODES + mode] = (rides[now, _MODES + mode] + liking[mode] / total) / 2
