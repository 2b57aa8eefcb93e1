"""A baseline: Page's cumulative sum on each weekly feature."""

import numpy as np
from pydantic import Field

from mobsim.detectors import History, Score, Section, Verdict
from mobsim.detectors.weekly import FEWEST_WEEKS, read_series, spread


class Cusum:
    """Adds up each week's distance from all weeks before it, upwards and downwards, less an allowance."""

    class Settings(Section):
        threshold_sd: float = Field(5, gt=0, examples=[2, 3, 4, 5, 6, 8, 12, 16])
        """The sum at which it speaks, in standard deviations."""
        allowance_sd: float = Field(0.5, ge=0)
        """What a week may deviate without adding to the sum."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def judge(self, history: History) -> Verdict:
        if not (series := read_series(history)):
            return Verdict()
        values = series.values
        sums, onsets = np.zeros((2, values.shape[1])), np.zeros((2, values.shape[1]), int)
        for week in range(FEWEST_WEEKS - 1, len(values)):
            score = (values[week] - values[:week].mean(axis=0)) / spread(values[:week])
            onsets[sums == 0] = week
            sums = np.maximum(sums + np.array([score, -score]) - self.settings.allowance_sd, 0)
        highest, threshold = float(sums.max()), self.settings.threshold_sd
        onset = int(onsets.flat[sums.argmax()])
        change = series.change(onset, f"Deviations add up to {highest:.1f}") if highest > threshold else None
        return Verdict(change, scores={"cumulative sum": Score(highest, threshold)})
