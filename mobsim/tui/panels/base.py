"""What all panels share: a frame, drawing on demand, clicks, and a cursor for lists."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, cast

from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from mobsim.tui.drawing.canvas import Canvas, Span, width_of
from mobsim.tui.player import Player
from mobsim.tui.scene import Scene

if TYPE_CHECKING:
    from mobsim.tui.screen import ReplayScreen

Item = TypeVar("Item")


class Bar(Widget):
    """A picture of the scene."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Bar { position: absolute; display: none; }"

    def __init__(self) -> None:
        super().__init__()
        self.room = Size(0, 0)  # known before Textual has laid the screen out
        self._canvas = Canvas(0, 0)
        self._lines: list[Strip] = []

    @property
    def host(self) -> "ReplayScreen":
        return cast("ReplayScreen", self.screen)

    @property
    def player(self) -> Player:
        return self.host.player

    def paint(self, canvas: Canvas, scene: Scene) -> None:
        raise NotImplementedError

    def redraw(self) -> None:
        """Only the lines that differ go to the terminal."""
        canvas, style = Canvas(*self.room), self.host.palette.style
        self.paint(canvas, self.player.scene)
        before, self._canvas = self._lines, canvas
        self._lines = [Strip(canvas.segments(y, style), canvas.width) for y in range(canvas.height)]
        changed = [y for y, line in enumerate(self._lines) if y >= len(before) or line != before[y]]
        if changed:
            self.refresh(*(Region(0, y, canvas.width, 1) for y in changed))

    def render_line(self, y: int) -> Strip:
        return self._lines[y] if y < len(self._lines) else Strip.blank(self.size.width, self.rich_style)

    def on_click(self, event: events.Click) -> None:
        if action := self._canvas.action_at(event.x, event.y):
            action()


class Panel(Bar, can_focus=True):
    """A framed picture of one person's week. The docstring of a subclass is its help in the app."""

    heading: ClassVar[str]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        raise NotImplementedError

    def title(self, scene: Scene) -> str:
        return self.heading

    def caption(self, scene: Scene) -> Sequence[Span]:
        """A legend or summary on the lower edge. Spans that do not fit are left off, from the last."""
        return ()

    def on_focus(self, event: events.Focus) -> None:
        event.prevent_default()  # the frame shows the focus; Textual would restyle and send the panel once more

    def on_blur(self, event: events.Blur) -> None:
        event.prevent_default()

    def can_draw(self, scene: Scene) -> bool:
        return scene.week_count > 0

    def paint(self, canvas: Canvas, scene: Scene) -> None:
        inside, ready = canvas.part(2, 1, canvas.width - 4, canvas.height - 2), self.can_draw(scene)
        if ready:
            self.draw(inside, scene)
        else:
            waiting = "Loading…" if scene.busy else "No week yet"
            inside.notice("No usable fix" if scene.user_id in scene.replay.people else waiting)
        focused = self.screen.focused is self
        frame(canvas, self.title(scene) if ready else self.heading, "accent" if focused else "faint", focused)
        caption = list(self.caption(scene)) if ready else []
        while caption and width_of(caption) > canvas.width - 6:
            caption.pop()
        if caption:
            canvas.line(canvas.width - width_of(caption) - 4, canvas.height - 1, Span(" "), *caption, Span(" "))


def frame(canvas: Canvas, title: str, ink: str, heavy: bool) -> None:
    corners, across, down = ("┏┓┗┛", "━", "┃") if heavy else ("╭╮╰╯", "─", "│")
    canvas.put(0, 0, corners[0] + across * (canvas.width - 2) + corners[1], ink)
    canvas.put(0, canvas.height - 1, corners[2] + across * (canvas.width - 2) + corners[3], ink)
    for y in range(1, canvas.height - 1):
        canvas.put(0, y, down, ink)
        canvas.put(canvas.width - 1, y, down, ink)
    canvas.part(width=canvas.width - 2).line(2, 0, Span(f" {title} ", "bold" if ink == "faint" else f"{ink} bold"))


class ListPanel(Panel, Generic[Item]):
    """Rows with a cursor. Only the rows on screen are drawn."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", "Row above", show=False, id="row_up"),
        Binding("down", "move(1)", "Row below", show=False, id="row_down"),
        Binding("pageup", "page(-1)", "Page up", show=False, id="page_up"),
        Binding("pagedown", "page(1)", "Page down", show=False, id="page_down"),
        Binding("enter", "open", "Open the row", show=False, id="open_row"),
    ]
    empty: ClassVar[str] = "Nothing yet"

    def __init__(self) -> None:
        super().__init__()
        self.cursor = 0
        self._first_row = 0

    def items(self, scene: Scene) -> Sequence[Item]:
        raise NotImplementedError

    def draw_row(self, row: Canvas, item: Item, scene: Scene) -> None:
        raise NotImplementedError

    def draw_around(self, canvas: Canvas, items: Sequence[Item], scene: Scene) -> Canvas:
        """Draw any headings, and return the part that is left for the rows."""
        return canvas

    def position(self, items: Sequence[Item], scene: Scene) -> int:
        """The cursor's row, or -1. A list whose choice is part of the scene looks it up there."""
        return min(self.cursor, len(items) - 1)

    def is_chosen(self, item: Item, scene: Scene) -> bool:
        """Whether the cursor's row is marked, or only kept in sight."""
        return True

    def choose(self, item: Item) -> None:
        """The cursor has moved to this item."""

    def open(self, item: Item) -> None:
        """Enter, or a click on the row that has the cursor."""

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        items = self.items(scene)
        if not items:
            canvas.notice(self.empty)
            return
        rows, cursor = self.draw_around(canvas, items, scene), self.position(items, scene)
        first, context = self._first_row, min(2, (rows.height - 1) // 3)  # rows kept in sight around the cursor
        if cursor >= 0:
            first = min(cursor - context, max(first, cursor + context - rows.height + 1))
        first = self._first_row = max(0, min(first, len(items) - rows.height))
        for y, item in enumerate(items[first : first + rows.height]):
            row = rows.part(0, y, height=1)
            is_chosen = first + y == cursor and self.is_chosen(item, scene)
            row.link(0, 0, row.width, 1, self.action_open if is_chosen else partial(self.move_to, first + y))
            self.draw_row(row, item, scene)
            if is_chosen:
                row.tint(0, 0, row.width, 1, "on-accent" if self.screen.focused is self else "on-faint")
                rows.margin(-1).put(0, y, "▸", "accent bold")
        if len(items) > rows.height > 0:
            top, length = rows.height * first / len(items), max(1, round(rows.height**2 / len(items)))
            for y in range(length):
                rows.margin(rows.width).put(0, min(round(top), rows.height - length) + y, "▐", "faint")

    def move_to(self, row: int) -> None:
        if items := self._current_items():
            self.cursor = max(0, min(row, len(items) - 1))
            self.choose(items[self.cursor])
            self.host.show()

    def current(self) -> Item | None:
        items = self._current_items()
        row = self.position(items, self.player.scene) if items else -1
        return items[row] if row >= 0 else None

    def action_move(self, rows: int) -> None:
        if items := self._current_items():
            self.move_to(self.position(items, self.player.scene) + rows)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(1, self.room.height - 4))

    def action_open(self) -> None:
        if (item := self.current()) is not None:
            self.open(item)

    def on_mouse_scroll_down(self, _: Any) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self, _: Any) -> None:
        self.action_move(-1)

    def _current_items(self) -> Sequence[Item]:
        return self.items(self.player.scene) if self.can_draw(self.player.scene) else ()
