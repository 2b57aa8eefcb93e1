from dataclasses import replace
from random import Random
from typing import Annotated, Literal

from pydantic import Field

from mobsim.simulate.changes.base import ChangeSpec, size_field
from mobsim.simulate.editing import RecordingEditor
from mobsim.simulate.fields import enum_schema, one_of, used_like
from mobsim.simulate.life import Life, Routine, Site
from mobsim.simulate.profiles import PROFILES, draw_life

_MODES = ("car", "train", "plane")
_FLIGHT_KM = 600


class Holiday(ChangeSpec):
    """Away from the Monday of the first week to the Sunday of the last, with outings in place of routines."""

    size_key = "distance_km"
    sweep_key, sweep_sizes = "duration_weeks", (1, 2, 3)
    is_away = True

    kind: Literal["holiday"]
    ramp_weeks: int = Field(0, ge=0, le=0)
    """A holiday is abrupt."""
    duration_weeks: int = Field(2, ge=1, le=520)
    """Weeks away."""
    distance_km: float | None = size_field("distance_km", None, ge=3, le=5000)
    """From home; 150 to 1,500 if left out."""
    mode: Annotated[str, one_of(_MODES), enum_schema(_MODES)] | None = None
    """How to get there. If left out, by plane beyond 600 km."""

    def apply(self, life: Life, rng: Random) -> tuple[Life, float]:
        is_far = self.mode == "plane" if self.mode else rng.random() < 0.35
        distance_km = self.distance_km or (rng.uniform(_FLIGHT_KM, 1500) if is_far else rng.uniform(150, 450))
        overland = life.car or "train"
        mode = self.mode or ("plane" if distance_km > _FLIGHT_KM else overland)
        away = replace(
            life,
            home=life.new_place(rng, life.home, 1000 * distance_km, "leisure", "hotel"),
            routines=(),
            mode=mode if used_like(mode) == "car" else "bus",
            walk_limit_m=2000,
            range_m=rng.uniform(2500, 8000),
            shifts=(),
            journey_mode=mode,
        )
        beach = away.new_place(rng, away.home, rng.uniform(600, 3000), "leisure", "beach")
        return away.adding(
            Routine("sights", "leisure", None, (), 1.2, 2.0),
            Routine("beach", "leisure", beach, (), 0.5, 2.5),
            Routine("meals", "leisure", None, (), 0.7, 1.2),
        ), distance_km

    def days(self, week: int, weeks: int) -> range:
        days = super().days(week, weeks)
        return days[:-1] if week - 1 + self.duration_weeks <= weeks else days  # the last day is the way back

    def edit(self, recording: RecordingEditor, days: list[int], rng: Random) -> float:
        traveller = replace(draw_life(PROFILES["retiree"], rng, None, None), home=Site(0, 0, "home"))
        away, distance_km = self.apply(traveller, rng)
        recording.go_away(away, set(days), rng)
        return distance_km
