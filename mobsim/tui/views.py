"""The views. A panel is registered by being named here, and a view by being in `VIEWS`."""

from collections.abc import Callable
from typing import NamedTuple

from mobsim.settings.engine import Detector
from mobsim.support.errors import InputError, suggest
from mobsim.tui.layout import Node, across, down, panels_in
from mobsim.tui.panels.agenda import Agenda
from mobsim.tui.panels.arithmetic import Arithmetic
from mobsim.tui.panels.base import Bar, Panel
from mobsim.tui.panels.cohort import Cohort
from mobsim.tui.panels.completeness import Completeness
from mobsim.tui.panels.days import DayStrip, Diary
from mobsim.tui.panels.features import FeatureChart, FeatureList
from mobsim.tui.panels.findings import Findings
from mobsim.tui.panels.knobs import Knobs
from mobsim.tui.panels.map import Map
from mobsim.tui.panels.places import PlaceCalendar, PlaceList
from mobsim.tui.panels.routines import Outcomes, Predictions, Timeslots
from mobsim.tui.panels.scores import RivalScores, Scores
from mobsim.tui.panels.summary import Summary
from mobsim.tui.scene import Replay, Request, Scene


class View(NamedTuple):
    name: str
    layout: Callable[[Scene, bool], Node]  # from the scene, and whether the terminal is large
    focus: type[Panel]
    needs_timeline: bool = True  # if not, a small terminal shows the timeline as one row


def _overview(scene: Scene, large: bool) -> Node:
    if not large:
        return down((across((Completeness, 0.45), (Summary, 0.55)), 7), (FeatureList, 1.0))
    return across(
        (down((across((Completeness, 0.41), (Summary, 0.59)), 10), (FeatureList, 1.0), (Outcomes, 9)), 0.62),
        (down((Map, 1.0), (DayStrip, 10)), 0.38),
    )


def _features(scene: Scene, large: bool) -> Node:
    if not large:
        return down((FeatureChart, 0.6), (FeatureList, 0.4))
    return across((FeatureList, 0.55), (down((FeatureChart, 0.55), (Arithmetic, 0.45)), 0.45))


def _changes(scene: Scene, large: bool) -> Node:
    if not large:
        return across((Findings, 0.42), (Arithmetic, 0.58))
    return across(
        (down((Findings, 0.42), (Arithmetic, 0.58)), 0.5),
        (down((FeatureChart, 0.5), (Scores, 0.5)), 0.5),
    )


def _detector(scene: Scene, large: bool) -> Node:
    both = (across if large else down)((Scores, 0.5), (RivalScores, 0.5))
    settings = (down((Knobs, 1.0), (Completeness, 11)), 42) if large else (Knobs, 35)
    return across(settings, (both if scene.replay.request.rival else Scores, 1.0))


def _routines(scene: Scene, large: bool) -> Node:
    if not large:
        return down((Predictions, 0.5), (across((Outcomes, 32), (Timeslots, 1.0)), 0.5))
    return across(
        (down((Agenda, 1.0), (Outcomes, 10)), 0.58),
        (down((Timeslots, 0.38), (PlaceCalendar, 0.62)), 0.42),
    )


def _places(scene: Scene, large: bool) -> Node:
    if not large:
        return across((PlaceList, 30), (PlaceCalendar, 1.0))
    return across((PlaceList, 34), (PlaceCalendar, 52), (Map, 1.0))


def _week(scene: Scene, large: bool) -> Node:
    return across((Map, 0.5 if large else 0.45), (down((DayStrip, 10), (Diary, 1.0)), 0.5 if large else 0.55))


VIEWS = (
    View("overview", _overview, FeatureList),
    View("features", _features, FeatureList, needs_timeline=False),
    View("changes", _changes, Findings),
    View("detector", _detector, Knobs),
    View("routines", _routines, Timeslots, needs_timeline=False),
    View("places", _places, PlaceList, needs_timeline=False),
    View("week", _week, Map, needs_timeline=False),
    View("cohort", lambda scene, large: Cohort, Cohort, needs_timeline=False),
)


def view_named(name: str, origin: str) -> str:
    """The name as `VIEWS` spells it. `origin` names the culprit in the error."""
    if name.lower() not in (names := [view.name for view in VIEWS]):
        raise InputError(f"{origin}: there is no view {name!r}. {suggest(name, names)}")
    return name.lower()


def every_panel() -> list[type[Bar]]:
    scenes = Scene(), Scene(Replay(Request(rival=Detector())))
    layouts = (view.layout(scene, large) for view in VIEWS for scene in scenes for large in (False, True))
    return list(dict.fromkeys(panel for layout in layouts for panel in panels_in(layout)))
