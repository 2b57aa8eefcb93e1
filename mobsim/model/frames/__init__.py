"""Immutable week frames: all that is known of one person after one week."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from mobsim.model.frames.routines import Routines
from mobsim.model.frames.verdict import Verdict
from mobsim.model.frames.week import Week

if TYPE_CHECKING:  # it loads polars, and the app draws its frame before that
    from mobsim.model.frames.diary import WeekDiary


@dataclass(frozen=True, slots=True)
class WeekFrame:
    """One person after one week.

    Attributes:
        user_id: The person.
        zone: The time zone of this week.
        diary: Its stays, legs, trips and gaps, and all places so far.
        week: Its completeness, features and days.
        verdict: What the detector made of it.
        routines: The timeslots so far, and predictions for the next week.
    """

    user_id: str
    zone: str
    diary: "WeekDiary"
    week: Week
    verdict: Verdict = field(default_factory=Verdict)
    routines: Routines = field(default_factory=Routines)

    def __repr__(self) -> str:
        change, anomalies = self.verdict.change, self.verdict.anomalies
        return (
            f"WeekFrame(\n  user_id={self.user_id!r}, zone={self.zone!r},\n  diary={self.diary},\n  week={self.week},\n"
            f"  verdict=<{change.kind if change else 'no alarm'}, {len(anomalies)} anomalies>,\n"
            f"  routines={self.routines},\n)"
        )
