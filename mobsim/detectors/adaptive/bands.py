"""The range in which each weekly feature was expected, and the features outside it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, repeat

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.weeks import index_weeks
from mobsim.detectors.sigma import standard_score
from mobsim.model.features import WEEKLY_NAMES, value_of
from mobsim.model.frames.verdict import Anomaly, Band
from mobsim.model.frames.week import Week
from mobsim.support.compiled import Floats

_KNOWN = frozenset(WEEKLY_NAMES)
_NAMES = tuple(name for name in WEEKLY_NAMES if not name.startswith("inferred_"))  # those describe the phone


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

    def __repr__(self) -> str:
        return repr(dict(self))


def compare_features(runs: Sequence[Sequence[Week]]) -> list[tuple[tuple[Anomaly, ...], Mapping[str, Band]]]:
    """The anomalies and bands of the last week of each run, against the weeks before it.

    A band is a prediction interval as sure as three standard deviations, so it is wider on fewer weeks.
    """
    weeks, rows = index_weeks(runs, max(2, *map(len, runs)))
    features = [week.features for week in weeks] + [{}]
    cells = chain.from_iterable([map(its.get, _NAMES, repeat(math.nan)) for its in features])
    names, table = _NAMES, np.fromiter(cells, float, len(features) * len(_NAMES)).reshape(len(features), -1)
    is_listed = np.ones(table.shape, bool)
    if brought := sorted(set().union(*features) - _KNOWN):  # a source's own modes
        more = np.array([[value_of(its, name) for name in brought] for its in features], float)
        more[-1] = math.nan
        names, table = (*names, *brought), np.hstack([table, more])
        is_listed = np.hstack([is_listed, [[name in its for name in brought] for its in features]])

    is_known = table == table
    known, before = is_known.astype(float)[rows[:-1]], np.where(is_known, table, 0)[rows[:-1]]  # by week, run, feature
    counts = known.sum(axis=0)
    means = before.sum(axis=0) / np.maximum(counts, 1)
    squares = np.square((before - means) * known).sum(axis=0)
    deviations = np.maximum(np.sqrt(squares / np.maximum(counts - 1, 1)), c.LEAST_DEVIATION * means)
    widths = deviations * _widths()[counts.astype(int)]
    widths[~is_listed[rows[-2:]].any(axis=0)] = math.nan

    values, anomalies = table[rows[-1]], [list[Anomaly]() for _ in runs]
    odd = np.nonzero((np.abs(values - means) > widths) & [[run[-1].accepted] for run in runs])
    columns = (each.tolist() for each in (*odd, values[odd], means[odd], deviations[odd]))
    for run, at, value, mean, deviation in zip(*columns, strict=True):
        anomalies[run].append(Anomaly(names[at], value, mean, standard_score(value, mean, deviation)))
    return [
        (tuple(sorted(its, key=lambda one: (-one.score, one.feature))), Bands(names, its_means, its_widths))
        for its, its_means, its_widths in zip(anomalies, means, widths, strict=True)
    ]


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
