"""The base of every settings section, and the wording of its mistakes."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from mobsim.errors import InputError, suggest

Model = TypeVar("Model", bound=BaseModel)


class Section(BaseModel):
    """Frozen and strict about names. The docstring under a field is its entry in the manual."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )


def validate(model: type[Model], values: Mapping[str, Any], origin: str) -> Model:
    """Build `model`, or say which key of `origin` is wrong and what would be right."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        path = [str(part) for part in problem["loc"]]
        key = ".".join(path)
        if problem["type"] == "extra_forbidden":
            hint = suggest(path[-1], _model_at(model, path[:-1]).model_fields)
            raise InputError(f"{origin}: unknown setting {key!r}. {hint}") from None
        cause = problem["msg"].removeprefix("Value error, ")
        value = "" if "reactions" in path else f" = {problem['input']!r}"  # a reaction's URL is a secret
        raise InputError(f"{origin}: {key}{value}: {cause}.") from None


def _model_at(model: type[BaseModel], path: list[str]) -> type[BaseModel]:
    for part in path:
        if field := model.model_fields.get(part):
            for inner in (field.annotation, *get_args(field.annotation)):
                if isinstance(inner, type) and issubclass(inner, BaseModel):
                    model = inner
    return model
