"""Has the amount of travel changed: trips or distance a day?"""

import numpy as np

from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.shift import TINY, Shift, discount_odd_weeks, splits

_WINDOWS = (3, 4, 6, 8)
_HEAD_START = np.array(
    [[-1.8], [-2.5], [-3.5], [-3.5]]
)  # log odds by window; a likelihood ratio overstates a Bayes factor
_USUAL_WEEKS = 6  # how firmly weeks are taken to vary as their days do
_FEWEST_DAYS = 14
_LEAST_STEP = 0.3  # in the logarithm: about a third more trips or distance
_HIDES_A_TRIP_H = 4
_LEAST_VARIANCE = 0.02  # of a day's logarithm, so that a clockwork life does not make news of a tenth more


def shift_of_volume(record: Record) -> list[Shift]:
    onsets, sides = splits(len(record.labels), _WINDOWS, least_before=4)
    weight = np.maximum(1 - record.unseen_h / _HIDES_A_TRIP_H, 0) * (record.observed_h > 0)
    days = weight.sum(axis=1)
    if not onsets or days.sum() < _FEWEST_DAYS:
        return []
    amounts = np.log1p([record.trips, record.km])  # by measure, week and weekday
    amounts -= (amounts * weight).sum(axis=1, keepdims=True) / np.maximum(weight.sum(axis=0), TINY)
    daily_variance = (np.square(amounts) * weight).sum(axis=(1, 2)) / (days.sum() - 7)
    sums, side_days = (amounts * weight).sum(axis=2).T, np.maximum(sides @ days, TINY)[..., None]
    means = sides @ sums / side_days  # by side, onset and measure
    within = (1 / np.maximum(days, TINY)) @ np.square(sums) - (np.square(means) * side_days).sum(axis=0)
    freedom = max(int(np.count_nonzero(days)) - 2, 0) + _USUAL_WEEKS
    variance = np.maximum((within + _USUAL_WEEKS * daily_variance) / freedom, _LEAST_VARIANCE)
    t_squared = np.square(means[1] - means[0]) / variance / (1 / side_days).sum(axis=0)
    evidence = freedom / 2 * np.log1p(t_squared / freedom) + _HEAD_START[: len(onsets)]
    evidence[np.abs(means[1] - means[0]) < _LEAST_STEP] = 0
    split, measure = divmod(int(evidence.argmax()), 2)
    moves = (sums[:, measure] - days * means[0, split, measure])[onsets[split] :]
    return [Shift(discount_odd_weeks(float(evidence[split, measure]), moves), onsets[split], "volume", measure)]
