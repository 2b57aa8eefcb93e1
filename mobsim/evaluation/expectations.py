"""Judging what was observed against a scenario's expectations."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from mobsim.evaluation.cases import ScenarioCase
from mobsim.evaluation.checks import MEASURES, Occurrence, People, wrong_rejections
from mobsim.evaluation.effects.expected import check_expected_effects, effect_checks
from mobsim.evaluation.observe import expected_truths
from mobsim.evaluation.routine_scores import ROUTINE_CHECKS
from mobsim.evaluation.scores import FIRST_SCORED_WEEK, score_person, total
from mobsim.simulate import Scenario
from mobsim.simulate.expectations import Expectations
from mobsim.support.errors import InputError

_ROUNDING = 1e-9
_MOST_VALUES = 4


class CheckResult(NamedTuple):
    key: str
    person: str | None
    expected: Any
    actual: str
    passed: bool
    evidence: list[Occurrence]  # of a failure


def expectations_of(case: ScenarioCase) -> Expectations:
    """Refuses a scenario that expects nothing, or something that could never be measured."""
    scenario, expect = case.scenario, case.scenario.expect
    if expect is None or not (expect.groups or expect.effects):
        raise InputError(f"{case.path}: expects nothing. Add an [expect] table, with max_false_alarms = 0 or the like.")
    check_expected_effects(scenario, expect, str(case.path))
    scores = {
        name: score_person(name, changes, (), scenario.weeks, quiet_weeks)
        for name, (changes, quiet_weeks) in expected_truths(scenario).items()
    }
    recorded = scenario.recorded_names
    for checks in expect.groups:
        if checks.max_alarms is not None and (checks.min_alarms or 0) > checks.max_alarms:
            raise InputError(f"{case.path}: expect.min_alarms is above max_alarms. Swap them.")
        is_all_recorded = recorded.issuperset(scenario.members(checks.person))
        totals = total(scores[name] for name in scenario.members(checks.person))
        for key in checks.limits:
            if key in ("min_recall", "max_delay_weeks", "min_right_kind") and not totals.changes:
                raise InputError(f"{case.path}: expect.{key} needs someone who changes. Add [[changes]], or remove it.")
            if key in (*ROUTINE_CHECKS, "min_stay_f1", "max_distance_bias") and is_all_recorded:
                raise InputError(f"{case.path}: expect.{key} needs a true diary, which a recording lacks. Remove it.")
            if key == "max_false_alarm_rate" and not totals.quiet_weeks:
                raise InputError(
                    f"{case.path}: expect.{key} needs someone who never changes, "
                    f"for {FIRST_SCORED_WEEK} weeks or more. Use max_false_alarms."
                )
    return expect


def judge_checks(scenario: Scenario, expect: Expectations, everyone: People) -> Iterator[CheckResult]:
    """The result of each check of `expect`, from what was observed of everyone at every seed."""
    named = {
        name
        for checks in expect.people
        if checks.rejected_weeks is not None
        for name in scenario.members(checks.person)
    }
    for checks in expect.groups:
        for key, limit in checks.limits.items():
            members = set(scenario.members(checks.person))
            if key == "rejected_weeks" and checks is expect:
                members -= named  # their own list replaces everyone's
            trials = defaultdict(list)
            for person in everyone:
                if person.score.user_id in members:
                    trials[None if expect.pooled and key in MEASURES else person.seed].append(person)
            if trials:
                results = [_check(key, checks.person, limit, people) for people in trials.values()]
                yield _over_seeds(results, expect.min_seed_share)
    for key, group, limit, estimates in effect_checks(scenario, expect, everyone):
        yield _over_seeds(
            [_compare_with_limit(key, group, limit, value, []) for value in estimates], expect.min_seed_share
        )


def _check(key: str, person: str | None, limit: Any, people: People) -> CheckResult:
    if key == "rejected_weeks":
        evidence = list(wrong_rejections(people, limit))
        odd = [one for one in people if one.rejected.keys() != set(limit)]
        return CheckResult(key, person, sorted(set(limit)), str(sorted((odd or people)[0].rejected)), not odd, evidence)
    return _compare_with_limit(key, person, limit, *MEASURES[key](people))


def _compare_with_limit(
    key: str, person: str | None, limit: float, value: float | None, evidence: list[Occurrence]
) -> CheckResult:
    if value is None:
        return CheckResult(key, person, limit, "nothing to measure", False, evidence)
    passed = value >= limit - _ROUNDING if key.startswith("min_") else value <= limit + _ROUNDING
    return CheckResult(key, person, limit, f"{round(value, 4):g}", passed, [] if passed else evidence)


def _over_seeds(results: list[CheckResult], min_share: float) -> CheckResult:
    if len(results) == 1:
        return results[0]
    failed = [result for result in results if not result.passed]
    passed = 1 - len(failed) / len(results) >= min_share - _ROUNDING
    shown = failed or results
    values = list(dict.fromkeys(result.actual for result in shown))
    listed = " or ".join(values[:_MOST_VALUES] + ["others"] * (len(values) > _MOST_VALUES))
    needed = f", where {min_share * 100:g}% must meet it" if failed and min_share < 1 else ""
    return results[0]._replace(
        actual=f"{listed} at {len(shown)} of {len(results)} seeds{needed}",
        passed=passed,
        evidence=[] if passed else [one for result in failed for one in result.evidence],
    )
