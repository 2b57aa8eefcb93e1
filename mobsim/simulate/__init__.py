"""Scenarios: simulated lives with injected changes and gaps, and their truth."""

from mobsim.simulate.loading import json_schema, load_scenario, parse_scenario, scenario_to_toml, scenario_values
from mobsim.simulate.loggers import PRESETS, Logger
from mobsim.simulate.profiles import PROFILES
from mobsim.simulate.samples import sample_travel
from mobsim.simulate.scenario import CHANGES, GAPS, Scenario
from mobsim.simulate.source import Simulation, open_scenario, simulate_person, truth_of
from mobsim.simulate.studies import people_table, resized, true_effects, true_features
from mobsim.simulate.truth import TRUTH

__all__ = [
    "CHANGES",
    "GAPS",
    "PRESETS",
    "PROFILES",
    "TRUTH",
    "Logger",
    "Scenario",
    "Simulation",
    "json_schema",
    "load_scenario",
    "open_scenario",
    "parse_scenario",
    "people_table",
    "resized",
    "sample_travel",
    "scenario_to_toml",
    "scenario_values",
    "simulate_person",
    "true_effects",
    "true_features",
    "truth_of",
]
