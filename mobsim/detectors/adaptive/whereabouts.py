"""Has time moved between places, by more than it does from one of this person's weeks to the next?

A week is the square roots of its shares of time, so distances are Hellinger's and lie between 0 and 2 when squared.
"""

import numpy as np

from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.shift import TINY, Shift, splits

_WINDOWS = (1, 2, 3, 4)
_LONG_VISIT_H = 3  # longer counts no more, or home would drown the places that tell two lives apart
_USUAL_SCATTER, _USUAL_WEEKS = 1.0, 3  # what is assumed of a day before the person is known, and how firmly
_LEAST_SCATTER = 0.5
_TRIFLE = 0.05  # of squared distance: about one errand that has moved
_ONE_WEEK = 0.3  # what is left of a difference that only one week shows
_FREEDOM = 9.4  # of the heavy-tailed law that turns the variance ratio into odds


def shift_of_whereabouts(record: Record) -> list[Shift]:
    onsets, sides = splits(len(record.labels), _WINDOWS, least_before=2)
    if not onsets:
        return []
    hours = np.minimum(record.hours, _LONG_VISIT_H).sum(axis=1)
    days = (record.observed_h / 24 * record.hours.any(axis=2)).sum(axis=1)
    weekly = np.sqrt(hours / np.maximum(hours.sum(axis=1, keepdims=True), TINY))
    side_days = np.maximum(sides @ days, TINY)
    means = (sides * days) @ weekly / side_days[..., None]
    within = days.sum() - (np.square(means).sum(axis=2) * side_days).sum(axis=0)
    freedom = np.maximum(sides @ np.minimum(days / 2, 1) - 1, 0).sum(axis=0)
    scatter = np.maximum((within + _USUAL_WEEKS * _USUAL_SCATTER) / (freedom + _USUAL_WEEKS), _LEAST_SCATTER)

    # Gaps and illness only take places away, whereas a new life swaps them: the smaller side counts most.
    moved = means[1] - means[0]
    gained, lost = (np.square(np.maximum(way, 0)).sum(axis=1) for way in (moved, -moved))
    apart = np.minimum(gained, lost) + (gained + lost) / 2
    ratio = np.maximum(apart - _TRIFLE, 0) / scatter / (1 / side_days).sum(axis=0)

    moves = np.maximum(moved @ weekly.T - (moved * means[0]).sum(axis=1, keepdims=True), 0) * sides[1] * np.sqrt(days)
    moving_weeks = np.square(moves.sum(axis=1)) / np.maximum(np.square(moves).sum(axis=1), TINY)
    persistence = np.clip(_ONE_WEEK + 0.6 * (moving_weeks - 1), 0, 1)
    evidence = _FREEDOM / 2 * np.log1p(ratio * persistence)
    best = int(evidence.argmax())
    return [Shift(float(evidence[best]), onsets[best], "whereabouts")]
