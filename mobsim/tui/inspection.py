"""The inspector's part of the scene: its cursor, and the fixes of the one week that it has loaded."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, Literal, NamedTuple

from mobsim.model.frames import WeekFrame
from mobsim.settings import Settings
from mobsim.support.compiled import Flags, Floats

if TYPE_CHECKING:
    import polars as pl

    from mobsim.engine.diary import Recorded
    from mobsim.model.frames.diary import WeekDiary

Level = Literal["day", "trip", "fix"]
Trial = Mapping[str, float]  # settings that are tried on the inspected week alone, by `section.key`


class Cursor(NamedTuple):
    week_s: float | None = None  # since the week began, so that it keeps its day and time in another week
    level: Level = "day"
    is_playing: bool = False
    shows_settings: bool = False  # in a small terminal, in place of the reasons
    trial: Trial = MappingProxyType({})


class Cut(NamedTuple):
    """A stay, a leg or a silence, with the engine's reason for it."""

    started_at: float
    finished_at: float
    kind: str
    reason: str


class TrueSpan(NamedTuple):
    """A stay, a leg or a phone's outage, as the simulator made it."""

    started_at: float
    finished_at: float
    kind: str  # `stay`, `leg` or `outage`
    name: str  # its purpose, mode or cause
    distance_m: float | None = None


class LoadedWeek(NamedTuple):
    """All that is needed to cut one person's week again."""

    label: str
    fixes: "pl.DataFrame"
    earlier: "Recorded | None"  # the diary and habits up to the week before
    truth: tuple[TrueSpan, ...] = ()


WeekLoader = Callable[[WeekFrame, Settings], LoadedWeek]  # slow, so not for the UI thread


@dataclass(frozen=True, eq=False)
class WeekFixes:
    """One person's fixes of one week, in order of time, and what the engine made of them."""

    time_s: Floats
    degrees: Floats  # rows of latitude and longitude
    accuracy_m: Floats  # NaN if the phone gave none
    is_kept: Flags
    speed_mps: Floats  # on the way to the fix; NaN for one that was dropped, or that has no kept one before it
    dropped_for: Mapping[int, str]  # the reason, by row
    cuts: Sequence[Cut]
    truth: Sequence[TrueSpan]
    tried: WeekFrame | None = None  # the week under the settings of a trial


class Inspected(NamedTuple):
    """What was loaded for a person's week."""

    diary: "WeekDiary"  # another run of the engine makes another one
    fixes: WeekFixes | None
    problem: str = ""  # why there are none
