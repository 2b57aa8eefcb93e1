"""The first paper's detector, as published."""

from pydantic import Field

from mobsim.detectors import HISTORY_WEEKS, History
from mobsim.detectors.sigma import mean_and_deviation, standard_score
from mobsim.model.features import in_table_2, label_of, value_of
from mobsim.model.frames.verdict import Anomaly, Band, Change, Score, Verdict
from mobsim.settings.section import Section


class ZScore:
    """Raises an alarm whenever one feature is far from its mean over the accepted weeks before."""

    class Settings(Section):
        threshold_sd: float = Field(3, gt=0, examples=[2, 3, 4, 6, 10, 20, 50])
        """Standard deviations beyond which a feature is an anomaly."""
        window_weeks: int = Field(5, ge=2, le=HISTORY_WEEKS // 2)
        """Accepted weeks that the mean and deviation come from."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def judge(self, history: History) -> Verdict:
        week, threshold = history.current, self.settings.threshold_sd
        window = [week.features for week in history.accepted_before[-self.settings.window_weeks :]]
        if not week.accepted or len(window) < self.settings.window_weeks:
            return Verdict()

        anomalies, bands, highest = [], {}, 0.0
        for feature in filter(in_table_2, sorted(set(week.features).union(*window))):
            value = value_of(week.features, feature)
            before = [earlier for features in window if (earlier := value_of(features, feature)) is not None]
            if value is None or len(before) < len(window):
                continue
            mean, deviation = mean_and_deviation(before)
            bands[feature] = Band(mean, mean - threshold * deviation, mean + threshold * deviation)
            score = standard_score(value, mean, deviation)
            highest = max(highest, score)
            if score > threshold:
                anomalies.append(Anomaly(feature, value, mean, score))

        anomalies.sort(key=lambda anomaly: -anomaly.score)
        change = None
        if anomalies:
            names = ", ".join(label_of(anomaly.feature) or anomaly.feature for anomaly in anomalies[:3])
            more = f" and {len(anomalies) - 3} more" if len(anomalies) > 3 else ""
            explanation = f"Over {threshold:g} standard deviations from the {len(window)} weeks before: {names}{more}."
            change = Change(week.label, week.label, "other", explanation)
        return Verdict(change, tuple(anomalies), {"highest z-score": Score(highest, threshold)}, bands)
