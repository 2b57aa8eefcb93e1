"""The scenario file's top level."""

from datetime import date
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from mobsim.model.vocabulary import VIEW_NAMES
from mobsim.model.weeks import monday_of_day
from mobsim.settings import Settings
from mobsim.settings.engine import known_zone
from mobsim.settings.section import Section
from mobsim.simulate.calendar import ScenarioCalendar
from mobsim.simulate.changes import AnyChange
from mobsim.simulate.changes.mode_shift import ModeShift
from mobsim.simulate.expectations import Checks, Expectations
from mobsim.simulate.fields import LABELLED_MODES, Erratic, Name, Position, Share, Week, chosen, enum_schema, one_of
from mobsim.simulate.gaps import AnyGap
from mobsim.simulate.known import KnownChange, QuietPeriod
from mobsim.simulate.loggers import Logger, LoggerOrPreset, PhoneChange
from mobsim.simulate.people import MAX_PEOPLE, PersonSpec, Population
from mobsim.simulate.season import Season

MAX_WEEKS = 530
MAX_EVENTS = 2_000


def _by_kind(union: Any) -> dict[str, Any]:
    return {get_args(model.model_fields["kind"].annotation)[0]: model for model in get_args(union)}


CHANGES, GAPS = _by_kind(AnyChange), _by_kind(AnyGap)


def _known_kind(kinds: dict[str, Any]) -> BeforeValidator:
    def check(given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if "kind" not in given:
            raise ValueError(f"the key 'kind' is missing. Choose from: {', '.join(kinds)}")
        try:
            return {**given, "kind": chosen(given["kind"], kinds)}
        except ValueError as error:
            raise ValueError(f"kind = {given['kind']!r}: {error}") from None

    return BeforeValidator(check)


class Note(Section):
    week: Week
    """The week at which the replay pauses to show it."""
    person: Name | None = None
    """A person or a population; everyone if left out."""
    text: str
    """Plain text."""
    answer: str | None = None
    """If `text` is a question: what the app reveals on a key. A quiz shows only notes that have one."""
    view: Annotated[str, one_of(VIEW_NAMES), enum_schema(VIEW_NAMES)] | None = None
    """The app's view to open with it, such as `week` or `routines`."""
    feature: Name | None = None
    """The feature to select with it, such as `distance_m.bike`."""
    pause_s: float | None = Field(None, ge=0, le=600)
    """The replay goes on by itself after this long. If left out, it waits for Space."""


class Scenario(Section):
    """Simulated or recorded people, the changes and gaps in their lives, and what a detector should make of them."""

    title: str = ""
    """One line."""
    description: str = ""
    """What the scenario teaches."""
    tags: tuple[Name, ...] = ()
    """For choosing scenarios to test."""
    seed: int = Field(0, ge=0)
    """The same seed gives the same fixes."""
    start: date = Field(date(2024, 1, 1), ge=date(1990, 1, 1), le=date(2100, 1, 1))
    """Week 1 is the week of this date, from its Monday."""
    weeks: int = Field(ge=1, le=MAX_WEEKS)
    """How long the scenario lasts."""
    timezone: Annotated[str, AfterValidator(known_zone)] = "Europe/Zurich"
    """IANA zone of everyone's days and weeks."""
    location: Position | None = None
    """`[latitude, longitude]` of the town; the time zone's own city if left out."""
    reliability: Share | None = None
    """Share of routine visits that are made. If left out, about 0.95 for work and 0.72 to 0.93 for pastimes."""
    erratic: Erratic = 1
    """Multiplies lateness, skipped visits and other irregularity. `[lowest, highest]` draws it for each person."""
    season: Season | None = None
    """A yearly rhythm in everyone's life."""
    intervene: bool = True
    """If false, nobody takes up an intervention, and everything else stays the same."""
    logger: LoggerOrPreset = Field(default_factory=Logger)
    """Presets, such as `"sparse"` or `"dozes+masts"`, or a table."""
    detector: Name | None = None
    """The name of an installed detector."""
    settings: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Settings of the engine, as `[settings.SECTION]` tables."""
    people: tuple[PersonSpec, ...] = Field((), max_length=MAX_PEOPLE)
    populations: tuple[Population, ...] = Field((), max_length=100)
    changes: tuple[Annotated[AnyChange, Field(discriminator="kind"), _known_kind(CHANGES)], ...] = Field(
        (), max_length=MAX_EVENTS
    )
    gaps: tuple[Annotated[AnyGap, Field(discriminator="kind"), _known_kind(GAPS)], ...] = Field(
        (), max_length=MAX_EVENTS
    )
    phone_changes: tuple[PhoneChange, ...] = Field((), max_length=MAX_EVENTS)
    known_changes: tuple[KnownChange, ...] = Field((), max_length=MAX_EVENTS)
    quiet_periods: tuple[QuietPeriod, ...] = Field((), max_length=MAX_EVENTS)
    notes: tuple[Note, ...] = Field((), max_length=MAX_EVENTS)
    expect: Expectations | None = None
    """What `mobsim test` checks."""

    @property
    def calendar(self) -> ScenarioCalendar:
        return ScenarioCalendar(monday_of_day(self.start), self.weeks, self.timezone)

    @property
    def names(self) -> list[str]:
        """Everyone's `user_id`."""
        return [person.name for person in self.people] + [name for group in self.populations for name in group.names]

    @property
    def recorded_names(self) -> set[str]:
        """The `user_id`s of those who are a real recording."""
        return {person.name for person in self.people if person.recording}

    @property
    def checks(self) -> list[Checks]:
        """The tables of `[expect]` that set any limit."""
        return self.expect.groups if self.expect else []

    @property
    def has_mode_labels(self) -> bool:
        """Whether anyone may use one of `LABELLED_MODES`, so that fixes have a `mode` column."""
        people = (*self.people, *self.populations)
        modes = {one.mode for one in people} | {routine.mode for one in people for routine in one.routines}
        modes |= {change.new for change in self.changes if isinstance(change, ModeShift)}
        return not LABELLED_MODES.isdisjoint(modes)

    @property
    def is_study(self) -> bool:
        """Whether anyone is offered an intervention."""
        return any(change.intervention for change in self.changes)

    def without_intervention(self) -> "Scenario":
        """The same people, phones, gaps and starts, where nobody takes up an intervention."""
        return self.model_copy(update={"intervene": False})

    def members(self, person: str | None) -> list[str]:
        """The `user_id`s that a `person` key stands for: one person's, a population's, or with None everyone's."""
        if person is None:
            return self.names
        return next((group.names for group in self.populations if group.name == person), [person])

    def engine_settings(self) -> Settings:
        """The scenario's time zone, detector and settings. Lay the user's over them with `Settings.under`."""
        chosen_detector = {"detector": {"name": self.detector}} if self.detector else {}
        return Settings().updated({"time": {"zone": self.timezone}, **chosen_detector}).updated(self.settings)
