from dataclasses import replace
from random import Random
from typing import Literal

from mobsim.simulate.changes.base import ChangeSpec, size_field
from mobsim.simulate.editing import RecordingEditor
from mobsim.simulate.fields import Name
from mobsim.simulate.life import DoesNotFit, Life
from mobsim.support.errors import suggest


class DroppedRoutine(ChangeSpec):
    """A routine stops."""

    size_key = "days_per_week"
    sweep_key, sweep_sizes = "days_per_week", (1, 2)
    overrules_size = ("routine",)

    kind: Literal["dropped_routine"]
    routine: Name | None = None
    """Its name. If left out, the most frequent weekly pastime."""
    days_per_week: int | None = size_field("days_per_week", None, ge=1, le=7)
    """Only a pastime on this many weekdays will do."""

    def apply(self, life: Life, rng: Random) -> tuple[Life, float]:
        if self.routine:
            fitting = [routine for routine in life.routines if routine.name == self.routine]
            if not fitting:
                hint = suggest(self.routine, [routine.name for routine in life.routines])
                raise DoesNotFit(f"they have no routine {self.routine!r}. {hint}")
        else:
            fitting = [
                routine
                for routine in life.routines
                if routine.pattern == "RT-RL" and routine.purpose != "work" and routine.period_weeks == 1
                if self.days_per_week in (None, len(routine.weekdays))
            ]
            if not fitting:
                raise DoesNotFit("they have no such weekly pastime; name a `routine`")
        dropped = max(fitting, key=lambda routine: routine.visits_per_week)
        size = len(dropped.weekdays) / dropped.period_weeks or dropped.visits_per_week
        return replace(life, routines=tuple(routine for routine in life.routines if routine is not dropped)), size

    def edit(self, recording: RecordingEditor, days: list[int], rng: Random) -> float:
        if self.routine not in (None, "work"):
            raise DoesNotFit('a recording has no named routine but "work"')
        place = recording.workplace(set(days)) if self.routine else recording.haunt(set(days))
        days_per_week = 7 * len(recording.days_at(place, days)) / len(days)
        recording.move(place, recording.home(set(days)), set(days))
        return days_per_week
