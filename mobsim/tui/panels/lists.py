"""Panels of rows with a cursor, on Textual's scroll view and data table."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, starmap
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from rich.segment import Segment, Segments
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.coordinate import Coordinate
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import DataTable

from mobsim.tui.drawing.canvas import Action, Canvas, Span, fit, width_of
from mobsim.tui.painting import finished_lines
from mobsim.tui.panels.base import Panel
from mobsim.tui.scene import Scene

Item = TypeVar("Item")
Cell = Sequence[Span]
_NARROWEST_COLUMN = 12


class RowsPanel(Panel, Generic[Item]):
    """The cursor is part of the scene, so it is the same in every view and starts afresh with each source."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", "Row above", show=False, id="row_up"),
        Binding("down", "move(1)", "Row below", show=False, id="row_down"),
        Binding("pageup", "page(-1)", "Page up", show=False, id="page_up"),
        Binding("pagedown", "page(1)", "Page down", show=False, id="page_down"),
        Binding("enter", "open", "Open the row", show=False, id="open_row"),
    ]
    DEFAULT_CSS = """
    RowsPanel > RowView, RowsPanel > CellTable {
        height: 1fr; background: $background; overflow-x: hidden; scrollbar-size-vertical: 1;
        scrollbar-color: $foreground 30%; scrollbar-background: $background;
    }
    """
    empty: ClassVar[str] = "Nothing yet"
    first_row: ClassVar[int] = 0  # where the cursor starts
    body: Widget

    def __init__(self) -> None:
        super().__init__()
        self.shown: Sequence[Item] = ()
        self._shown_in = Scene()  # Textual may ask for a row after the scene has changed, and before the redraw
        self.cursor_row = self.marked = -1  # the row to keep in sight, and the same if it is chosen

    def items(self, scene: Scene) -> Sequence[Item]:
        raise NotImplementedError

    def position(self, items: Sequence[Item], scene: Scene) -> int:
        """The cursor's row, or -1. A list whose choice is part of the scene looks it up there."""
        return min(scene.cursors.get(type(self).__name__, self.first_row), len(items) - 1)

    def is_chosen(self, item: Item, scene: Scene) -> bool:
        """Whether the cursor's row is marked, or only kept in sight."""
        return True

    def choose(self, item: Item) -> None:
        """The cursor has moved to this item."""

    def open(self, item: Item) -> None:
        """Enter, or a click on the row that has the cursor."""

    def compose(self) -> ComposeResult:
        yield self.body

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        if not self.shown:
            canvas.notice(self.empty)

    def redraw(self) -> None:
        self._shown_in = scene = self.player.scene
        self.shown = self._current_items()
        self.cursor_row = row = self.position(self.shown, scene) if self.shown else -1
        self.marked = row if row >= 0 and self.is_chosen(self.shown[row], scene) else -1
        self.body.display = bool(self.shown)
        super().redraw()

    def click_row(self, row: int, link: Action | None) -> None:
        (link or (self.action_open if row == self.marked else partial(self.move_to, row)))()

    def move_to(self, row: int) -> None:
        if items := self._current_items():
            row = max(0, min(row, len(items) - 1))
            self.player.change(cursors={**self.player.scene.cursors, type(self).__name__: row})
            self.choose(items[row])

    def current(self) -> Item | None:
        items = self._current_items()
        row = self.position(items, self.player.scene) if items else -1
        return items[row] if row >= 0 else None

    def action_move(self, rows: int) -> None:
        if items := self._current_items():
            self.move_to(self.position(items, self.player.scene) + rows)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(1, self.size.height - 2))

    def action_open(self) -> None:
        if (item := self.current()) is not None:
            self.open(item)

    def _current_items(self) -> Sequence[Item]:
        return self.items(self.player.scene) if self.can_draw(self.player.scene) else ()


class RowView(ScrollView, can_focus=False, inherit_bindings=False):
    """Its lines are drawn only when they are in sight. An option list would first measure all 5,000 of a study."""

    ALLOW_SELECT = False

    def __init__(self, panel: "ListPanel[Any]") -> None:
        super().__init__()
        self._panel = panel
        self._lines: dict[int, Strip] = {}  # by row

    def redraw(self) -> None:
        self._lines.clear()
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        panel, rows = self._panel, range(self.scroll_offset.y + crop.y, self.scroll_offset.y + crop.bottom)
        style, width = panel.host.palette.style, panel.room.width
        new = [row for row in rows if row not in self._lines or self._lines[row].cell_length != width]
        lines = finished_lines(self, (panel.row_canvas(row).segments(0, style) for row in new), width)
        self._lines.update(zip(new, lines, strict=True))
        return [self._lines[row].crop(crop.x, crop.right) for row in rows]

    def on_resize(self) -> None:
        self.show_cursor()

    def show_cursor(self) -> None:
        """Scroll so that it and the rows beside it are in sight."""
        if (row := self._panel.cursor_row) >= 0 and self.size.height:
            margin = int(self.size.height > 4)
            self.scroll_to_region(Region(0, row - margin, 1, 1 + 2 * margin), animate=False, force=True, immediate=True)

    def on_click(self, event: events.Click) -> None:
        event.stop()
        if (row := self.scroll_offset.y + event.y) < len(self._panel.shown):
            self._panel.click_row(row, self._panel.row_canvas(row).action_at(event.x, 0))


