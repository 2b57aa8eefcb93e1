"""What the inspector's panels share."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from mobsim.model.frames.spans import Gap, Leg
from mobsim.tui.inspector.moving import step_span
from mobsim.tui.inspector.position import CursorPosition, DiarySpan
from mobsim.tui.looks import mode_look, place_ink
from mobsim.tui.panels.base import Panel


class SteppingPanel(Panel):
    """A panel in which Up and Down go through the day's stays, legs and gaps."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "span(-1)", "Earlier stay or leg", show=False, id="earlier_span"),
        Binding("down", "span(1)", "Later stay or leg", show=False, id="later_span"),
    ]

    def action_span(self, direction: int) -> None:
        if self.player.scene.week_count:
            step_span(self.player, direction)


def ink_of(position: CursorPosition, span: DiarySpan) -> str:
    if isinstance(span, Leg):
        return mode_look(span.mode).ink
    if isinstance(span, Gap):
        return "bad"
    return place_ink(position.place_of(span))
