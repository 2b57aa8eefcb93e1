"""A yearly rhythm that moves everyone at once, and is nobody's change."""

import math
from dataclasses import replace
from datetime import date

from pydantic import Field

from mobsim.settings.section import Section
from mobsim.simulate.fields import Share
from mobsim.simulate.life import Life, ModeSwap

_WEEKS_PER_YEAR = 52.18


class Season(Section):
    """A cosine over the year."""

    outings: Share = 0.3
    """Unplanned outings are this share above the usual at the peak, and as far below half a year later."""
    cycling: Share = 0.5
    """Share of outings by bike that go by bus half a year from the peak."""
    peak_week: int = Field(28, ge=1, le=53)
    """The week of the year, not of the scenario."""

    def apply(self, life: Life, monday: date) -> Life:
        """The life as it is led in the week of `monday`."""
        height = math.cos(math.tau * (monday.isocalendar().week - self.peak_week) / _WEEKS_PER_YEAR)
        swaps = (ModeSwap(mode, "bus", self.cycling * (1 - height) / 2, None) for mode in ("bike", "ebike"))
        return replace(life.with_outings_times(1 + self.outings * height), shifts=(*life.shifts, *swaps))
