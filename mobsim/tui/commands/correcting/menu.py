"""The corrections that fit what is on screen."""

import datetime
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from mobsim.charts import wording
from mobsim.model.frames.spans import Leg, Place, Stay, Trip
from mobsim.model.frames.verdict import Change
from mobsim.model.vocabulary import TOLD_MODES, TRAVELS_LIKE
from mobsim.settings.corrections import (
    AlarmReview,
    Correction,
    IgnoredPeriod,
    ModeCorrection,
    PlaceCorrection,
    instant_s,
)
from mobsim.settings.section import validate
from mobsim.support.errors import InputError
from mobsim.support.phrases import counted
from mobsim.tui.clock import when_in
from mobsim.tui.commands.correcting.keeping import correct, download, entries_of, in_force
from mobsim.tui.commands.correcting.places import PlaceCorrector
from mobsim.tui.commands.correcting.truth import save_known_truth
from mobsim.tui.commands.saving import once_computed
from mobsim.tui.dialogs.picker import Choice, Picker, matching
from mobsim.tui.dialogs.prompt import Prompt
from mobsim.tui.host import Host
from mobsim.tui.inspector.position import CursorPosition
from mobsim.tui.panels.days import Diary
from mobsim.tui.panels.verdicts import kind_title
from mobsim.tui.scene import Scene


class Subject(NamedTuple):
    """What the user is looking at."""

    legs: Sequence[Leg]
    place: Place | None
    first_day: datetime.date
    last_day: datetime.date


def offer_corrections(host: Host) -> None:
    """It waits for the last correction to show, as the next is made on what is then on screen."""
    if host.player.scene.quiz:
        raise InputError(f"There are no corrections in the quiz. {host.key_for('quiz')} ends it.")
    host.player.change(playing=False, cursor=host.player.scene.cursor._replace(is_playing=False))
    once_computed(host, _offer)


def _offer(host: Host) -> None:
    scene = host.player.scene
    if not scene.week_count:
        raise InputError("There is no week to correct.")
    subject, own = _subject(host), entries_of(in_force(host).of(scene.user_id))
    choices = [
        Choice(f"Change the mode: {leg.mode}", _leg_words(scene, leg), partial(_ask_mode, host, scene, leg))
        for leg in subject.legs
    ]
    choices += PlaceCorrector(host, scene, subject.place).choices() if subject.place else []
    alarm = list(_alarm_choices(host, scene, change)) if (change := scene.frame.verdict.change) else []
    choices = [*choices, *alarm] if scene.view in ("week", "places", "inspector") else [*alarm, *choices]
    choices.append(Choice("Phone not with me", "a period becomes a gap", partial(_ask_period, host, scene, subject)))
    if own:
        choices.append(Choice("Remove a correction", f"{len(own)} so far", partial(_ask_removal, host, own)))
    if any(isinstance(entry, AlarmReview) for entry in own) and not scene.replay.scenario:
        choices.append(Choice("Save alarms as known truth", "a scenario file", host.runner("save_truth")))
    if host.app.is_web and in_force(host).people:
        choices.append(Choice("Download the corrections", "", partial(download, host)))
    hint = "Type to filter" if subject.legs or subject.place else "A place or a mode is corrected in Places or Week"
    host.app.push_screen(Picker(f"Correct {scene.user_id}, week {scene.week + 1}", hint, partial(matching, choices)))


def save_truth(host: Host) -> None:
    if host.player.scene.week_count:
        once_computed(host, save_known_truth)


def _subject(host: Host) -> Subject:
    scene = host.player.scene
    days = scene.frame.week.days
    if scene.view == "inspector":
        position = CursorPosition(scene)
        span, date = position.span, days[position.day].date
        place = position.place_of(span) if isinstance(span, Stay) else None
        return Subject([span] if isinstance(span, Leg) else [], place, date, date)
    trip = next((each.current() for each in host.query(Diary) if scene.view == "week"), None)
    if isinstance(trip, Trip):
        legs = [leg for leg in scene.frame.diary.legs if leg.trip_id == trip.id]
        return Subject(legs, scene.place(trip.destination_id), days[0].date, days[-1].date)
    return Subject([], scene.place(scene.place_id) if scene.view == "places" else None, days[0].date, days[-1].date)


def _leg_words(scene: Scene, leg: Leg) -> str:
    return f"{when_in(scene.frame, leg.started_at)}, {wording.distance(leg.distance_m)}"


