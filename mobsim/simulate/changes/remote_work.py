from dataclasses import replace
from random import Random
from typing import Literal, Self

from pydantic import Field, model_validator

from mobsim.simulate.changes.base import ChangeSpec, size_field
from mobsim.simulate.editing import RecordingEditor
from mobsim.simulate.life import DoesNotFit, Life


class RemoteWork(ChangeSpec):
    """Some working days are spent at home."""

    size_key = "office_days"
    sweep_key, sweep_sizes = "home_days", (1, 2, 3, 4)
    overrules_size = ("office_days",)

    kind: Literal["remote_work"]
    office_days: int = size_field("office_days", 2, ge=0, le=6)
    """Days a week that are still spent at work."""
    home_days: int | None = Field(None, ge=1, le=7)
    """In place of `office_days`: working days a week that move home."""

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        if self.home_days and "office_days" in self.model_fields_set:
            raise ValueError("give either office_days or home_days")
        return self

    def _office_days(self, before: int) -> int:
        after = before - self.home_days if self.home_days else self.office_days
        if not 0 <= after < before:
            raise DoesNotFit(f"they go to work on {before} days a week as it is")
        return after

    def apply(self, life: Life, rng: Random) -> tuple[Life, float]:
        days = sorted({day for routine in life.work for day in routine.weekdays})
        kept = rng.sample(days, self._office_days(len(days)))
        routines = []
        for routine in life.routines:
            if routine not in life.work or not routine.weekdays:
                routines.append(routine)
            elif weekdays := tuple(day for day in routine.weekdays if day in kept):
                routines.append(replace(routine, weekdays=weekdays))
        return replace(life, routines=tuple(routines)), len(kept)

    def edit(self, recording: RecordingEditor, days: list[int], rng: Random) -> float:
        work = recording.workplace(set(days))
        weekdays = [day for day in recording.busiest_weekdays(work, days) if day < 5]
        kept = weekdays[: self._office_days(len(weekdays))]
        recording.move(work, recording.home(set(days)), {day for day in days if day % 7 not in kept})
        return len(kept)
