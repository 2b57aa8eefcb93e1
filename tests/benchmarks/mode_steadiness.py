"""Modes of simulated lives, and how often a commute that never changes is given another mode than its usual one."""

import polars as pl

from mobsim.engine import advance
from mobsim.model.frames.tabulate import tabulate
from mobsim.settings import Settings
from mobsim.simulate import parse_scenario
from mobsim.simulate.source import batches_of

MEMORIES = {"on": Settings(), "off": Settings().updated({"modes": {"memory_strength": 0}})}
LOGGERS = {
    "3 s, 4 m": {"preset": "dense"},
    "10 s, 4 m": {"preset": "standard"},
    "10 s, 15 m": {"preset": "noisy"},
    "60 s, 4 m": {"moving_interval_s": 60},
}


def main_modes(true, found):
    """Each true ride of over a kilometre, with the mode found for its middle."""
    rides = true.filter(pl.col("mode") != "walk", pl.col("distance_m") > 1000).select(
        "user_id",
        "mode",
        metres=pl.col("distance_m").round(),
        at=pl.col("started_at") + (pl.col("finished_at") - pl.col("started_at")) / 2,
    )
    found = found.select("user_id", at="started_at", found="mode")
    return rides.join_asof(found, on="at", by="user_id", check_sortedness=False)


def simulated(values):
    return [batch.simulate() for batch in batches_of(parse_scenario({"seed": 71, **values}))]


def legs_of(simulations, settings):
    true = pl.concat(simulation.truth["triplegs"] for simulation in simulations)
    found = pl.concat(tabulate(advance({}, each.fixes, settings).frames)["triplegs"] for each in simulations)
    return true, found


def measure(simulations, settings):
    true, found = legs_of(simulations, settings)
    rides = main_modes(true, found)
    same_ride = ("user_id", "mode", "metres")
    repeated = rides.filter(pl.len().over(same_ride) >= 10)
    flips = repeated.select((pl.col("found") != pl.col("found").mode().first().over(same_ride)).mean()).item()
    return (rides["mode"] == rides["found"]).mean(), flips, found.height / true.height


def first_week_after_switch(new_mode, settings):
    """The share of drivers' rides by their new mode that are named so, in the week in which they switch."""
    people = [{"name": f"driver{number}", "profile": "car_commuter"} for number in range(20)]
    switch = {"kind": "mode_shift", "week": 5, "from": "car", "to": new_mode, "share": 1.0}
    changes = [{"person": person["name"], **switch} for person in people]
    true, found = legs_of(simulated({"weeks": 5, "people": people, "changes": changes}), settings)
    rides = main_modes(true, found).filter(
        pl.col("at") > pl.col("at").max() - pl.duration(days=7), pl.col("mode") == new_mode
    )
    return (rides["found"] == new_mode).mean()


if __name__ == "__main__":
    print("logger      memory  rides right  unusual mode  legs per true leg")
    for name, logger in LOGGERS.items():
        simulations = simulated({"weeks": 6, "logger": logger, "populations": [{"count": 42}]})
        for memory, settings in MEMORIES.items():
            right, flips, legs = measure(simulations, settings)
            print(f"{name:11} {memory:6} {right:12.3f} {flips:13.3f} {legs:18.2f}")
    print("\nfrom car to  right in the first week, memory on and off")
    for mode in ("bike", "bus", "train"):
        print(f"{mode:12}", *(f"{first_week_after_switch(mode, settings):.3f}" for settings in MEMORIES.values()))
