"""The Textual application around the screen: themes, the palette and starting up."""

import sys
from collections.abc import Iterable, Mapping
from typing import ClassVar

from rich.traceback import Traceback
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from mobsim.tui.commands.table import BY_ID
from mobsim.tui.drawing.palette import DARK, LIGHT
from mobsim.tui.scene import Request, Scene
from mobsim.tui.screen import ReplayScreen
from mobsim.tui.session import Spot

_THREAD_TURN_S = 0.001  # the screen waits this long for the loading thread each time it needs the interpreter


class Mobsim(App[BaseException]):
    """Its result is the error that ended it, if any."""

    TITLE = "mobsim"
    NOTIFICATION_TIMEOUT = 3
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "interrupt", show=False, priority=True)]

    def __init__(
        self, request: Request, spot: Spot, scene: Scene, keymap: Mapping[str, str], light: bool = False
    ) -> None:
        super().__init__()
        self.animation_level = "none"
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = (LIGHT if light else DARK).name
        for name in [name for name in self.available_themes if "ansi" in name]:
            self.unregister_theme(name)  # panels blend colours, and a terminal's own are unknown
        self._own_keys = keymap
        self.main = ReplayScreen(scene, request, spot, keymap)

    def get_default_screen(self) -> Screen[None]:
        return self.main

    def on_mount(self) -> None:
        self.set_keymap(self._own_keys)

    def action_interrupt(self) -> None:
        self.exit(KeyboardInterrupt())

    def action_command_palette(self) -> None:
        if self.screen is self.main:
            super().action_command_palette()

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for name, command in BY_ID.items():
            if name != "palette":
                yield SystemCommand(command.title, f"Key: {self.main.key_for(name)}", self.main.runner(name))
        yield SystemCommand("Choose a theme", "Textual's own themes work too", self.action_change_theme)

    def _fatal_error(self) -> None:
        """Textual's own report lists every local variable, which here means people's positions."""
        self.panic(Traceback())

    def launch(self) -> None:
        """Run in the terminal, and raise whatever ended the app once the terminal is restored."""
        sys.setswitchinterval(_THREAD_TURN_S)
        if error := self.run():
            raise error
        if self.return_code:
            sys.exit(self.return_code)