def _ask_mode(host: Host, scene: Scene, leg: Leg) -> None:
    """The correction is tied to the middle of the leg, which other settings are least likely to cut off."""
    middle = datetime.datetime.fromtimestamp(round((leg.started_at + leg.finished_at) / 2), ZoneInfo(scene.frame.zone))
    at = datetime.datetime.fromisoformat(middle.isoformat())  # with a fixed offset, as the file gives it back
    probabilities = dict(zip(TOLD_MODES, leg.mode_probabilities or (), strict=False))

    def take(mode: str, carry_over: bool) -> None:
        entry = ModeCorrection(person=scene.user_id, at=at, mode=mode, carry_over=carry_over)
        earlier = in_force(host).of(scene.user_id).modes
        replaced = [one for one in earlier if leg.started_at <= instant_s(one.at, scene.frame.zone) <= leg.finished_at]
        correct(host, f"Now {mode}{', as are later rides on this route' * carry_over}", [entry], replaced)

    modes = sorted((*TOLD_MODES, *TRAVELS_LIKE), key=lambda mode: (mode == leg.mode, -probabilities.get(mode, -1)))
    choices = [
        Choice(mode, detail, host.guarded(partial(take, mode, carry_over)))
        for detail, carry_over in (("and later rides on this route", True), ("this once", False))
        for mode in modes
    ]
    title = f"Mode of the leg on {_leg_words(scene, leg)}"
    host.app.push_screen(Picker(title, "Type a mode. Add 'once' for this leg alone", partial(matching, choices)))


def _alarm_choices(host: Host, scene: Scene, alarm: Change) -> Iterator[Choice]:
    raised_on = scene.frame.week.days[-1].date
    onset = scene.person.week_of(alarm.onset_week)
    onset_on = None if onset is None else scene.person.frames[onset].week.days[0].date

    def review(verdict: Literal["confirmed", "dismissed"]) -> None:
        values = {"person": scene.user_id, "raised_on": raised_on, "verdict": verdict, "onset_on": onset_on}
        entry = validate(AlarmReview, values | {"kind": alarm.kind}, "The alarm")
        earlier = in_force(host).of(scene.user_id).alarms
        correct(host, f"The alarm is {verdict}", [entry], [one for one in earlier if one.raised_on == raised_on])

    kind = kind_title(alarm.kind).lower()
    yield Choice("Confirm the alarm", f"{kind}: it did happen", host.guarded(partial(review, "confirmed")))
    yield Choice("Dismiss the alarm", f"{kind}: nothing changed", host.guarded(partial(review, "dismissed")))


def _ask_period(host: Host, scene: Scene, subject: Subject) -> None:
    def accept(text: str) -> None:
        ends = re.split(r"\s+(?:to|-|–)\s+", text, maxsplit=1)
        entry = validate(IgnoredPeriod, {"person": scene.user_id, "from": ends[0], "to": ends[-1]}, "The period")
        host.call_later(host.guarded(partial(correct, host, f"{_period_words(entry)} is now a gap", [entry])))

    hint = "Whole days, or local times such as 2024-03-11 08:00 to 2024-03-11 17:30."
    host.app.push_screen(Prompt("Phone not with me", hint, accept, f"{subject.first_day} to {subject.last_day}"))


def _ask_removal(host: Host, entries: Sequence[Correction]) -> None:
    choices = [
        Choice(*_entry_words(entry), host.guarded(partial(correct, host, "Removed", removed=[entry])))
        for entry in entries
    ]
    host.app.push_screen(Picker("Remove a correction", "Type to filter", partial(matching, choices)))


def _entry_words(entry: Correction) -> tuple[str, str]:
    if isinstance(entry, ModeCorrection):
        return f"Mode: {entry.mode}", _moment_words(entry.at)
    if isinstance(entry, IgnoredPeriod):
        return "Phone not with me", _period_words(entry)
    if isinstance(entry, PlaceCorrection):
        merged = counted(1 + len(entry.also_at), "position") if entry.also_at else None
        traits = ", ".join(filter(None, (entry.name, entry.purpose, merged))) or "on its own"
        return f"Place: {traits}", f"{entry.latitude}, {entry.longitude}"
    assert isinstance(entry, AlarmReview)
    return f"Alarm {entry.verdict}", f"{kind_title(entry.kind or 'other').lower()}, {entry.raised_on}"


def _period_words(period: IgnoredPeriod) -> str:
    return " to ".join(dict.fromkeys(map(_moment_words, (period.start, period.end))))


def _moment_words(moment: datetime.date) -> str:
    return f"{moment:%Y-%m-%d %H:%M}" if isinstance(moment, datetime.datetime) else str(moment)
