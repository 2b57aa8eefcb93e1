"""Plug-ins by entry point. Built-in ones register as outside ones do, and load only when asked for."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from mobsim.support.errors import InputError, suggest


@cache
def installed(kind: str) -> dict[str, EntryPoint]:
    """The entry points of the group `mobsim.<kind>s`, by name."""
    return {point.name: point for point in sorted(entry_points(group=f"mobsim.{kind}s"), key=lambda p: p.name)}


def load(kind: str, name: str) -> Any:
    """The plug-in of this `kind` and `name`, or an `InputError` with the nearest name."""
    points = installed(kind)
    if name not in points:
        raise InputError(f"No {kind} is named {name!r}. {suggest(name, points)}")
    return points[name].load()
