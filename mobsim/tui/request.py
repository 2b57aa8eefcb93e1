"""What the user has asked to see."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from mobsim.settings import Settings
from mobsim.settings.engine import DetectorChoice


class Injection(NamedTuple):
    section: str  # `changes` or `gaps`
    values: Mapping[str, Any]  # an entry of that section in a scenario file


class Origin(NamedTuple):
    """Where the fixes come from, whatever the settings."""

    sources: tuple[Path, ...]
    store: str | None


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
    def origin(self) -> Origin:
        return Origin(self.sources, self.store)


class Spot(NamedTuple):
    """Where to open, as typed on the command line."""

    person: str | None = None
    week: str | None = None
    view: str | None = None
