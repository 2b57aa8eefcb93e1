"""A baseline: the Isolation Forest of Liu, Ting and Zhou (2008) on weekly features."""

import math

import numpy as np
from pydantic import Field

from mobsim.detectors import History, Score, Section, Verdict
from mobsim.detectors.weekly import read_series
from mobsim.support.compiled import Floats


class IsolationForest:
    """Speaks when random cuts soon part the current week from all others since the last change."""

    class Settings(Section):
        threshold: float = Field(0.6, gt=0, lt=1, examples=[0.52, 0.55, 0.58, 0.6, 0.62, 0.64, 0.66, 0.7])
        """The anomaly score at which it speaks. An ordinary week has about 0.5."""
        trees: int = Field(200, ge=1, le=10_000)
        """More trees give a steadier score."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def judge(self, history: History) -> Verdict:
        if not (series := read_series(history)):
            return Verdict()
        score, threshold = isolation_score(series.values, self.settings.trees), self.settings.threshold
        change = series.change(len(series.labels) - 1, f"Isolation score {score:.2f}") if score > threshold else None
        return Verdict(change, scores={"isolation score": Score(score, threshold)})


def isolation_score(values: Floats, trees: int) -> float:
    """The score of the last row. Only its branch of each tree is grown: a library's forest would take 100 ms a week."""
    rng, rows, tree = np.random.default_rng(0), len(values), np.arange(trees)
    together, depth = np.ones((rows, trees), bool), np.zeros(trees)
    for _ in range(math.ceil(math.log2(rows))):
        kept = np.where(together[..., None], values[:, None], values[-1])
        low, high = kept.min(axis=0), kept.max(axis=0)
        feature = (rng.random(low.shape) + (high > low)).argmax(axis=1)
        low, high = low[tree, feature], high[tree, feature]
        is_below = values[:, feature] < rng.uniform(low, high)
        together &= is_below == is_below[-1]
        depth += high > low
    return float(2 ** -((depth + _usual_depth(together.sum(axis=0))).mean() / _usual_depth(np.array(rows))))


def _usual_depth(rows: Floats) -> Floats:
    """The mean depth of a failed search in a binary tree of so many rows."""
    others = np.maximum(rows - 1, 1)
    return np.where(rows > 2, 2 * (np.log(others) + np.euler_gamma) - 2 * others / rows, rows - 1)
