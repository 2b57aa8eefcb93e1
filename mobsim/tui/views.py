"""The views. A panel is registered by being named here, and a view by being in `VIEWS`.

Panels with weeks along them take the full width, so that they line up with the timeline.
"""

from collections.abc import Callable
from typing import NamedTuple

from mobsim.settings.engine import DetectorChoice
from mobsim.support.errors import InputError, suggest
from mobsim.tui.inspector.map import FixMap
from mobsim.tui.inspector.reasons import DayList, Reasons
from mobsim.tui.inspector.speed import SpeedChart
from mobsim.tui.inspector.trial import TrialSettings
from mobsim.tui.layout import Node, across, down, panels_in
from mobsim.tui.panels.agenda import Agenda
from mobsim.tui.panels.arithmetic import Arithmetic
from mobsim.tui.panels.base import Panel
from mobsim.tui.panels.cohort import Cohort
from mobsim.tui.panels.completeness import CompletenessGauges
from mobsim.tui.panels.days import DayStrip, Diary
from mobsim.tui.panels.effects import Effects
from mobsim.tui.panels.features import FeatureChart, FeatureList
from mobsim.tui.panels.findings import Findings
from mobsim.tui.panels.knobs import Knobs
from mobsim.tui.panels.map import Map
from mobsim.tui.panels.places import PlaceCalendar, PlaceList
from mobsim.tui.panels.routines import Outcomes, Predictions, Timeslots
from mobsim.tui.panels.scores import RivalScores, Scores
from mobsim.tui.panels.summary import Summary
from mobsim.tui.replay import Replay, StudyGroups
from mobsim.tui.request import Request
from mobsim.tui.scene import Scene
from mobsim.tui.why.before_after import BeforeAfterMap, TypicalWeek
from mobsim.tui.why.evidence import EvidenceChart, EvidenceGauges, Explanation

_VERY_WIDE = 170  # columns
_FEW_PEOPLE = 7  # their rows leave room for a week in the smallest terminal


class View(NamedTuple):
    name: str
    layout: Callable[[Scene, bool], Node]  # from the scene, and whether the terminal is large
    focus: type[Panel]
    needs_timeline: bool = True  # if not, a small terminal shows the timeline as one row
    under: str = ""  # the view from which it is reached, if it has no tab of its own

    @property
    def tab(self) -> str:
        return self.under or self.name


def _overview(scene: Scene, large: bool) -> Node:
    if not large:
        return down((FeatureList, 1.0), (across((CompletenessGauges, 0.42), (Summary, 0.58)), 7))
    if scene.columns < _VERY_WIDE:
        return down((FeatureList, 1.0), (across((CompletenessGauges, 38), (Summary, 0.55), (Map, 0.45)), 12))
    week = across(
        (down((CompletenessGauges, 12), (Summary, 1.0)), 56), (down((DayStrip, 10), (Outcomes, 1.0)), 0.55), (Map, 0.45)
    )
    return down((FeatureList, 1.0), (week, 21))


def _features(scene: Scene, large: bool) -> Node:
    return down((FeatureChart, 0.45 if large else 0.55), (FeatureList, 0.55 if large else 0.45))


def _changes(scene: Scene, large: bool) -> Node:
    findings = across((Findings, 0.42), (Arithmetic, 0.58))
    return down((FeatureChart, 0.38), (findings, 0.62)) if large else findings


def _detector(scene: Scene, large: bool) -> Node:
    scores = down((Scores, 0.5), (RivalScores, 0.5)) if scene.replay.request.rival else Scores
    return down((scores, 1.0), (Knobs, 11 if large else 7))


def _routines(scene: Scene, large: bool) -> Node:
    if not large and scene.note:
        return down((Predictions, 0), (Outcomes, 0.45), (Timeslots, 0.55))
    if not large:
        return down((Predictions, 0.33), (Outcomes, 0.3), (Timeslots, 0.37))
    if scene.columns < _VERY_WIDE:
        return down((Predictions, 0.35), (Outcomes, 0.28), (Timeslots, 0.37))
    return across((Agenda, 1.0), (down((Timeslots, 0.3), (Outcomes, 0.25), (PlaceCalendar, 0.45)), 84))


