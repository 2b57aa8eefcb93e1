"""Help for the focused panel, and every key."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from mobsim.tui.dialogs.base import Dialog, plain


class Topic(NamedTuple):
    title: str
    text: str = ""
    keys: Sequence[tuple[str, str]] = ()  # with what each does


class Help(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark", "close"), Binding("q", "app.quit")]

    def __init__(self, topics: Sequence[Topic]) -> None:
        super().__init__()
        self._topics = topics

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="box") as box:
            box.border_title, box.border_subtitle = "Help", "↑↓ scroll · esc closes"
            yield Static(Content("\n\n").join(map(_content, self._topics)))


def _content(topic: Topic) -> Content:
    lines = [plain(topic.title, "bold $primary"), *([plain(topic.text)] if topic.text else [])]
    cells = [Content.assemble(plain(f"{key:>7} ", "bold"), plain(f"{label:<26}")) for key, label in topic.keys]
    half = (len(cells) + 1) // 2
    return Content("\n").join([*lines, *(Content.assemble(*cells[row::half]) for row in range(half))])
