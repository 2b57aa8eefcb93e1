"""What the two tables of settings share: a value between ‹ and ›, which steps through usual values."""

from collections.abc import Sequence
from functools import partial

from mobsim.tui.drawing.canvas import Span
from mobsim.tui.panels.lists import Cell, Item, TablePanel


class DialPanel(TablePanel[Item]):
    """A subclass binds its keys to `turn(1)` and `turn(-1)`."""

    def turn(self, item: Item, direction: int) -> None:
        raise NotImplementedError

    def action_turn(self, direction: int) -> None:
        if (item := self.current()) is not None:
            self.turn(item, direction)

    def dial(self, item: Item, value: Span) -> Cell:
        lower, higher = (partial(self.turn, item, direction) for direction in (-1, 1))
        return [Span("‹ ", "accent", lower), value, Span(" ›", "accent", higher)]


def next_step(steps: Sequence[float], value: float, direction: int) -> float | None:
    """The nearest of the rising `steps` above the value, or below it."""
    return next((step for step in steps[::direction] if (step - value) * direction > 0), None)
