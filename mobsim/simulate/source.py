"""A scenario as a source for the engine, and as fixes with their truth."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from mobsim.model.sources import BATCH_FIXES, Loaded, Source
from mobsim.model.tables import FIXES, Tables
from mobsim.simulate.participants import Participant, participants_of
from mobsim.simulate.person import SimulatedPerson, fixes_table
from mobsim.simulate.recorded import RecordedPerson, recorded_weeks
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
    has_mode_labels: bool

    @property
    def user_ids(self) -> list[str]:
        return [participant.name for participant in self.participants]

    def load(self) -> Loaded:
        return Loaded(pl.concat([self._fixes(_person_of(who)) for who in self.participants], how="diagonal"))

    def of(self, user_ids: Collection[str]) -> "ScenarioBatch":
        return ScenarioBatch(tuple(who for who in self.participants if who.name in user_ids), self.has_mode_labels)

    def simulate(self) -> Simulation:
        fixes, truth = [], []
        for person in map(_person_of, self.participants):
            fixes.append(self._fixes(person))
            truth.append(truth_tables(person))
        return Simulation(pl.concat(fixes, how="diagonal"), joined(truth))

    def _fixes(self, person: SimulatedPerson | RecordedPerson) -> pl.DataFrame:
        fixes = person.fixes()
        table = fixes_table(person.participant.name, fixes)
        if isinstance(person, RecordedPerson):
            return table.with_columns(person.labels(fixes))
        return table.with_columns(person.mode_labels(fixes.time_s)) if self.has_mode_labels else table


@dataclass(frozen=True)
class _ScenarioSource:
    batches: Sequence[ScenarioBatch]
    estimated_fixes: int
    notes: Sequence[str]


def batches_of(scenario: Scenario, names: Sequence[str] | None = None) -> list[ScenarioBatch]:
    """Everyone, or those named, in batches. The first is one person, so that there is soon something to show."""
    participants = participants_of(scenario, names)
    groups, room = [[first] for first in participants[:1]], 0.0
    for participant in participants[1:]:
        share = max(_estimated_fixes(participant) / BATCH_FIXES, scenario.weeks / _BATCH_PERSON_WEEKS)
        if share > room:
            groups.append([])
            room = 1.0
        groups[-1].append(participant)
        room -= share
    has_mode_labels = scenario.has_mode_labels
    return [ScenarioBatch(tuple(group), has_mode_labels) for group in groups]


def fixes_schema(scenario: Scenario) -> pl.Schema:
    """The columns of the `fixes` table, and the labels that any batch may add to them."""
    labels: dict[str, pl.DataType] = {"mode": pl.String()} if scenario.has_mode_labels else {}
    for who in participants_of(scenario):
        if who.recording:
            labels |= recorded_weeks(who).labels.schema
    return pl.Schema({**FIXES, **labels})


def open_scenario(scenario: Scenario, names: Sequence[str] | None = None) -> Source:
    """Everyone, or those named, as a source for the engine. Nothing is generated until a batch is loaded."""
    batches = batches_of(scenario, names)
    estimate = sum(_estimated_fixes(who) for batch in batches for who in batch.participants)
    title = f'"{scenario.title}"' if scenario.title else "a scenario"
    return _ScenarioSource(batches, estimate, [f"Simulated {title} with seed {scenario.seed}."])


def simulate_person(scenario: Scenario, name: str) -> Simulation:
    """The fixes and the truth of the person whose `user_id` is `name`."""
    return ScenarioBatch(tuple(participants_of(scenario, [name])), scenario.has_mode_labels).simulate()


def truth_of(scenario: Scenario, names: Sequence[str] | None = None) -> Tables:
    """The tables of `truth.TRUTH`, for everyone or for those named. No fix is made."""
    return joined(truth_tables(_person_of(participant)) for participant in participants_of(scenario, names))
