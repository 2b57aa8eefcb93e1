import cmath
from dataclasses import replace
from random import Random
from typing import Literal

from mobsim.simulate.changes.base import ChangeSpec, size_field
from mobsim.simulate.editing import RecordingEditor
from mobsim.simulate.life import DoesNotFit, Life

_MIN_MOVE_M = 1000


class JobChange(ChangeSpec):
    """The same working days at another workplace, at slightly different hours."""

    size_key = "distance_km"
    sweep_key, sweep_sizes = "distance_km", (0.5, 1, 2, 5, 20)

    kind: Literal["job_change"]
    distance_km: float | None = size_field("distance_km", None, ge=0.5, le=90)
    """From the old workplace. If left out, the commute stays about as long."""

    def apply(self, life: Life, rng: Random) -> tuple[Life, float]:
        if sum(routine.visits_per_week for routine in life.work) < 2:
            raise DoesNotFit("they go to work less than twice a week")
        places = list(dict.fromkeys(routine.place for routine in life.work if routine.place))
        old = new = places[0]
        if self.distance_km:
            new = life.new_place(rng, old, 1000 * self.distance_km, "work", "new work")
        while not self.distance_km and new.distance_m(old) < _MIN_MOVE_M:
            commute_m = max(_MIN_MOVE_M, life.home.distance_m(old)) * rng.uniform(0.7, 1.3)
            new = life.new_place(rng, life.home, commute_m, "work", "new work")
        earlier_h = rng.uniform(0, 0.6)
        routines = [
            replace(routine, place=new, arrivals_h=tuple(hour - earlier_h for hour in routine.arrivals_h))
            if routine in life.work
            else routine
            for routine in life.routines
        ]
        return replace(life, routines=tuple(routines)), new.distance_m(old) / 1000

    def edit(self, recording: RecordingEditor, days: list[int], rng: Random) -> float:
        work, distance_km = recording.workplace(set(days)), self.distance_km or rng.uniform(1, 3)
        recording.move(work, work + cmath.rect(1000 * distance_km, rng.uniform(0, cmath.tau)), set(days))
        return distance_km
