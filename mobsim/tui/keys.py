"""The user's own keys."""

from collections.abc import Mapping
from pathlib import Path

from platformdirs import user_config_path
from textual.keys import Keys, format_key

from mobsim.settings import read_toml
from mobsim.support.errors import InputError, suggest
from mobsim.tui.commands.table import BY_ID
from mobsim.tui.views import every_panel

_MODIFIERS = ("ctrl", "shift", "alt", "meta", "super")


def default_keys() -> dict[str, str]:
    """By the name of what they do."""
    in_panels = {each.id: each.key for panel in every_panel() for each in panel.own_bindings() if each.id}
    return {command.id: command.keys for command in BY_ID.values()} | in_panels


def read_keys(path: Path | None) -> Mapping[str, str]:
    """From `path`, or else from `keys.toml` in the user's configuration folder if there is one."""
    if path is None:
        path = user_config_path("mobsim") / "keys.toml"
        if not path.exists():
            return {}
    keymap, known = read_toml(path), default_keys()
    for name, keys in keymap.items():
        if name not in known:
            raise InputError(f"{path}: there is no command {name!r}. {suggest(name, known)}")
        if not (isinstance(keys, str) and all(map(_is_key, keys.split(",")))):
            raise InputError(f'{path}: {name} = {keys!r}: not a key. Write it like "b", "f5" or "ctrl+right,comma".')
    return keymap


def _is_key(text: str) -> bool:
    *modifiers, key = text.strip().split("+") if text.strip() != "+" else ["+"]
    is_named = key in {each.value for each in Keys} or format_key(key) != key
    return all(each in _MODIFIERS for each in modifiers) and (len(key) == 1 or is_named)
