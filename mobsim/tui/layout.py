"""Dividing the screen between panels."""

from dataclasses import dataclass
from typing import TypeAlias

from textual.geometry import Region

from mobsim.tui.panels.base import Bar

Node: TypeAlias = "type[Bar] | Split"
Part: TypeAlias = "tuple[Node, int | float]"  # an int is that many cells, and a float a share of what is left


@dataclass(frozen=True)
class Split:
    is_across: bool
    parts: tuple[Part, ...]


def across(*parts: Part) -> Split:
    return Split(True, parts)


def down(*parts: Part) -> Split:
    return Split(False, parts)


def arrange(node: Node, region: Region) -> dict[type[Bar], Region]:
    """Where each panel goes. One that gets no room is left out."""
    if not isinstance(node, Split):
        return {node: region} if region.width > 0 and region.height > 0 else {}
    room = region.width if node.is_across else region.height
    spare = max(0, room - sum(size for _, size in node.parts if isinstance(size, int)))
    shares = sum(size for _, size in node.parts if isinstance(size, float))
    places: dict[type[Bar], Region] = {}
    edge = 0.0
    for part, size in node.parts:
        start, edge = round(edge), min(room, edge + (size if isinstance(size, int) else spare * size / shares))
        length = round(edge) - start
        if node.is_across:
            places |= arrange(part, Region(region.x + start, region.y, length, region.height))
        else:
            places |= arrange(part, Region(region.x, region.y + start, region.width, length))
    return places


def panels_in(node: Node) -> list[type[Bar]]:
    return [panel for part, _ in node.parts for panel in panels_in(part)] if isinstance(node, Split) else [node]
