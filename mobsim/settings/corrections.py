"""What people put right in a diary. Each correction is tied to a time or a position, so it survives new settings."""

import datetime
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from mobsim.model.vocabulary import CHANGE_KINDS, MODES, PURPOSES, TRAVELS_LIKE
from mobsim.settings.section import Section, read_toml, validate
from mobsim.support.errors import suggest

_MOST = 10_000  # of each kind


def _one_of(*words: str) -> AfterValidator:
    def check(typed: str) -> str:
        if (word := typed.strip().lower()) not in words:
            raise ValueError(suggest(word, words))
        return word

    return AfterValidator(check)


def _as_moment(given: Any) -> datetime.date:
    """Text is read as TOML would read it unquoted. A number, which pydantic would take for a timestamp, is refused."""
    if isinstance(given, str):
        text = given.strip().upper()
        return datetime.date.fromisoformat(text) if len(text) <= 10 else datetime.datetime.fromisoformat(text)
    if not isinstance(given, datetime.date):
        raise ValueError("give a date or a time, such as 2024-03-04T07:50:00")
    return given


def _as_time(given: Any) -> datetime.date:
    if not isinstance(moment := _as_moment(given), datetime.datetime):
        raise ValueError("add the time of day, as in 2024-03-04T07:50:00")
    return moment


Moment = Annotated[datetime.datetime | datetime.date, BeforeValidator(_as_moment)]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]


def instant_s(moment: datetime.date, zone: str, day_end: bool = False) -> float:
    """Seconds since 1970. A time with no offset is local, and a date is its start, or with `day_end` its end."""
    if not isinstance(moment, datetime.datetime):
        moment = datetime.datetime.combine(moment + datetime.timedelta(days=day_end), datetime.time())
    return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(zone)).timestamp()


class Correction(Section):
    model_config = ConfigDict(populate_by_name=True, coerce_numbers_to_str=True)

    person: str


class ModeCorrection(Correction):
    """The mode of the leg under way at an instant."""

    at: Annotated[datetime.datetime, BeforeValidator(_as_time)]
    mode: Annotated[str, _one_of(*dict.fromkeys((*MODES, *TRAVELS_LIKE)))]
    carry_over: bool = True
    """Whether later rides on the same route take this mode too."""


class IgnoredPeriod(Correction):
    """The phone was not with the person, so the period is a gap."""

    start: Moment = Field(alias="from")
    end: Moment = Field(alias="to")
    """A date is included."""

    @model_validator(mode="after")
    def _forwards(self) -> "IgnoredPeriod":
        if instant_s(self.end, "UTC", day_end=True) <= instant_s(self.start, "UTC"):
            raise ValueError("`to` must be after `from`")
        return self


class PlaceCorrection(Correction):
    """One place: every activity within the radius of its position, unless another entry's position is nearer.

    Two entries side by side therefore split a place, and `also_at` merges several.
    """

    latitude: Latitude
    longitude: Longitude
    radius_m: float = Field(100, gt=0, le=100_000)
    also_at: tuple[tuple[Latitude, Longitude], ...] = Field((), max_length=100)
    """More positions of the same place, each as `[latitude, longitude]`."""
    name: str | None = None
    purpose: Annotated[str, _one_of(*PURPOSES)] | None = None
    since: Moment | None = None
    """The purpose holds for activities that end after this, such as the day of a move."""


class AlarmReview(Correction):
    """A person's word on an alarm. It holds for an alarm of the same kind raised within two weeks of the date."""

    raised_on: datetime.date
    verdict: Literal["confirmed", "dismissed"]
    kind: Annotated[str, _one_of(*CHANGE_KINDS)] | None = None
    onset_on: datetime.date | None = None
    """When the change began, for saving it as a recording's known truth."""


class Corrections(Section):
    """The contents of a corrections file. Of two entries that disagree, the later one wins."""

    modes: tuple[ModeCorrection, ...] = Field((), max_length=_MOST)
    ignored: tuple[IgnoredPeriod, ...] = Field((), max_length=_MOST)
    places: tuple[PlaceCorrection, ...] = Field((), max_length=_MOST)
    alarms: tuple[AlarmReview, ...] = Field((), max_length=_MOST)

    @property
    def people(self) -> set[str]:
        return {entry.person for _, entries in self for entry in entries}

    def of(self, *people: str) -> "Corrections":
        """The entries of some people."""
        chosen = set(people)
        return Corrections(**{kind: tuple(one for one in entries if one.person in chosen) for kind, entries in self})

    def to_toml(self) -> str:
        """The text of a file that `read_corrections` reads back."""
        import tomli_w

        return "\n".join(
            f"[[{kind}]]\n{tomli_w.dumps(entry.model_dump(by_alias=True, exclude_defaults=True))}"
            for kind, entries in self
            for entry in entries
        )


def read_corrections(path: Path) -> Corrections:
    """Read a corrections file, or raise `InputError` with the entry that is wrong."""
    return validate(Corrections, read_toml(path), str(path))
