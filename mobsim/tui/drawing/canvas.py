"""A grid of cells to draw on. Text is never parsed as markup, and whatever falls outside is clipped."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.segment import Segment
from rich.style import Style

from mobsim.charts.wording import one_line

Action = Callable[[], object]
_BREAK = re.compile(r"(?<!\d) | (?!(?:k?m|min|h|s|kg)\b)")  # a space, unless it is between a number and its unit


class Span(NamedTuple):
    text: str
    ink: str = ""  # words of `palette.Palette`, such as "bad bold"
    on_click: Action | None = None


def fit(text: str, width: int) -> str:
    """Cut to `width` cells, with an ellipsis if anything is lost."""
    text = one_line(text)
    return text if cell_len(text) <= width else set_cell_size(text, width - 1).rstrip() + "…" if width > 0 else ""


def wrap(text: str, width: int) -> list[str]:
    """Lines of at most `width` cells. Line breaks and indentation are kept."""
    lines: list[str] = []
    for paragraph in text.splitlines():
        line = None
        for word in _BREAK.split(one_line(paragraph)):
            if line is not None and cell_len(line) + 1 + cell_len(word) <= width:
                line += f" {word}"
                continue
            lines += [] if line is None else [line]
            *whole, line = chop_cells(word, max(2, width)) or [""]
            lines += whole
        lines.append(line or "")
    return lines


def width_of(spans: Iterable[Span]) -> int:
    return sum(cell_len(span.text) for span in spans)


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self._left = self._top = 0
        self._glyphs = [[" "] * width for _ in range(height)]  # the second cell of a wide glyph holds ""
        self._inks = [[""] * width for _ in range(height)]
        self._links: list[tuple[range, range, Action]] = []  # columns and rows

    def part(self, x: int = 0, y: int = 0, width: int | None = None, height: int | None = None) -> "Canvas":
        """A window onto the same cells, with its own origin and edges."""
        part = Canvas(0, 0)
        part._glyphs, part._inks, part._links = self._glyphs, self._inks, self._links
        x, y = max(0, x), max(0, y)
        part._left, part._top = self._left + x, self._top + y
        part.width = max(0, min(self.width - x, self.width if width is None else width))
        part.height = max(0, min(self.height - y, self.height if height is None else height))
        return part

    def put(self, x: int, y: int, text: str, ink: str = "") -> int:
        """Returns the column after the text."""
        cells = _cells(text)
        start, stop = max(0, x), min(self.width, x + len(cells))
        if 0 <= y < self.height and start < stop:
            glyphs, left, right = self._glyphs[self._top + y], self._left + start, self._left + stop
            if not glyphs[left]:  # half of a wide glyph cannot be shown
                glyphs[left - 1] = " "
            if right < len(glyphs) and not glyphs[right]:
                glyphs[right] = " "
            glyphs[left:right] = cells[start - x : stop - x]
            glyphs[left] = glyphs[left] or " "
            if stop - x < len(cells) and not cells[stop - x]:
                glyphs[right - 1] = " "
            self._inks[self._top + y][left:right] = [ink] * (stop - start)
        return x + len(cells)

    def is_blank(self, x: int, y: int, width: int) -> bool:
        """Whether that stretch of a row is on the canvas, and has nothing on it yet."""
        is_inside = 0 <= y < self.height and x >= 0 and x + width <= self.width
        return is_inside and set(self._glyphs[self._top + y][self._left + x : self._left + x + width]) == {" "}

    def put_right(self, x: int, y: int, text: str, ink: str = "") -> None:
        """The text ends before column `x`."""
        self.put(x - cell_len(text), y, text, ink)

    def line(self, x: int, y: int, *spans: Span) -> int:
        """Spans one after another, the last that fits cut with an ellipsis."""
        for text, ink, on_click in spans:
            shown = fit(text, self.width - x)
            start, x = x, self.put(x, y, shown, ink)
            if on_click:
                self.link(start, y, x - start, 1, on_click)
            if shown != one_line(text):
                break
        return x

    def paragraph(self, y: int, text: str, ink: str = "", indent: int = 0, most: int | None = None) -> int:
        """Wrapped text. Returns the row after it."""
        lines = wrap(text, self.width - indent)
        room = max(0, min(self.height - y, len(lines) if most is None else most))
        if 0 < room < len(lines):
            lines[room - 1] = fit(f"{lines[room - 1]} {lines[room]}…", self.width - indent)
        for row, line in enumerate(lines[:room], y):
            self.put(indent, row, line, ink)
        return y + min(room, len(lines))

    def notice(self, text: str) -> None:
        """What a panel says in its middle when it has nothing to draw."""
        lines = wrap(text, min(self.width, 60))
        for y, line in enumerate(lines, max(0, (self.height - len(lines)) // 2)):
            self.put((self.width - cell_len(line)) // 2, y, line, "dim")

    def tint(self, x: int, y: int, width: int, height: int, ink: str) -> None:
        """Add to the ink of cells that are already drawn."""
        left, right = self._left + max(0, x), self._left + max(0, min(self.width, x + width))
        for row in range(max(0, y), min(self.height, y + height)):
            inks = self._inks[self._top + row]
            inks[left:right] = [f"{old} {ink}" for old in inks[left:right]]

    def link(self, x: int, y: int, width: int, height: int, action: Action) -> None:
        columns = range(self._left + max(0, x), self._left + min(self.width, x + width))
        self._links.append((columns, range(self._top + max(0, y), self._top + min(self.height, y + height)), action))

    def action_at(self, x: int, y: int) -> Action | None:
        return next((action for columns, rows, action in reversed(self._links) if x in columns and y in rows), None)

    def segments(self, y: int, style_of: Callable[[str], Style]) -> list[Segment]:
        """Blanks join the segment before them where that looks the same, which halves what a terminal is sent."""
        segments: list[Segment] = []
        x, last_ink = 0, None
        for ink, run in groupby(self._inks[y]):
            start, x = x, x + len(list(run))
            text = "".join(self._glyphs[y][start:x])
            if last_ink is not None and (
                ink == last_ink or (text.isspace() and _background(ink) == _background(last_ink))
            ):
                segments[-1] = Segment(segments[-1].text + text, segments[-1].style)
            else:
                segments.append(Segment(text, style_of(ink)))
                last_ink = ink
        return segments


@cache
def _background(ink: str) -> list[str]:
    """The words of an ink that show on a blank."""
    return [word for word in ink.split() if word.startswith("on-") or word in ("underline", "reverse")]


@cache
def _is_narrow(glyph: str) -> bool:
    return cell_len(glyph) == 1


def _cells(text: str) -> list[str]:
    text = one_line(text)
    if text.isascii() or all(map(_is_narrow, set(text))):
        return list(text)
    cells: list[str] = []
    for glyph in text:
        if width := cell_len(glyph):
            cells += [glyph, ""][:width]
        elif cells and glyph not in "\ufe0f\u200d":  # a combining mark; those two would change an emoji's width
            cells[-1 if cells[-1] else -2] += glyph
    return cells
