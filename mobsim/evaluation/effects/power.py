"""How many people and weeks it takes to see a scenario's effect.

A pool of people is simulated and replayed once, and those with a start once more without the intervention. Studies of
each size are then drawn from the pool, and estimated as `mobsim effect` would. By chance the pool's groups differ a
little, and a large study would mistake that for an effect. So every study is centred on the difference between the
two lives of the same people, which has no such error.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel

from mobsim.evaluation.effects import check_feature, chosen_feature, treated_groups
from mobsim.evaluation.effects.imputation import Contrast
from mobsim.evaluation.effects.panel import Panel, panels_of
from mobsim.model.sources import Batch
from mobsim.settings import Settings
from mobsim.simulate import Scenario, people_table, resized
from mobsim.study import Study, study_of
from mobsim.study.parallel import Workers
from mobsim.study.run import run_study
from mobsim.support.errors import InputError

DRAWS = 400
_SMALLEST_POOL = 200
_SIZES = (10, 20, 40, 80, 160, 320, 640)


class PowerPoint(BaseModel):
    people: int  # in all groups together, controls too
    power: float
    low: float  # at the weak and the strong end of the effect's interval
    high: float


class PowerCurve(BaseModel):
    group: str
    weeks: int  # of the whole study
    effect: float  # as these phones measure it, in the feature's unit
    effect_low: float
    effect_high: float
    points: list[PowerPoint]
    people_needed: int | None  # None if the largest size is too small
    needed_low: int | None
    needed_high: int | None


class PowerReport(BaseModel):
    title: str
    feature: str
    target: float
    planned_people: int
    planned_weeks: int
    has_controls: bool
    pool: int
    draws: int
    accepted_share: float  # of the pool's person-weeks, with those after a drop-out
    curves: list[PowerCurve]


class _SomeBatches(NamedTuple):
    batches: Sequence[Batch]
    estimated_fixes: int
    notes: Sequence[str] = ()


class Pool(NamedTuple):
    """The engine's features of the simulated people."""

    features: pl.DataFrame
    without_intervention: pl.DataFrame


