"""The range in which each weekly feature was expected, and the features outside it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.memo import once_per_week
from mobsim.detectors.sigma import standard_score
from mobsim.model.features import FEATURES, PARTS, value_of
from mobsim.model.frames.verdict import Anomaly, Band
from mobsim.model.frames.week import Week
from mobsim.support.compiled import Floats

_NAMES = tuple(
    one.named(part) for one in FEATURES if "week" in one.per for part in PARTS.get(one.split_by or "", [None])
)
_KNOWN = frozenset(_NAMES)
_NAMES = tuple(name for name in _NAMES if not name.startswith("inferred_"))  # those describe the phone


class Bands(Mapping[str, Band]):
    """Bands by feature, each built when it is read."""

    def __init__(self, names: Sequence[str], means: Floats, widths: Floats) -> None:
        self._names, self._means, self._widths = names, means, widths

    def __getitem__(self, name: str) -> Band:
        if name not in self._names or math.isnan(width := float(self._widths[at := self._names.index(name)])):
            raise KeyError(name)
        mean = float(self._means[at])
        return Band(mean, max(0.0, mean - width), mean + width)

    def __iter__(self) -> Iterator[str]:
        return (name for name, width in zip(self._names, self._widths.tolist(), strict=True) if not math.isnan(width))

    def __len__(self) -> int:
        return int(np.count_nonzero(~np.isnan(self._widths)))


def compare_features(week: Week, baseline: Sequence[Week]) -> tuple[tuple[Anomaly, ...], Mapping[str, Band]]:
    """A band is a prediction interval as sure as three standard deviations, so it is wider on fewer weeks."""
    weeks = [*baseline, week]
    if len(weeks) <= min(c.BAND_WEEKS):
        return (), {}
    names, table = _NAMES, np.array([_values(one) for one in weeks])
    if brought := sorted(
        (week.features.keys() - _KNOWN) | (weeks[-2].features.keys() - _KNOWN)
    ):  # a source's own modes
        more = np.array([[value_of(one.features, name) for name in brought] for one in weeks], float)
        names, table = (*names, *brought), np.hstack([table, more])

    known = table[:-1] == table[:-1]
    counts = known.sum(axis=0)
    means = np.add.reduce(table[:-1], where=known) / np.maximum(counts, 1)
    squares = np.add.reduce(np.square(table[:-1] - means), where=known)
    deviations = np.maximum(np.sqrt(squares / np.maximum(counts - 1, 1)), c.LEAST_DEVIATION * means)
    widths = deviations * _widths()[counts]
    anomalies = []
    for at in np.flatnonzero(np.abs(table[-1] - means) > widths).tolist() if week.accepted else ():
        value, mean = float(table[-1, at]), float(means[at])
        anomalies.append(Anomaly(names[at], value, mean, standard_score(value, mean, float(deviations[at]))))
    return tuple(sorted(anomalies, key=lambda one: (-one.score, one.feature))), Bands(names, means, widths)


@once_per_week
def _values(week: Week) -> Floats:
    return np.array([week.features.get(name, math.nan) for name in _NAMES])


@cache
def _widths() -> Floats:
    """A band's half-width in standard deviations, by the number of weeks behind it; NaN for too few."""
    fewest, most = c.BAND_WEEKS
    widths = [student_quantile(1 - c.BAND_MISS, n - 1) * math.sqrt(1 + 1 / n) for n in range(fewest, most + 1)]
    return np.array([math.nan] * fewest + widths)


def student_quantile(coverage: float, freedom: int) -> float:
    """The t for which Student's law puts `coverage` between -t and t. Importing scipy's would delay the app.

    With t = sqrt(freedom) tan(angle), the angle's density is proportional to cos(angle) ** (freedom - 1).
    """
    edges = np.linspace(0, math.pi / 2, 4001)
    mass = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(coverage * mass[-1], mass, edges[1:]))
