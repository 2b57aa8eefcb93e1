"""The `[expect]` table of a scenario."""

from pydantic import Field

from mobsim.settings.section import Section


class Expectations(Section):
    min_recall: float | None = Field(None, ge=0, le=1)
    """Smallest share of the true changes that must be found."""
    max_delay_weeks: int | None = Field(None, ge=0)
    """Longest delay of a change that is found."""
    max_false_alarms: int | None = Field(None, ge=0)
    """Most alarms that find no change."""
    rejected_weeks: tuple[int, ...] | None = None
    """Exactly these weeks are rejected, for each person."""
