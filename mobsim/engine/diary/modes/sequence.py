"""The modes along each journey, decided together by what can follow what.

A hidden Markov model. Its states are the modes, and being on foot after each kind of vehicle, so that a walk
does not make it forget what the person rode before.
"""

import numpy as np

from mobsim.engine.diary.modes.pieces import KnotSpans
from mobsim.model.vocabulary import PUBLIC_MODES, TOLD_MODES
from mobsim.support.compiled import Floats, Ints

WALK = TOLD_MODES.index("walk")
IS_VEHICLE = np.arange(len(TOLD_MODES)) != WALK

_FULL_WEIGHT_M = 1500.0  # a shorter ride, such as a crawl through a jam, says less about the vehicle
_TRANSFER, _OTHER_VEHICLE = 0.7, 0.2  # odds of a change within public transport, and of any other, against none
_WITHOUT_A_WALK = 0.15  # of changing vehicle at a mere halt
_WALK_CUT = 0.25  # of a walk before or after a ride, against its being the slow start or end of that ride
_BACK_ON = 0.35  # of walking a little and going on by one's own vehicle: it was more likely a jam

_MODE_OF_STATE = np.concatenate([np.arange(len(TOLD_MODES)), np.full(IS_VEHICLE.sum(), WALK)])
_AT_A_HALT, _AFTER_A_STAY, _NEW_JOURNEY = range(3)


def _transition_odds() -> Floats:
    """For each kind of boundary within a journey, the odds of going from each state to each."""
    aboard, on_foot = np.flatnonzero(IS_VEHICLE), np.arange(len(TOLD_MODES), len(_MODE_OF_STATE))
    public = np.array([TOLD_MODES[mode] in PUBLIC_MODES for mode in aboard])
    change = np.where(public[:, None] & public, _TRANSFER, _OTHER_VEHICLE)
    odds = np.zeros((2, len(_MODE_OF_STATE), len(_MODE_OF_STATE)))
    for boundary, ease, cut in ((_AT_A_HALT, _WITHOUT_A_WALK, _WALK_CUT), (_AFTER_A_STAY, 1, 1)):
        table = odds[boundary]
        table[np.ix_(aboard, aboard)], table[np.ix_(on_foot, aboard)] = ease * change, change
        table[on_foot, aboard] = np.where(public, 1, _BACK_ON)
        table[aboard, aboard] = table[on_foot, on_foot] = table[WALK, WALK] = 1
        table[aboard, on_foot] = table[WALK, aboard] = cut
    return odds


_TRANSITION_ODDS = _transition_odds()


def decide_together(probabilities: Floats, distance_m: Floats, spans: KnotSpans) -> tuple[Ints, Floats]:
    """The mode of each span, and the probability of each of `TOLD_MODES` given its whole journey.

    Args:
        probabilities: Of each mode, from each span on its own.
        distance_m: The length of each span.
        spans: Whole journeys, in order.
    """
    together = probabilities + 1e-30
    vehicles = together[:, IS_VEHICLE]
    tempered = vehicles ** np.minimum((distance_m[:, None] + 1) / _FULL_WEIGHT_M, 1)
    together[:, IS_VEHICLE] = tempered * (vehicles.sum(axis=1) / tempered.sum(axis=1))[:, None]
    boundary = np.where(np.diff(spans.path, prepend=-1), _AFTER_A_STAY, _AT_A_HALT)
    boundary[np.diff(spans.journey, prepend=-1) != 0] = _NEW_JOURNEY
    linked = np.flatnonzero((boundary != _NEW_JOURNEY) | (np.roll(boundary, -1) != _NEW_JOURNEY))
    belief = _forward_backward(together[linked].take(_MODE_OF_STATE, axis=1), boundary[linked])
    belief[:, WALK] += belief[:, len(TOLD_MODES) :].sum(axis=1)
    together[linked] = belief[:, : len(TOLD_MODES)]
    return np.where(together[:, WALK] > 0.5, WALK, (together * IS_VEHICLE).argmax(axis=1)), together


def _forward_backward(evidence: Floats, boundary: Ints) -> Floats:
    """The probability of each state at each span. All journeys take their first step together, then their second."""
    forward, backward = evidence.copy(), np.ones_like(evidence)
    spans, places = np.flatnonzero(boundary == _NEW_JOURNEY), []
    forward[spans, len(TOLD_MODES) :] = 0  # nobody has ridden yet
    goes_on = np.append(boundary[1:] != _NEW_JOURNEY, False)
    while len(spans := spans[goes_on[spans]] + 1):
        places.append(spans)
        forward[spans] *= _normalised(np.einsum("kij,ki->kj", _TRANSITION_ODDS[boundary[spans]], forward[spans - 1]))
    for spans in reversed(places):
        onward = backward[spans] * evidence[spans]
        backward[spans - 1] = _normalised(np.einsum("kij,kj->ki", _TRANSITION_ODDS[boundary[spans]], onward))
    return _normalised(forward * backward)


def _normalised(odds: Floats) -> Floats:
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares
