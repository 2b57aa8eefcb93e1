"""The three models of routines, shipped or the user's."""

from pathlib import Path
from typing import NamedTuple

from mobsim.engine.routines import bayes, forecast, paper
from mobsim.settings.routines import RoutineSettings
from mobsim.support import boosting
from mobsim.support.compiled import Floats

SHIPPED = Path(__file__).with_name("shipped")


class RoutineModel(NamedTuple):
    file_name: str
    features: tuple[str, ...]
    classes: tuple[str, str]

    def load(self, rules: RoutineSettings) -> boosting.Classifier:
        return boosting.load((rules.models or SHIPPED) / self.file_name, self.features, self.classes)

    def probability(self, rows: Floats, rules: RoutineSettings) -> Floats:
        """Of the second class, rounded as the tables show it. The last axis of `rows` is the feature."""
        # Rounded first, so that the order of a sum cannot put a value on the other side of a split.
        flat = rows.reshape(-1, len(self.features)).round(7)
        return self.load(rules).probabilities(flat)[:, 1].reshape(rows.shape[:-1]).round(3)


REGULARITY = RoutineModel("regularity.json", bayes.FEATURES, ("irregular", "regular"))
PAPER_REGULARITY = RoutineModel("paper-regularity.json", paper.FEATURES, ("irregular", "regular"))
VISITS = RoutineModel("visits.json", forecast.FEATURES, ("absent", "visited"))
