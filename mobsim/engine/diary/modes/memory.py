"""Weighing a ride's mode by the person's earlier rides: all of them, those on its route, and where they parked.

Without it, a commute that looks a little like a car and a little like a bus changes mode with the traffic.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mobsim.engine.diary.modes.sequence import IS_VEHICLE, WALK
from mobsim.model.vocabulary import TOLD_MODES
from mobsim.support.compiled import Flags, Floats

# The latest rides, oldest first, each as its start, its end and the probability of each mode.
RideMemory = dict[str, tuple[float, ...]]

_LATEST = "latest"
_START, _END, _MODES = slice(3), slice(3, 6), slice(6, None)
_KEPT_RIDES = 60
_SAME_SPOT_M = 500.0
_NEWEST_OF_ROUTE, _NEWEST_OF_ALL = 0.25, 0.06  # a ride's share in the fading mean of its route, and of all rides
_TASTE_STRENGTH, _PARKED_STRENGTH = 0.4, 0.15  # beside that of the route
_SHARE_BY_AGE = _TASTE_STRENGTH * _NEWEST_OF_ALL * (1 - _NEWEST_OF_ALL) ** np.arange(_KEPT_RIDES)[::-1]  # oldest first
_SHARE_BY_RANK = np.append(0, _NEWEST_OF_ROUTE * (1 - _NEWEST_OF_ROUTE) ** np.arange(_KEPT_RIDES))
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
    rides, past, done = np.hstack([start, end, probabilities]), np.empty_like(probabilities), 0
    for _, (memory, *same) in groupby(memories, id):
        own = slice(done, done + 1 + len(same))
        known = np.reshape(memory.get(_LATEST, ()), (-1, rides.shape[1]))[-_KEPT_RIDES:]
        latest = np.vstack([known, rides[own]])
        past[own] = _past_shares(np.vstack([np.zeros((_KEPT_RIDES - len(known), rides.shape[1])), latest]))
        memory.clear()
        memory[_LATEST], done = tuple(latest[-_KEPT_RIDES:].ravel().tolist()), own.stop
    # The past chooses among vehicles. Whether this was a ride at all is left to its own evidence.
    weighed: Floats = probabilities * (1 + strength * past)
    weighed *= ((1 - probabilities[:, WALK]) / weighed[:, IS_VEHICLE].sum(axis=1))[:, None]
    weighed[:, WALK] = probabilities[:, WALK]
    return weighed


def _past_shares(history: Floats) -> Floats:
    """For each ride after the first `_KEPT_RIDES`, a fading sum of the modes of those before it."""
    columns = np.ascontiguousarray(history.T)
    spots = columns[: _MODES.start].astype(np.float32)  # to the half metre
    now = spots[:, _KEPT_RIDES:, None]
    before = sliding_window_view(spots[:, :-1], _KEPT_RIDES, axis=1)  # by coordinate, ride and earlier ride
    modes = sliding_window_view(columns[_MODES, :-1], _KEPT_RIDES, axis=1)

    def is_near(one: slice, other: slice) -> Flags:
        offsets = now[one] - before[other]
        near: Flags = np.einsum("xra,xra->ra", offsets, offsets) < _SAME_SPOT_M**2
        return near

    resumes = is_near(_START, _END)
    same_route = (is_near(_START, _START) & is_near(_END, _END)) | (resumes & is_near(_END, _START))
    rank = same_route[:, ::-1].cumsum(axis=1)[:, ::-1] * same_route
    parked = _PARKED_STRENGTH * _IS_PARKED[:, None] * resumes[:, -1] * modes[:, :, -1]
    shares: Floats = (np.einsum("mra,ra->mr", modes, _SHARE_BY_AGE + _SHARE_BY_RANK[rank]) + parked).T
    return shares