class ListPanel(RowsPanel[Item]):
    """A list of any length whose rows are pictures. `draw` may fill margins that CSS gives the `RowView`."""

    body: RowView

    def __init__(self) -> None:
        super().__init__()
        self.body = RowView(self)

    def draw_row(self, row: Canvas, item: Item, scene: Scene) -> None:
        raise NotImplementedError

    def redraw(self) -> None:
        before = self.cursor_row
        super().redraw()
        self.body.virtual_size = Size(0, len(self.shown))
        if self.cursor_row != before:
            self.body.show_cursor()
        self.body.redraw()

    def row_canvas(self, index: int) -> Canvas:
        row, scene = Canvas(self.room.width, 1), self._shown_in
        if index < len(self.shown) and self.can_draw(scene):
            self.draw_row(row.part(1, 0, row.width - 2), self.shown[index], scene)
            if index == self.marked:
                row.put(0, 0, "▸", "accent bold")
                row.tint(0, 0, row.width, 1, "on-accent" if self.screen.focused is self else "on-faint")
        return row


class Column(NamedTuple):
    title: str
    is_number: bool = False  # set to the right
    is_optional: bool = False  # left out, from the last, before another column is cut


class CellTable(DataTable[Segments], can_focus=False, inherit_bindings=False):
    DEFAULT_CSS = """
    CellTable > .datatable--header { background: $background; color: $foreground 62%; text-style: none; }
    CellTable > .datatable--cursor { background: $foreground 7%; text-style: none; }
    Panel:focus > CellTable > .datatable--cursor { background: $primary 22%; }
    """


class TablePanel(RowsPanel[Item]):
    """A table of up to some dozens of rows. Each column is as wide as its words, as far as there is room."""

    columns: ClassVar[Sequence[Column]]
    body: CellTable

    def __init__(self) -> None:
        super().__init__()
        self.body = CellTable(cell_padding=0, cursor_type="row", cursor_foreground_priority="renderable")
        self._rows: list[list[Cell]] = []  # as shown, with the titles first
        self._filled_at = 0  # the width at which this scene's rows were laid out

    def redraw(self) -> None:
        self._filled_at = 0
        super().redraw()

    def cells(self, item: Item, scene: Scene) -> Sequence[Cell]:
        """One for each column. A column without any text is left out."""
        raise NotImplementedError

    def fit_to_size(self) -> None:
        super().fit_to_size()
        scene = self._shown_in
        if not (self.shown and self.room.width and self.can_draw(scene)):
            return
        if self._filled_at != self.room.width:
            self._filled_at = self.room.width
            self._fill(self._lay_out(scene))
        self.body.show_cursor = self.marked >= 0
        self.body.move_cursor(row=max(0, self.cursor_row))

    def _lay_out(self, scene: Scene) -> list[list[Cell]]:
        rows = [[[Span(column.title, "dim")] for column in self.columns], *(self.cells(e, scene) for e in self.shown)]
        widths = _column_widths(self.columns, rows, self.room.width - 1)
        gap = min(3, max(0, self.room.width - 1 - sum(widths.values())) // len(widths))
        padded = [
            [_padded(row[at], width, gap, self.columns[at].is_number) for at, width in widths.items()] for row in rows
        ]
        if self.marked >= 0:
            padded[self.marked + 1][0] = [Span("▸", "accent bold"), *padded[self.marked + 1][0][1:]]
        return padded

    def _fill(self, rows: list[list[Cell]]) -> None:
        """Each row is one cell to the table, which takes as long to draw a cell as a line.

        A table of the same shape is changed in place, which keeps it scrolled to where it was.
        """
        style, table, before, self._rows = self.host.palette.style, self.body, self._rows, rows
        heading, *pieces = (
            [(text, style(ink, False)) for cell in row for text, ink, _ in cell if text] for row in rows
        )
        titles, lines = Text.assemble(*heading, no_wrap=True), [list(starmap(Segment, row)) for row in pieces]
        if len(rows) != len(before) or [titles] != [column.label for column in table.ordered_columns]:
            table.clear(columns=True)
            table.add_column(titles, width=titles.cell_len)
            table.add_rows([Segments(line)] for line in lines)
            return
        for y, line in enumerate(lines):
            if table.get_cell_at(Coordinate(y, 0)).segments != line:
                table.update_cell_at(Coordinate(y, 0), Segments(line))

    def on_mouse_up(self, event: events.MouseUp) -> None:
        """The table keeps clicks to itself, and tells only of whole rows."""
        if 0 <= (row := event.style.meta.get("row", -1)) < len(self._rows) - 1:
            spans = [span for cell in self._rows[row + 1] for span in cell]
            ends, x = accumulate(width_of([span]) for span in spans), event.screen_x - self.body.region.x
            self.click_row(row, next((span.on_click for span, end in zip(spans, ends, strict=True) if x < end), None))


def _column_widths(columns: Sequence[Column], rows: Sequence[Sequence[Cell]], room: int) -> dict[int, int]:
    """By the index of each column that is shown. A width includes the space before the column."""
    used = [at for at in range(len(columns)) if at == 0 or any(width_of(row[at]) for row in rows[1:])]
    widths = {at: 1 + max(width_of(row[at]) for row in rows) for at in used}
    for at in reversed(used):
        if columns[at].is_optional and sum(widths.values()) - widths[at] + min(widths[at], 30) > room:
            del widths[at]
    while sum(widths.values()) > room and widths[widest := max(widths, key=widths.__getitem__)] > _NARROWEST_COLUMN:
        widths[widest] -= 1
    return widths


def _padded(cell: Cell, width: int, gap: int, is_number: bool) -> Cell:
    """A space and the cell's text, cut or filled to `width`, then `gap` spaces."""
    spans = [Span(" " * max(1, (width - width_of(cell)) * is_number))]
    for span in cell:
        spans.append(span._replace(text=fit(span.text, width - width_of(spans))))
    return [*spans, Span(" " * (width + gap - width_of(spans)))]
