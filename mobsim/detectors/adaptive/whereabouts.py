"""Has time moved between places, by more than it does from one of this person's weeks to the next?

A week is the square roots of its shares of time, so distances are Hellinger's and lie between 0 and 2 when squared.
"""

import numpy as np

from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.shift import TINY, Shift, splits
from mobsim.support.compiled import Floats

_WINDOWS = (1, 2, 3, 4)
_LONG_VISIT_H = 3  # longer counts no more, or home would drown the places that tell two lives apart
_USUAL_SCATTER, _USUAL_WEEKS = 1.0, 3  # what is assumed of a day before the person is known, and how firmly
_LEAST_SCATTER = 0.5
_TRIFLE = 0.08  # of squared distance: about one errand that has moved
_ONE_WEEK, _EACH_FURTHER_WEEK = 0.3, 0.6  # what counts of a difference, by the weeks that show it
_OPENING = 0.3  # of the window's largest move
_MOST_ELAPSED = 3
_HIDES_A_DAY_H, _CLEARLY_MORE = 8, 1.5
_FREEDOM = 11.5  # of the heavy-tailed law that turns the variance ratio into odds


def shift_of_whereabouts(record: Record, least_before: int) -> list[Shift]:
    onsets, sides = splits(len(record.labels), _WINDOWS, least_before)
    if not onsets:
        return []
    hours = np.minimum(record.hours, _LONG_VISIT_H).sum(axis=1)
    seen_h = record.observed_h * record.hours.any(axis=2)
    days = np.sqrt(seen_h / 24).sum(axis=1)  # a quarter of a day tells half as much
    weekly = np.sqrt(hours / np.maximum(hours.sum(axis=1, keepdims=True), TINY))
    side_days = np.maximum(sides @ days, TINY)
    means = (sides * days) @ weekly / side_days[..., None]
    moved = means[1] - means[0]

    moves = np.maximum(moved @ weekly.T - (moved * means[0]).sum(axis=1, keepdims=True), 0) * sides[1]
    # A window that opens on an ordinary week would misdate the change; a shorter one has it.
    opens_well = moves[np.arange(len(onsets)), onsets] >= _OPENING * moves.max(axis=1)
    moves *= np.sqrt(days)
    moving_weeks = np.square(moves.sum(axis=1)) / np.maximum(np.square(moves).sum(axis=1), TINY)
    persistence = np.clip(_ONE_WEEK + _EACH_FURTHER_WEEK * (moving_weeks - 1), 0, 1) * opens_well

    within = days.sum() - (np.square(means).sum(axis=2) * side_days).sum(axis=0)
    freedom = np.maximum(sides @ np.minimum(days / 2, 1) - 1, 0).sum(axis=0)
    scatter = (within + _USUAL_WEEKS * _USUAL_SCATTER) / (freedom + _USUAL_WEEKS)
    # Even a clockwork life has a week on a course now and then.
    scatter = np.maximum(scatter, _LEAST_SCATTER + (1 - persistence) * _USUAL_SCATTER)

    ratio = np.maximum(_distance(moved, hours, seen_h, sides) - _TRIFLE, 0) / scatter / (1 / side_days).sum(axis=0)
    evidence = _FREEDOM / 2 * np.log1p(ratio * persistence)
    # A change has had more weeks to happen in where some before the window went unrecorded.
    evidence += np.log([min(record.numbers[onset] - record.numbers[onset - 1], _MOST_ELAPSED) for onset in onsets])
    best = int(evidence.argmax())
    return [Shift(float(evidence[best]), onsets[best], "whereabouts")]


def _distance(moved: Floats, hours: Floats, seen_h: Floats, sides: Floats) -> Floats:
    """The squared length of each move, less what illness or gaps could explain."""
    # Those only take places away, whereas a new life swaps them: the smaller of gain and loss counts most.
    gained, lost = (np.square(np.maximum(way, 0)).sum(axis=1) for way in (moved, -moved))
    apart = np.minimum(gained, lost) + (gained + lost) / 2

    # Where one side lacks hours of each day, all that counts is what it shows more of all the same.
    recorded_days = np.maximum(sides @ (seen_h > 0).sum(axis=1), TINY)
    before_h, after_h = sides @ seen_h.sum(axis=1) / recorded_days
    daily_h = sides @ hours / recorded_days[..., None]
    poorer, richer = np.where((before_h < after_h)[:, None], daily_h, daily_h[::-1])
    surplus = (np.square(moved) * (poorer > _CLEARLY_MORE * richer)).sum(axis=1)
    doubt = np.minimum(np.abs(after_h - before_h) / _HIDES_A_DAY_H, 1)
    return np.asarray(apart + doubt * (np.minimum(2 * surplus, apart) - apart))
