"""What `mobsim train modes` prints."""

from collections.abc import Sequence

import polars as pl
from rich.console import Group
from rich.table import Table
from rich.text import Text

from mobsim.training.modes import Recipe, Trained
from mobsim.training.modes_score import scores


def training_summary(trained: Trained, recipe: Recipe) -> Group:
    """What the model was fitted on, and its accuracy on held-out people or days beside the current model's."""
    fitted = f"Fitted on {recipe.trips:,} generated trips (seed {recipe.seed})"
    if not trained.groups:
        return Group(Text(f"{fitted} and no recording. The shipped model learns from MobilityNet as well."))
    noun = trained.split if trained.groups == 1 else {"person": "people", "day": "days"}[trained.split]
    lines = [Text(f"{fitted} and the labelled fixes of {trained.groups} {noun}.")]
    if trained.held_out is None or trained.before is None:
        return Group(*lines)
    lines.append(Text(f"Accuracy on each {trained.split} is that of a model fitted without that {trained.split}."))
    by_group = _table(trained.split.title(), "group", trained.held_out, trained.before)
    by_group.add_section()
    by_group.add_row("All", *_cells(scores(trained.held_out).row(0), scores(trained.before).row(0)))
    return Group(*lines, by_group, _table("True mode", "true", trained.held_out, trained.before))


def _table(title: str, by: str, held_out: pl.DataFrame, before: pl.DataFrame) -> Table:
    table = Table(title)
    for heading in ("Labelled fixes", "In a leg", "Accuracy", "Current model"):
        table.add_column(heading, justify="right")
    for (name, *new), old in zip(scores(held_out, by).rows(), scores(before, by).rows(), strict=True):
        table.add_row(Text(name), *_cells(new, old))
    return table


def _cells(new: Sequence[float | None], old: Sequence[float | None]) -> list[str]:
    fixes, *shares = (*new, old[-1])
    return [f"{fixes:,}", *("-" if share is None else f"{share:.1%}" for share in shares)]
