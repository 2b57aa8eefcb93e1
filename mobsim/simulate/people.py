"""How a scenario describes people: one by one, or as populations."""

from datetime import time
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from mobsim.settings.section import Section
from mobsim.simulate.fields import (
    Clock,
    Erratic,
    Mode,
    Name,
    Position,
    Purpose,
    Share,
    Weekdays,
    Weight,
    enum_schema,
    one_of,
    or_evenly,
)
from mobsim.simulate.loggers import LoggerOrPreset, preset_name
from mobsim.simulate.profiles import PROFILES

MAX_PEOPLE = 10_000

ProfileName = Annotated[str, one_of(PROFILES), enum_schema(PROFILES)]
_Offset = Annotated[float, Field(ge=-45, le=45)]


class PlaceSpec(Section):
    name: Name
    """What routines call it. `home` is where the person lives."""
    purpose: Purpose | None = None
    """If left out, the name if that is a purpose, or else `leisure`."""
    distance_km: float | None = Field(None, ge=0.2, le=90)
    """From home, in any direction."""
    offset_km: tuple[_Offset, _Offset] | None = None
    """`[east, north]` of the town's centre, in place of a distance."""

    @model_validator(mode="after")
    def _has_one_position(self) -> Self:
        if self.distance_km and (self.offset_km or self.name == "home"):
            raise ValueError("give either distance_km, which is from home, or offset_km; home takes only offset_km")
        return self


class RoutineSpec(Section):
    place: Name | None = None
    """One of the person's places; somewhere different each time if left out."""
    name: Name | None = None
    """What a `dropped_routine` calls it; the place's name if left out."""
    weekdays: Weekdays | None = None
    """Such as `["Tue", "Thu"]`. Give these or `times_per_week`."""
    times_per_week: float | None = Field(None, gt=0, le=21)
    """For visits at no regular time."""
    arrival: Clock = time(18)
    """Usual local time of arrival."""
    dwell_h: float = Field(1.5, ge=0.1, le=16)
    """Usual length of a visit."""
    period_weeks: int = Field(1, ge=1, le=53)
    """2 is every second week."""
    first_week: int = Field(1, ge=1)
    """A week with a visit, which fixes the phase."""
    reliability: Share | None = None
    """Share of due visits that are made; the person's if left out."""
    mode: Mode | None = None
    """How to get there from home; the person's usual choice if left out."""

    @model_validator(mode="after")
    def _has_one_rhythm(self) -> Self:
        if (self.weekdays is None) == (self.times_per_week is None):
            raise ValueError("give either weekdays or times_per_week")
        return self


class Traits(Section):
    mode: Mode | None = None
    """The usual mode; drawn from the profile if left out."""
    second_mode_share: Share | None = None
    """Share of outings by a second-choice mode; 0.02 to 0.16 if left out."""
    reliability: Share | None = None
    """Share of routine visits that are made; the scenario's if left out."""
    erratic: Erratic | None = None
    """How irregular the life is, or `[lowest, highest]`; the scenario's if left out."""
    logger: LoggerOrPreset | None = None
    """Presets or a table; the scenario's if left out."""
    group: Name | None = None
    """The group in a study. If left out, a population's name, or else `intervention` or `control`."""
    location: Position | None = None
    """`[latitude, longitude]` of the town; the scenario's if left out."""
    places: tuple[PlaceSpec, ...] = Field((), max_length=100)
    """Places of their own. One with the name of a profile's place moves that place."""
    routines: tuple[RoutineSpec, ...] = Field((), max_length=100)
    """Routines of their own, besides those of a profile."""

    @model_validator(mode="after")
    def _names_each_place_once(self) -> Self:
        names = [place.name for place in self.places]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two places are named {twice[0]!r}; rename one")
        return self


class PersonSpec(Traits):
    name: Name
    """Becomes `user_id`."""
    profile: ProfileName | None = None
    """The kind of life to draw. Without one, the person has only the routines spelled out."""
    recording: Name | None = None
    """A real recording to use in place of a simulated life, relative to the scenario file."""
    user_id: Name | None = None
    """Whose fixes to take from the recording, if it holds several people."""
    from_week: int = Field(1, ge=1, le=2600)
    """The recording's week that plays as week 1."""

    @model_validator(mode="after")
    def _has_one_life(self) -> Self:
        if not (self.profile or self.routines or self.recording):
            raise ValueError(f"give a profile ({', '.join(PROFILES)}), routines or a recording")
        if self.recording and (
            simulated := sorted(self.model_fields_set - {"name", "group", "recording", "user_id", "from_week"})
        ):
            raise ValueError(f"a recording cannot have a {simulated[0]!r}; remove one of the two")
        if not self.recording and (recorded := sorted(self.model_fields_set & {"user_id", "from_week"})):
            raise ValueError(f"{recorded[0]!r} picks from a recording; remove it, or give a recording")
        return self


_Profiles = Annotated[dict[ProfileName, Weight], Field(min_length=1)]
_Loggers = Annotated[dict[Annotated[str, AfterValidator(preset_name)], Weight], Field(min_length=1, max_length=100)]


class Population(Traits):
    name: Name = "person"
    """Its members are `NAME-001`, `NAME-002` and so on."""
    count: int = Field(ge=1, le=MAX_PEOPLE)
    """How many people."""
    profiles: Annotated[_Profiles, or_evenly(_Profiles | list[ProfileName])] = Field(
        default_factory=lambda: dict.fromkeys(PROFILES, 1.0)
    )
    """A list of profiles, or a table of their weights; all of them if left out."""
    loggers: Annotated[_Loggers, or_evenly(_Loggers | list[str])] | None = None
    """In place of `logger`, a mix of phones: a list of presets, or a table of their weights."""

    @model_validator(mode="after")
    def _has_one_choice_of_loggers(self) -> Self:
        if self.logger and self.loggers:
            raise ValueError("give either logger or loggers")
        return self

    @property
    def names(self) -> list[str]:
        return [f"{self.name}-{number:03}" for number in range(1, self.count + 1)]
