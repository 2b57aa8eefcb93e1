"""What there is to show. All of it is immutable, and a panel is a picture of one `Scene`."""

import datetime
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mobsim.charts.effects import EffectRow
from mobsim.charts.features import Point, headline_first, point_of
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.spans import Place
from mobsim.model.frames.verdict import Verdict
from mobsim.model.weeks import week_label
from mobsim.settings import Settings
from mobsim.settings.engine import DetectorChoice
from mobsim.tui.drawing.axis import WeekAxis
from mobsim.tui.drawing.canvas import Span
from mobsim.tui.inspection import Cursor, Inspected
from mobsim.tui.looks import purpose_ink

if TYPE_CHECKING:
    from mobsim.detectors import DetectorSetting
    from mobsim.engine.diary.roads import Network
    from mobsim.simulate import Scenario
    from mobsim.simulate.scenario import Note

_DAYS_VISITED = [Point(days or None) for days in range(8)]
_NO_ALARM = Verdict()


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
    rival: DetectorChoice | None = None  # a second detector, shown beside the first
    people: Path | None = None  # the table of groups and starts
    corrections_file: Path | None = None  # where the app keeps `settings.corrections`
    injections: tuple[Injection, ...] = ()
    recorded: Mapping[str, Any] | None = None  # the scenario that stands in for a recording while it has injections
    revision: int = 0  # a new number has the sources read again

    @property
    def origin(self) -> object:
        return self.sources, self.store


class MarkedChange(NamedTuple):
    """Weeks are indices into the person's frames, here and in the rest of the app."""

    week: int
    kind: str
    deadline: int  # the last week in which an alarm finds it
    found: int | None  # the week of the alarm that did
    is_after_last_fix: bool = False  # then it stands in the last week, and counts as missed, as in `mobsim test`


@dataclass(frozen=True)
class Judgement:
    """What one detector made of one person."""

    detector: DetectorChoice
    verdicts: tuple[Verdict, ...]
    truth: tuple[MarkedChange, ...] | None = None  # None if it is unknown or hidden
    unjudged: frozenset[int] = frozenset()  # a recording's alarms in weeks of which nothing is known

    @cached_property
    def alarms(self) -> list[int]:
        return [week for week, verdict in enumerate(self.verdicts) if verdict.change]

    @cached_property
    def scores(self) -> Mapping[str, Sequence[Point]]:
        """Each score week by week, with its threshold as the top of the band."""
        series: dict[str, list[Point]] = {}
        for week, verdict in enumerate(self.verdicts):
            for name, (value, threshold) in verdict.scores.items():
                points = series.get(name) or series.setdefault(name, [Point(None)] * len(self.verdicts))
                points[week] = Point(value, (-math.inf, threshold), "↑" * (value > threshold))
        return series

    def blind(self, weeks: int) -> "Judgement":
        return Judgement(self.detector, self.verdicts[:weeks])

    def found_by(self, week: int) -> MarkedChange | None:
        return next((change for change in self.truth or () if change.found == week), None)

    def is_false(self, week: int) -> bool:
        is_refuted = self.truth is not None and week not in self.unjudged and not self.found_by(week)
        return is_refuted or self.verdicts[week].review == "dismissed"

    def tally(self, week: int) -> tuple[int, int, int]:
        """Found, missed and false, as they stood after that week."""
        found = sum(change.found is not None and change.found <= week for change in self.truth or ())
        missed = sum(change.found is None and change.deadline <= week for change in self.truth or ())
        return found, missed, sum(alarm <= week and alarm not in self.unjudged for alarm in self.alarms) - found


@dataclass(frozen=True, slots=True)
class PersonOutline:
    """What a list of people shows of someone. It is kept for everyone, and frames for only some."""

    monday: datetime.date  # the first day of the first week
    accepted: Sequence[bool]  # empty if no fix was usable
    judgement: Judgement  # of its verdicts, only the alarms

    @property
    def labels(self) -> list[str]:
        return [week_label(self.monday_of(week)) for week in range(len(self.accepted))]

    def monday_of(self, week: int) -> datetime.date:
        return self.monday + datetime.timedelta(weeks=week)

    def week_from(self, day: datetime.date) -> int:
        """The index of the week with that day. The person need not have it."""
        return (day - self.monday).days // 7

    def blind(self, weeks: int) -> "PersonOutline":
        """The first weeks only, and nothing of the truth."""
        return PersonOutline(self.monday, self.accepted[:weeks], self.judgement.blind(weeks))