class PowerPlan:
    """Checks what is asked before anything is simulated.

    Args:
        scenario: The study as planned.
        settings: The engine's.
        feature: The one whose effect is to be seen; CO2 by default.
        sizes: Numbers of people to try, shared among the groups as in the scenario.
        lengths: Numbers of weeks to try; by default the scenario's and two shorter ones.
        pool: How many people to simulate.
    """

    def __init__(
        self,
        scenario: Scenario,
        settings: Settings,
        feature: str | None,
        sizes: Sequence[int],
        lengths: Sequence[int],
        pool: int | None,
    ) -> None:
        if not scenario.is_study:
            raise InputError("The scenario has no intervention. Add `intervention = true` to one of its [[changes]].")
        check_feature(feature)
        self._scenario, self._feature = scenario, feature
        starts = people_table(scenario)["starts_on"].drop_nulls().sort()
        before = (starts[0] - scenario.calendar.monday).days // 7
        if lengths and min(lengths) <= before:
            raise InputError(f"--weeks {min(lengths)}: nobody has started by then. Give more than {before}.")
        shorter = (before + math.ceil((scenario.weeks - before) / parts) for parts in (4, 2, 1))
        self.sizes, self.lengths = sorted({*(sizes or _SIZES), len(scenario.names)}), sorted(set(lengths or shorter))
        count = (pool or max(_SMALLEST_POOL, len(scenario.names))) if scenario.populations else None
        self._pool = resized(scenario, count, max(scenario.weeks, *self.lengths))
        self.people = people_table(self._pool)
        offered = set(self.people.drop_nulls("starts_on")["user_id"])
        twins = study_of(self._pool.without_intervention(), settings)
        batches = [batch for batch in twins.source.batches if offered.intersection(batch.user_ids)]
        source = _SomeBatches(batches, twins.source.estimated_fixes * len(batches) // len(twins.source.batches))
        self._studies: list[Study] = [study_of(self._pool, settings), replace(twins, source=source)]
        self.lives = sum(len(study.user_ids) for study in self._studies)

    def replay(self, jobs: Workers, on_people: Callable[[int], None] | None = None) -> Pool:
        return Pool(*(run_study(study, jobs, on_people).tables["features"] for study in self._studies))

    def report(self, pool: Pool, target: float, on_size: Callable[[int], None] = lambda _: None) -> PowerReport:
        """`on_size` hears of each pair of a size and a length that is done."""
        feature, scenario = chosen_feature(self._feature, pool.features), self._scenario
        curves = []
        for weeks in self.lengths:
            so_far = Pool(*(table.filter(pl.col("week") <= self._pool.calendar.label(weeks)) for table in pool))
            random = np.random.default_rng(scenario.seed)
            for group, effect, points in power_points(so_far, self.people, feature, self.sizes, random, on_size):
                curves.append(_curve(group, weeks, effect, points, target))
        if not curves:
            raise InputError(
                f"With these phones, too few people have {feature} both before and since their start. "
                "Try another --feature, a larger --pool or a later start."
            )
        accepted = pool.features.select("user_id", "week").n_unique()
        return PowerReport(
            title=scenario.title,
            feature=feature,
            target=target,
            planned_people=len(scenario.names),
            planned_weeks=scenario.weeks,
            has_controls=self.people["starts_on"].has_nulls(),
            pool=self.people.height,
            draws=DRAWS,
            accepted_share=accepted / (self.people.height * self._pool.weeks),
            curves=curves,
        )


def power_points(
    pool: Pool,
    people: pl.DataFrame,
    feature: str,
    sizes: Sequence[int],
    random: np.random.Generator,
    on_size: Callable[[int], None] = lambda _: None,
) -> Iterator[tuple[str, Contrast, list[PowerPoint]]]:
    """For each group whose effect can be estimated: that effect, and the power at each size."""
    is_control = people["starts_on"].is_null().to_numpy()
    controls = np.flatnonzero(is_control)
    paired = pool.features.join(pool.without_intervention, on=["user_id", "week", "feature"])
    (differences,) = panels_of(paired.with_columns(pl.col("value") - pl.col("value_right")), people, [feature])
    (panel,) = panels_of(pool.features, people, [feature])
    groups = []
    for group in treated_groups(people):
        rows = np.flatnonzero((people["group"] == group).to_numpy() & ~is_control)
        effect = differences.treated(rows, differences.controls(controls[:0])).overall()
        pooled = panel.treated(rows, panel.controls(controls)).overall()
        if effect and pooled and np.isfinite(effect.low[0]):
            groups.append((group, rows, effect, pooled.estimate[0], list[PowerPoint]()))
    for size in sizes:
        for _, rows, effect, centre, points in groups:
            errors = _drawn_intervals(panel, rows, controls, size / people.height, random) - centre
            # The end of each interval that is nearer to zero, with the effect taken to be positive.
            sign = math.copysign(1, effect.estimate[0])
            nearer = (sign * errors).min(axis=1)
            powers = [
                float(np.mean(nearer + sign * true[0] > 0)) for true in (effect.estimate, effect.low, effect.high)
            ]
            points.append(PowerPoint(people=size, power=powers[0], low=min(powers), high=max(powers)))
        on_size(1)
    return ((group, effect, points) for group, _, effect, _, points in groups)


def _drawn_intervals(
    panel: Panel, treated: NDArray[np.intp], controls: NDArray[np.intp], scale: float, random: np.random.Generator
) -> NDArray[np.float64]:
    """Low and high of each of `DRAWS` studies, NaN where there is no interval."""

    def drawn(rows: NDArray[np.intp]) -> NDArray[np.intp]:
        return random.choice(rows, max(1, round(scale * len(rows)))) if len(rows) else rows

    results = (panel.treated(drawn(treated), panel.controls(drawn(controls))).overall() for _ in range(DRAWS))
    return np.array([(result.low[0], result.high[0]) if result else (np.nan, np.nan) for result in results])


def _curve(group: str, weeks: int, effect: Contrast, points: list[PowerPoint], target: float) -> PowerCurve:
    def needed(name: str) -> int | None:
        """Where the curve first reaches the target, between two sizes on a logarithmic scale."""
        curve = [(point.people, getattr(point, name)) for point in points]
        if curve[0][1] >= target:
            return curve[0][0]
        for (fewer, lower), (more, higher) in pairwise(curve):
            if higher >= target:
                return min(more, math.ceil(fewer * float((more / fewer) ** ((target - lower) / (higher - lower)))))
        return None

    return PowerCurve(
        group=group,
        weeks=weeks,
        effect=effect.estimate[0],
        effect_low=effect.low[0],
        effect_high=effect.high[0],
        points=points,
        people_needed=needed("power"),
        needed_low=needed("high"),
        needed_high=needed("low"),
    )
