"""The weekly features of a study as arrays of people by weeks, and the comparisons that are made on them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mobsim.evaluation.effects.imputation import Contrast, Controls, contrast
from mobsim.model.features import value_of
from mobsim.model.vocabulary import TRAVELS_LIKE
from mobsim.support.compiled import Flags, Floats

_FIRST_MONDAY = date(1970, 1, 5)


def week_count(day: pl.Expr) -> pl.Expr:
    """Weeks since a fixed Monday, with a fraction for any other day."""
    return (day - _FIRST_MONDAY).dt.total_days() / 7


def mondays_of(week: pl.Expr) -> pl.Expr:
    """The first day of a week such as `2024-W07`."""
    return (week + "-1").str.to_date("%G-W%V-%u")


class Treated(NamedTuple):
    """Some people with a start, in features that are known in the same weeks."""

    values: Floats
    before: Flags
    after: Flags
    weeks_since: NDArray[np.int64]  # 0 is the first whole week since the start, and -1 the last before it
    controls: Controls

    def overall(self) -> Contrast | None:
        return contrast(self.values, self.after, self.before, self.controls)

    def placebo(self) -> Contrast | None:
        """The effect of a pretended start half-way through each person's weeks before."""
        later = self.before & (2 * self.before.cumsum(axis=1) > self.before.sum(axis=1, keepdims=True) + 1)
        return contrast(self.values, later, self.before & ~later, self.controls)

    def by_week(self) -> Iterator[tuple[int, Contrast]]:
        """A week before the start is set against the other weeks before."""
        seen = self.before | self.after
        for week in np.unique(self.weeks_since[seen]).tolist():
            target = seen & (self.weeks_since == week)
            if result := contrast(self.values, target, self.before & ~target, self.controls):
                yield week, result


@dataclass(frozen=True)
class FeatureGrid:
    """Features that are known in the same person-weeks."""

    names: list[str]
    values: Floats  # people x weeks x features, 0 where not seen
    seen: Flags  # people x weeks
    weeks: Floats  # each column's `week_count`
    starts: Floats  # each person's, NaN for a control

    def controls(self, rows: NDArray[np.intp]) -> Controls:
        return Controls(self.values[rows], self.seen[rows])

    def treated(self, rows: NDArray[np.intp], controls: Controls) -> Treated:
        """A week that holds a start on another day than its Monday is neither before nor after."""
        starts, seen = self.starts[rows, None], self.seen[rows]
        since, until = self.weeks - np.ceil(starts), self.weeks - np.floor(starts)
        weeks_since = np.where(since >= 0, since, until).astype(np.int64)
        return Treated(self.values[rows], seen & (until < 0), seen & (since >= 0), weeks_since, controls)


def grids_of(features: pl.DataFrame, people: pl.DataFrame, names: Sequence[str]) -> list[FeatureGrid]:
    """Rows follow `people`. Anyone else in `features` is left out."""
    rows = features.select("user_id", "week", "feature", "value").filter(
        pl.col("feature").is_in([*names, *map(_known_with, names)]), pl.col("value").is_finite()
    )
    labels = rows["week"].unique().sort()
    cells = rows.select(
        pl.col("user_id").cast(pl.Enum(people["user_id"]), strict=False).to_physical(),
        pl.col("week").cast(pl.Enum(labels)).to_physical(),
        "feature",
        "value",
    ).drop_nulls()
    by_feature = cells.partition_by("feature", as_dict=True)

    def grid(name: str) -> Floats:
        values = np.full((people.height, len(labels)), np.nan)
        if (own := by_feature.get((name,))) is not None:
            values[own["user_id"].to_numpy(), own["week"].to_numpy()] = own["value"].to_numpy()
        return values

    alike: dict[bytes, dict[str, Floats]] = defaultdict(dict)
    for name in names:
        values = grid(name)
        if (other := _known_with(name)) != name:
            values[np.isnan(values) & ~np.isnan(grid(other))] = 0.0
        alike[np.isnan(values).tobytes()][name] = values
    weeks = labels.to_frame().select(week_count(mondays_of(pl.col("week")))).to_series().to_numpy()
    starts = people.select(week_count(pl.col("starts_on"))).to_series().to_numpy()
    stacks = ((list(grids), np.stack(list(grids.values()), axis=-1)) for grids in alike.values())
    return [FeatureGrid(own, np.nan_to_num(stack), ~np.isnan(stack[..., 0]), weeks, starts) for own, stack in stacks]


def _known_with(name: str) -> str:
    """The feature that is known in the same weeks as this one: itself, but for a mode that only a source brings.

    The distance or time of such a mode, as `ebike`, has no row in a week without it.
    """
    if value_of({}, name) is None:
        return name
    return f"distance_m.{TRAVELS_LIKE.get(name.partition('.')[2], 'car')}"
