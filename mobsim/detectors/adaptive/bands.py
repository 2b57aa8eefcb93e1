"""The range in which each weekly feature was expected, and the features outside it."""

import math
from collections.abc import Sequence

import numpy as np

from mobsim.detectors.sigma import standard_score
from mobsim.model.features import value_of
from mobsim.model.frames.verdict import Anomaly, Band
from mobsim.model.frames.week import Week

_FEWEST_WEEKS, _MOST_WEEKS = 3, 12
_LEAST_DEVIATION = 0.03  # of the mean: about what GPS noise alone does to a week


def compare_features(week: Week, baseline: Sequence[Week]) -> tuple[tuple[Anomaly, ...], dict[str, Band]]:
    """A band is a prediction interval as sure as three standard deviations, so it is wider on fewer weeks."""
    earlier = [before.features for before in baseline if before.accepted][-_MOST_WEEKS:]
    if len(earlier) < _FEWEST_WEEKS:
        return (), {}
    names = list(earlier[-1] | week.features)  # type: ignore[operator]
    absent = [math.nan if value_of({}, name) is None else 0.0 for name in names]
    values = np.array([list(map(features.get, names, absent)) for features in earlier])
    known = values == values
    counts = known.sum(axis=0)
    means = np.where(known, values, 0).sum(axis=0) / np.maximum(counts, 1)
    freedom = np.maximum(counts - 1, 1)
    deviations = np.sqrt(np.square(np.where(known, values - means, 0)).sum(axis=0) / freedom)
    deviations = np.maximum(deviations, _LEAST_DEVIATION * means)
    widths = deviations * np.sqrt(1 + 1 / (freedom + 1)) * (3 + 7.5 / freedom)  # Student's quantile, to first order

    anomalies, bands = [], {}
    for name, default, count, mean, deviation, width in zip(
        names, absent, counts.tolist(), means.tolist(), deviations.tolist(), widths.tolist(), strict=True
    ):
        if count >= _FEWEST_WEEKS:
            bands[name] = Band(mean, max(0.0, mean - width), mean + width)
            value = week.features.get(name, default)
            if week.accepted and abs(value - mean) > width:
                anomalies.append(Anomaly(name, value, mean, standard_score(value, mean, deviation)))
    return tuple(sorted(anomalies, key=lambda anomaly: (-anomaly.score, anomaly.feature))), bands
