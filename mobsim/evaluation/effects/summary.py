"""A study's effects for the terminal."""

from collections.abc import Sequence

import polars as pl
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from mobsim.charts import wording
from mobsim.charts.effects import (
    EffectRow,
    by_chance,
    cautions,
    dropped_out,
    effect_row,
    group_rows,
    method,
    rows_by_group,
)
from mobsim.model.tables import Tables

_MOST_NAMES = 10
_MOST_WEEKS = 13  # on each side of the start


def summarise_effects(effects: Tables, unlisted: int, feature: str) -> Group:
    """The summary that `mobsim effect` prints, with `feature` week by week. `unlisted` people are in no group."""
    parts: list[RenderableType] = [Text(method(effects)), Text(), plain_table(*group_rows(effects))]
    parts += map(Text, (*dropped_out(effects, _MOST_NAMES), *cautions(effects, unlisted)))
    for group, rows in rows_by_group(effects).items():
        parts.append(Text(f"\n{group}", "bold"))
        if shown := [row for row in rows if row.is_headline or row.feature == feature]:
            parts.append(plain_table(("Feature", "Change", "", "95% interval", "People", ""), *map(_cells, shown)))
        parts.append(Text(by_chance(rows)))
        weeks = effects["effects_by_week"].filter(group=group, feature=feature)
        if any(row.feature == feature for row in rows):
            parts += [Text(), _by_week(weeks, wording.feature(feature).title)]
    return Group(*parts)


def plain_table(header: Sequence[str], *rows: Sequence[str]) -> Table:
    table = Table(box=None, pad_edge=False)
    for i, heading in enumerate(header):
        table.add_column(Text(heading), justify="right" if i else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def _cells(row: EffectRow) -> tuple[str, ...]:
    marks = ["stands out"] * row.stands_out + ["moved before"] * row.moved_before
    return row.title, row.change, row.percent, row.interval, f"{row.people:,}", ", ".join(marks)


def _by_week(weeks: pl.DataFrame, title: str) -> Table:
    rows = []
    for week in weeks.filter(pl.col("weeks_since_start").abs() <= _MOST_WEEKS).iter_rows(named=True):
        row, number = effect_row(week), week["weeks_since_start"]
        when = f"week {number + 1}" if number >= 0 else f"{-number} before"
        rows.append((when, row.change, row.interval, f"{row.people:,}", "stands out" * row.stands_out))
    return plain_table((f"{title} by week", "Change", "95% interval", "People", ""), *rows)
