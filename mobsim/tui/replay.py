"""The answer to a request: everyone's weeks, as far as they are computed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from mobsim.charts.effects import EffectRow
from mobsim.model.frames import WeekFrame
from mobsim.settings import Settings
from mobsim.tui.inspection import WeekLoader
from mobsim.tui.person import PersonOutline, ShownPerson
from mobsim.tui.request import Request

if TYPE_CHECKING:
    from mobsim.detectors import DetectorSetting
    from mobsim.engine.diary.roads import Network
    from mobsim.simulate import Scenario
    from mobsim.simulate.scenario import Note


class StudyGroups(NamedTuple):
    """Both are by person."""

    titles: Mapping[str, str]
    starts: Mapping[str, int]  # as `week_index` counts weeks; controls have none


@dataclass(frozen=True, eq=False)
class Replay:
    """A request, as far as it has been computed."""

    request: Request = field(default_factory=Request)
    title: str = ""
    settings: Settings = field(default_factory=Settings)  # all that are in force
    user_ids: tuple[str, ...] = ()
    outlines: Mapping[str, PersonOutline] = field(default_factory=dict)  # of those who are ready
    people: Mapping[str, ShownPerson] = field(default_factory=dict)  # those of them whose frames are at hand
    detector_settings: "tuple[tuple[DetectorSetting, ...], ...]" = ()  # the detector's, then the rival's
    scenario: "Scenario | None" = None
    network: "Network | None" = None
    about: str = ""  # what a scenario teaches, or what was read and what was skipped
    load_week: WeekLoader | None = None
    load_everyone: Callable[[], Iterator[Sequence[WeekFrame]]] | None = None  # computes all frames again, in batches
    is_preview: bool = False  # only the first person, as far as they are read or computed
    groups: StudyGroups | None = None
    effects: Mapping[str, Sequence[tuple[str, EffectRow]]] = field(default_factory=dict)  # up to each week, by label

    @property
    def is_complete(self) -> bool:
        return len(self.outlines) == len(self.user_ids) and not self.is_preview

    @property
    def has_all_frames(self) -> bool:
        return self.is_complete and len(self.people) == len(self.user_ids)

    def frames_in_batches(self) -> Iterator[Sequence[WeekFrame]]:
        """Everyone's. Those of a large study are computed again, so this is not for the UI thread."""
        if self.load_everyone and not self.has_all_frames:
            yield from self.load_everyone()
        else:
            yield [frame for user_id in self.user_ids for frame in self.people[user_id].frames]

    @cached_property
    def longest_name(self) -> int:
        return max(map(len, self.user_ids), default=0)

    def scenario_week(self, user_id: str, week: int) -> int:
        """As the scenario's file counts it. A person's own weeks begin with their first fix."""
        assert self.scenario
        return (self.people[user_id].frames[week].week.days[0].date - self.scenario.calendar.date_of(0)).days // 7 + 1

    def notes_at(self, user_id: str, week: int) -> "list[Note]":
        if not (self.scenario and user_id in self.people and week < len(self.people[user_id].frames)):
            return []
        notes = (note for note in self.scenario.notes if note.week == self.scenario_week(user_id, week))
        return [note for note in notes if user_id in self.scenario.members(note.person)]
