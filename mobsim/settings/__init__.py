"""Every setting, and how defaults, files and options combine."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from mobsim.settings.corrections import Corrections
from mobsim.settings.emissions import Co2
from mobsim.settings.engine import Completeness, DetectorChoice, Filter, Gaps, Legs, Places, Purposes, Stays, Time
from mobsim.settings.reading import Reading
from mobsim.settings.routines import RoutineSettings
from mobsim.settings.section import Section, read_toml, validate
from mobsim.settings.store import Reaction, StoreSettings
from mobsim.settings.travel import Modes, Roads
from mobsim.support.errors import InputError, without_urls

__all__ = ["Settings", "parse_assignments", "read_toml"]


class Settings(Section):
    reading: Reading = Field(default_factory=Reading)
    time: Time = Field(default_factory=Time)
    filter: Filter = Field(default_factory=Filter)
    stays: Stays = Field(default_factory=Stays)
    gaps: Gaps = Field(default_factory=Gaps)
    legs: Legs = Field(default_factory=Legs)
    modes: Modes = Field(default_factory=Modes)
    roads: Roads = Field(default_factory=Roads)
    places: Places = Field(default_factory=Places)
    purposes: Purposes = Field(default_factory=Purposes)
    co2: Co2 = Field(default_factory=Co2)
    completeness: Completeness = Field(default_factory=Completeness)
    detector: DetectorChoice = Field(default_factory=DetectorChoice)
    routines: RoutineSettings = Field(default_factory=RoutineSettings)
    store: StoreSettings = Field(default_factory=StoreSettings)
    reactions: dict[str, Reaction] = Field(default_factory=dict)
    corrections: Corrections = Field(default_factory=Corrections)

    def updated(self, changes: Mapping[str, Any], origin: str = "settings") -> "Settings":
        """These settings with `{section: {key: value}}` laid over them. `origin` names the culprit in errors."""
        merged = self.model_dump(exclude_unset=True)
        for section, values in changes.items():
            if not isinstance(values, Mapping):
                merged[section] = values
            elif section == "detector" and "name" in self.detector.model_fields_set and self._switches(values):
                merged[section] = values  # one detector's settings mean nothing to another
            else:
                merged[section] = {**merged.get(section, {}), **values}
        return validate(Settings, merged, origin)

    def _switches(self, detector: Mapping[str, Any]) -> bool:
        return "name" in detector and (detector["name"], detector.get("file")) != (
            self.detector.name,
            self.detector.file,
        )

    def with_detector(self, spelling: str) -> "Settings":
        """These settings with the detector `NAME` or `FILE.py:Class`, followed by any `,key=value`.

        A file will be run, so the text must come from the user and not from data.
        """
        name, *pairs = re.split(r",(?=\s*\w+\s*=)", spelling.strip())
        choice = parse_assignments(f"detector.{pair.strip()}" for pair in pairs).get("detector", {})
        path, colon, class_name = name.rpartition(":")
        if colon and path.lower().endswith(".py"):
            choice |= {"name": class_name.strip(), "file": Path(path).expanduser().absolute()}
        elif name.lower().endswith(".py"):
            raise InputError(f"--detector {name}: add the name of the class, as in {name}:MyDetector.")
        else:
            choice["name"] = name.strip()
        return self.updated({"detector": choice}, "--detector")

    def corrected(self, corrections: Corrections) -> "Settings":
        """These settings with other corrections in place of their own."""
        return self.updated({"corrections": dict(corrections)}, "corrections")

    def anchored(self) -> "Settings":
        """The same with absolute paths, to be used from another working directory."""
        return self.updated(
            {
                section: {key: value.absolute() if isinstance(value, Path) else value for key, value in values.items()}
                for section, values in self.model_dump(exclude_unset=True).items()
            }
        )

    def under(self, overrides: "Settings") -> "Settings":
        """These settings with whatever was set explicitly in `overrides` on top."""
        return self.updated(overrides.model_dump(exclude_unset=True))


def parse_assignments(assignments: Iterable[str]) -> dict[str, dict[str, Any]]:
    """`section.key=value` texts as nested changes. A value is TOML, or else plain text."""
    changes: dict[str, dict[str, Any]] = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        section, dot, key = name.strip().partition(".")
        if not (equals and dot):
            raise InputError(f"--set {without_urls(assignment)}: write section.key=value, such as stays.radius_m=150.")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            value = text.strip()
        changes.setdefault(section, {})[key] = value
    return changes
