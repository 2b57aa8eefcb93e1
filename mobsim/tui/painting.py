"""Short cuts through Textual's painting, with which a full repaint takes well under the 50 ms that a key may."""

from collections.abc import Iterable, Sequence

from rich.segment import Segment
from textual.geometry import Region, Size
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget


class PaintedOnce(Screen[None], inherit_bindings=False):
    """Textual paints after each pass of its layout, and a new view takes three. This paints when it has settled."""

    _is_laying_out = False

    def _refresh_layout(self, size: Size | None = None, scroll: bool = False) -> None:
        self._is_laying_out = True
        super()._refresh_layout(size, scroll)
        self._is_laying_out = False
        self.call_after_refresh(self._compositor_refresh)

    def _compositor_refresh(self) -> None:
        if not self._is_laying_out:
            super()._compositor_refresh()


class Overlay(PaintedOnce, inherit_bindings=False):
    """The screen below shows through as it is. Textual would restyle each of its segments."""

    _backdrop: Sequence[Strip] = ()

    def _set_dirty(self, *regions: Region) -> None:
        self._backdrop = ()
        super()._set_dirty(*regions)

    def render_lines(self, crop: Region) -> list[Strip]:
        if not (below := self.app._background_screens):  # it has just been closed
            return super().render_lines(crop)
        self._backdrop = self._backdrop or [line.discard_meta() for line in below[-1]._compositor.render_strips()]
        return [line.crop(crop.x, crop.right) for line in self._backdrop[crop.y : crop.bottom]]


class _Line(Strip):
    def divide(self, cuts: Iterable[int]) -> Sequence[Strip]:
        """A `Strip` that is left whole keeps itself in a cache, and then only the garbage collector can free it."""
        cuts = list(cuts)
        return [self] if cuts == [self.cell_length] else super().divide(cuts)


def finished_lines(widget: Widget, lines: Iterable[Iterable[Segment]], width: int) -> list[Strip]:
    """For `render_lines`, from segments that need no more style. Textual would look up a dozen rules for each line."""
    strips: list[Strip] = [_Line(line, width) for line in lines]
    for line_filter in widget.get_line_filters():  # that of NO_COLOR
        strips = [strip.apply_filter(line_filter, widget.background_colors[1]) for strip in strips]
    return strips
