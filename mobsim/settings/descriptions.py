"""What a field means, from the docstring under it.

Pydantic can read these itself, but it does so on import, which would cost every command a tenth of a second.
"""

import ast
import inspect
from functools import lru_cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel


def description_of(model: type[BaseModel], key: str) -> str:
    """The field's `description`, or else its docstring. Empty if it has neither."""
    owner = next(each for each in model.__mro__ if key in inspect.get_annotations(each))
    return model.model_fields[key].description or _docstrings(owner).get(key, "")


def add_descriptions(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """Completes the JSON Schema of a model."""
    for key, field in model.model_fields.items():
        if (own := schema["properties"].get(field.alias or key)) is not None and (text := description_of(model, key)):
            own["description"] = text


@lru_cache(maxsize=256)
def _docstrings(model: type) -> dict[str, str]:
    try:
        source = inspect.getsource(model)
    except (OSError, TypeError, SyntaxError):  # it was typed at a prompt, or its file has changed since
        return {}
    tree = ast.parse(f"if True:\n{source}" if source[0].isspace() else source)
    definition = next(node for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    found = {}
    for statements in pairwise(definition.body):
        match statements:
            case ast.AnnAssign(ast.Name(key)), ast.Expr(ast.Constant(str(text))):
                found[key] = inspect.cleandoc(text)
    return found
