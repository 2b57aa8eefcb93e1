"""Replay GPS trajectories week by week."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mobsim.support.errors import InputError
from mobsim.support.version import __version__ as __version__

if TYPE_CHECKING:
    from mobsim.api import effect, load, read_fixes, replay, run, to_tables
    from mobsim.model.frames import WeekFrame
    from mobsim.settings import Settings

__all__ = ["InputError", "Settings", "WeekFrame", "effect", "load", "read_fixes", "replay", "run", "to_tables"]


def __getattr__(name: str) -> Any:
    """The engine loads on first use, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'mobsim' has no attribute {name!r}")
    return getattr(import_module("mobsim.api"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
