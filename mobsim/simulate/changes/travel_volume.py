from random import Random
from typing import Literal

from mobsim.simulate.changes.base import ChangeSpec, size_field
from mobsim.simulate.life import DoesNotFit, Life


class TravelVolume(ChangeSpec):
    """More or fewer unplanned outings. Routines with a time stay as they are."""

    size_key = "factor"
    sweep_key, sweep_sizes = "factor", (1.25, 1.5, 2, 3, 4)

    kind: Literal["travel_volume"]
    factor: float = size_field("factor", 2.5, ge=0, le=10)
    """Multiplies the number of unplanned outings, as far as the day has room."""

    def apply(self, life: Life, rng: Random) -> tuple[Life, float]:
        if self.factor == 1:
            raise DoesNotFit("a factor of 1 changes nothing")
        if all(routine.weekdays for routine in life.routines):
            raise DoesNotFit("they make no unplanned outings")
        return life.with_outings_times(self.factor), self.factor
