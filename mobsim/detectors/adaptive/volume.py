"""Has the amount of travel changed: trips or distance a day?"""

import numpy as np

from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.shift import Shift, discount_odd_weeks, splits, student_evidence

P = dict(handicap=2.5, nu=6, odd=2.6)
_WINDOWS = (3, 4, 6, 8)
_HIDES_A_TRIP_H = 4
_LEAST_VARIANCE = 0.02  # of a day's logarithm, so that a clockwork life does not make news of a tenth more


def test_volume(record: Record) -> Shift | None:
    onsets, sides = splits(len(record.labels), _WINDOWS)
    weight = np.maximum(1 - record.unseen_h / _HIDES_A_TRIP_H, 0) * (record.observed_h > 0)
    days = weight.sum(axis=1)
    if not onsets or days.sum() < 14:
        return None
    amounts = np.log1p([record.trips, record.km])  # by measure, week and weekday
    amounts -= (amounts * weight).sum(axis=1, keepdims=True) / np.maximum(weight.sum(axis=0), 1e-9)
    daily_variance = (np.square(amounts) * weight).sum(axis=(1, 2)) / (days.sum() - 7)
    sums, side_days = (amounts * weight).sum(axis=2).T, np.maximum(sides @ days, 1e-9)[..., None]
    means = sides @ sums / side_days  # by side, onset and measure
    within = (1 / np.maximum(days, 1e-9)) @ np.square(sums) - (np.square(means) * side_days).sum(axis=0)
    freedom = max(np.count_nonzero(days) - 2, 0) + P["nu"]
    variance = np.maximum((within + P["nu"] * daily_variance) / freedom, _LEAST_VARIANCE)
    evidence = student_evidence(np.square(means[1] - means[0]) / variance / (1 / side_days).sum(axis=0), freedom)
    split, measure = divmod(int(evidence.argmax()), 2)
    moves = (sums[:, measure] - days * means[0, split, measure])[onsets[split] :]
    left = discount_odd_weeks(float(evidence[split, measure]), moves, P["odd"])
    return Shift(left - P["handicap"], onsets[split], "volume", measure)
