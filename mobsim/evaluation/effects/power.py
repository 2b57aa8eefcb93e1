"""How many people and weeks it takes to see a scenario's effect.

A pool of people is simulated and replayed once. Those with a start live twice: taking up the intervention, and not.
Studies of each size are drawn from the pool, each person with one of their lives, and estimated as `mobsim effect`
would. By chance the pool's groups differ a little, and a large study would mistake that for an effect. So the studies
are centred on the difference between the two lives of the same people, which has no such error.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel

from mobsim.evaluation.effects import check_feature, chosen_feature, treated_groups
from mobsim.evaluation.effects.grids import grids_of
from mobsim.evaluation.effects.imputation import Contrast
from mobsim.settings import Settings
from mobsim.simulate import Scenario, open_scenario, people_table, resized
from mobsim.study import study_of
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


class Pool(NamedTuple):
    """The engine's features of the simulated people."""

    features: pl.DataFrame
    without_intervention: pl.DataFrame  # of those with a start
    uptake: float  # the share of those who lead the life in `features`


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
        pool_scenario = resized(scenario, count, max(scenario.weeks, *self.lengths))
        # Uptake is drawn with each study, so that everyone in the pool shows what the intervention does.
        self._uptake = max(change.uptake for change in scenario.changes if change.intervention)
        changes = tuple(
            change.model_copy(update={"uptake": change.uptake / (self._uptake or 1)}) if change.intervention else change
            for change in pool_scenario.changes
        )
        self._pool = pool_scenario.model_copy(update={"changes": changes})
        self.people = people_table(self._pool)
        study, offered = study_of(self._pool, settings), self.people.drop_nulls("starts_on")["user_id"].to_list()
        self._studies = study, replace(study, source=open_scenario(self._pool.without_intervention(), offered))
        self.lives = self.people.height + len(offered)

    def replay(self, jobs: Workers, on_people: Callable[[int], None] | None = None) -> Pool:
        features, without = (run_study(study, jobs, on_people).tables["features"] for study in self._studies)
        return Pool(features, without, self._uptake)

    def report(self, pool: Pool, target: float, on_size: Callable[[int], None] = lambda _: None) -> PowerReport:
        """`on_size` hears of each pair of a size and a length that is done."""
        feature, scenario = chosen_feature(self._feature, pool.features), self._scenario
        curves = []
        for weeks in self.lengths:
            is_so_far = pl.col("week") <= self._pool.calendar.label(weeks)
            so_far = Pool(pool.features.filter(is_so_far), pool.without_intervention.filter(is_so_far), pool.uptake)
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
    mean_difference = pool.uptake * (pl.col("value") - pl.col("value_right"))
    (differences,) = grids_of(paired.with_columns(value=mean_difference), people, [feature])
    (lives,) = grids_of(_stacked(pool.features, pool.without_intervention), _stacked(people, people), [feature])
    groups = []
    for group in treated_groups(people):
        rows = np.flatnonzero((people["group"] == group).to_numpy() & ~is_control)
        effect = differences.treated(rows, differences.controls(controls[:0])).overall()
        if effect and np.isfinite(effect.low[0]):
            groups.append((group, rows, effect, list[PowerPoint]()))

    def drawn(rows: NDArray[np.intp], size: int) -> NDArray[np.intp]:
        return random.choice(rows, max(1, round(size * len(rows) / people.height))) if len(rows) else rows

    def study(rows: NDArray[np.intp], size: int) -> Contrast | None:
        treated = drawn(rows, size)
        declines = random.random(len(treated)) >= pool.uptake
        return lives.treated(treated + people.height * declines, lives.controls(drawn(controls, size))).overall()

    for size in sizes:
        for _, rows, effect, points in groups:
            points.append(_power(size, effect, [study(rows, size) for _ in range(DRAWS)]))
        on_size(1)
    return ((group, effect, points) for group, _, effect, points in groups)


def _stacked(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    """The second lives as people of their own, after the first."""
    return pl.concat(
        table.with_columns(user_id=f"{life} " + pl.col("user_id")) for life, table in enumerate((first, second))
    )


def _power(size: int, effect: Contrast, studies: Sequence[Contrast | None]) -> PowerPoint:
    """The share of studies whose interval lies on the effect's side of zero. One with no interval shows nothing."""
    sign = math.copysign(1, effect.estimate[0])
    results = [study for study in studies if study]
    centre = fmean(study.estimate[0] for study in results) if results else 0
    nearer_end = np.array([sign * ((study.low if sign > 0 else study.high)[0] - centre) for study in results])
    truths = effect.estimate[0], effect.low[0], effect.high[0]
    powers = [np.count_nonzero(nearer_end + sign * true > 0) / len(studies) for true in truths]
    return PowerPoint(people=size, power=powers[0], low=min(powers), high=max(powers))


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
