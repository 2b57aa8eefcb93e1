"""A mobsim detector to start from. It speaks when the week's distance leaves its usual range."""

from statistics import median

from pydantic import Field

from mobsim.detectors import Change, History, Score, Section, Verdict


class MyDetector:
    class Settings(Section):
        ratio: float = Field(2.5, gt=1, examples=[1.5, 2, 2.5, 3, 5])
        """How many times longer or shorter than usual the distance must be."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def judge(self, history: History) -> Verdict:
        """Called once a week. Keep nothing on `self`: `history` holds all that may be known."""
        week, weeks = history.current, history.accepted_since_change
        if not week.accepted or len(weeks) < 6:
            return Verdict()
        *before, km = [1 + one.features["distance_m"] / 1000 for one in weeks]
        usual_km = median(before)
        score = Score(max(km / usual_km, usual_km / km), self.settings.ratio)
        change = Change(week.label, week.label, "travel_volume", f"About {km:.0f} km, against {usual_km:.0f} usually.")
        return Verdict(change if score.value > score.threshold else None, scores={"distance ratio": score})
