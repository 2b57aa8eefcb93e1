"""Travel week by week, and before against after, from the `features` table."""

from typing import NamedTuple

import polars as pl

from mobsim.charts.features import HEADLINE_FEATURES, headline_first
from mobsim.model.features import PARTS

_NOT_MODES = (*PARTS["purpose"], *PARTS["part_of_week"])  # the other parts by which distance is split
_LEAST_SHOWN = 0.001


class BeforeAfter(NamedTuple):
    feature: str
    before: float
    after: float


def weekly_mean(features: pl.DataFrame, name: str) -> dict[str, float]:
    """By week, over the people whose value is known."""
    return dict(features.filter(feature=name).drop_nulls("value").group_by("week").agg(pl.mean("value")).rows())


def modal_split(features: pl.DataFrame) -> dict[str, dict[str, float]]:
    """For each mode that was used, its share of everyone's distance by week. What no mode claims is `unknown`."""
    mode = pl.col("feature").str.strip_prefix("distance_m.")
    used = features.filter(
        pl.col("feature").str.starts_with("distance_m"), ~mode.is_in(_NOT_MODES), pl.col("value") > 0
    )
    sums = used.group_by("week", "feature").agg(pl.sum("value"))
    totals = dict(sums.filter(feature="distance_m").select("week", "value").rows())
    split = {
        name.partition(".")[2]: {week: metres / totals[week] for week, _, metres in sums.filter(feature=name).rows()}
        for name in headline_first(sums["feature"])
        if name not in ("distance_m", "distance_m.unknown")
    }
    rest: dict[str, float] = {week: 1 - sum(shares.get(week, 0) for shares in split.values()) for week in totals}
    return split | ({"unknown": rest} if max(rest.values(), default=0) > _LEAST_SHOWN else {})


def before_after(features: pl.DataFrame, before: pl.Expr, after: pl.Expr) -> list[BeforeAfter]:
    """The mean of each headline feature over two sets of weeks. One that is unknown, or zero in both, is left out."""
    value = pl.col("value")
    means = features.group_by("feature").agg(before=value.filter(before).mean(), after=value.filter(after).mean())
    rows = {row.feature: row for row in map(BeforeAfter._make, means.drop_nulls().rows()) if row.before or row.after}
    return [rows[name] for name in HEADLINE_FEATURES if name in rows]
