"""The Textual application around the screen: themes, the palette and starting up."""

import asyncio
import gc
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import ClassVar

from rich.traceback import Traceback
from textual import events
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.command import CommandPalette
from textual.filter import ANSIToTruecolor, LineFilter
from textual.screen import Screen

from mobsim.tui.commands.opening import unless_unsaved
from mobsim.tui.commands.table import BY_ID
from mobsim.tui.dialogs.picker import Question
from mobsim.tui.drawing.palette import DARK, LIGHT
from mobsim.tui.garbage import Collector
from mobsim.tui.loading.priority import screen_is_done, screen_is_needed
from mobsim.tui.painting import Overlay
from mobsim.tui.request import Request, Spot
from mobsim.tui.scene import Scene
from mobsim.tui.screen import ReplayScreen

_THREAD_TURN_S = 0.001  # the screen waits this long for the loading thread each time it needs the interpreter
_SENT_AFTER_S = 0.004  # another thread writes a picture to the terminal
_SETTLED_AFTER_S = 0.02  # a scrollbar may follow in a picture of its own
_IDLE_S = 0.5
_OWN_FAULT = 70


class _Commands(CommandPalette, Overlay):
    DEFAULT_CSS = "_Commands { background: transparent; }"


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
        self._own_keys, self._last_input_at = keymap, 0.0
        self._collector = Collector()
        self._last_press: tuple[events.MouseDown, Screen[object]] | None = None
        self.main = ReplayScreen(scene, request, spot, keymap)

    def get_default_screen(self) -> Screen[None]:
        return self.main

    def on_mount(self) -> None:
        self.set_keymap(self._own_keys)
        self.set_interval(_IDLE_S, self._collect_if_idle)

    def post_display_hook(self) -> None:
        loop = asyncio.get_running_loop()
        loop.call_later(_SENT_AFTER_S, screen_is_done)
        loop.call_later(_SETTLED_AFTER_S, self._collect_garbage)

    def _collect_garbage(self) -> None:
        if not self.is_headless:
            self._collector.collect()

    def _collect_if_idle(self) -> None:
        """Following a store makes garbage too, and no picture."""
        if time.monotonic() > self._last_input_at + _IDLE_S:
            self._collect_garbage()

    async def on_event(self, event: events.Event) -> None:
        """The second half of a double click is dropped if the first half opened or closed a dialog."""
        if isinstance(event, events.InputEvent):
            self._last_input_at = time.monotonic()
            if not isinstance(event, events.MouseMove) or event.button:
                screen_is_needed()
        if isinstance(event, events.MouseDown | events.MouseUp) and not event.is_forwarded:
            press, screen = self._last_press or (event, self.screen)
            is_again = event.screen_offset == press.screen_offset
            if is_again and screen is not self.screen and event.time - press.time < self.CLICK_CHAIN_TIME_THRESHOLD:
                return
            if isinstance(event, events.MouseDown):
                self._last_press = event, self.screen
        await super().on_event(event)

    def action_interrupt(self) -> None:
        """In a browser, Ctrl+C is for copying. In a terminal, pressing it twice always ends the app."""
        if self.is_web:
            return
        stop = partial(self.exit, KeyboardInterrupt())
        if isinstance(self.screen, Question):
            stop()
        else:
            unless_unsaved(self.main, "quit", stop)

    async def action_quit(self) -> None:
        unless_unsaved(self.main, "quit", self.exit)

    def action_command_palette(self) -> None:
        if not self.screen.is_modal:
            self.push_screen(_Commands(id="--command-palette"))

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for name, command in BY_ID.items():
            if name != "palette":
                yield SystemCommand(command.title, f"Key: {self.main.key_for(name)}", self.main.runner(name))
        yield SystemCommand("Choose a theme", "Textual's own themes work too", self.action_change_theme)

    def get_line_filters(self) -> Sequence[LineFilter]:
        """No theme has a terminal's own colours, so there are none to look for in every line."""
        return [each for each in super().get_line_filters() if not isinstance(each, ANSIToTruecolor)]

    def _fatal_error(self) -> None:
        """Textual's own report lists every local variable, which here means people's positions."""
        self.panic(Traceback())

    def launch(self) -> None:
        """Run in the terminal, and raise whatever ended the app once the terminal is restored."""
        sys.setswitchinterval(_THREAD_TURN_S)
        gc.disable()  # the collector does it
        if error := self.run():
            raise error
        if self.return_code:
            sys.exit(_OWN_FAULT)
