"""The checks of a scenario's `[[expect.effects]]`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import polars as pl

from mobsim.evaluation.effects import check_feature, estimate_effects, treated_groups
from mobsim.evaluation.observe import Observed
from mobsim.model.tables import RESULTS
from mobsim.simulate import Scenario, people_table
from mobsim.simulate.expectations import Expectations
from mobsim.support.errors import InputError, suggest


class EffectCheck(NamedTuple):
    key: str  # such as `min_effect.co2_kg`
    group: str
    limit: float
    estimates: list[float | None]  # one for each seed, or their mean if pooled


def check_expected_effects(scenario: Scenario, expect: Expectations, origin: str) -> None:
    """Refuse a range that could never be measured."""
    groups = treated_groups(people_table(scenario)) if expect.effects else []
    for one in expect.effects:
        check_feature(one.feature, f"{origin}: expect.effects")
        if not groups:
            raise InputError(f"{origin}: expect.effects needs a change with `intervention = true`. Add one.")
        if one.group is not None and one.group not in groups:
            raise InputError(
                f"{origin}: expect.effects: {one.group!r} has no intervention. {suggest(one.group, groups)}"
            )


def effect_checks(scenario: Scenario, expect: Expectations, everyone: Sequence[Observed]) -> Iterator[EffectCheck]:
    """One for each end of each range, and each group that it is about."""
    if not expect.effects:
        return
    rows: dict[int, list[tuple[str, str, str, float]]] = defaultdict(list)
    for person in everyone:
        rows[person.seed] += [(person.score.user_id, *row) for row in person.features]
    by_seed = []
    for seed, own in rows.items():
        people = people_table(scenario.model_copy(update={"seed": seed}))  # the seed draws the starts
        effects = estimate_effects(pl.DataFrame(own, RESULTS["features"], orient="row"), people)
        by_seed.append({(group, feature): estimate for group, feature, estimate, *_ in effects.iter_rows()})
    for one in expect.effects:
        for group in [one.group] if one.group else treated_groups(people):
            estimates = [found.get((group, one.feature)) for found in by_seed]
            if expect.pooled and None not in estimates:
                estimates = [fmean(found[group, one.feature] for found in by_seed)]
            for end, limit in (("min", one.min), ("max", one.max)):
                if limit is not None:
                    yield EffectCheck(f"{end}_effect.{one.feature}", group, limit, estimates)
