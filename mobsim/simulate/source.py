"""A scenario as a source for the engine, and as fixes with their truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from mobsim.model.sources import BATCH_FIXES, Loaded, Source
from mobsim.model.tables import Tables
from mobsim.simulate.cast import Character, cast_of
from mobsim.simulate.person import Simulated, fixes_table
from mobsim.simulate.recorded import Recorded
from mobsim.simulate.scenario import Scenario
from mobsim.simulate.truth import joined, truth_tables

_BATCH_PERSON_WEEKS = 250  # with few fixes, living the weeks is the work to share between processes


class Simulation(NamedTuple):
    fixes: pl.DataFrame
    truth: Tables


def _play(character: Character) -> Simulated | Recorded:
    return Recorded(character) if character.recording else Simulated(character)


def _estimated_fixes(character: Character) -> int:
    return round(max(phone.logger.fixes_per_week for phone in character.phones) * character.calendar.weeks)


@dataclass(frozen=True)
class Troupe:
    """The people of one batch."""

    characters: tuple[Character, ...]

    @property
    def user_ids(self) -> list[str]:
        return [character.name for character in self.characters]

    def load(self) -> Loaded:
        return Loaded(pl.concat([fixes_table(who.name, _play(who).fixes()) for who in self.characters]))

    def simulate(self) -> Simulation:
        fixes, truth = [], []
        for who in self.characters:
            person = _play(who)
            fixes.append(fixes_table(who.name, person.fixes()))
            truth.append(truth_tables(person))
        return Simulation(pl.concat(fixes), joined(truth))


@dataclass(frozen=True)
class _Source:
    batches: Sequence[Troupe]
    estimated_fixes: int
    notes: Sequence[str]


def troupes_of(scenario: Scenario) -> list[Troupe]:
    """The first is one person, so that there is soon something to show."""
    first, *others = cast_of(scenario)
    groups, room = [[first]], 0.0
    for character in others:
        share = max(_estimated_fixes(character) / BATCH_FIXES, scenario.weeks / _BATCH_PERSON_WEEKS)
        if share > room:
            groups.append([])
            room = 1.0
        groups[-1].append(character)
        room -= share
    return [Troupe(tuple(group)) for group in groups]


def open_scenario(scenario: Scenario, names: Sequence[str] | None = None) -> Source:
    """Nothing is generated until a batch is loaded."""
    troupes = troupes_of(scenario)
    estimate = sum(_estimated_fixes(who) for troupe in troupes for who in troupe.characters)
    title = f'"{scenario.title}"' if scenario.title else "a scenario"
    return _Source(troupes, estimate, [f"Simulated {title} with seed {scenario.seed}."])


def simulate_person(scenario: Scenario, name: str) -> Simulation:
    return Troupe(tuple(cast_of(scenario, [name]))).simulate()


def truth_of(scenario: Scenario, names: Sequence[str] | None = None) -> Tables:
    """The tables of `truth.TRUTH`, for everyone or for those named. No fix is made."""
    return joined(truth_tables(_play(character)) for character in cast_of(scenario, names))
