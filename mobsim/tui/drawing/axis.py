"""Weeks along the x axis."""

from collections.abc import Callable
from functools import partial

from mobsim.tui.drawing.canvas import Canvas


class WeekAxis:
    """Equal slots for as many weeks as fit, around the current one."""

    def __init__(
        self, width: int, count: int, current: int, narrowest: int = 1, widest: int = 8, stretch: bool = False
    ) -> None:
        """`stretch` fills the width, at the price of slots that differ by a cell."""
        self.step = max(narrowest, min(widest, width // max(1, count)))
        shown = min(count, max(0, width) // self.step)
        first = max(0, min(current - shown // 2, count - shown))
        self.weeks = range(first, first + shown)
        self.current, self.width = current, min(max(0, width), shown * widest) if stretch else shown * self.step

    def left(self, week: int) -> int:
        return (week - self.weeks.start) * self.width // max(1, len(self.weeks))

    def slot(self, week: int) -> int:
        return self.left(week + 1) - self.left(week)

    def middle(self, week: int) -> int:
        return self.left(week) + self.step // 2

    def put(self, canvas: Canvas, week: int, y: int, text: str, ink: str) -> None:
        canvas.put(self.middle(week) - len(text) // 2, y, text, f"{ink} ahead" if week > self.current else ink)

    def ruler(self, canvas: Canvas, y: int) -> None:
        """Week numbers, as many as can be told apart. The current one is always there."""
        digits = len(str(self.weeks.stop))
        every = next((every for every in (1, 2, 5, 10, 20) if every * self.step > digits), 50)
        for week in self.weeks:
            if (week + 1) % every == 0 and abs(week - self.current) * self.step > digits:
                self.put(canvas, week, y, str(week + 1), "dim")
        number = str(self.current + 1)
        canvas.put(max(0, self.middle(self.current) - len(number) // 2), y, number, "accent bold underline")

    def activate(self, canvas: Canvas, seek: Callable[[int], object]) -> None:
        """Shade the current week's column, and let a click on any column seek."""
        canvas.tint(self.left(self.current), 0, self.slot(self.current), canvas.height, "on-accent")
        for week in self.weeks:
            canvas.link(self.left(week), 0, self.slot(week), canvas.height, partial(seek, week))
