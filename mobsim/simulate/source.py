"""A scenario as a source for the engine, and as fixes with their truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from mobsim.model.sources import BATCH_FIXES, Loaded, Source
from mobsim.model.tables import Tables
from mobsim.simulate.participants import Participant, participants_of
from mobsim.simulate.person import SimulatedPerson, fixes_table
from mobsim.simulate.recorded import RecordedPerson
from mobsim.simulate.scenario import Scenario
from mobsim.simulate.truth import joined, truth_tables

_BATCH_PERSON_WEEKS = 250  # with few fixes, living the weeks is the work to share between processes


class Simulation(NamedTuple):
    fixes: pl.DataFrame
    truth: Tables


def _person_of(participant: Participant) -> SimulatedPerson | RecordedPerson:
    return RecordedPerson(participant) if participant.recording else SimulatedPerson(participant)


def _estimated_fixes(participant: Participant) -> int:
    return round(max(phone.logger.fixes_per_week for phone in participant.phones) * participant.calendar.weeks)


@dataclass(frozen=True)
class ScenarioBatch:
    """The people of one batch."""

    participants: tuple[Participant, ...]

    @property
    def user_ids(self) -> list[str]:
        return [participant.name for participant in self.participants]

    def load(self) -> Loaded:
        return Loaded(pl.concat([fixes_table(who.name, _person_of(who).fixes()) for who in self.participants]))

    def simulate(self) -> Simulation:
        fixes, truth = [], []
        for who in self.participants:
            person = _person_of(who)
            fixes.append(fixes_table(who.name, person.fixes()))
            truth.append(truth_tables(person))
        return Simulation(pl.concat(fixes), joined(truth))


@dataclass(frozen=True)
class _ScenarioSource:
    batches: Sequence[ScenarioBatch]
    estimated_fixes: int
    notes: Sequence[str]


def batches_of(scenario: Scenario) -> list[ScenarioBatch]:
    """The first is one person, so that there is soon something to show."""
    first, *others = participants_of(scenario)
    groups, room = [[first]], 0.0
    for participant in others:
        share = max(_estimated_fixes(participant) / BATCH_FIXES, scenario.weeks / _BATCH_PERSON_WEEKS)
        if share > room:
            groups.append([])
            room = 1.0
        groups[-1].append(participant)
        room -= share
    return [ScenarioBatch(tuple(group)) for group in groups]


def open_scenario(scenario: Scenario, names: Sequence[str] | None = None) -> Source:
    """Nothing is generated until a batch is loaded."""
    batches = batches_of(scenario)
    estimate = sum(_estimated_fixes(who) for batch in batches for who in batch.participants)
    title = f'"{scenario.title}"' if scenario.title else "a scenario"
    return _ScenarioSource(batches, estimate, [f"Simulated {title} with seed {scenario.seed}."])


def simulate_person(scenario: Scenario, name: str) -> Simulation:
    return ScenarioBatch(tuple(participants_of(scenario, [name]))).simulate()


def truth_of(scenario: Scenario, names: Sequence[str] | None = None) -> Tables:
    """The tables of `truth.TRUTH`, for everyone or for those named. No fix is made."""
    return joined(truth_tables(_person_of(participant)) for participant in participants_of(scenario, names))
