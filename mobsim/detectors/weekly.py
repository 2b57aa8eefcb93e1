"""Weekly features as a matrix, for the general-purpose baselines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mobsim.detectors.protocol import History
from mobsim.model.features import label_of
from mobsim.model.frames.verdict import Change
from mobsim.support.compiled import Floats

FEWEST_WEEKS = 6  # five to compare with, as in the paper's rule
# Each with a weekly amount too small to matter. Of the sets tried, this served all three baselines best:
# it leaves out totals and leisure, which one day trip can double.
_TRIFLES = {
    "trips": 1.0,
    "trips.weekdays": 1.0,
    "frequent_places": 1.0,
    **{f"distance_m.{part}": 5000.0 for part in ("walk", "bike", "car", "bus", "tram", "train", "work", "weekdays")},
}
FEATURES = tuple(_TRIFLES)
_LEAST_VARIANCE = 0.15


class Series(NamedTuple):
    """Accepted weeks since the last change. Values are square roots in units of a trifle, which evens out variance."""

    labels: Sequence[str]
    values: Floats  # by week and feature

    def change(self, onset: int, lead: str) -> Change:
        """An alarm that names the feature that moved most. A baseline cannot tell the kind."""
        before, after = self.values[:onset], self.values[onset:]
        column = int((np.abs(after.mean(axis=0) - before.mean(axis=0)) / spread(before)).argmax())
        name = FEATURES[column]
        old, new = (_TRIFLES[name] * np.square(side[:, column]).mean() for side in (before, after))
        per, unit = (1000, " km") if name.startswith("distance_m") else (1, "")
        explanation = f"{lead}: {label_of(name)} moved most, from {old / per:,.0f} to {new / per:,.0f}{unit} a week."
        return Change(self.labels[-1], self.labels[onset], "other", explanation)


def read_series(history: History) -> Series | None:
    """None in a rejected week, and while there are too few weeks."""
    weeks = history.accepted_since_change
    if not history.current.accepted or len(weeks) < FEWEST_WEEKS:
        return None
    values = [[week.features.get(name, 0) / trifle for name, trifle in _TRIFLES.items()] for week in weeks]
    return Series([week.label for week in weeks], np.sqrt(values))


def spread(values: Floats) -> Floats:
    """Each feature's standard deviation, with a floor so that one that never moved does not divide by zero."""
    return np.asarray(np.sqrt(values.var(axis=0, ddof=1 if len(values) > 1 else 0) + _LEAST_VARIANCE))
