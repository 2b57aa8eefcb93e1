"""What all panels share: following the scene, drawing on a canvas, clicks, and a frame."""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, cast

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget

from mobsim.charts.wording import one_line
from mobsim.tui.drawing.canvas import Canvas, Span, width_of
from mobsim.tui.drawing.palette import Palette
from mobsim.tui.host import Host
from mobsim.tui.painting import finished_lines
from mobsim.tui.player import Player
from mobsim.tui.scene import Scene


class SceneWidget(Widget):
    """A widget that is redrawn whenever the scene changes."""

    ALLOW_SELECT = False
    shows_progress: ClassVar[bool] = False  # if not, it is left as it is while other people load

    @property
    def host(self) -> Host:
        return cast(Host, self.app.screen_stack[0])

    @property
    def player(self) -> Player:
        return self.host.player

    def redraw(self) -> None:
        raise NotImplementedError

    def content_of(self, spans: Iterable[Span]) -> Content:
        """Spans as text for Textual's widgets, which then read no markup in it."""
        style = self.host.palette.style
        return Content.assemble(*((one_line(text), Style.from_rich_style(style(ink, False))) for text, ink, _ in spans))


class Picture(SceneWidget):
    """A widget that is painted on a canvas of its own size, when Textual asks for its lines."""

    _canvas: Canvas | None = None
    _lines: Sequence[Strip] = ()

    def paint(self, canvas: Canvas, scene: Scene) -> None:
        raise NotImplementedError

    def redraw(self) -> None:
        self._canvas = None
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        if not self._canvas or (self._canvas.width, self._canvas.height) != self.size:
            self._canvas, self._lines = Canvas(*self.size), ()
            self.paint(self._canvas, self.player.scene)
        self._lines = self._lines or self.lines_of(self._canvas)
        return [line.crop(crop.x, crop.right) for line in self._lines[crop.y : crop.bottom]]

    def lines_of(self, canvas: Canvas) -> list[Strip]:
        """The widget's lines, with this canvas on them."""
        style = self.host.palette.style
        return finished_lines(self, (canvas.segments(y, style) for y in range(canvas.height)), canvas.width)

    def on_click(self, event: events.Click) -> None:
        if self._canvas and (action := self._canvas.action_at(*(event.screen_offset - self.content_region.offset))):
            action()


class Panel(Picture, can_focus=True):
    """A framed picture of one person's week. The docstring of a subclass is its help in the app."""

    DEFAULT_CSS = """
    Panel {
        width: 1fr; height: 1fr; visibility: visible; border: round $foreground 30%;
        border-title-color: $foreground; border-title-style: bold;
        &:focus { border: heavy $primary; border-title-color: $primary; }
    }
    """
    heading: ClassVar[str]
    _frame_words: tuple[str, list[Span], Palette] | None = None

    @property
    def room(self) -> Size:
        """Inside the frame. Unlike `size`, it is kept while the panel's view is hidden."""
        return Size(max(0, self.outer_size.width - 2), max(0, self.outer_size.height - 2))

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        raise NotImplementedError

    def title(self, scene: Scene) -> str:
        return self.heading

    def caption(self, scene: Scene) -> Sequence[Span]:
        """A legend or summary on the lower edge. Spans that do not fit are left off, from the last."""
        return ()

    def can_draw(self, scene: Scene) -> bool:
        return scene.week_count > 0

    @classmethod
    def own_bindings(cls) -> Iterator[Binding]:
        """The keys that work while this panel has the focus."""
        for kind in cls.__mro__:
            yield from (each for each in vars(kind).get("BINDINGS", ()) if isinstance(each, Binding) and each.id)

    def on_mount(self) -> None:
        self.host.show()
        self.call_next(self._redraw_if_shown)

    def _redraw_if_shown(self) -> None:
        if all(node.display for node in self.ancestors_with_self):
            self.redraw()

    def on_resize(self) -> None:
        self.fit_to_size()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._lines = ()

    def render_line(self, y: int) -> Strip:
        """Textual draws only the frame."""
        return Strip.blank(self.size.width, self.rich_style)

    def lines_of(self, canvas: Canvas) -> list[Strip]:
        (width, height), style = self.outer_size, self.host.palette.style
        if not (canvas.width and canvas.height):
            return Widget.render_lines(self, Region(0, 0, width, height))
        top, (left, *_, right) = Widget.render_lines(self, Region(0, 0, width, 2))
        inside = ([left, *canvas.segments(y, style), right] for y in range(canvas.height))
        return [top, *finished_lines(self, inside, width), *Widget.render_lines(self, Region(0, height - 1, width, 1))]

    def redraw(self) -> None:
        super().redraw()
        self.fit_to_size()

    def fit_to_size(self) -> None:
        """Update what Textual draws for the panel: the words on its frame."""
        scene = self.player.scene
        is_ready = self.can_draw(scene)
        caption = list(self.caption(scene)) if is_ready else []
        if is_ready and self.screen.focused is self:
            keys = [(self.host.key_for(each.id), each) for each in self.own_bindings() if each.show and each.id]
            caption[:0] = [Span(f"{key} {binding.description.lower()}  ", "accent") for key, binding in keys]
        while caption and width_of(caption) > self.room.width - 4:
            caption.pop()
        words = self.title(scene) if is_ready else self.heading, caption, self.host.palette
        if words != self._frame_words:  # setting them repaints the whole panel
            self._frame_words, self._lines = words, ()
            self.border_title = Content(one_line(words[0]))
            self.border_subtitle = self.content_of(caption).rstrip() if caption else None

    def paint(self, canvas: Canvas, scene: Scene) -> None:
        inside = canvas.part(1, 0, canvas.width - 2)
        if self.can_draw(scene):
            self.draw(inside, scene)
        else:
            waiting = "Loading…" if scene.busy or scene.outline else "No week yet"
            inside.notice("No usable fix" if scene.user_id in scene.replay.people else waiting)
