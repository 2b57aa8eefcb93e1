from dataclasses import replace
from random import Random
from typing import Literal

from mobsim.simulate.changes.base import Change, DoesNotFit, size_field
from mobsim.simulate.fields import Name
from mobsim.simulate.life import Life


class Other(Change):
    """The same places and modes at other hours or, for a recording, a splice into another life."""

    size_key = "shift_h"

    kind: Literal["other"]
    shift_h: float = size_field("shift_h", 3, ge=-12, le=12)
    """How much later the working day starts, or every routine of someone with no work."""
    recording: Name | None = None
    """For a recorded person: the recording that takes over."""
    user_id: Name | None = None
    """Whose fixes to take from it, if it holds several people."""

    def apply(self, life: Life, rng: Random) -> tuple[Life, float]:
        if self.recording:
            raise DoesNotFit("only a recorded person can be spliced into another recording")
        moved = life.work or [routine for routine in life.routines if routine.weekdays]
        if not (moved and self.shift_h):
            raise DoesNotFit("no routine would move")
        routines = tuple(
            replace(routine, arrivals_h=tuple((hour + self.shift_h) % 24 for hour in routine.arrivals_h))
            if routine in moved
            else routine
            for routine in life.routines
        )
        return replace(life, routines=routines), self.shift_h
