"""What an intervention did to a group of people, from the result tables and the people table."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from mobsim.evaluation.effects.estimates import effects_by_week, estimate_effects, treated_groups
from mobsim.evaluation.effects.participation import groups, participants
from mobsim.model.features import WEEKLY_NAMES, definition_of
from mobsim.model.tables import Tables
from mobsim.readers.people import read_people
from mobsim.support.errors import InputError, suggest

if TYPE_CHECKING:
    from mobsim.simulate import Scenario

__all__ = [
    "check_feature",
    "chosen_feature",
    "effect_tables",
    "effects_by_week",
    "estimate_effects",
    "people_of",
    "read_people",
    "required_people",
    "treated_groups",
]

_USUAL_FEATURES = ("co2_kg", "distance_m")


def effect_tables(tables: Tables, people: pl.DataFrame) -> Tables:
    """Every table that `mobsim effect` writes, from those of `run` and the table that `read_people` gives."""
    everyone = participants(tables, people)
    return {
        "effects": estimate_effects(tables["features"], people),
        "effects_by_week": effects_by_week(tables["features"], people),
        "groups": groups(everyone),
        "participants": everyone,
    }


def people_of(
    given: Path | pl.DataFrame | None, user_ids: Collection[str], scenario: "Scenario | None"
) -> pl.DataFrame | None:
    """The people table that was given, else the scenario's own if it has an intervention."""
    if given is not None:
        return read_people(given, user_ids)
    if scenario is None or not scenario.is_study:
        return None
    from mobsim.simulate import people_table

    return people_table(scenario)


def required_people(
    given: Path | pl.DataFrame | None, user_ids: Collection[str], scenario: "Scenario | None"
) -> pl.DataFrame:
    if (people := people_of(given, user_ids, scenario)) is None:
        raise InputError("Nothing says who is in which group. Give --people, a table of user_id, group and starts_on.")
    return people


def check_feature(name: str | None, origin: str = "--feature") -> None:
    """Refuse a name that is no weekly feature, before the engine runs."""
    if name is not None and not ((feature := definition_of(name)) and "week" in feature.per):
        raise InputError(f"{origin}: there is no weekly feature {name!r}. {suggest(name, WEEKLY_NAMES)}")


def chosen_feature(name: str | None, features: pl.DataFrame) -> str:
    """The feature that was named, else CO2, or distance where no mode can be told."""
    known = features.filter(pl.col("value") != 0)["feature"].unique().sort()
    if name is None:
        return next((usual for usual in _USUAL_FEATURES if usual in known), _USUAL_FEATURES[0])
    if name not in features["feature"]:
        raise InputError(f"No week has a feature named {name!r}. {suggest(name, known)}")
    return name
