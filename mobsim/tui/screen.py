"""The main screen: bars, tabs and the timeline above the current view, and a key for each command."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import ActiveBinding, Binding, BindingType
from textual.geometry import Size
from textual.reactive import Reactive
from textual.theme import Theme
from textual.widget import Widget
from textual.widgets import ContentSwitcher, Tab, Tabs

from mobsim.tui.commands.table import BY_ID, FOOTER
from mobsim.tui.drawing.palette import Palette
from mobsim.tui.host import Host
from mobsim.tui.keys import default_keys
from mobsim.tui.layout import Layout, Node
from mobsim.tui.loading.fix_loader import FixLoader
from mobsim.tui.panels.bars import ErrorBox, KeyBar, NoteBox, SizeWarning, TitleBar
from mobsim.tui.panels.base import Panel, SceneWidget
from mobsim.tui.panels.timeline import WeekTimeline
from mobsim.tui.request import Origin, Request, Spot
from mobsim.tui.scene import Scene
from mobsim.tui.views import TABS, VIEWS, View

_LARGE = (120, 36)  # from this size on, views show more panels
_TALL, _VERY_TALL = 30, 44  # from these heights on, views with a tab and those without have the whole timeline
_STEP = Binding.Group("Step", compact=True)


class _Drawn(NamedTuple):
    """All that a picture depends on."""

    scene: Scene
    request: Request
    focused: Widget | None
    palette: Palette
    size: Size


def _binding(name: str) -> Binding:
    command, group = BY_ID[name], _STEP if name in ("step_back", "step") else None
    return Binding(
        command.keys, f"command('{name}')", FOOTER.get(name, name.title()), name in FOOTER, id=name, group=group
    )


class ReplayScreen(Host):
    BINDINGS: ClassVar[list[BindingType]] = [_binding(name) for name in {**FOOTER, **BY_ID}]
    DEFAULT_CSS = """
    ReplayScreen { overflow: hidden hidden; }
    ReplayScreen Tabs { height: 1; }
    ReplayScreen Tabs Underline { display: none; }
    ReplayScreen Tab { padding: 0 0 0 1; color: $foreground 62%; }
    ReplayScreen Tab.-active { color: $primary; text-style: bold underline; }
    ReplayScreen.-wide Tab { margin-right: 2; }
    /* Only the panels are visible, or Textual would paint each container under them. */
    ReplayScreen > ContentSwitcher { height: 1fr; visibility: hidden; }
    """
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-wide")]  # noqa: RUF012
    AUTO_FOCUS = ""

    focused: Reactive[Widget | None] = Reactive(None, repaint=False)  # Textual's own repaints the whole screen

    def __init__(self, scene: Scene, request: Request, spot: Spot, keymap: Mapping[str, str]) -> None:
        commands = {name: command.run for name, command in BY_ID.items()}
        super().__init__(scene, request, spot, commands, {**default_keys(), **keymap})
        self._views = {view.name: view for view in VIEWS}
        self._timeline = WeekTimeline()
        self._bars: list[SceneWidget] = []
        self._is_stale = False
        self._drawn: _Drawn | None = None
        self._prepared_for: tuple[Size, int, Origin] | None = None
        self._wanted_panel = ""
        self._fix_loader = FixLoader(lambda inspected: self.call_later(self.player.change, inspected=inspected))

    def compose(self) -> ComposeResult:
        self.player.scene = self.player.scene.replace(columns=self.app.size.width)
        view = self.player.scene.view
        tabs = (Tab(f"{self.key_for(f'view_{name}')} {name.title()}", id=name) for name in TABS)
        self._tabs = Tabs(*tabs, active=self._views[view].tab)
        self._tabs.can_focus = False
        self._layouts = {name: Layout(self._layout_of(each), name) for name, each in self._views.items()}
        self._switcher = ContentSwitcher(*self._layouts.values(), initial=view)
        title, *below = self._bars = [TitleBar(), SizeWarning(), self._timeline, ErrorBox(), NoteBox()]
        yield from (title, self._tabs, *below, self._switcher, KeyBar(compact=True))

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        """Those for the footer, in its order. A panel shows its own, and Textual puts a key that was remapped last."""
        order = {name: place for place, name in enumerate(FOOTER)}
        shown = (pair for pair in super().active_bindings.items() if not isinstance(pair[1].node, Panel))
        return dict(sorted(shown, key=lambda pair: order.get(pair[1].binding.id or "", len(order))))

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, self._recolour)
        self._recolour(self.app.current_theme)
        self.call_after_refresh(self.session.start)

    def on_unmount(self) -> None:
        self.session.stop()
        self._fix_loader.stop()

    def on_resize(self) -> None:
        self.player.change(columns=self.app.size.width)

    def watch_focused(self) -> None:
        self._redraw_soon()

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        if event.tab.id == self._tabs.active != self._views[self.player.scene.view].tab:
            self.player.change(view=event.tab.id)

    def show(self) -> None:
        scene = self.player.scene
        view, layout = self._views[scene.view], self._layouts[scene.view]
        with self.prevent(Tabs.TabActivated):
            self._switcher.current, self._tabs.active = view.name, view.tab
        layout.show_panels(self._layout_of(view), scene.filler)
        self._prepare_hidden_views(scene)
        tall = _VERY_TALL if view.under else _TALL
        is_crowded = bool(scene.filler or scene.note or scene.error or scene.replay.request.rival)
        self._timeline.is_brief = self.app.size.height < tall and (is_crowded or not view.needs_timeline)
        self._timeline.display = view.name != "inspector" or self.app.size.height >= _TALL  # it names its own week
        self.session.follow()
        self._fix_loader.follow(scene)
        if wanted := [panel for panel in layout.panels if type(panel).__name__ == self._wanted_panel]:
            self._wanted_panel = ""
            self.set_focus(wanted[0], scroll_visible=False)
        elif (panels := layout.panels) and self.focused not in panels:
            self.set_focus(next((each for each in panels if type(each) is view.focus), panels[0]), scroll_visible=False)
        self._redraw_soon()

    def focus_panel(self, name: str) -> None:
        self._wanted_panel = name or self._views[self.player.scene.view].focus.__name__
        self.show()

    def _prepare_hidden_views(self, scene: Scene) -> None:
        """Another size or source may give them other panels. Mounting those would hold up the key that opens one."""
        if (occasion := (self.app.size, scene.columns, scene.replay.request.origin)) != self._prepared_for:
            self._prepared_for = occasion
            for name in self._views.keys() - {scene.view}:
                self._layouts[name].show_panels(self._layout_of(self._views[name]))

    def _layout_of(self, view: View) -> Node:
        width, height = self.app.size
        return view.layout(self.player.scene, width >= _LARGE[0] and height >= _LARGE[1])

    def _redraw_soon(self) -> None:
        """One key may change the scene several times, and is drawn once."""
        if not self._is_stale:
            self._is_stale = True
            self.call_next(self._redraw)

    def _redraw(self) -> None:
        self._is_stale = False
        scene, earlier = self.player.scene, self._drawn
        self._drawn = drawn = _Drawn(scene, self.session.request, self.focused, self.palette, self.app.size)
        is_progress = earlier and drawn[1:] == earlier[1:] and scene.is_progress_of(earlier.scene)
        for widget in (*self._bars, *self._layouts[scene.view].panels):
            if widget.is_mounted and (widget.shows_progress or not is_progress):
                widget.redraw()

    def _recolour(self, theme: Theme) -> None:
        self.palette = Palette(theme)
        self.show()
