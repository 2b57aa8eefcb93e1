"""Weighing a ride's mode by the person's earlier rides: all of them, those on its route, and where they parked.

Without it, a commute that looks a little like a car and a little like a bus changes mode with the traffic.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from mobsim.engine.diary.modes.knots import chord_m
from mobsim.engine.diary.modes.sequence import IS_VEHICLE, WALK
from mobsim.model.vocabulary import TOLD_MODES
from mobsim.support.compiled import Floats, kernel

# The latest rides, oldest first, each as its start, its end and the probability of each mode.
RideMemory = dict[str, tuple[float, ...]]

_LATEST = "latest"
_ENDS = 6  # coordinates
_KEPT_RIDES = 60
_SAME_SPOT_M = 500.0
_NEWEST_OF_ROUTE, _NEWEST_OF_ALL = 0.25, 0.06  # a ride's share in the fading mean of its route, and of all rides
_TASTE_STRENGTH, _PARKED_STRENGTH = 0.15, 0.15  # beside that of the route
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
    rides, weighed, done = np.hstack([start, end, probabilities]), probabilities.copy(), 0
    for _, (memory, *same) in groupby(memories, id):
        own = slice(done, done + 1 + len(same))
        history = np.vstack([np.reshape(memory.get(_LATEST, ()), (-1, _ENDS + len(TOLD_MODES))), rides[own]])
        spots, modes = history[:, :_ENDS].reshape(-1, 3).copy(), history[:, _ENDS:].copy()
        _add_past_odds(spots, modes, float(strength), _IS_PARKED, weighed[own])
        history[:, _ENDS:] = modes
        memory.clear()
        memory[_LATEST], done = tuple(history[-_KEPT_RIDES:].ravel().tolist()), own.stop
    # The past chooses among vehicles. Whether this was a ride at all is left to its own evidence.
    weighed *= ((1 - probabilities[:, WALK]) / weighed[:, IS_VEHICLE].sum(axis=1))[:, None]
    weighed[:, WALK] = probabilities[:, WALK]
    return weighed


@kernel
def _add_past_odds(spots: Floats, rides: Floats, strength: float, is_parked: Floats, weighed: Floats) -> None:
    """Adds the past to `weighed`, the odds of the last of `rides`. `spots` has the start and end of each."""
    for new in range(len(weighed)):
        now = len(rides) - len(weighed) + new
        of_route, of_all, total = _NEWEST_OF_ROUTE, _NEWEST_OF_ALL * _TASTE_STRENGTH, 0.0
        for age in range(now if now < _KEPT_RIDES else _KEPT_RIDES):
            past = now - 1 - age
            resumes = chord_m(spots, 2 * now, 2 * past + 1) < _SAME_SPOT_M
            share, parked = of_all, _PARKED_STRENGTH * (resumes & (age == 0))
            of_all *= 1 - _NEWEST_OF_ALL
            if (resumes or chord_m(spots, 2 * now, 2 * past) < _SAME_SPOT_M) and (
                chord_m(spots, 2 * now + 1, 2 * past + 1 - resumes) < _SAME_SPOT_M
            ):  # the same route, either way
                share += of_route
                of_route *= 1 - _NEWEST_OF_ROUTE
            for mode in range(len(is_parked)):
                weighed[new, mode] += (
                    strength * (share + parked * is_parked[mode]) * rides[past, mode] * rides[now, mode]
                )
        for mode in range(len(is_parked)):
            total += weighed[new, mode]
        for mode in range(len(is_parked)):  # half is the ride's own evidence, so that no habit feeds on itself
            rides[now, mode] = (rides[now, mode] + weighed[new, mode] / total) / 2
