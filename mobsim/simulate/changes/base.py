"""What every kind of change has."""

from abc import abstractmethod
from random import Random
from typing import Any, ClassVar, Self

from pydantic import AliasChoices, Field, model_validator

from mobsim.settings.section import Section
from mobsim.simulate.editing import RecordingEditor
from mobsim.simulate.fields import Name, Share, WeekOrRange
from mobsim.simulate.life import DoesNotFit, Life


def size_field(name: str, default: float | None, **limits: Any) -> Any:
    """The key that says how large a change is, which may also be written `size`."""
    return Field(default, validation_alias=AliasChoices(name, "size"), **limits)


class ChangeSpec(Section):
    size_key: ClassVar[str]
    sweep_key: ClassVar[str]  # `compare --sweep` gives it each of `sweep_sizes`, from the smallest change up
    sweep_sizes: ClassVar[tuple[float, ...]]
    overrules_size: ClassVar[tuple[str, ...]] = ()
    is_away: ClassVar[bool] = False  # it suspends the life, whatever else changes meanwhile

    kind: str
    person: Name | None = None
    """A person or a population; everyone if left out."""
    week: WeekOrRange
    """The onset, or `[first, last]` to draw it for each person."""
    ramp_weeks: int = Field(0, ge=0, le=520)
    """Weeks in which ever more days follow the new life. 0 is abrupt."""
    duration_weeks: int | None = Field(None, ge=1, le=520)
    """Weeks from the onset until the old life returns. The change lasts if this is left out."""
    intervention: bool = False
    """The change is what a study offers. Its week is the person's start, whether or not they take it up."""
    uptake: Share = 1
    """Share of people who take up an intervention. The others live on as before."""

    @model_validator(mode="after")
    def _offers_what_is_taken_up(self) -> Self:
        if self.uptake < 1 and not self.intervention:
            raise ValueError("uptake needs intervention = true")
        return self

    @abstractmethod
    def apply(self, life: Life, rng: Random) -> tuple[Life, float]:
        """The life afterwards and the size of the change, or `DoesNotFit`."""

    def edit(self, recording: RecordingEditor, days: list[int], rng: Random) -> float | None:
        """Make the change in a real recording on these days, and return its size."""
        raise DoesNotFit("it cannot be injected into a recording")

    @property
    def is_splice(self) -> bool:
        """Whether another recording takes over."""
        return False

    @classmethod
    def with_size(cls, entry: dict[str, Any], size: float) -> dict[str, Any]:
        """A `[[changes]]` table of this kind with `sweep_key` set, and without the keys that would overrule it."""
        return {key: value for key, value in entry.items() if key not in cls.overrules_size} | {cls.sweep_key: size}

    def days(self, week: int, weeks: int) -> range:
        """The days that the change covers, given its onset and the scenario's length."""
        return range(7 * (week - 1), 7 * min(weeks, week - 1 + (self.duration_weeks or weeks)))