@dataclass(frozen=True)
class ShownPerson:
    frames: tuple[WeekFrame, ...]  # empty if no fix was usable
    judgements: tuple[Judgement, ...]  # the detector's, then the rival's
    true_gaps: Mapping[int, str] = field(default_factory=dict)  # the cause, by week
    _series: dict[str, Sequence[Point]] = field(default_factory=dict, init=False, compare=False, repr=False)

    @cached_property
    def accepted(self) -> Sequence[bool]:
        return [frame.week.accepted for frame in self.frames]

    @cached_property
    def outline(self) -> PersonOutline:
        judgement = self.judgements[0]
        alarms = (Verdict(each.change, review=each.review) if each.change else _NO_ALARM for each in judgement.verdicts)
        monday = self.frames[0].week.days[0].date if self.frames else datetime.date.min
        return PersonOutline(monday, self.accepted, replace(judgement, verdicts=tuple(alarms)))

    @cached_property
    def feature_names(self) -> Sequence[str]:
        """Those that are ever above zero or stand out."""
        names = set[str]()
        for frame in self.frames:
            names.update(anomaly.feature for anomaly in frame.verdict.anomalies)
            if frame.week.accepted:
                names.update(("trips", "distance_m"), (name for name, value in frame.week.features.items() if value))
        return headline_first(names)

    @cached_property
    def place_days(self) -> Sequence[Sequence[int | None]]:
        """For each week, a place's id once for each day with a visit. None is a day at a rarely visited place."""
        return [
            [
                *(place for day in frame.week.days for place in day.place_s),
                *[None] * frame.routines.marks(None).count("visited"),
            ]
            for frame in self.frames
        ]

    def prepare(self) -> None:
        """Work out ahead, off the UI thread, what all views need."""
        for name in ("place_anomalies", *self.feature_names):
            self.series(name)
        _ = self.outline, self.place_days, [judgement.scores for judgement in self.judgements]

    def visits(self, place_id: int | None) -> Sequence[Point]:
        """The days with a visit, week by week."""
        return [_DAYS_VISITED[week.count(place_id)] for week in self.place_days]

    def series(self, feature: str) -> Sequence[Point]:
        """A feature week by week."""
        if feature not in self._series:
            self._series[feature] = [point_of(frame, feature) for frame in self.frames]
        return self._series[feature]

    def blind(self, weeks: int) -> "ShownPerson":
        """The first weeks only, and nothing of the truth."""
        return ShownPerson(self.frames[:weeks], tuple(each.blind(weeks) for each in self.judgements))

    def week_of(self, label: str) -> int | None:
        return next((index for index, frame in enumerate(self.frames) if frame.week.label == label), None)


class Groups(NamedTuple):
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
    load_week: Callable[[WeekFrame], Any] | None = None  # reads a week's fixes; slow, so not for the UI thread
    load_everyone: Callable[[], Iterator[Sequence[WeekFrame]]] | None = None  # computes all frames again, in batches
    is_preview: bool = False  # the first person of a recording that is still being read
    groups: Groups | None = None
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
    def groups(self) -> Groups | None:
        """Who was offered what would give a quiz away."""
        return None if self.quiz else self.replay.groups

    def visible(self, outline: PersonOutline) -> PersonOutline:
        """What a quiz leaves of someone: the calendar weeks up to the current one."""
        return outline.blind(max(0, outline.week_from(self.monday) + 1)) if self.quiz else outline

    def week_axis(self, width: int) -> WeekAxis:
        """The person's weeks. Pictures of one width share it, so a week is one column of the screen."""
        return WeekAxis.across(width, self.week_count, self.week, self.is_whole_span)

    @property
    def frame(self) -> WeekFrame:
        return self.person.frames[self.week]

    @property
    def subject(self) -> object:
        """Equal for two scenes if they show one person's week as the same run of the engine made it."""
        return id(self.frame.diary), self.frame.diary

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
        place = self.place(place_id)
        return Span(self.place_title(place_id, otherwise), purpose_ink(place.purpose if place else None))


@lru_cache(maxsize=2)
def _names(user_ids: tuple[str, ...], are_hidden: bool) -> Mapping[str, str]:
    return {name: f"Person {number}" if are_hidden else name for number, name in enumerate(user_ids, 1)}
