"""Reading and writing scenario files, and wording their mistakes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import BaseModel, ValidationError

from mobsim.settings import Settings, read_toml
from mobsim.settings.section import cause_of, model_in
from mobsim.simulate.changes import ChangeSpec
from mobsim.simulate.checking import ALLOWED_SECTIONS, EVENTS, check_scenario
from mobsim.simulate.scenario import CHANGES, GAPS, Scenario
from mobsim.support.errors import InputError, suggest

MAX_FILE_BYTES = 2_000_000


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
        check_scenario(scenario)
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
