"""What an intervention did to a group of people, from the result tables and the people table."""

import polars as pl

from mobsim.evaluation.effects.estimates import effects_by_week, estimate_effects, treated_groups
from mobsim.evaluation.effects.participation import groups, participants
from mobsim.model.tables import Tables
from mobsim.readers.people import read_people

__all__ = ["effect_tables", "effects_by_week", "estimate_effects", "read_people", "treated_groups"]


def effect_tables(tables: Tables, people: pl.DataFrame) -> Tables:
    """Every table that `mobsim effect` writes, from those of `run` and the table that `read_people` gives."""
    everyone = participants(tables, people)
    return {
        "effects": estimate_effects(tables["features"], people),
        "effects_by_week": effects_by_week(tables["features"], people),
        "groups": groups(everyone),
        "participants": everyone,
    }
