from random import Random
from typing import Literal

from pydantic import Field

from mobsim.simulate.changes.base import ChangeSpec, size_field
from mobsim.simulate.fields import Name, Purpose, Weekdays, day_numbers
from mobsim.simulate.life import DoesNotFit, Life, Routine


class NewRoutine(ChangeSpec):
    """Regular visits to a new place."""

    size_key = "days_per_week"
    sweep_key, sweep_sizes = "days_per_week", (1, 2, 3, 4)
    overrules_size = ("weekdays",)

    kind: Literal["new_routine"]
    name: Name = "new pastime"
    """Of the routine and its place."""
    days_per_week: int = size_field("days_per_week", 2, ge=1, le=7)
    """How many free weekdays are drawn, if `weekdays` is left out."""
    weekdays: Weekdays | None = None
    """Such as `["Tue", "Thu"]`."""
    purpose: Purpose = "leisure"
    """Of the place."""
    dwell_h: float = Field(1.5, ge=0.3, le=12)
    """Length of a visit."""
    distance_km: float | None = Field(None, ge=0.3, le=90)
    """From home; drawn if left out."""

    def apply(self, life: Life, rng: Random) -> tuple[Life, float]:
        if self.weekdays:
            days, free = day_numbers(self.weekdays), life.free_times(self.dwell_h)
            hours = [hour for hour in free.get(days[0], ()) if all(hour in free.get(day, ()) for day in days)]
            hour = rng.choice(hours or [20.5])
        elif found := life.free_slot(rng, self.days_per_week, self.dwell_h):
            days, hour = found
        else:
            raise DoesNotFit(f"they have no time free on {self.days_per_week} days a week")
        distance_m = 1000 * self.distance_km if self.distance_km else life.range_m * rng.uniform(0.6, 1.6)
        place = life.new_place(rng, life.home, distance_m, self.purpose, self.name)
        routine = Routine(self.name, self.purpose, place, days, max(0.9, life.reliability), self.dwell_h, (hour,))
        return life.adding(routine), len(days)
