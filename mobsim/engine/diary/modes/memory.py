"""Weighing a ride's mode by the person's earlier rides: all of them, those on its route, and where they parked.

Without it, a commute that looks a little like a car and a little like a bus changes mode with the traffic.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from mobsim.engine.diary.modes.sequence import IS_VEHICLE, WALK
from mobsim.model.vocabulary import TOLD_MODES
from mobsim.support.compiled import Floats, Ints
from mobsim.support.scans import offsets_of, ranges

_SPOTS, _MODES = slice(6), slice(6, None)
_KEPT_RIDES = 60
_SAME_SPOT_M = 500.0
_NEWEST_OF_ROUTE, _NEWEST_OF_ALL = 0.25, 0.06  # a ride's share in the fading mean of its route, and of all rides
_TASTE_STRENGTH, _PARKED_STRENGTH = 0.4, 0.15  # beside that of the route
_IS_PARKED = np.array([mode in ("bike", "car") for mode in TOLD_MODES], float)


@dataclass
class RideMemory:
    """A person's latest rides, oldest first: the start, the end and the probability of each mode, ride by ride."""

    latest: Floats = field(default_factory=lambda: np.zeros(0))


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
    rides, parts, known_counts, done = np.hstack([start, end, probabilities]), [], [], 0
    if not len(rides):
        return probabilities
    for _, (memory, *same) in groupby(memories, id):
        known = memory.latest.reshape(-1, rides.shape[1])[-_KEPT_RIDES:]
        parts.append(np.concatenate([known, rides[done : done + 1 + len(same)]]))
        known_counts.append(len(known))
        memory.latest, done = parts[-1][-_KEPT_RIDES:].flatten(), done + 1 + len(same)
    offsets = offsets_of([len(part) for part in parts])
    earlier = ranges(0 * offsets[1:], np.diff(offsets))
    past = _past_shares(np.concatenate(parts).T.copy(), earlier).T[ranges(offsets[:-1] + known_counts, offsets[1:])]
    # The past chooses among vehicles. Whether this was a ride at all is left to its own evidence.
    weighed: Floats = probabilities * (1 + strength * past)
    weighed *= ((1 - probabilities[:, WALK]) / weighed[:, IS_VEHICLE].sum(axis=1))[:, None]
    weighed[:, WALK] = probabilities[:, WALK]
    return weighed


def _past_shares(rides: Floats, earlier: Ints) -> Floats:
    """For each ride, a fading sum of the modes of the person's rides before it.

    Args:
        rides: A column for each, laid out as in `RideMemory`.
        earlier: How many of the columns before each are the same person's.
    """
    spots, modes = rides[_SPOTS].astype(np.float32).reshape(2, 3, -1), rides[_MODES]  # to the half metre
    shares, route_share = np.zeros_like(modes), np.full(len(earlier), _NEWEST_OF_ROUTE)
    for age in range(1, min(_KEPT_RIDES, earlier.max()) + 1):
        now, then = np.s_[..., age:], np.s_[..., :-age]
        offsets, is_own = spots[now][:, None] - spots[then], earlier[now] >= age
        is_near = np.einsum("abxr,abxr->abr", offsets, offsets) < _SAME_SPOT_M**2
        (same_start, resumes), (returns, same_end) = is_near
        of_route = route_share[now] * ((same_start & same_end) | (resumes & returns))
        route_share[now] -= _NEWEST_OF_ROUTE * of_route
        of_all = _TASTE_STRENGTH * _NEWEST_OF_ALL * (1 - _NEWEST_OF_ALL) ** (age - 1)
        shares[now] += (of_route + of_all) * is_own * modes[then]
        if age == 1:
            shares[now] += _PARKED_STRENGTH * _IS_PARKED[:, None] * (resumes & is_own) * modes[then]
    return shares
