"""A scenario as a source for the engine, and as fixes with their truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from mobsim.simulate.cast import Character, cast_of
from mobsim.simulate.person import Simulated, fixes_table
from mobsim.simulate.scenario import Scenario
from mobsim.simulate.truth import joined, truth_tables
from mobsim.sources import BATCH_FIXES, Loaded, Source
from mobsim.tables import Tables

_BATCH_PERSON_WEEKS = 250  # with few fixes, living the weeks is the work to share between processes


class Simulation(NamedTuple):
    fixes: pl.DataFrame
    truth: Tables


def _play(character: Character) -> Simulated:
    return Simulated(character)


def _estimated_fixes(character: Character) -> int:
    return round(character.logger.fixes_per_week * character.calendar.weeks)


@dataclass(frozen=True)
class _Batch:
    characters: tuple[Character, ...]

    @property
    def user_ids(self) -> list[str]:
        return [character.name for character in self.characters]

    def load(self) -> Loaded:
        return Loaded(pl.concat([fixes_table(who.name, _play(who).fixes()) for who in self.characters]))


@dataclass(frozen=True)
class _Source:
    batches: Sequence[_Batch]
    estimated_fixes: int
    notes: Sequence[str]


def open_scenario(scenario: Scenario) -> Source:
    """Nothing is generated until a batch is loaded. The first batch is one person, to have something to show."""
    first, *others = cast = cast_of(scenario)
    groups: list[list[Character]] = [[first]]
    room = 0.0
    for character in others:
        share = max(_estimated_fixes(character) / BATCH_FIXES, scenario.weeks / _BATCH_PERSON_WEEKS)
        if share > room:
            groups.append([])
            room = 1.0
        groups[-1].append(character)
        room -= share
    note = f"Simulated {scenario.title or 'a scenario'} with seed {scenario.seed}."
    return _Source([_Batch(tuple(group)) for group in groups], sum(map(_estimated_fixes, cast)), [note])


def simulate_character(character: Character) -> Simulation:
    person = _play(character)
    return Simulation(fixes_table(character.name, person.fixes()), truth_tables(person))


def simulate_person(scenario: Scenario, name: str) -> Simulation:
    return simulate_character(cast_of(scenario, [name])[0])


def truth_of(scenario: Scenario, names: Sequence[str] | None = None) -> Tables:
    """The tables of `truth.TRUTH`, for everyone or for those named. No fix is made."""
    return joined(truth_tables(_play(character)) for character in cast_of(scenario, names))
