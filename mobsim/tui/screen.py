"""The one screen: it places the current view's panels, and turns keys into commands."""

import inspect
from collections.abc import Iterator, Mapping
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.reactive import Reactive
from textual.screen import Screen
from textual.theme import Theme
from textual.widget import Widget

from mobsim.support.errors import InputError
from mobsim.tui.commands.table import BY_ID, COMMANDS
from mobsim.tui.dialogs.help import Help, Topic
from mobsim.tui.drawing.canvas import Action
from mobsim.tui.drawing.palette import DARK, LIGHT, Palette
from mobsim.tui.keys import bindings_of, default_keys, display
from mobsim.tui.layout import Node, arrange, down
from mobsim.tui.panels import timeline
from mobsim.tui.panels.bars import BannerBar, KeyBar, Tabs, TitleBar
from mobsim.tui.panels.base import Bar, Panel
from mobsim.tui.panels.timeline import Timeline
from mobsim.tui.player import Player
from mobsim.tui.scene import Request, Scene
from mobsim.tui.session import Session, Spot
from mobsim.tui.views import VIEWS, every_panel
from mobsim.tui.wording import printable

_LARGE = (130, 36)  # from this size on, views show more panels
_TALL = 30  # from this height on, every view has the whole timeline


class ReplayScreen(Screen[None], inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(command.keys, f"command('{command.id}')", command.title, id=command.id) for command in BY_ID.values()
    ]
    DEFAULT_CSS = "ReplayScreen { overflow: hidden hidden; }"
    AUTO_FOCUS = ""

    focused: Reactive[Widget | None] = Reactive(None, repaint=False)  # Textual's own repaints the whole screen

    def __init__(self, scene: Scene, request: Request, spot: Spot, keymap: Mapping[str, str]) -> None:
        super().__init__()
        self.player: Player = Player(scene, self, self.show)
        self.session: Session = Session(request, spot, self.player, self)
        self.detector_files: set[str] = set()  # each that has been in use, to switch back to
        self.palette = Palette(DARK)
        self.views = {view.name: view for view in VIEWS}
        self.view = VIEWS[0]
        self._keys = {**default_keys(), **keymap}
        kinds: list[type[Bar]] = [TitleBar, Tabs, Timeline, BannerBar, KeyBar, *every_panel()]
        self.panels: dict[type[Bar], Bar] = {kind: kind() for kind in kinds}
        self._places: dict[type[Bar], Region] = {}
        self._is_stale = False
        self._filler: type[Bar] | None = None
        self._views_before: list[str] = []

    def compose(self) -> ComposeResult:
        yield from self.panels.values()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, self._recolour)
        self._recolour(self.app.current_theme)
        self.call_after_refresh(self.session.start)

    def on_unmount(self) -> None:
        self.session.stop()

    def on_resize(self) -> None:
        self.show()

    def watch_focused(self) -> None:
        self.show()

    def on_key(self) -> None:
        self.session.attend()

    def on_click(self, _: events.Click) -> None:
        self.session.attend()

    def show(self) -> None:
        """Bring the screen up to date with the scene. Panels are placed again only if one has moved."""
        view = self.views.get(self.player.scene.view, self.view)
        if is_another := view is not self.view:
            self._views_before.append(self.view.name)
            self.view, self._filler = view, None
        places = arrange(self._division(self.player.scene), Region(0, 0, *self.app.size))
        if places != self._places:
            for kind, panel in self.panels.items():
                panel.display = kind in places
                if (place := places.get(kind)) and place != self._places.get(kind):
                    panel.styles.offset, panel.styles.width, panel.styles.height = place.offset, *place.size
            self._places = places
        if is_another or type(self.focused) not in places:
            focus = self._filler or view.focus
            self.set_focus(self.panels[focus] if focus in places else None, scroll_visible=False)
        if not self._is_stale:  # one key may change the scene several times, and is drawn once
            self._is_stale = True
            self.call_next(self._redraw)

    def _redraw(self) -> None:
        self._is_stale = False
        for kind, place in self._places.items():
            self.panels[kind].room = place.size
            self.panels[kind].redraw()

    def _division(self, scene: Scene) -> Node:
        width, height = self.app.size
        banner = min(BannerBar.height_for(scene.banner, width), max(3, height // 3)) if scene.banner else 0
        is_crowded = bool(self._filler or banner or (scene.replay.request.rival and self.view.name == "detector"))
        is_brief = height - banner < _TALL and (is_crowded or not self.view.needs_timeline)
        return down(
            (TitleBar, 1),
            (Tabs, 1),
            (Timeline, Timeline.height_for(scene, is_brief)),
            (BannerBar, banner),
            (self._filler or self.view.layout(scene, width >= _LARGE[0] and height >= _LARGE[1]), 1.0),
            (KeyBar, 1),
        )

    def _recolour(self, theme: Theme) -> None:
        self.palette = Palette(theme)
        self.show()

    def action_command(self, name: str) -> None:
        self.runner(name)()
        self.session.attend()

    def runner(self, name: str) -> Action:
        return self.guarded(partial(BY_ID[name].run, self))

    def guarded(self, action: Action) -> Action:
        """The action, with bad input ending in a message."""

        def run() -> None:
            try:
                action()
            except InputError as error:
                self.tell(str(error), is_error=True)

        return run

    def tell(self, text: str, is_error: bool = False) -> None:
        self.notify(printable(text), severity="error" if is_error else "information", markup=False)

    def key_for(self, name: str) -> str:
        return display(self._keys[name])

    def key_hints(self) -> Iterator[tuple[str, str, Action]]:
        """Playback first, then the focused panel's own keys, then the other commands."""
        playing, hints = self.player.scene.playing, []
        for name, command in BY_ID.items():
            if command.hint:
                key = self.key_for("step_back") * (name == "step") + self.key_for(name)
                hints.append((key, "Pause" if playing and name == "play" else command.hint, self.runner(name)))
        yield from hints[:2]
        if isinstance(panel := self.focused, Panel):
            for binding in bindings_of(type(panel)):
                if binding.show and binding.id:
                    run = partial(panel.call_later, panel.run_action, binding.action)
                    yield self.key_for(binding.id), binding.description, run
        yield from hints[2:]

    def fill(self, kind: type[Bar] | None) -> None:
        """Give one panel the room of the whole view."""
        self._filler = kind
        self.show()

    def toggle_fill(self) -> None:
        self.fill(type(self.focused) if isinstance(self.focused, Panel) and not self._filler else None)

    def back(self) -> None:
        scene = self.player.scene
        if scene.banner:
            self.player.change(banner=None)
        elif self._filler:
            self.fill(None)
        elif scene.search and self.view.name == "cohort":
            self.player.change(search="")
        elif self._views_before:
            self.player.change(view=self._views_before.pop())
            self._views_before.pop()

    def toggle_theme(self) -> None:
        self.app.theme = (LIGHT if self.app.current_theme.dark else DARK).name

    def show_help(self) -> None:
        scene = self.player.scene
        topics = [Topic(scene.banner.title, scene.banner.text)] if scene.banner else []
        if isinstance(panel := self.focused, Panel):
            keys = [(self.key_for(each.id), each.description) for each in bindings_of(type(panel)) if each.id]
            topics.append(Topic(panel.heading, " ".join((inspect.getdoc(panel) or "").replace("`", "").split()), keys))
        for group, commands in COMMANDS.items():
            topics.append(Topic(group, keys=[(self.key_for(command.id), command.title) for command in commands]))
        topics.append(Topic("Timeline", timeline.LEGEND))
        if scene.replay.about and not scene.quiz:
            topics.append(Topic(scene.replay.title, scene.replay.about))
        self.app.push_screen(Help(topics))
