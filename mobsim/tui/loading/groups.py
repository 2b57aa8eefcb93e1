"""A study's groups, and what its intervention has done by each week."""

from collections.abc import Iterator, Sequence

import polars as pl

from mobsim.charts.effects import EffectRow, effect_row, group_title
from mobsim.charts.features import HEADLINE_FEATURES
from mobsim.evaluation.effects import estimate_effects
from mobsim.model.frames.routines import week_index
from mobsim.tui.scene import Groups, Replay


def groups_in(people: pl.DataFrame) -> Groups:
    """From a table of `user_id, group, starts_on`. Week 0 of a start is its first whole week, as in the estimates."""
    treated = set(people.drop_nulls("starts_on")["group"])
    titles = {name: group_title(group, group not in treated) for name, group, _ in people.iter_rows()}
    starts = {name: week_index(day) + (day.weekday() > 0) for name, _, day in people.iter_rows() if day}
    return Groups(titles, starts)


def effects_so_far(replay: Replay, people: pl.DataFrame) -> Iterator[tuple[str, Sequence[tuple[str, EffectRow]]]]:
    """For each week's label, each group's effects as they could be estimated at the end of that week."""
    frames = [frame for person in replay.people.values() for frame in person.frames if frame.week.accepted]
    columns = {
        name: pl.Series([each.week.features.get(name) for each in frames], dtype=pl.Float64)
        for name in HEADLINE_FEATURES
    }
    keys = {"user_id": [each.user_id for each in frames], "week": [each.week.label for each in frames]}
    wide = pl.DataFrame(keys, schema=dict.fromkeys(keys, pl.String)).with_columns(**columns)
    features = wide.unpivot(index=list(keys), variable_name="feature").drop_nulls()
    for label in sorted({frame.week.label for person in replay.people.values() for frame in person.frames}):
        rows = estimate_effects(features, people, until=label).iter_rows(named=True)
        moving = sorted(
            (row for row in rows if row["estimate"] or row["low"]),
            key=lambda row: HEADLINE_FEATURES.index(row["feature"]),
        )
        yield label, [(row["group"], effect_row(row)) for row in moving]
