import json

import numpy as np
import pytest
from scipy import stats

from mobsim.evaluation.effects.power import Pool, power_points
from tests.studies.tables import features_of, people_of


def test_power_is_that_of_the_t_test_even_if_the_pools_groups_differ():
    random, count = np.random.default_rng(3), 300
    changes = stats.zscore(random.normal(size=(2, count)), axis=1) + np.array([[0.4], [0]])  # 0.4 is chance
    without = {f"p{i}": [0, change] for i, change in enumerate(changes.ravel())}
    lived = {name: [0, change - 0.5 * (i < count)] for i, (name, (_, change)) in enumerate(without.items())}
    people = people_of({name: 1 if i < count else None for i, name in enumerate(lived)})
    pool = Pool(features_of(lived), features_of(without), 1)
    ((_, effect, points),) = power_points(pool, people, "co2_kg", [40, 128], random)
    exact = [stats.nct.sf(stats.t.ppf(0.975, n - 2), n - 2, 0.5 * (n / 4) ** 0.5) for n in (40, 128)]
    assert effect.estimate[0] == pytest.approx(-0.5)
    assert [point.power for point in points] == pytest.approx(exact, abs=0.07)


def test_partial_uptake_both_shrinks_the_effect_and_spreads_it():
    """With no noise, a t-test on ten people sees it if four take it up, and not if three do."""
    without = features_of({f"p{i}": [7, 7] for i in range(20)})
    pool = Pool(features_of({f"p{i}": [7, 8] for i in range(20)}), without, 0.5)
    people = people_of({f"p{i}": 1 for i in range(20)})
    ((_, effect, (point,)),) = power_points(pool, people, "co2_kg", [10], np.random.default_rng(0))
    assert effect.estimate[0] == pytest.approx(0.5)
    assert point.power == pytest.approx(stats.binom.sf(3, 10, 0.5), abs=0.06)


def test_power_runs_the_engine_and_draws_the_curve(cli, planned, tmp_path):
    files = "--json", tmp_path / "power.json", "--html", tmp_path / "power.html"
    code, out, _ = cli("power", planned(), "--pool", 12, "--sizes", "4,40", "--weeks", 4, "--jobs", 1, *files)
    (curve,) = json.loads((tmp_path / "power.json").read_text())["curves"]
    small, as_planned, large = curve["points"]
    assert code == 0 and "100% ┤" in out and "With 8 people over 4 weeks" in out
    assert curve["effect_high"] < 0 and small["power"] < as_planned["power"] < large["power"]
    assert 4 < curve["people_needed"] < 40
    assert "<svg" in (tmp_path / "power.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [(("--weeks", "2"), "nobody has started"), (("--sizes", "1e9"), "whole numbers"), (("--feature", "co2"), "co2_kg")],
)
def test_power_refuses_before_it_simulates(cli, planned, words, message):
    code, _, err = cli("power", planned(), *words)
    assert code == 2 and message in err


def test_power_needs_an_intervention(cli):
    code, _, err = cli("power", "holiday")
    assert code == 2 and "intervention = true" in err


def test_a_scenario_expects_an_effects_range(cli, planned):
    ranges = '[expect]\neffects = [{feature = "co2_kg", max = -5}, {feature = "distance_m.bike", max = 1000}]'
    code, out, _ = cli("test", planned(ranges), "--jobs", 1)
    assert code == 1 and "max_effect.distance_m.bike of nudged: expected at most 1000" in out and "co2_kg" not in out


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('feature = "co2_kg"', "give min, max or both"),
        ('feature = "co2", min = 0', "Did you mean 'co2_kg'"),
        ('feature = "trips", group = "control", min = 0', "'control' has no intervention"),
    ],
)
def test_a_range_that_cannot_be_measured_is_refused(cli, planned, entry, message):
    code, _, err = cli("test", planned(f"[expect]\neffects = [{{{entry}}}]"))
    assert code == 2 and message in err
