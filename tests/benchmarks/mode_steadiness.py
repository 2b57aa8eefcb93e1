"""Modes of simulated lives through each phone, and how often a commute that never changes gets an unusual mode."""

import sys

import polars as pl

from mobsim.settings import Settings
from mobsim.simulate import PRESETS, parse_scenario
from mobsim.simulate.source import batches_of
from mobsim.training.modes_score import legs_found

COARSE = {"car": "motorised", "bus": "motorised", "tram": "motorised", "train": "motorised"}


def rides_of(values, settings):
    """Each true ride of over a kilometre, with the mode found for its middle, and the legs found per true leg."""
    simulations = [batch.simulate() for batch in batches_of(parse_scenario({"seed": 71, **values}))]
    true = pl.concat(simulation.truth["triplegs"] for simulation in simulations)
    found = pl.concat(legs_found(simulation.fixes, settings) for simulation in simulations)
    rides = true.filter(pl.col("mode") != "walk", pl.col("distance_m") > 1000).select(
        "user_id",
        "mode",
        metres=pl.col("distance_m").round(),
        at=pl.col("started_at") + (pl.col("finished_at") - pl.col("started_at")) / 2,
    )
    named = found.select("user_id", "finished_at", "mode_probability", at="started_at", found="mode")
    rides = rides.join_asof(named, on="at", by="user_id", check_sortedness=False)
    rides = rides.with_columns(found=pl.when(pl.col("at") <= pl.col("finished_at")).then("found").otherwise(None))
    is_right = pl.col("found").eq_missing(pl.col("mode")) | pl.col("found").eq_missing(pl.col("mode").replace(COARSE))
    return rides.with_columns(is_right=is_right), found.height / true.height


def show_phone(logger, settings):
    rides, legs = rides_of({"weeks": 4, "logger": logger, "populations": [{"count": 21}]}, settings)
    same_ride = ("user_id", "mode", "metres")
    repeated = rides.filter(pl.len().over(same_ride) >= 10).drop_nulls("found")
    unusual = repeated.select((pl.col("found") != pl.col("found").mode().first().over(same_ride)).mean()).item()
    coarse, sure = (rides["found"] == "motorised").mean(), rides["mode_probability"].mean()
    misses = rides.filter(~pl.col("is_right")).group_by("mode", "found").len().sort("len", descending=True).head(3)
    commonest = ", ".join(f"{true} as {found} {count / rides.height:.1%}" for true, found, count in misses.rows())
    print(f"{logger:20}{rides['is_right'].mean():6.3f}{sure:6.2f}{coarse:10.0%}{unusual:8.1%}{legs:6.2f}  {commonest}")


def first_week_after_switch(new_mode, settings):
    """The share of drivers' rides by their new mode that are named so, in the week in which they switch."""
    people = [{"name": f"driver{number}", "profile": "car_commuter"} for number in range(12)]
    switch = {"kind": "mode_shift", "week": 4, "from": "car", "to": new_mode, "share": 1.0}
    changes = [{"person": person["name"], **switch} for person in people]
    rides, _ = rides_of({"weeks": 4, "people": people, "changes": changes}, settings)
    is_new = pl.col("at") > pl.col("at").max() - pl.duration(days=7), pl.col("mode") == new_mode
    return rides.filter(*is_new)["is_right"].mean()


if __name__ == "__main__":
    print("logger               right  sure motorised unusual  legs  commonest misses")
    for logger in sys.argv[1:] or PRESETS:
        show_phone(logger, Settings())
    if not sys.argv[1:]:
        for mode in ("bike", "bus", "train"):
            print(f"From car to {mode}, right in the first week: {first_week_after_switch(mode, Settings()):.3f}")