def _places(scene: Scene, large: bool) -> Node:
    return down((PlaceList, 0.38), (across((PlaceCalendar, 62), (Map, 1.0)) if large else PlaceCalendar, 0.62))


def _week(scene: Scene, large: bool) -> Node:
    if not large:
        return down((across((DayStrip, 0.63), (Map, 0.37)), 10), (Diary, 1.0))
    if scene.columns < _VERY_WIDE:
        return down((DayStrip, 10), (across((Diary, 0.6), (Map, 0.4)), 1.0))
    return across((down((DayStrip, 17), (Diary, 1.0)), 0.52), (Map, 0.48))


def _cohort(scene: Scene, large: bool) -> Node:
    """The week of the person with the cursor is shown too, if the terminal is large or the people are few."""
    if scene.groups:
        return down((Cohort, 1.0), (across((Effects, 82), (Summary, 1.0)), 12) if large else (Effects, 8))
    if (people := len(scene.replay.user_ids)) > _FEW_PEOPLE:
        return down((Cohort, 1.0), (across((Summary, 0.4), (DayStrip, 0.6)), 10)) if large else Cohort
    week = across((down((DayStrip, 10), (Diary, 1.0)), 0.6), (down((Summary, 10), (Map, 1.0)), 0.4))
    return down((Cohort, max(people, 1) + 3), (week if large else across((Summary, 38), (DayStrip, 1.0)), 1.0))


def _inspector(scene: Scene, large: bool) -> Node:
    if not large:
        left, settings = (0, 0.58) if scene.cursor.shows_settings else (0.58, 0)
        return down((across((Reasons, left), (TrialSettings, settings), (FixMap, 0.42)), 0.48), (SpeedChart, 0.52))
    if scene.columns >= _VERY_WIDE:
        words = down((Reasons, 1.0), (TrialSettings, 10))
        return down((across((DayList, 36), (words, 58), (FixMap, 1.0)), 0.7), (SpeedChart, 0.3))
    lists = down((DayList, 1.0), (TrialSettings, 10))
    return across((lists, 34), (down((across((Reasons, 0.42), (FixMap, 0.58)), 0.62), (SpeedChart, 0.38)), 1.0))


def _why(scene: Scene, large: bool) -> Node:
    if not large:
        evidence = across((Explanation, 0.56), (EvidenceChart, 0.44))
        return down((evidence, 1.0), (across((TypicalWeek, 55), (BeforeAfterMap, 1.0)), 0 if scene.note else 10))
    evidence = across((down((Explanation, 1.0), (EvidenceGauges, 9)), 0.4), (EvidenceChart, 0.6))
    lives = across((TypicalWeek, 0.62), (BeforeAfterMap, 0.38))
    return down((evidence, 1.0), (lives, 11 if scene.columns < _VERY_WIDE else 20))


VIEWS = (
    View("overview", _overview, FeatureList),
    View("features", _features, FeatureList, needs_timeline=False),
    View("changes", _changes, Findings),
    View("detector", _detector, Knobs, needs_timeline=False),
    View("routines", _routines, Timeslots, needs_timeline=False),
    View("places", _places, PlaceList, needs_timeline=False),
    View("week", _week, Map, needs_timeline=False),
    View("cohort", _cohort, Cohort, needs_timeline=False),
    View("inspector", _inspector, SpeedChart, needs_timeline=False, under="week"),
    View("why", _why, EvidenceChart, needs_timeline=False, under="changes"),
)
TABS = [view.name for view in VIEWS if not view.under]


def view_named(name: str, origin: str) -> str:
    """The name as `VIEWS` spells it. `origin` names the culprit in the error."""
    if name.lower() not in (names := [view.name for view in VIEWS]):
        raise InputError(f"{origin}: there is no view {name!r}. {suggest(name, names)}")
    return name.lower()


def every_panel() -> list[type[Panel]]:
    scenes = Scene(), Scene(Replay(Request(rival=DetectorChoice()), groups=StudyGroups({}, {})), columns=_VERY_WIDE)
    layouts = (view.layout(scene, large) for view in VIEWS for scene in scenes for large in (False, True))
    return list(dict.fromkeys(panel for layout in layouts for panel in panels_in(layout)))
