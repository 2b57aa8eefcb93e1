"""What a study's intervention has done so far."""

from collections.abc import Sequence

from mobsim.charts.effects import EffectRow
from mobsim.model.weeks import week_label
from mobsim.tui.drawing.canvas import Canvas, Span
from mobsim.tui.panels.lists import Cell, Column, TablePanel
from mobsim.tui.scene import Scene


class Effects(TablePanel[tuple[str, EffectRow]]):
    """Each group's change per person and week since the start, from the weeks up to this one: what `mobsim effect`
    would have said at the time. It is against the controls in the same calendar weeks. Without controls it is before
    against after, which cannot tell the intervention from the season. A bold change has a 95% interval that leaves
    out zero. That happens by chance for one feature in twenty, and more often if you look every week.
    """

    heading = "Effect so far"
    shows_progress = True
    columns = (
        Column("feature"),
        Column("group"),
        Column("per week", is_number=True),
        Column("95% interval", is_number=True),
        Column("change", is_number=True, is_optional=True),
        Column("people", is_number=True, is_optional=True),
    )

    def can_draw(self, scene: Scene) -> bool:
        return scene.outline is not None

    def title(self, scene: Scene) -> str:
        groups = scene.groups
        has_controls = groups is None or len(groups.starts) < len(groups.titles)
        against = "against the controls" if has_controls else "before against after"
        return f"Effect up to {_week_of(scene)}, {against}"

    def items(self, scene: Scene) -> Sequence[tuple[str, EffectRow]]:
        return scene.replay.effects.get(_week_of(scene), ())

    def is_chosen(self, item: tuple[str, EffectRow], scene: Scene) -> bool:
        return self.screen.focused is self

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        if not scene.replay.effects:
            canvas.notice("The effect is estimated once everyone has loaded.")
        elif not self.shown:
            canvas.notice("Nothing can be estimated yet: it takes accepted weeks before and since a start.")

    def cells(self, item: tuple[str, EffectRow], scene: Scene) -> Sequence[Cell]:
        group, row = item
        ink = "warn bold" if row.stands_out else ""
        spans = Span(row.title), Span(group), Span(row.change, ink), Span(row.interval, "dim"), Span(row.percent, ink)
        return [[span] for span in (*spans, Span(f"{row.people:,}", "dim"))]


def _week_of(scene: Scene) -> str:
    """The effect stays as it is while the cursor passes someone who has left the study."""
    return week_label(scene.held_monday or scene.monday)
