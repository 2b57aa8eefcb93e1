"""Weeks along the x axis."""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

from mobsim.tui.drawing.canvas import Canvas

_ROUND_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500)


class Slot(NamedTuple):
    """The columns of one week, or of several where the whole span is shown and has more weeks than columns."""

    x: int
    width: int
    weeks: range

    @property
    def middle(self) -> int:
        return self.x + (self.width - 1) // 2


class WeekAxis:
    """Weeks over `width` columns from `left`: all if they fit or `is_whole`, else a page around the current one."""

    def __init__(self, left: int, width: int, count: int, current: int, is_whole: bool = False) -> None:
        self.left, self.width, self.current = left, max(0, width), current
        shown = count if is_whole or count <= width else self.width // 2
        page = max(1, shown // 2)
        first = max(0, min(current // page * page - page // 2, count - shown))
        self.weeks = range(first, first + shown)
        slots = min(shown, self.width)
        edges = [(left + self.width * at // slots, first + shown * at // slots) for at in range(slots + 1) if slots]
        self.slots = [Slot(x, end - x, range(week, stop)) for (x, week), (end, stop) in pairwise(edges)]

    @property
    def right(self) -> int:
        return self.left + self.width

    def faded(self, slot: Slot, ink: str) -> str:
        """The ink, paler in weeks that the replay has not reached."""
        return f"{ink} ahead" if slot.weeks.start > self.current else ink

    def put(self, canvas: Canvas, slot: Slot, y: int, text: str, ink: str) -> None:
        canvas.put(min(slot.middle - (len(text) - 1) // 2, self.right - len(text)), y, text, self.faded(slot, ink))

    def put_row(self, canvas: Canvas, pieces: Iterable[tuple[str, str]]) -> None:
        """The ink and the glyphs of each slot in turn, on the first row. Neighbours of one ink are put as one."""
        x = self.left
        for ink, run in groupby(pieces, key=itemgetter(0)):
            x = canvas.put(x, 0, "".join([glyphs for _, glyphs in run]), ink)

    def ruler(self, canvas: Canvas, y: int, number: Callable[[int], int] = lambda week: week + 1) -> None:
        """Round week numbers, as many as can be told apart, and always the current one."""
        digits = max(len(str(number(week))) for week in (self.weeks.start, self.weeks.stop - 1))
        least = (digits + 1) * len(self.weeks) / max(1, self.width)
        every = next((step for step in _ROUND_STEPS if step >= least), math.inf)
        now = next((slot for slot in self.slots if self.current in slot.weeks), None)
        for slot in self.slots:
            rounds = [number(week) for week in slot.weeks if number(week) % every == 0]
            if slot is now:
                self.put(canvas, slot, y, str(number(self.current)), "accent bold underline")
            elif rounds and not (now and abs(slot.middle - now.middle) <= digits + 1 - (now.width > 2)):
                self.put(canvas, slot, y, str(rounds[0]), "dim")

    def activate(self, canvas: Canvas, seek: Callable[[int], object]) -> None:
        """Shade the current week's column, and let a click on any column seek."""
        for slot in self.slots:
            canvas.link(slot.x, 0, slot.width, canvas.height, partial(seek, slot.weeks[len(slot.weeks) // 2]))
            if self.current in slot.weeks:
                canvas.tint(slot.x, 0, slot.width, canvas.height, "on-accent")


@lru_cache(maxsize=8)
def shared_axis(width: int, count: int, current: int, is_whole: bool) -> WeekAxis:
    """The axis that every picture of that width has, with room for labels before it and values after it."""
    left, right = (24, 26) if width >= 110 else (19, 10)
    return WeekAxis(left, width - left - right, count, current, is_whole)
