"""Choosing from a list that narrows as one types."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Input, OptionList

from mobsim.tui.dialogs.base import Dialog, plain

MOST_ROWS = 100  # more are reached by typing


class Choice(NamedTuple):
    label: str
    detail: str
    take: Callable[[], object] | str  # text is put into the input, as a folder is while one looks for a file


def matching(choices: Sequence[Choice], text: str) -> list[Choice]:
    """Those that hold every word typed, with matches in the label first."""
    words, typed = text.casefold().split(), text.strip().casefold()
    if not words:
        return list(choices)
    found = (each for each in choices if all(word in f"{each.label} {each.detail}".casefold() for word in words))
    return sorted(found, key=lambda each: (each.label.casefold() != typed, typed not in each.label.casefold()))


class Picker(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "list('cursor_up')"),
        Binding("down", "list('cursor_down')"),
        Binding("pageup", "list('page_up')"),
        Binding("pagedown", "list('page_down')"),
    ]
    DEFAULT_CSS = "Picker { align: center top; } Picker > .box { margin-top: 2; }"

    def __init__(self, title: str, placeholder: str, choices: Callable[[str], Sequence[Choice]]) -> None:
        super().__init__()
        self._heading, self._choices_for = title, choices
        self._input, self._list = Input(placeholder=placeholder, compact=True), OptionList(compact=True)
        self._list.can_focus = False
        self._choices: Sequence[Choice] = ()

    def compose(self) -> ComposeResult:
        with Vertical(classes="box") as box:
            box.border_title, box.border_subtitle = plain(self._heading), "↑↓ move · enter chooses · esc closes"
            yield self._input
            yield self._list

    def on_mount(self) -> None:
        self._offer("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._offer(event.value)

    def on_input_submitted(self) -> None:
        if self._list.highlighted is not None:
            self._take(self._choices[self._list.highlighted])

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._take(self._choices[event.option_index])

    async def action_list(self, action: str) -> None:
        await self._list.run_action(action)

    def _offer(self, text: str) -> None:
        self._choices = self._choices_for(text)[:MOST_ROWS]
        width = max((len(choice.label) for choice in self._choices), default=0)
        self._list.set_options(
            Content.assemble(plain(f" {label:<{min(width, 34)}}  "), plain(detail, "dim"))
            for label, detail, _ in self._choices
        )
        self._list.highlighted = 0 if self._choices else None

    def _take(self, choice: Choice) -> None:
        if isinstance(choice.take, str):
            self._input.value, self._input.cursor_position = choice.take, len(choice.take)
        elif self.is_active:
            self.dismiss()
            choice.take()


class Question(Picker):
    """A choice among a few answers. Esc takes none."""

    DEFAULT_CSS = "Question > .box > Input { height: 0; margin: 0; }"

    def __init__(self, title: str, answers: Sequence[Choice]) -> None:
        super().__init__(title, "", lambda text: answers)
