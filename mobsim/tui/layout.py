"""Layouts: which panels a view has, and how they share its room. Textual's containers do the placing."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from textual.app import ComposeResult
from textual.containers import Container, Horizontal, Vertical
from textual.widget import Widget

from mobsim.tui.panels.base import Panel

Node: TypeAlias = "type[Panel] | Division"
Part: TypeAlias = (
    "tuple[Node, int | float]"  # an int is that many cells (0 hides it), and a float a share of what is left
)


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
        self._widgets: list[Widget] = []  # in the order of `_parts`

    @property
    def panels(self) -> list[Panel]:
        """Those that are shown; none until all of them are mounted."""
        panels = [widget for widget in self._widgets if isinstance(widget, Panel)]
        return [panel for panel in panels if panel.display] if all(panel.is_attached for panel in panels) else []

    def compose(self) -> ComposeResult:
        self._widgets = []
        root = self._build(self._node)
        self._share_room()
        yield root

    def show_panels(self, node: Node, filler: str = "") -> None:
        """`filler` is the class name of the panel that takes all the room, if one does."""
        before, self._node, self._filler = (self._node, self._filler), node, filler
        if not _has_same_panels(node, before[0]):
            self._widgets = []
            self.refresh(recompose=True)
        elif (node, filler) != before:
            self._share_room()

    def _build(self, node: Node) -> Widget:
        if isinstance(node, Division):
            widget: Widget = (Horizontal if node.is_across else Vertical)(
                *(self._build(part) for part, _ in node.parts)
            )
        else:
            widget = node()
        self._widgets.append(widget)
        return widget

    def _share_room(self) -> None:
        def has_filler(node: Node) -> bool:
            return any(panel.__name__ == self._filler for panel in panels_in(node))

        is_filled = has_filler(self._node)
        for widget, (node, dimension, size) in zip(self._widgets, _parts(self._node), strict=False):
            widget.display = has_filler(node) if is_filled else size > 0
            share = str(size) if isinstance(size, int) else f"{100 * size:.0f}fr"
            setattr(widget.styles, dimension, "1fr" if is_filled else share)


def _parts(node: Node, dimension: str = "height", size: float = 1.0) -> Iterator[tuple[Node, str, float]]:
    """Each node after those inside it, with the dimension that it shares with its neighbours, and its size in that."""
    if isinstance(node, Division):
        for part, share in node.parts:
            yield from _parts(part, "width" if node.is_across else "height", size and share)
    yield node, dimension, size


def _has_same_panels(node: Node, other: Node) -> bool:
    """Whether they differ in sizes at most."""
    if not (isinstance(node, Division) and isinstance(other, Division)):
        return node is other
    is_alike = node.is_across == other.is_across and len(node.parts) == len(other.parts)
    return is_alike and all(_has_same_panels(a, b) for (a, _), (b, _) in zip(node.parts, other.parts, strict=True))
