"""Where the user is in a replay. It is immutable, and a panel is a picture of one `Scene`."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from mobsim.model.frames import WeekFrame
from mobsim.model.frames.spans import Place
from mobsim.tui.drawing.axis import WeekAxis, shared_axis
from mobsim.tui.drawing.canvas import Span
from mobsim.tui.inspection import Cursor, Inspected
from mobsim.tui.looks import place_ink
from mobsim.tui.person import Judgement, PersonOutline, ShownPerson
from mobsim.tui.replay import Replay, StudyGroups


class ShownNote(NamedTuple):
    title: str
    text: str
    answer: str = ""
    is_revealed: bool = False


@dataclass(frozen=True)
class Scene:
    replay: Replay = field(default_factory=Replay)
    user_id: str = ""
    week: int = 0
    held_monday: datetime.date | None = None  # of the week that was on screen before a person who lacks it
    view: str = "overview"
    feature: str = "distance_m"
    place_id: int | None = 0  # None stands for all rarely visited places
    search: str = ""  # filters the cohort
    order: str = "source"  # of the cohort
    is_aligned: bool = False  # the cohort's weeks count from each person's start
    quiz: bool = False
    playing: bool = False
    weeks_per_s: float = 1
    is_whole_span: bool = False  # all weeks on one axis, even if that puts several in a column
    cursors: Mapping[str, int] = field(default_factory=dict)  # the chosen row, by the class name of its panel
    cursor: Cursor = field(default_factory=Cursor)  # the inspector's
    inspected: Inspected | None = None
    test: str = ""  # the detector's test that the Why view shows; if empty, the one that matters most
    filler: str = ""  # the class name of the panel that fills the view
    views_before: tuple[str, ...] = ()  # to go back to
    note: ShownNote | None = None
    error: str = ""  # why the last request failed
    busy: str = ""  # what is being computed
    columns: int = 80  # of the terminal

    def replace(self, **changes: Any) -> "Scene":
        """With these changes, and a week that the person has. A view that is left can be gone back to."""
        if changes.get("view", self.view) != self.view:
            before = (*self.views_before[-20:], self.view)
            changes = {"filler": "", "views_before": before, "cursor": Cursor(self.cursor.week_s), **changes}
        if changes.get("week", self.week) != self.week:
            changes = {"held_monday": None, **changes}
        scene = replace(self, **changes)
        return replace(scene, week=max(0, min(scene.week, len(scene.outline.accepted) - 1))) if scene.outline else scene

    def is_progress_of(self, earlier: "Scene") -> bool:
        """Whether all that has happened since is that other people have loaded."""
        now, before = self.replay, earlier.replay
        is_same_person = self.week_count and now.people[self.user_id] is before.people.get(self.user_id)
        is_same_spot = replace(self, replay=before, busy=earlier.busy) == earlier
        return bool(is_same_person and is_same_spot and now.request is before.request)

    @property
    def outline(self) -> PersonOutline | None:
        """That of the person on screen, if they have weeks. It may be there before their frames are."""
        outline = self.replay.outlines.get(self.user_id)
        return outline if outline and outline.accepted else None

    @property
    def monday(self) -> datetime.date:
        """The first day of the current week."""
        assert self.outline
        return self.outline.monday_of(self.week)

    @property
    def week_count(self) -> int:
        """0 while the person is not ready. Panels are only asked to draw when there are weeks."""
        person = self.replay.people.get(self.user_id)
        return len(person.frames) if person else 0

    @cached_property
    def person(self) -> ShownPerson:
        person = self.replay.people[self.user_id]
        return person.blind(self.week + 1) if self.quiz else person

    @cached_property
    def names(self) -> Mapping[str, str]:
        """What each person is called on screen. A name such as `mover` would give a quiz away."""
        return _names(self.replay.user_ids, self.quiz and self.replay.scenario is not None)

    @property
    def groups(self) -> StudyGroups | None:
        """Who was offered what would give a quiz away."""
        return None if self.quiz else self.replay.groups

    def visible(self, outline: PersonOutline) -> PersonOutline:
        """What a quiz leaves of someone: the calendar weeks up to the current one."""
        return outline.blind(max(0, outline.week_from(self.monday) + 1)) if self.quiz else outline

    def week_axis(self, width: int) -> WeekAxis:
        """The person's weeks. Pictures of one width share it, so a week is one column of the screen."""
        return shared_axis(width, self.week_count, self.week, self.is_whole_span)

    @property
    def frame(self) -> WeekFrame:
        return self.person.frames[self.week]

    @property
    def inspected_week(self) -> Inspected | None:
        """What the inspector has loaded, if it is of the week on screen."""
        return self.inspected if self.inspected and self.inspected.diary is self.frame.diary else None

    @property
    def judgement(self) -> Judgement:
        return self.person.judgements[0]

    @property
    def explained_feature(self) -> str:
        """The chosen feature or, in the Changes view, the one that stood out most if the chosen one did not."""
        flagged = [anomaly.feature for anomaly in self.frame.verdict.anomalies]
        return flagged[0] if flagged and self.view == "changes" and self.feature not in flagged else self.feature

    def place(self, place_id: int | None) -> Place | None:
        places = self.frame.diary.places
        return places[place_id] if place_id is not None and place_id < len(places) else None

    def place_title(self, place_id: int | None, otherwise: str = "Elsewhere") -> str:
        return place.title if (place := self.place(place_id)) else otherwise

    def place_span(self, place_id: int | None, otherwise: str = "Elsewhere") -> Span:
        """The title in the ink of the place's purpose."""
        return Span(self.place_title(place_id, otherwise), place_ink(self.place(place_id)))


@lru_cache(maxsize=2)
def _names(user_ids: tuple[str, ...], are_hidden: bool) -> Mapping[str, str]:
    return {name: f"Person {number}" if are_hidden else name for number, name in enumerate(user_ids, 1)}
