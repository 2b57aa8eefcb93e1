"""Kinds of change. A new kind is one file with a subclass of `ChangeSpec`, added to `AnyChange`."""

from mobsim.simulate.changes.base import ChangeSpec
from mobsim.simulate.changes.dropped_routine import DroppedRoutine
from mobsim.simulate.changes.holiday import Holiday
from mobsim.simulate.changes.job_change import JobChange
from mobsim.simulate.changes.mode_shift import ModeShift
from mobsim.simulate.changes.new_routine import NewRoutine
from mobsim.simulate.changes.other import Other
from mobsim.simulate.changes.relocation import Relocation
from mobsim.simulate.changes.remote_work import RemoteWork
from mobsim.simulate.changes.travel_volume import TravelVolume

__all__ = ["AnyChange", "ChangeSpec"]

AnyChange = (
    ModeShift | Relocation | JobChange | RemoteWork | Holiday | NewRoutine | DroppedRoutine | TravelVolume | Other
)
