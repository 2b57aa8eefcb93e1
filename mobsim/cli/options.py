"""Arguments and options that several commands share."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from mobsim.support.errors import InputError

if TYPE_CHECKING:
    from mobsim.settings import Settings
    from mobsim.study.parallel import Workers

Command = Callable[..., None]
_ENGINE = "Engine"

Sources = Annotated[list[Path], Argument(metavar="SOURCE...", help="Files, folders, archives or a scenario.")]
Detector = Annotated[
    str | None,
    Option("--detector", metavar="NAME", help="A name or FILE.py:Class, then any ,key=value.", rich_help_panel=_ENGINE),
]
Zone = Annotated[
    str | None, Option("--tz", metavar="ZONE", help="Time zone, such as Europe/Zurich.", rich_help_panel=_ENGINE)
]
Network = Annotated[
    Path | None, Option("--network", metavar="OSM_FILE", help="Roads to match legs to.", rich_help_panel=_ENGINE)
]
Config = Annotated[Path | None, Option("--config", metavar="FILE", help="Settings in TOML.", rich_help_panel=_ENGINE)]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="SECTION.KEY=VALUE", help="One setting; may be repeated.", rich_help_panel=_ENGINE),
]
Strict = Annotated[
    bool, Option("--strict", help="Refuse a file with a damaged row, and do not skip it.", rich_help_panel=_ENGINE)
]
Jobs = Annotated[
    int | None,
    Option("--jobs", metavar="N", min=1, help="Processes to use; all cores by default.", rich_help_panel=_ENGINE),
]
Seed = Annotated[
    int | None, Option("--seed", metavar="N", min=0, help="Replaces a scenario's seed.", rich_help_panel=_ENGINE)
]
Cluster = Annotated[
    str | None,
    Option("--cluster", metavar="ADDRESS", help="A Dask scheduler to run on instead.", rich_help_panel=_ENGINE),
]
CorrectionsFile = Annotated[
    Path | None,
    Option("--corrections", metavar="FILE", help="Corrections to the diaries, in TOML.", rich_help_panel=_ENGINE),
]
Force = Annotated[bool, Option("--force", help="Replace files that are no earlier output of this command.")]
Store = Annotated[str, Option("--store", metavar="STORE", help="A SQLite file, or a PostgreSQL URL.")]


@dataclass(frozen=True)
class EngineOptions:
    """The options from which the settings are made."""

    detector: Detector = None
    tz: Zone = None
    network: Network = None
    config: Config = None
    assignments: Assignments = None
    strict: Strict = False
    corrections: CorrectionsFile = None

    def settings(self) -> "Settings":
        """The file, then the named options, then each `--set`. Lay them over a scenario's with `Settings.under`."""
        from mobsim.settings import Settings, parse_assignments, read_toml
        from mobsim.settings.corrections import read_corrections

        settings = Settings()
        if self.config:
            settings = settings.updated(read_toml(self.config), str(self.config))
        if self.corrections:
            settings = settings.corrected(read_corrections(self.corrections))
        if self.detector is not None:
            settings = settings.with_detector(self.detector)
        for option, section, key, value in (
            ("--tz", "time", "zone", self.tz),
            ("--network", "roads", "network", self.network),
            ("--strict", "reading", "strict", self.strict or None),
        ):
            if value is not None:
                settings = settings.updated({section: {key: value}}, option)
        return settings.updated(parse_assignments(self.assignments or ()), "--set")

    def as_typed(self) -> list[str]:
        """The same options as words of a command line, to reproduce a result."""
        given = [(f"--{name}", getattr(self, name)) for name in ("config", "detector", "tz", "network", "corrections")]
        given += [("--set", assignment) for assignment in self.assignments or ()]
        return [word for option, value in given if value is not None for word in (option, str(value))]


def with_engine_options(without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Shows Typer the fields of `EngineOptions`, but for some, in place of a command's parameter `engine`."""
    fields = {name: field for name, field in signature(EngineOptions).parameters.items() if name not in without}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathering(**given: Any) -> None:
            engine = EngineOptions(**{name: given.pop(name) for name in fields if name in given})
            command(engine=engine, **given)

        own = signature(command).parameters
        shown = [one for name in own for one in (fields.values() if name == "engine" else [own[name]])]
        gathering.__signature__ = Signature([one.replace(kind=one.KEYWORD_ONLY) for one in shown])  # type: ignore[attr-defined]
        gathering.__annotations__ = {one.name: one.annotation for one in shown}
        return gathering

    return decorate


def workers_from(jobs: int | None, cluster: str | None) -> "Workers":
    from mobsim.study import parallel

    if cluster is None:
        return jobs
    if not cluster.strip():  # Dask would start a cluster of its own
        raise InputError("--cluster is empty. Give a Dask scheduler's address, such as tcp://127.0.0.1:8786.")
    return parallel.Cluster(cluster.strip())
