from dataclasses import replace
from random import Random
from typing import Literal

from mobsim.simulate.changes.base import ChangeSpec, size_field
from mobsim.simulate.editing import RecordingEditor
from mobsim.simulate.life import DoesNotFit, Life


class RemoteWork(ChangeSpec):
    """Some working days are spent at home."""

    size_key = "office_days"

    kind: Literal["remote_work"]
    office_days: int = size_field("office_days", 2, ge=0, le=6)
    """Days a week that are still spent at work."""

    def apply(self, life: Life, rng: Random) -> tuple[Life, float]:
        days = sorted({day for routine in life.work for day in routine.weekdays})
        if len(days) <= self.office_days:
            raise DoesNotFit(f"they go to work on {len(days)} days a week as it is")
        kept = rng.sample(days, self.office_days)
        routines = []
        for routine in life.routines:
            if routine not in life.work or not routine.weekdays:
                routines.append(routine)
            elif weekdays := tuple(day for day in routine.weekdays if day in kept):
                routines.append(replace(routine, weekdays=weekdays))
        return replace(life, routines=tuple(routines)), self.office_days

    def edit(self, recording: RecordingEditor, days: list[int], rng: Random) -> float:
        work = recording.workplace(set(days))
        weekdays = [day for day in recording.busiest_weekdays(work, days) if day < 5]
        if len(weekdays) <= self.office_days:
            raise DoesNotFit(f"they go to work on {len(weekdays)} days a week as it is")
        at_home = {day for day in days if day % 7 not in weekdays[: self.office_days]}
        recording.move(work, recording.home(set(days)), at_home)
        return self.office_days
