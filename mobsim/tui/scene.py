"""What there is to show. All of it is immutable, and a panel is a picture of one `Scene`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mobsim.model.frames import WeekFrame
from mobsim.model.frames.spans import Place
from mobsim.model.frames.verdict import Verdict
from mobsim.settings import Settings
from mobsim.settings.engine import Detector

if TYPE_CHECKING:
    from mobsim.detectors import DetectorSetting
    from mobsim.engine.diary.roads import Network
    from mobsim.simulate import Scenario
    from mobsim.simulate.scenario import Note


class Injection(NamedTuple):
    section: str  # `changes` or `gaps`
    values: Mapping[str, Any]  # an entry of that section in a scenario file


@dataclass(frozen=True)
class Request:
    """What to replay, and how."""

    sources: tuple[Path, ...] = ()
    store: str | None = field(default=None, repr=False)  # a URL may hold a password
    seed: int | None = None
    jobs: int | None = None
    settings: Settings = field(default_factory=Settings)  # what is set here wins over a scenario's own
    rival: Detector | None = None  # a second detector, shown beside the first
    injections: tuple[Injection, ...] = ()
    recorded: Mapping[str, Any] | None = None  # the scenario that stands in for a recording while it has injections
    revision: int = 0  # a new number has the sources read again

    @property
    def origin(self) -> object:
        return self.sources, self.store


class TrueChange(NamedTuple):
    """Weeks are indices into the person's frames, here and in the rest of the app."""

    week: int
    kind: str
    deadline: int  # the last week in which an alarm finds it
    found: int | None  # the week of the alarm that did


@dataclass(frozen=True)
class Judgement:
    """What one detector made of one person."""

    detector: Detector
    verdicts: tuple[Verdict, ...]
    truth: tuple[TrueChange, ...] | None = None  # None if it is unknown or hidden

    @cached_property
    def alarms(self) -> list[int]:
        return [week for week, verdict in enumerate(self.verdicts) if verdict.change]

    def found_by(self, week: int) -> TrueChange | None:
        return next((change for change in self.truth or () if change.found == week), None)

    def is_false(self, week: int) -> bool:
        return self.truth is not None and not self.found_by(week)

    def tally(self, week: int) -> tuple[int, int, int]:
        """Found, missed and false, as they stood after that week."""
        found = sum(change.found is not None and change.found <= week for change in self.truth or ())
        missed = sum(change.found is None and change.deadline <= week for change in self.truth or ())
        return found, missed, sum(alarm <= week for alarm in self.alarms) - found


@dataclass(frozen=True)
class Person:
    frames: tuple[WeekFrame, ...]  # empty if no fix was usable
    judgements: tuple[Judgement, ...]  # the detector's, then the rival's
    true_gaps: Mapping[int, str] = field(default_factory=dict)  # the cause, by week

    def blind(self, weeks: int) -> "Person":
        """The first weeks only, and nothing of the truth."""
        judgements = tuple(Judgement(each.detector, each.verdicts[:weeks]) for each in self.judgements)
        return Person(self.frames[:weeks], judgements)

    def week_of(self, label: str) -> int | None:
        return next((index for index, frame in enumerate(self.frames) if frame.week.label == label), None)


@dataclass(frozen=True)
class Replay:
    """A request, as far as it has been computed."""

    request: Request = field(default_factory=Request)
    title: str = ""
    settings: Settings = field(default_factory=Settings)  # all that are in force
    user_ids: tuple[str, ...] = ()
    people: Mapping[str, Person] = field(default_factory=dict)  # those who are ready
    detector_settings: "tuple[tuple[DetectorSetting, ...], ...]" = ()  # the detector's, then the rival's
    scenario: "Scenario | None" = None
    network: "Network | None" = None
    about: str = ""  # what a scenario teaches, or what was read and what was skipped

    @property
    def is_complete(self) -> bool:
        return len(self.people) == len(self.user_ids)

    def scenario_week(self, user_id: str, week: int) -> int:
        """As the scenario's file counts it. A person's own weeks begin with their first fix."""
        assert self.scenario
        return (self.people[user_id].frames[week].week.days[0].date - self.scenario.calendar.date_of(0)).days // 7 + 1

    def notes_at(self, user_id: str, week: int) -> "list[Note]":
        if not (self.scenario and user_id in self.people and week < len(self.people[user_id].frames)):
            return []
        notes = (note for note in self.scenario.notes if note.week == self.scenario_week(user_id, week))
        return [note for note in notes if user_id in self.scenario.members(note.person)]


class Banner(NamedTuple):
    title: str
    text: str
    is_error: bool = False


@dataclass(frozen=True)
class Scene:
    replay: Replay = field(default_factory=Replay)
    user_id: str = ""
    week: int = 0
    view: str = "overview"
    feature: str = "distance_m"
    place_id: int | None = 0  # None stands for all rarely visited places
    search: str = ""  # filters the cohort
    quiz: bool = False
    playing: bool = False
    weeks_per_s: float = 1
    banner: Banner | None = None
    busy: str = ""  # what is being computed

    @property
    def week_count(self) -> int:
        """0 while the person is not ready. Panels are only asked to draw when there are weeks."""
        person = self.replay.people.get(self.user_id)
        return len(person.frames) if person else 0

    @cached_property
    def person(self) -> Person:
        return self.visible(self.replay.people[self.user_id])

    @cached_property
    def names(self) -> Mapping[str, str]:
        """What each person is called on screen. A name such as `mover` would give a quiz away."""
        hide = self.quiz and self.replay.scenario is not None
        return {name: f"Person {number}" if hide else name for number, name in enumerate(self.replay.user_ids, 1)}

    def visible(self, person: Person) -> Person:
        """What a quiz leaves of someone: the calendar weeks up to the current one."""
        if not self.quiz:
            return person
        label = self.replay.people[self.user_id].frames[self.week].week.label
        return person.blind(sum(frame.week.label <= label for frame in person.frames))

    @property
    def frame(self) -> WeekFrame:
        return self.person.frames[self.week]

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
