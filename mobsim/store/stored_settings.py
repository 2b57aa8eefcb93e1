"""The settings that a store records, and how a command's options combine with them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python
from sqlalchemy import Connection, select

from mobsim.detectors import list_settings
from mobsim.settings import Settings
from mobsim.settings.section import validate
from mobsim.settings.store import Trigger
from mobsim.store import schema
from mobsim.store.packing import undamaged
from mobsim.support.errors import InputError

# Reading options describe one command's files. Actions hold secrets, and a store must never name code to run.
# Corrections are about people, and have a table.
_NOT_RECORDED = {"reading", "reactions", "corrections"}
_MAY_CHANGE = {"store"}


def read_text(connection: Connection) -> str:
    """What `dump_settings` gave when the store was last written."""
    text: str = connection.execute(select(schema.header.c.settings)).scalar_one()
    return text


def dump_settings(settings: Settings) -> str:
    """The settings as JSON. Defaults are written too, so that another release's defaults change nothing."""
    return json.dumps(_every_value(settings), indent=1)


def load_settings(text: str, name: str) -> Settings:
    """Parse the stored `text` of the store `name`, less a detector's file and what this release no longer allows."""
    with undamaged():
        values = json.loads(text)
    detector, in_file = values["detector"], values["detector"].pop("file")
    try:
        Settings.model_validate(values)
    except ValidationError as error:
        for section, *key in (problem["loc"][:2] for problem in error.errors()):
            (values.get(section, {}) if key else values).pop(key[0] if key else section, None)
    if not in_file:
        with suppress(InputError):  # reading a store needs no detector, so it may not be installed
            known = {each.name for each in list_settings(Settings().with_detector(detector["name"]).detector)}
            values["detector"] = {key: value for key, value in detector.items() if key in {"name", *known}}
    return validate(Settings, values, f"{name}: the store's settings")


def combine(text: str, given: Settings, name: str) -> Settings:
    """The recorded settings under those that were given explicitly, unless that would change results."""
    recorded, detector = load_settings(text, name), json.loads(text)["detector"]
    if "name" in given.detector.model_fields_set and given.detector.name != detector["name"]:
        raise _conflict(name, [f"detector.name is {detector['name']!r}, not {given.detector.name!r}"])
    if detector["file"]:
        if not given.detector.file:
            raise InputError(
                f"{name}: the store's detector is in a file, which runs only if you name it."
                f" Add --detector {detector['file']}:{detector['name']}"
            )
        recorded = recorded.updated({"detector": {**detector, "file": given.detector.file}})
    combined = recorded.under(given)
    before, after = _every_value(recorded), _every_value(combined)
    differences = [
        f"{section}.{key} is {_shown(old)}, not {_shown(after[section].get(key))}"
        for section, values in before.items()
        if section not in _MAY_CHANGE
        for key, old in values.items()
        # A file that is gone may be given at a new path.
        if old != after[section].get(key) and not _is_missing_file(getattr(getattr(recorded, section), key, None))
    ]
    if differences:
        raise _conflict(name, differences)
    return combined


def check_files(settings: Settings, name: str) -> None:
    for section, values in settings.model_dump(exclude=_NOT_RECORDED).items():
        for key, value in values.items():
            if _is_missing_file(value):
                raise InputError(f"{name}: {section}.{key} is {value}, which does not exist. Give its present path.")


def dump_triggers(reactions: Mapping[str, Trigger]) -> str:
    return json.dumps({name: each.model_dump(include=set(Trigger.model_fields)) for name, each in reactions.items()})


def load_triggers(text: str) -> dict[str, Trigger]:
    return TypeAdapter(dict[str, Trigger]).validate_json(text)


def _every_value(settings: Settings) -> dict[str, dict[str, Any]]:
    values = settings.anchored().model_dump(mode="json", exclude=_NOT_RECORDED)
    values["detector"] |= {each.name: to_jsonable_python(each.value) for each in list_settings(settings.detector)}
    return values


def _is_missing_file(value: object) -> bool:
    return isinstance(value, Path) and not value.exists()


def _shown(value: object) -> str:
    return "unset" if value is None else repr(value)


def _conflict(name: str, differences: list[str]) -> InputError:
    return InputError(
        f"{name}: the store was made with different settings: {'; '.join(differences)}."
        " Leave them out to go on with the store's own, or start a new store."
    )
