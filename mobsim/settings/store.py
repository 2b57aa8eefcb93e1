"""Settings of a continuous study: its store and its reactions."""

from pathlib import Path
from string import Formatter
from typing import Literal, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from mobsim.model.vocabulary import CHANGE_KINDS
from mobsim.settings.section import Section
from mobsim.support.errors import suggest

MESSAGE_FIELDS = ("person", "week", "reason", "kind", "onset_week", "explanation", "co2")


class StoreSettings(Section):
    grace_s: float = Field(86_400, ge=0)
    """A week closes when the person has a fix this long past its end."""
    max_jump_s: float = Field(1_209_600, gt=0)
    """Fixes that follow a longer silence may have a wrong date, and close no week until they are confirmed."""
    confirm_s: float = Field(86_400, ge=0)
    """They are confirmed once they number `confirm_fixes` and span this long, or a 26th of the silence if more."""
    confirm_fixes: int = Field(10, ge=1)
    """How many fixes it takes to confirm a jump in time."""
    keep_fixes: bool = False
    """Keep the raw fixes of processed weeks, in the table `fixes`. Late fixes then give the very tables of one run."""
    max_message_age_weeks: int = Field(4, ge=0)
    """No message is sent about a week that lies more than this many weeks before the person's latest."""
    co2_steady_ratio: float = Field(0.05, ge=0)
    """For reactions, CO2 rose or fell if it moved by more than this share of its earlier level."""


class Trigger(Section):
    """When a reaction fires, and what it says. A store records this much of it."""

    on: Literal["rejected_week", "change"]
    """The event."""
    kinds: tuple[str, ...] = ()
    """Only changes of these kinds. Empty, all of them."""
    co2: Literal["rose", "fell", "steady"] | None = None
    """Only changes with which CO2 did this."""
    message: str | None = None
    """The text, with any of {person}, {week}, {reason}, {kind}, {onset_week}, {explanation} and {co2}."""

    @field_validator("kinds")
    @classmethod
    def _known_kinds(cls, kinds: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [kind for kind in kinds if kind not in CHANGE_KINDS]:
            raise ValueError(f"no change is of kind {unknown[0]!r}. {suggest(unknown[0], CHANGE_KINDS).rstrip('.')}")
        return kinds

    @field_validator("message")
    @classmethod
    def _known_fields(cls, message: str | None) -> str | None:
        for _, name, layout, conversion in Formatter().parse(message or ""):
            if name is not None and name not in MESSAGE_FIELDS:
                raise ValueError(f"a message has no {{{name}}}. {suggest(name, MESSAGE_FIELDS).rstrip('.')}")
            if layout or conversion:
                raise ValueError(f"write {{{name}}} with nothing else in the braces")
        return message

    @model_validator(mode="after")
    def _fits_the_event(self) -> Self:
        if self.on != "change" and (self.kinds or self.co2):
            raise ValueError('`kinds` and `co2` need on = "change"')
        return self


class Reaction(Trigger):
    """One `[reactions.NAME]` table: a trigger, and exactly one of the four actions."""

    log: Path | None = None
    """Append a line to this file; `-` is stderr."""
    notify: SecretStr | None = None
    """Send to this Apprise URL, such as an expert's."""
    notify_person: dict[str, SecretStr] | None = None
    """Send to the person's own Apprise URL, from this table by name. People who are not in it get nothing."""
    call: str | None = None
    """Call `FILE.py:function`, or a plug-in by its name in the entry-point group `mobsim.reactions`."""

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        if sum(action is not None for action in (self.log, self.notify, self.notify_person, self.call)) != 1:
            raise ValueError("give exactly one of log, notify, notify_person and call")
        return self
