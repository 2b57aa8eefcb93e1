"""Coverage, bias and false claims of `mobsim effect`, over simulated studies that go through the whole engine.

Each study is run with its intervention and without. Its true effect comes from the simulator's own diaries.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import polars as pl

from mobsim.evaluation.effects import estimate_effects
from mobsim.evaluation.effects.power import Pool, power_points
from mobsim.settings import Settings
from mobsim.simulate import open_scenario, parse_scenario, people_table, true_effects
from mobsim.simulate.participants import participants_of
from mobsim.study import study_of
from mobsim.study.run import run_study

FEATURES = ("co2_kg", "distance_m.car", "distance_m.bike")
DESIGNS = ("plain", "staggered, season", "and drop-out", "and mixed phones")
PER_GROUP, WEEKS = 10, 7
POOLED_STUDIES = 10


def scenario_of(design: int, seed: int):
    group = {"count": PER_GROUP, "profiles": ["car_commuter"]}
    phones = ["dozes", "silent_indoors", "sleeping", "masts", "reports_on_movement"]
    group |= {"loggers": phones} if design == 3 else {"logger": {"moving_interval_s": 20, "still_interval_s": 600}}
    change = {"person": "offered", "kind": "mode_shift", "from": "car", "to": "bike", "share": 0.9}
    gaps = [{"kind": "withdrawal", "share": 0.25}, {"kind": "phone_off", "weekly_chance": 0.1, "days": 3}]
    values = {
        "seed": seed,
        "start": "2024-03-04",
        "weeks": WEEKS,
        "erratic": [0.5, 2],
        "populations": [group | {"name": "offered"}, group | {"name": "control"}],
        "changes": [change | {"week": [3, 5] if design else 4, "intervention": True, "uptake": 0.6}],
        "gaps": gaps if design >= 2 else [],
    }
    return parse_scenario(values | ({"season": {"outings": 0.8}} if design else {}))


def replayed(scenario, names) -> pl.DataFrame:
    study = replace(study_of(scenario, Settings()), source=open_scenario(scenario, names))
    features = run_study(study, jobs=1).tables["features"]
    return features.filter(pl.col("feature").is_in(FEATURES))


def run_one(design: int, seed: int):
    """The people, their features with the intervention and without, and the true effects."""
    scenario = scenario_of(design, seed)
    truth = true_effects(scenario)
    changed = [who.name for who in participants_of(scenario) if who.onsets]
    lived = replayed(scenario, None)
    without = lived.filter(~pl.col("user_id").is_in(changed))
    if changed:
        without = pl.concat([without, replayed(scenario.without_intervention(), changed)])
    return people_table(scenario), lived, without, truth.groups.select("feature", truth="effect")


def scores(studies) -> pl.DataFrame:
    """The design's truth is the mean over its studies. A study's own is the effect on its own people.

    The paired bias takes off the estimate without the intervention, which leaves what the engine loses of an effect.
    """
    rows = pl.concat(
        estimate_effects(lived, people)
        .join(estimate_effects(without, people), on="feature", suffix="_null")
        .join(truth, on="feature")
        .with_columns(design=pl.lit(DESIGNS[design]))
        for design, (people, lived, without, truth) in studies
    ).with_columns(design_truth=pl.mean("truth").over("design", "feature"))
    error = pl.col("estimate") - pl.col("truth")
    figures = {
        "studies": pl.len(),
        "truth": pl.mean("truth"),
        "covers design's %": 100 * pl.col("design_truth").is_between("low", "high").fill_null(False).mean(),
        "covers own %": 100 * pl.col("truth").is_between("low", "high").fill_null(False).mean(),
        "bias %": 100 * error.mean() / pl.mean("truth"),
        "its error": 100 * error.std() / pl.len().sqrt() / pl.mean("truth").abs(),
        "paired bias %": 100 * (error - pl.col("estimate_null")).mean() / pl.mean("truth"),
        "false claims %": 100 * ((pl.col("low_null") > 0) | (pl.col("high_null") < 0)).mean(),
        "seen %": 100 * ((pl.col("low") > 0) | (pl.col("high") < 0)).mean(),
    }
    both = pl.concat([rows.with_columns(design=pl.lit("all")), rows])
    return both.group_by("design", "feature", maintain_order=True).agg(**figures)


def check_power(studies) -> None:
    """What `mobsim power` makes of a design's first studies as a pool, beside how often the others saw the effect."""
    for design, name in enumerate(DESIGNS):
        own = [study for its_design, study in studies if its_design == design]
        if len(own) <= POOLED_STUDIES:
            continue
        people, lived, without = (
            pl.concat(
                study[part].with_columns(pl.col("user_id") + f"/{i}") for i, study in enumerate(own[:POOLED_STUDIES])
            )
            for part in range(3)
        )
        drawn = power_points(Pool(lived, without, 1), people, "co2_kg", [2 * PER_GROUP], np.random.default_rng(0))
        ((_, _, (point,)),) = drawn
        others = pl.concat(estimate_effects(study[1], study[0], ["co2_kg"]) for study in own[POOLED_STUDIES:])
        seen = (others["high"] < 0).sum()
        print(f"{name}: power {point.power:.0%} ({point.low:.0%} to {point.high:.0%}); seen in {seen} of {len(others)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1000, help="of the first study")
    arguments = parser.parse_args()
    designs = [i % len(DESIGNS) for i in range(arguments.studies)]
    studies = [(design, run_one(design, arguments.seed + i)) for i, design in enumerate(designs)]
    with pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=1, tbl_width_chars=160, tbl_hide_column_data_types=True):
        print(scores(studies))
    check_power(studies)
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
