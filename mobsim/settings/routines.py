"""Settings of timeslots and predictions."""

from pydantic import Field

from mobsim.settings.section import Section


class Routines(Section):
    min_observed_s: float = Field(64_800, gt=0, le=82_800)
    """A day observed for less is no evidence of absence."""
    min_probability: float = Field(0.03, gt=0, le=1)
    """Less likely visits are left out of the predictions."""
