"""Asking for a line of text."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Input, Static

from mobsim.support.errors import InputError
from mobsim.tui.dialogs.base import Dialog, plain


class Prompt(Dialog):
    """If `accept` raises `InputError`, the dialog stays open and says why."""

    def __init__(
        self,
        title: str,
        hint: str,
        accept: Callable[[str], object],
        value: str = "",
        on_edit: Callable[[str], object] | None = None,
    ) -> None:
        super().__init__()
        self._heading, self._accept, self._on_edit = title, accept, on_edit
        self._input, self._hint = Input(value, compact=True), Static(plain(hint, "$text-muted"))

    def compose(self) -> ComposeResult:
        with Vertical(classes="box") as box:
            box.border_title, box.border_subtitle = plain(self._heading), "enter accepts · esc closes"
            yield self._input
            yield self._hint

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._on_edit:
            self._on_edit(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            self._accept(event.value.strip())
        except InputError as error:
            self._hint.update(plain(f"✗ {error}", "$text-error"))
        else:
            self.action_close()
