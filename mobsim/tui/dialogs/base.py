"""The look that dialogs share."""

from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import ModalScreen

from mobsim.charts.wording import one_line
from mobsim.tui.painting import Overlay


def plain(text: str, style: str = "") -> Content:
    """Text that no widget reads as markup."""
    return Content.styled("\n".join(map(one_line, text.splitlines())), style)


class Dialog(ModalScreen[None], Overlay):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", "Close")]
    DEFAULT_CSS = """
    Dialog { align: center middle; background: transparent; }
    Dialog > .box {
        width: 84; max-width: 94%; height: auto; max-height: 92%; padding: 0 1;
        background: $surface; border: round $primary; border-title-style: bold; border-subtitle-color: $text-muted;
        scrollbar-size-vertical: 1;
    }
    Dialog .box Input { margin-bottom: 1; padding: 0 1; background: $panel; }
    Dialog .box OptionList { height: auto; max-height: 14; background: $surface; scrollbar-size-vertical: 1; }
    Dialog .box OptionList { text-wrap: nowrap; text-overflow: ellipsis; }
    Dialog .box OptionList > .option-list--option-highlighted {
        text-style: bold; color: $foreground; background: $primary 35%;
    }
    """

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.action_close()
