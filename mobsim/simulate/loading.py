"""Reading, checking and writing scenario files."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import BaseModel, ValidationError

from mobsim.settings import Settings, read_toml
from mobsim.settings.section import cause_of, model_in
from mobsim.simulate.changes import ChangeSpec
from mobsim.simulate.loggers import Logger
from mobsim.simulate.participants import participants_of
from mobsim.simulate.people import MAX_PEOPLE, PersonSpec, Population
from mobsim.simulate.randomness import bounds
from mobsim.simulate.recorded import RecordedPerson
from mobsim.simulate.scenario import CHANGES, GAPS, Scenario
from mobsim.support.errors import InputError, suggest
from mobsim.support.plugins import installed

MAX_FILE_BYTES = 2_000_000
MAX_PERSON_WEEKS = 300_000
MAX_FIXES = 2_000_000_000
MAX_FIXES_PER_PERSON = 20_000_000
MAX_EVENTS_PER_PERSON = 100
# Lists whose entries have a `person` and a `week`.
EVENTS = ("changes", "gaps", "phone_changes", "known_changes", "quiet_periods", "notes")

# Sections that only steer the analysis. Any other could write, send or run something, so it is the user's to set.
ALLOWED_SECTIONS = (
    "co2",
    "completeness",
    "detector",
    "filter",
    "gaps",
    "legs",
    "modes",
    "places",
    "purposes",
    "reading",
    "routines",
    "stays",
    "time",
)


def load_scenario(path: Path | str, seed: int | None = None) -> Scenario:
    """Read and check a scenario file. `seed` replaces its own."""
    path = Path(path)
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: a scenario file may have {MAX_FILE_BYTES:,} bytes at most. Use [[populations]].")
    values = read_toml(path)
    if seed is not None:
        values["seed"] = seed
    for entries in (values.get("people"), values.get("changes")):
        for entry in entries if isinstance(entries, list) else ():
            if isinstance(entry, dict) and isinstance(entry.get("recording"), str):
                entry["recording"] = str(path.absolute().parent / entry["recording"])
    return parse_scenario(values, str(path))


def parse_scenario(values: Mapping[str, Any], origin: str = "scenario") -> Scenario:
    """Check a scenario given as plain values. `origin` names it in errors."""
    try:
        scenario = Scenario.model_validate(values)
        _check_size(scenario)
        _check_names(scenario)
        _check_weeks(scenario)
        _check_settings(scenario)
        _check_people(scenario)
    except ValidationError as error:
        raise InputError(f"{origin}: {_explain(error)}") from None
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    return scenario


def scenario_values(scenario: Scenario) -> dict[str, Any]:
    """The keys that were set, as plain values that can be edited and given to `parse_scenario`."""
    values: dict[str, Any] = scenario.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)
    return values | ({"start": scenario.start} if "start" in values else {})


def scenario_to_toml(scenario: Scenario) -> str:
    """The text of a file that loads as this scenario."""
    values = scenario_values(scenario)
    lists = {key: values.pop(key) for key in ("people", "populations", *EVENTS) if key in values}
    expect = {"expect": values.pop("expect")} if "expect" in values else {}
    parts = [tomli_w.dumps(values)]
    for key, entries in lists.items():
        for entry in entries:  # one at a time, or tomli-w would write short entries as inline tables
            table = tomli_w.dumps({key: entry})
            parts.append(f"[[{key}]]\n" + table.removeprefix(f"[{key}]\n"))
    return "\n".join([*parts, tomli_w.dumps(expect)]).rstrip() + "\n"


def json_schema() -> dict[str, Any]:
    """The JSON Schema of scenario files, with which editors complete and check keys."""
    schema = Scenario.model_json_schema()
    engine = Settings.model_json_schema(ref_template="#/$defs/settings.{model}")
    sections = {name: engine["properties"][name] for name in ALLOWED_SECTIONS}
    models = [section["$ref"].rpartition(".")[2] for section in sections.values()]
    schema["$defs"] |= {f"settings.{model}": engine["$defs"][model] for model in models}
    schema["properties"]["settings"] |= {"properties": sections, "additionalProperties": False}
    for change in CHANGES.values():
        keys = schema["$defs"][change.__name__]["properties"]
        keys["size"] = keys[change.size_key]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _explain(error: ValidationError) -> str:
    # A mistyped key is also a missing one, and its suggestion is the more useful message.
    problems = error.errors()
    problem = next((one for one in problems if one["type"] == "extra_forbidden"), problems[0])
    if isinstance(problem["input"], list) and problem["type"] in ("int_type", "float_type") and len(problems) > 1:
        problem = problems[1]  # a range was meant, not a single number
    model: type[BaseModel] = Scenario
    key = ""
    for part in problem["loc"]:
        kinds = {"changes": CHANGES, "gaps": GAPS}.get(key.partition("[")[0], {})
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        if isinstance(part, int):
            key += f"[{part + 1}]"
        elif part in kinds and key.endswith("]") and "." not in key:
            model = kinds[part]
        elif problem["type"] == "extra_forbidden" and part == problem["loc"][-1] and part not in fields:
            if part == "size" and issubclass(model, ChangeSpec):
                return f"{key}: 'size' is another name for {model.size_key!r}. Give one of the two."
            is_too_low = key and part in Scenario.model_fields
            hint = "Move it above the file's first [table]." if is_too_low else suggest(part, fields)
            return f"unknown key {f'{key}.{part}'.lstrip('.')!r}. {hint}"
        elif (
            "[" not in part and part != "float" and not part.startswith("constrained-")
        ):  # not the name of a union's member
            key = f"{key}.{part}".lstrip(".")
            model = (model_in(fields[part].annotation) if part in fields else None) or model
    if problem["type"] == "missing":
        return f"the key {key!r} is missing."
    cause = cause_of(problem)
    if problem["type"] == "tuple_type" and isinstance(problem["input"], dict):
        cause = f"write [[{key}]], with two brackets."
    if problem["type"].startswith(("date_", "time_")):
        cause = (
            "write the date as 2024-01-31." if problem["type"].startswith("date_") else "write the time as 18:30:00."
        )
    value = "" if isinstance(problem["input"], dict) else f" = {problem['input']!r:.80}"
    return f"{key}{value}: {cause}".removeprefix(": ")


def _check_size(scenario: Scenario) -> None:
    groups = [(1, [person.logger or scenario.logger]) for person in scenario.people] + [
        (one.count, [Logger(preset=name) for name in one.loggers or ()] or [one.logger or scenario.logger])
        for one in scenario.populations
    ]
    if not groups:
        raise InputError("the scenario has nobody in it. Add [[people]] or [[populations]].")
    people = sum(count for count, _ in groups)
    later = [change.logger for change in scenario.phone_changes]
    each = [(count, scenario.weeks * max(one.fixes_per_week for one in own + later)) for count, own in groups]
    for amount, limit, what in (
        (people, MAX_PEOPLE, "people"),
        (people * scenario.weeks, MAX_PERSON_WEEKS, "person-weeks"),
        (max(fixes for _, fixes in each), MAX_FIXES_PER_PERSON, "fixes for one person"),
        (sum(count * fixes for count, fixes in each), MAX_FIXES, "fixes"),
    ):
        if amount > limit:
            raise InputError(
                f"about {amount:,.0f} {what} is past the limit of {limit:,}. "
                "Use fewer people or weeks, or a sparser logger."
            )


def _check_names(scenario: Scenario) -> None:
    names = Counter([*scenario.names, *(population.name for population in scenario.populations)])
    name, count = names.most_common(1)[0]
    if count > 1:
        raise InputError(f"the name {name!r} is used twice. Give each person and population its own.")
    for key in EVENTS:
        for number, entry in enumerate(getattr(scenario, key), 1):
            if entry.person is not None and entry.person not in names:
                raise InputError(
                    f"{key}[{number}].person = {entry.person!r}: no such person. {suggest(entry.person, names)}"
                )
    recorded = scenario.recorded_names
    for key in ("known_changes", "quiet_periods"):
        for number, entry in enumerate(getattr(scenario, key), 1):
            if recorded.isdisjoint(scenario.members(entry.person)):
                raise InputError(f"{key}[{number}] is about nobody with a recording. Use [[changes]], or remove it.")
    for checks in scenario.checks:
        if checks.person is not None and checks.person not in names:
            raise InputError(f"expect.person = {checks.person!r}: no such person. {suggest(checks.person, names)}")
    specs: list[tuple[str, tuple[PersonSpec | Population, ...]]] = [
        ("people", scenario.people),
        ("populations", scenario.populations),
    ]
    for key, entries in specs:
        for number, spec in enumerate(entries, 1):
            places = ["home", *(place.name for place in spec.places)]
            for index, routine in enumerate(spec.routines, 1):
                if routine.place is not None and routine.place not in places:
                    raise InputError(
                        f"{key}[{number}].routines[{index}].place = {routine.place!r}: "
                        f"not among [[{key}.places]]. {suggest(routine.place, places)}"
                    )


def _check_weeks(scenario: Scenario) -> None:
    for key in EVENTS:
        for number, entry in enumerate(getattr(scenario, key), 1):
            first, last = bounds(entry.week or 1)
            if last > scenario.weeks:
                raise InputError(
                    f"{key}[{number}].week: week {last} is past the end. The last is week {scenario.weeks}."
                )
            if key == "changes" and first == 1:
                raise InputError(f"changes[{number}].week: week 1 has no life before it to change. The first is 2.")
    for checks in scenario.checks:
        if (week := max(checks.rejected_weeks or [0])) > scenario.weeks:
            raise InputError(f"expect.rejected_weeks: there is no week {week}. Choose from 1 to {scenario.weeks}.")


def _check_settings(scenario: Scenario) -> None:
    for section in scenario.settings:
        if section not in ALLOWED_SECTIONS:
            cause = "can only be set with --config or --set" if section in Settings.model_fields else "is unknown"
            raise InputError(f"the section 'settings.{section}' {cause}. {suggest(section, ALLOWED_SECTIONS)}")
    named = {"detector": scenario.detector, "settings.detector.name": scenario.settings.get("detector", {}).get("name")}
    for key, name in named.items():
        if name is not None and not (isinstance(name, str) and name in installed("detector")):
            raise InputError(
                f"{key} = {name!r}: no such detector is installed, and a file can only be named with --detector. "
                + suggest(str(name), installed("detector"))
            )
    scenario.engine_settings()


def _check_people(scenario: Scenario) -> None:
    for participant in participants_of(scenario):
        if len(participant.offers) + len(participant.gaps) + len(participant.phones) - 1 > MAX_EVENTS_PER_PERSON:
            raise InputError(
                f"{participant.name!r} has over {MAX_EVENTS_PER_PERSON} changes and gaps. Use a gap's weekly_chance."
            )
        if participant.recording:
            if any(change.person == participant.name for change in scenario.phone_changes):
                raise InputError(
                    f"phone_changes: {participant.name!r} is a recording, which keeps its phone. Remove it."
                )
            RecordedPerson(participant)
        elif participant.offers:
            participant.biography()
