"""The same scenarios with smaller and larger changes."""

from collections.abc import Sequence
from typing import NamedTuple

from mobsim.evaluation.cases import ScenarioCase
from mobsim.simulate import CHANGES, parse_scenario, scenario_values
from mobsim.support.errors import InputError


class SweptSize(NamedTuple):
    """What every change of one kind was set to."""

    kind: str
    key: str
    value: float


def resized_cases(
    cases: Sequence[ScenarioCase], seeds: int, sizes: Sequence[float] = ()
) -> list[tuple[ScenarioCase, SweptSize]]:
    """Each case at each size of each of its kinds of change, from the smallest change up.

    Args:
        cases: The scenarios. A splice into another recording has no size, and stays as it is.
        seeds: A size that does not fit a scenario's people at all of these is left out there, unless it was asked for.
        sizes: Replace the usual steps. They need scenarios with one kind of change.
    """
    sized = {case.name: {one.kind for one in case.scenario.changes if not one.is_splice} for case in cases}
    kinds = [kind for kind in CHANGES if any(kind in own for own in sized.values())]
    if not kinds:
        raise InputError("No scenario has a change whose size could be swept. Add [[changes]].")
    if sizes and len(kinds) > 1:
        raise InputError(f"--sizes needs scenarios with one kind of change, and these have: {', '.join(kinds)}.")
    resized = []
    for kind in kinds:
        for value in dict.fromkeys(sizes or CHANGES[kind].sweep_sizes):
            size = SweptSize(kind, CHANGES[kind].sweep_key, value)
            for case in (case for case in cases if kind in sized[case.name]):
                try:
                    resized.append((_at_size(case, size, seeds), size))
                except InputError:
                    if sizes:
                        raise
    return resized


def _at_size(case: ScenarioCase, size: SweptSize, seeds: int) -> ScenarioCase:
    values = scenario_values(case.scenario)
    values["changes"] = [
        change.with_size(entry, size.value) if change.kind == size.kind and not change.is_splice else entry
        for change, entry in zip(case.scenario.changes, values["changes"], strict=True)
    ]
    origin = f"{case.path} with {size.key} = {size.value:g}"
    first, *_ = [parse_scenario(values | {"seed": one.seed}, origin) for one in case.seeded(seeds)]
    return case._replace(scenario=first)
