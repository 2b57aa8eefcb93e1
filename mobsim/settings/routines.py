"""Settings of timeslots and predictions."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from mobsim.settings.section import Section


class RoutineSettings(Section):
    method: Literal["bayes", "paper"] = "bayes"
    """`bayes` weighs every period and phase against chance; `paper` classifies by `cv_vpd` and `c_dpw` alone."""
    models: Path | None = None
    """A folder that `mobsim train timeslots` wrote. Unset, the shipped models are used."""
    min_observed_s: float = Field(64_800, gt=0, le=82_800)
    """A day observed for less is neither visit nor absence. For a logger that pauses daily, 90% of its usual day."""
    min_overnight_s: float = Field(25_200, ge=0, le=82_800)
    """A stay away from home that lasts this long past midnight is a visit on the next day too."""
    min_occurrences: int = Field(3, ge=2, le=6)
    """Weeks in which a timeslot must have been kept."""
    min_regularity: float = Field(0.5, gt=0, lt=1)
    """How sure the classifier must be to call a time regular."""
    max_misses: int = Field(3, ge=1, le=6)
    """A weekday that is missed this many times in a row leaves its timeslot."""
    min_probability: float = Field(0.03, gt=0, le=1)
    """Less likely visits are left out of the predictions."""
