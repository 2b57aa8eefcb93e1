from collections import Counter
from dataclasses import replace
from random import Random
from typing import Literal, NamedTuple

from pydantic import Field

from mobsim.simulate.changes.base import ChangeSpec, size_field
from mobsim.simulate.fields import Mode, Purpose
from mobsim.simulate.life import DoesNotFit, Life, ModeSwap

_ALTERNATIVES = {"car": ("bike", "bus", "tram"), "bike": ("car", "bus", "tram")}
_MIN_OUTINGS_PER_WEEK = 1.0


class _Outings(NamedTuple):
    mode: str
    purpose: str
    distance_m: float
    per_week: float


class ModeShift(ChangeSpec):
    """Outings by one mode are made by another."""

    size_key = "share"
    sweep_key, sweep_sizes = "share", (0.1, 0.2, 0.33, 0.5, 0.75, 1)

    kind: Literal["mode_shift"]
    old: Mode | None = Field(None, alias="from")
    """The mode given up; the most used if left out."""
    new: Mode | None = Field(None, alias="to")
    """The mode taken up; drawn if left out."""
    share: float = size_field("share", 0.9, gt=0, le=1)
    """Share of those outings that shift."""
    purpose: Purpose | None = None
    """Only outings for this purpose shift."""

    def apply(self, life: Life, rng: Random) -> tuple[Life, float]:
        outings = []
        for routine in life.routines:
            distance_m = life.home.distance_m(routine.place) if routine.place else life.range_m
            shares = Counter({routine.mode or life.usual_mode(distance_m): routine.visits_per_week})
            for shift in life.shifts:
                if shift.covers(shift.old, routine.purpose, distance_m):
                    moved = shares[shift.old] * shift.share
                    shares.update({shift.old: -moved, shift.new: moved})
            outings += [_Outings(mode, routine.purpose, distance_m, count) for mode, count in shares.items()]
        if not outings:
            raise DoesNotFit("they never go out")
        metres = {
            one.mode: sum(it.distance_m * it.per_week for it in outings if it.mode == one.mode) for one in outings
        }
        usual = max(metres, key=metres.__getitem__)
        old = self.old or usual
        new = self.new or rng.choice(_ALTERNATIVES.get(old, ("car", "bike")))
        if new == old:
            raise DoesNotFit(f"they go by {new} already")
        shift = ModeSwap(old, new, self.share, self.purpose)
        if (
            sum(one.per_week for one in outings if shift.covers(one.mode, one.purpose, one.distance_m))
            < _MIN_OUTINGS_PER_WEEK
        ):
            raise DoesNotFit(f"less than one outing a week by {old} could be made by {new}; they mostly go by {usual}")
        return replace(life, shifts=(*life.shifts, shift)), self.share
