"""A study's groups, and what its intervention has done by each week."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from mobsim.charts.effects import EffectRow, effect_row, group_title
from mobsim.charts.features import HEADLINE_FEATURES
from mobsim.evaluation.effects import estimate_effects
from mobsim.model.frames.routines import week_index
from mobsim.tui.loading.people import PersonRecord
from mobsim.tui.replay import StudyGroups


def groups_in(people: pl.DataFrame) -> StudyGroups:
    """From a table of `user_id, group, starts_on`. Week 0 of a start is its first whole week, as in the estimates."""
    treated = set(people.drop_nulls("starts_on")["group"])
    titles = {name: group_title(group, group not in treated) for name, group, _ in people.iter_rows()}
    starts = {name: week_index(day) + (day.weekday() > 0) for name, _, day in people.iter_rows() if day}
    return StudyGroups(titles, starts)


def effects_so_far(
    records: Mapping[str, PersonRecord], people: pl.DataFrame
) -> Iterator[tuple[str, Sequence[tuple[str, EffectRow]]]]:
    """For each week's label, each group's effects as they could be estimated at the end of that week."""
    if not (keys := [(user_id, label) for user_id, record in records.items() for label in record.outline.labels]):
        return
    values = pl.DataFrame(np.concatenate([each.features for each in records.values()]), HEADLINE_FEATURES, orient="row")
    wide = pl.DataFrame(keys, ["user_id", "week"], orient="row").hstack(values)
    features = wide.unpivot(index=["user_id", "week"], variable_name="feature").drop_nans()
    for label in wide["week"].unique().sort():
        rows = estimate_effects(features, people, until=label).iter_rows(named=True)
        moving = sorted(
            (row for row in rows if row["estimate"] or row["low"]),
            key=lambda row: HEADLINE_FEATURES.index(row["feature"]),
        )
        yield label, [(row["group"], effect_row(row)) for row in moving]
