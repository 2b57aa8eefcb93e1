from dataclasses import replace
from random import Random
from typing import Literal

from mobsim.simulate.changes.base import ChangeSpec, size_field
from mobsim.simulate.editing import RecordingEditor
from mobsim.simulate.fields import Name, Week
from mobsim.simulate.life import DoesNotFit, Life
from mobsim.simulate.recordings import read_weeks


class Other(ChangeSpec):
    """The same places and modes at other hours or, for a recording, a splice into another life."""

    size_key = "shift_h"
    sweep_key, sweep_sizes = "shift_h", (0.25, 0.5, 0.75, 1.25, 2, 3)

    kind: Literal["other"]
    shift_h: float = size_field("shift_h", 3, ge=-12, le=12)
    """How much later the working day starts, or every routine of someone with no work."""
    recording: Name | None = None
    """For a recorded person: the recording that takes over."""
    user_id: Name | None = None
    """Whose fixes to take from it, if it holds several people."""
    from_week: Week | None = None
    """Its week that plays first; the same as the onset's number if left out."""

    @property
    def is_splice(self) -> bool:
        return bool(self.recording)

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

    def edit(self, recording: RecordingEditor, days: list[int], rng: Random) -> float | None:
        if not self.recording:
            raise DoesNotFit("it names no `recording` to splice in")
        week = days[0] // 7 + 1
        fixes, _ = read_weeks(
            self.recording, self.user_id, recording.reading, self.from_week or week, recording.calendar, week
        )
        recording.splice(fixes, days)
        return None
