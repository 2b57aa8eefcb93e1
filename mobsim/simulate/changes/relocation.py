import cmath
from dataclasses import replace
from random import Random
from typing import Literal

from mobsim.simulate.changes.base import ChangeSpec, size_field
from mobsim.simulate.editing import RecordingEditor
from mobsim.simulate.life import Life

_KEPT_WITHIN_M = 30_000


class Relocation(ChangeSpec):
    """A new home, with new shops near it. Other places are kept, unless the move is to another town."""

    size_key = "distance_km"
    sweep_key, sweep_sizes = "distance_km", (0.5, 1, 2, 5, 20)

    kind: Literal["relocation"]
    distance_km: float | None = size_field("distance_km", None, ge=0.5, le=3000)
    """From the old home; 2 to 8 if left out."""

    def apply(self, life: Life, rng: Random) -> tuple[Life, float]:
        home = life.new_place(rng, life.home, 1000 * (self.distance_km or rng.uniform(2, 8)), "home", "new home")
        distance_m = home.distance_m(life.home)
        moved = replace(life, home=home)
        for place in dict.fromkeys(routine.place for routine in life.routines):
            if place and (place.purpose == "errand" or distance_m > _KEPT_WITHIN_M):
                new = moved.new_place(rng, home, place.distance_m(life.home), place.purpose, f"new {place.name}")
                moved = moved.swapping(place, new)
        return moved, distance_m / 1000

    def edit(self, recording: RecordingEditor, days: list[int], rng: Random) -> float:
        home, distance_km = recording.home(set(days)), self.distance_km or rng.uniform(2, 8)
        recording.move(home, home + cmath.rect(1000 * distance_km, rng.uniform(0, cmath.tau)), set(days))
        return distance_km
