"""Has the amount of travel changed, by more than it does from one of this person's weeks to the next?

A week is the square root of its amount over the usual one, on which scale busy and quiet weeks scatter alike.
"""

import numpy as np

from mobsim.detectors.adaptive.anchors import Anchors
from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.shift import TINY, Shift, discount_odd_weeks, first_moving_week, lacking_weeks, splits

_WINDOWS = (3, 4, 6, 8)
_LOOKING_BACK = np.array([[0], [-1.2], [-3.0], [-3.0]])  # log odds by window
# By measure: trips, kilometres, and places other than home and work. Illness and a forgotten phone only bring falls.
_IF_ROSE, _IF_FELL = np.array([-1.4, -5.0, -0.9]), np.array([-3.0, -5.0, -3.0])
_USUAL_SCATTER = np.array([0.17, 0.25, 0.2])  # of a week's amount, as a share of it, before the person is known
_USUAL_WEEKS = 12  # how firmly that is assumed
_CHANCE_SCATTER = 0.7  # the variance of a count over its mean; less than 1, as some of it is routine
_KNOWN_WEEKS, _EACH_LACKING_WEEK = 8, 0.6  # log odds: a short baseline may itself have been the odd spell
_FEWEST_DAYS = 14
_HIDES_A_TRIP_H = 4


def shift_of_volume(record: Record, anchors: Anchors) -> list[Shift]:
    onsets, sides = splits(len(record.labels), _WINDOWS, least_before=4)
    weight = np.maximum(1 - record.unseen_h / _HIDES_A_TRIP_H, 0) * (record.observed_h > 0)
    if not onsets or weight.sum() < _FEWEST_DAYS:
        return []
    is_visited = record.hours > 0
    outings = is_visited.sum(axis=2) - is_visited[..., [anchors.home, *anchors.workplaces]].sum(axis=2)
    ranked_km = np.sort(record.km, axis=None)  # a rare long journey counts as a long ordinary day
    daily = np.array([record.trips, np.minimum(record.km, ranked_km[-1 - len(ranked_km) // 10]), outings]) * weight

    # What a week would have held if all of it had been seen, given the weekdays that were.
    usual = daily.sum(axis=1) / np.maximum(weight.sum(axis=0), TINY) + TINY  # by measure and weekday
    seen = weight @ usual.T / usual.sum(axis=1)  # by week and measure
    side_weeks = np.maximum(sides @ seen, TINY)  # by side, onset and measure
    amounts = daily.sum(axis=2).T / np.maximum(seen, TINY) + 1
    level = np.maximum(sides[0] @ (amounts * seen) / side_weeks[0], 1)
    roots = 2 * np.sqrt(amounts)
    means = sides @ (roots * seen) / side_weeks
    within = ((amounts * 4 * seen).sum(axis=0) - (np.square(means) * side_weeks).sum(axis=0)) / level
    freedom = max(int(np.count_nonzero(weight.any(axis=1))) - 2, 0) + _USUAL_WEEKS
    variance = (within + _USUAL_WEEKS * (_USUAL_SCATTER**2 + _CHANCE_SCATTER / level)) / freedom
    step = means[1] - means[0]
    evidence = np.square(step) / level / variance / (1 / side_weeks).sum(axis=0) / 2
    evidence += np.where(step > 0, _IF_ROSE, _IF_FELL) + _LOOKING_BACK[: len(onsets)]
    evidence -= _EACH_LACKING_WEEK * lacking_weeks(len(record.labels), onsets, _KNOWN_WEEKS)

    split, measure = divmod(int(evidence.argmax()), len(daily))
    moves = ((roots[:, measure] - means[0, split, measure]) * seen[:, measure])[onsets[split] :]
    onset = onsets[split] + first_moving_week(moves)
    return [Shift(discount_odd_weeks(float(evidence[split, measure]), moves), onset, "volume")]
