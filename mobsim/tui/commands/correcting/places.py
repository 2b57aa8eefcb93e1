"""Corrections of a place: its purpose, its name, and merging or splitting it."""

import datetime
import math
from functools import partial
from typing import Any

from mobsim.charts import wording
from mobsim.model.frames.spans import Place, Stay
from mobsim.model.vocabulary import PURPOSES
from mobsim.settings.corrections import PlaceCorrection
from mobsim.settings.section import validate
from mobsim.support.errors import InputError
from mobsim.tui.clock import when_in
from mobsim.tui.commands.correcting.keeping import correct, in_force
from mobsim.tui.dialogs.picker import Choice, Picker, Question, matching
from mobsim.tui.dialogs.prompt import Prompt
from mobsim.tui.drawing.viewport import projection
from mobsim.tui.host import Host
from mobsim.tui.scene import Scene

Degrees = tuple[float, float]
_DIGITS = 5  # of a degree: about a metre
_LEAST_SPLIT_M = 10
_SPLIT_WEEKS = 8  # how far back visits are offered
_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


class PlaceCorrector:
    """The corrections of one place, as it is in one scene."""

    def __init__(self, host: Host, scene: Scene, place: Place) -> None:
        self._host, self._scene, self._place = host, scene, place

    def choices(self) -> list[Choice]:
        title, guarded = self._place.title, self._host.guarded
        return [
            Choice(f"{title}: set home, work or purpose", "", self._ask_purpose),
            Choice(f"{title}: name it", "", self._ask_name),
            Choice(f"{title}: merge with another place", "", self._ask_twin),
            Choice(f"{title}: split in two", "", guarded(self._ask_visit)),
        ]

    def _ask_purpose(self) -> None:
        monday = self._scene.frame.week.days[0].date

        def choice(purpose: str, detail: str, since: datetime.date | None = None) -> Choice:
            return Choice(purpose, detail, self._host.guarded(partial(self._set_purpose, purpose, since)))

        choices = [choice(purpose, "") for purpose in PURPOSES]
        choices += [choice(each, f"from {wording.day(monday)} on, as after a move", monday) for each in PURPOSES[:2]]
        self._host.app.push_screen(Question(f"What is {self._place.title}?", choices))

    def _set_purpose(self, purpose: str, since: datetime.date | None) -> None:
        """A home or workplace for all time takes over from one that was set for all time before."""
        own = self._entries_at(self._place)
        is_only = purpose in ("home", "work") and not since
        rivals = [one for one in self._entries() if is_only and one.purpose == purpose and not one.since]
        rivals = [one for one in rivals if one not in own]
        plain = [one.model_copy(update={"purpose": None}) for one in rivals if one.name or one.also_at]
        entry = self._entry(self._place, purpose=purpose, since=since)
        correct(self._host, f"{self._place.title} is now {purpose}", [*plain, entry], [*own, *rivals])

    def _ask_name(self) -> None:
        def accept(name: str) -> None:
            entry, own = self._entry(self._place, name=name or None), self._entries_at(self._place)
            done = f"Named {name}" if name else "The name is removed"
            self._host.call_later(self._host.guarded(partial(correct, self._host, done, [entry], own)))

        hint = "Leave it empty for no name."
        self._host.app.push_screen(Prompt(f"Name of {self._place.title}", hint, accept, self._place.name or ""))

    def _ask_twin(self) -> None:
        others = [place for place in self._scene.frame.diary.places if place.id != self._place.id]
        choices = [
            Choice(other.title, self._way_to(other), self._host.guarded(partial(self._merge, other)))
            for other in sorted(others, key=lambda other: _apart_m(_position(self._place), _position(other)))
        ]
        title = f"Merge into {self._place.title}"
        self._host.app.push_screen(Picker(title, "The nearest come first", partial(matching, choices)))

    def _merge(self, other: Place) -> None:
        ours, theirs = self._entry(self._place), self._entry(other)
        entry = self._entry(
            self._place,
            also_at=(*ours.also_at, _position(theirs), *theirs.also_at),
            radius_m=max(ours.radius_m, theirs.radius_m),
            name=ours.name or theirs.name,
            **({} if ours.purpose else {"purpose": theirs.purpose, "since": theirs.since}),
        )
        replaced = [*self._entries_at(self._place), *self._entries_at(other)]
        correct(self._host, f"{other.title} is now part of {self._place.title}", [entry], replaced)

    def _ask_visit(self) -> None:
        def away_m(stay: Stay) -> float:
            return _apart_m(_position(self._place), _position(stay))

        frames = self._scene.person.frames[: self._scene.week + 1]
        with_visits = [each for each in frames if any(seen.place.id == self._place.id for seen in each.week.visited)]
        visits = [
            (stay, f"Week {frame.week.number}, {when_in(frame, stay.started_at)}")
            for frame in with_visits[-_SPLIT_WEEKS:]
            for stay in frame.diary.stays
            if stay.place_id == self._place.id and away_m(stay) >= _LEAST_SPLIT_M
        ]
        if not visits:
            raise InputError(f"The latest visits to {self._place.title} are all at one spot, so it cannot be split.")
        choices = [
            Choice(when, self._way_to(stay), self._host.guarded(partial(self._split, stay)))
            for stay, when in sorted(visits, key=lambda visit: -away_m(visit[0]))
        ]
        hint = "A visit to the other place. All that are nearer to it go with it."
        self._host.app.push_screen(Picker(f"Split {self._place.title}", hint, partial(matching, choices)))

    def _split(self, stay: Stay) -> None:
        whole, spot = self._entry(self._place), _position(stay)
        rest = self._entry(self._place, also_at=[at for at in whole.also_at if _apart_m(at, spot) > whole.radius_m])
        part = PlaceCorrection(person=whole.person, latitude=spot[0], longitude=spot[1], radius_m=whole.radius_m)
        correct(self._host, f"{self._place.title} is split in two", [rest, part], self._entries_at(self._place))

    def _entries(self) -> tuple[PlaceCorrection, ...]:
        return in_force(self._host).of(self._scene.user_id).places

    def _entries_at(self, place: Place) -> list[PlaceCorrection]:
        """A corrected place lies at its entry's position."""
        return [entry for entry in self._entries() if _position(entry) == _position(place)]

    def _entry(self, place: Place, **changes: Any) -> PlaceCorrection:
        """The place's entry with changes. A new one is wide enough to hold all its visits."""
        latitude, longitude = _position(place)
        radius_m = max(PlaceCorrection.model_fields["radius_m"].default, 10 * math.ceil(place.radius_m / 10))
        values = {"person": self._scene.user_id, "latitude": latitude, "longitude": longitude, "radius_m": radius_m}
        for known in self._entries_at(place):
            values = dict(known)
        return validate(PlaceCorrection, values | changes, place.title)

    def _way_to(self, spot: Place | Stay) -> str:
        east_m, north_m = projection(*_position(self._place))(spot.longitude, spot.latitude)
        direction = _COMPASS[round(math.atan2(east_m, north_m) / math.tau * len(_COMPASS)) % len(_COMPASS)]
        return f"{wording.distance(math.hypot(east_m, north_m))} to the {direction}"


def _position(spot: Place | Stay | PlaceCorrection) -> Degrees:
    return round(spot.latitude, _DIGITS), round(spot.longitude, _DIGITS)


def _apart_m(start: Degrees, end: Degrees) -> float:
    return math.hypot(*projection(*start)(end[1], end[0]))
