"""The tables `effects` and `effects_by_week`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from mobsim.evaluation.effects.grids import Treated, grids_of
from mobsim.evaluation.effects.imputation import Contrast
from mobsim.model.studies import EFFECTS


def estimate_effects(
    features: pl.DataFrame, people: pl.DataFrame, names: Sequence[str] | None = None, until: str | None = None
) -> pl.DataFrame:
    """The `effects` table: a row for each group with a start and each feature that can be estimated.

    Args:
        features: The `features` table.
        people: `user_id, group, starts_on`. People with no start are the controls.
        names: The features to estimate; all by default.
        until: The last week to use, such as `2024-W07`, for the effect so far.
    """
    if until is not None:
        features = features.filter(pl.col("week") <= until)
    rows = []
    for group, own_names, treated in _comparisons(features, people, names):
        if result := treated.overall():
            placebo = treated.placebo()
            rows += [
                (group, name, *_cells(result, i), result.counterfactual[i], *_cells(placebo, i)[:3])
                for i, name in enumerate(own_names)
            ]
    return _table("effects", rows, people)


def effects_by_week(features: pl.DataFrame, people: pl.DataFrame) -> pl.DataFrame:
    """The effect in each week since the start, counted from 0. In the weeks before, there should be none."""
    rows = [
        (group, name, week, *_cells(result, i))
        for group, own_names, treated in _comparisons(features, people, None)
        for week, result in treated.by_week()
        for i, name in enumerate(own_names)
    ]
    return _table("effects_by_week", rows, people)


def treated_groups(people: pl.DataFrame) -> list[str]:
    return people.filter(pl.col("starts_on").is_not_null())["group"].unique(maintain_order=True).to_list()


def _comparisons(
    features: pl.DataFrame, people: pl.DataFrame, names: Sequence[str] | None
) -> Iterator[tuple[str, list[str], Treated]]:
    names = features["feature"].unique().to_list() if names is None else names
    is_control, groups = people["starts_on"].is_null().to_numpy(), people["group"].to_numpy()
    for grid in grids_of(features, people, sorted(names)):
        controls = grid.controls(np.flatnonzero(is_control))
        for group in treated_groups(people):
            yield group, grid.names, grid.treated(np.flatnonzero((groups == group) & ~is_control), controls)


def _cells(result: Contrast | None, feature: int) -> tuple[Any, ...]:
    if result is None:
        return (None,) * 5
    return result.estimate[feature], result.low[feature], result.high[feature], result.people, result.person_weeks


def _table(name: str, rows: list[tuple[Any, ...]], people: pl.DataFrame) -> pl.DataFrame:
    table = pl.DataFrame(rows, EFFECTS[name], orient="row").fill_nan(None)
    return table.sort(pl.col("group").cast(pl.Enum(treated_groups(people))), "feature", maintain_order=True)
