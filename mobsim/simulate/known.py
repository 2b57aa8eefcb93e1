"""What is known to have happened to a recorded person. It is scored against, and alters no fix."""

from typing import Annotated

from mobsim.model.vocabulary import CHANGE_KINDS
from mobsim.settings.section import Section
from mobsim.simulate.fields import Name, Week, WeekOrRange, enum_schema, one_of


class KnownChange(Section):
    """A change that is in the recording already."""

    person: Name | None = None
    """Every recorded person if left out."""
    week: Week
    """Its onset."""
    kind: Annotated[str, one_of(CHANGE_KINDS), enum_schema(CHANGE_KINDS)] = "other"
    """What an alarm should call it."""


class QuietPeriod(Section):
    """Weeks in which nothing changed, so that an alarm which finds no change is false."""

    person: Name | None = None
    """Every recorded person if left out."""
    week: WeekOrRange | None = None
    """One week, or `[first, last]` and all between. Every week if left out."""
