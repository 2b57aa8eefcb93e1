"""Layouts: which panels a view has, and how they share its room. Textual's containers do the placing."""

from typing import NamedTuple, TypeAlias

from textual.app import ComposeResult
from textual.containers import Container, Horizontal, Vertical
from textual.widget import Widget

from mobsim.tui.panels.base import Panel

Node: TypeAlias = "type[Panel] | Division"
Part: TypeAlias = "tuple[Node, int | float]"  # an int is that many cells, and a float a share of what is left


class Division(NamedTuple):
    is_across: bool
    parts: tuple[Part, ...]


def across(*parts: Part) -> Division:
    return Division(True, parts)


def down(*parts: Part) -> Division:
    return Division(False, parts)


def panels_in(node: Node) -> list[type[Panel]]:
    return [panel for part, _ in node.parts for panel in panels_in(part)] if isinstance(node, Division) else [node]


class Layout(Container):
    """The widgets of a layout. One panel can fill it, and then the others are hidden."""

    def __init__(self, node: Node, id: str | None = None) -> None:
        super().__init__(id=id)
        self._node, self._filler = node, ""
        self._parts: list[tuple[Widget, Node, str, str]] = []  # each with the dimension that it shares, and its size

    @property
    def panels(self) -> list[Panel]:
        """Those that are shown; none until all of them are mounted."""
        panels = [part for part, *_ in self._parts if isinstance(part, Panel)]
        return [panel for panel in panels if panel.display] if all(panel.is_attached for panel in panels) else []

    def compose(self) -> ComposeResult:
        self._parts = []
        root = self._build(self._node, "height", 1.0)
        self._share_room()
        yield root

    def show_panels(self, node: Node, filler: str = "") -> None:
        """`filler` is the class name of the panel that takes all the room, if one does."""
        before, self._node, self._filler = (self._node, self._filler), node, filler
        if node != before[0]:
            self.refresh(recompose=True)
        elif filler != before[1]:
            self._share_room()

    def _build(self, node: Node, dimension: str, size: int | float) -> Widget:
        if isinstance(node, Division):
            container, inner = (Horizontal, "width") if node.is_across else (Vertical, "height")
            widget: Widget = container(*(self._build(part, inner, share) for part, share in node.parts))
        else:
            widget = node()
        self._parts.append((widget, node, dimension, str(size) if isinstance(size, int) else f"{100 * size:.0f}fr"))
        return widget

    def _share_room(self) -> None:
        is_filled = any(panel.__name__ == self._filler for panel in panels_in(self._node))
        for widget, node, dimension, size in self._parts:
            widget.display = not is_filled or any(panel.__name__ == self._filler for panel in panels_in(node))
            setattr(widget.styles, dimension, "1fr" if is_filled else size)
