"""The base of every settings section, and the wording of its mistakes."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from mobsim.settings.descriptions import add_descriptions
from mobsim.support.errors import InputError, suggest

Model = TypeVar("Model", bound=BaseModel)


class Section(BaseModel):
    """Frozen and strict about names. The docstring under a field is its entry in the manual."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, json_schema_extra=add_descriptions, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_flags_for_numbers(cls, given: Any) -> Any:
        """Pydantic would read `true` as 1."""
        for key, value in given.items() if isinstance(given, dict) else ():
            if isinstance(value, bool) and (field := cls.model_fields.get(key)):
                types = list(_types_in(field.annotation))
                if bool not in types and (int in types or float in types):
                    raise ValueError(f"{key} takes a number, not true or false")
        return given


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file's values, or an `InputError` that names it."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML in UTF-8: {error}.") from None


def validate(model: type[Model], values: Mapping[str, Any], origin: str) -> Model:
    """Build `model`, or say which key of `origin` is wrong and what would be right."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        path = [str(part) for part in problem["loc"]]
        key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])[1:]
        if problem["type"] == "extra_forbidden":
            fields = _model_at(model, path[:-1]).model_fields
            hint = suggest(path[-1], (field.alias or name for name, field in fields.items()))
            raise InputError(f"{origin}: unknown setting {key!r}. {hint}") from None
        cause = cause_of(problem)
        is_hidden = "reactions" in path or isinstance(problem["input"], dict)  # a reaction's URL is a secret
        value = "" if is_hidden else f" = {problem['input']!r:.200}"
        raise InputError(": ".join(filter(None, (origin, key + value, cause)))) from None


def cause_of(problem: ErrorDetails) -> str:
    """Pydantic's message as a sentence in the terms of TOML."""
    if problem["type"] in ("model_type", "dict_type"):
        return "write a table, with its name in single brackets and its keys below."
    if problem["type"] == "tuple_type":
        return "write a list, in square brackets."
    cause = problem["msg"].removeprefix("Value error, ").rstrip(".").replace("Tuple", "List")
    return cause if cause.endswith("?") else f"{cause}."


def model_in(annotation: Any) -> type[BaseModel] | None:
    """The table that a field holds, or holds several of."""
    return next((one for one in _types_in(annotation) if isinstance(one, type) and issubclass(one, BaseModel)), None)


def _types_in(annotation: Any) -> Iterator[Any]:
    if not (inner := get_args(annotation)):
        yield annotation
    for one in inner:
        yield from _types_in(one)


def _model_at(model: type[BaseModel], path: list[str]) -> type[BaseModel]:
    for part in path:
        if field := model.model_fields.get(part):
            model = model_in(field.annotation) or model
    return model
