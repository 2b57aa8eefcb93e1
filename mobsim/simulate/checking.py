"""What a scenario must meet beyond the types of its keys: limits of size, and names and weeks that exist."""

from collections import Counter

from mobsim.settings import Settings
from mobsim.simulate.loggers import Logger
from mobsim.simulate.participants import participants_of
from mobsim.simulate.people import MAX_PEOPLE, PersonSpec, Population
from mobsim.simulate.randomness import bounds
from mobsim.simulate.recorded import RecordedPerson
from mobsim.simulate.scenario import Scenario
from mobsim.support.errors import InputError, suggest
from mobsim.support.plugins import installed

MAX_PERSON_WEEKS = 300_000
MAX_FIXES = 2_000_000_000
MAX_FIXES_PER_PERSON = 20_000_000
MAX_EVENTS_PER_PERSON = 100
# Lists whose entries have a `person` and a `week`.
EVENTS = ("changes", "gaps", "phone_changes", "known_changes", "quiet_periods", "notes")

# Sections that only steer the analysis. Any other could write, send or run something, so it is the user's to set.
ALLOWED_SECTIONS = (
    "co2",
    "completeness",
    "detector",
    "filter",
    "gaps",
    "legs",
    "modes",
    "places",
    "purposes",
    "reading",
    "routines",
    "stays",
    "time",
)


def check_scenario(scenario: Scenario) -> None:
    """Raise `InputError` for the first mistake, with the key that is wrong."""
    for check in (_check_size, _check_names, _check_weeks, _check_settings, _check_people):
        check(scenario)


def _check_size(scenario: Scenario) -> None:
    groups = [(1, [person.logger or scenario.logger]) for person in scenario.people] + [
        (one.count, [Logger(preset=name) for name in one.loggers or ()] or [one.logger or scenario.logger])
        for one in scenario.populations
    ]
    if not groups:
        raise InputError("the scenario has nobody in it. Add [[people]] or [[populations]].")
    people = sum(count for count, _ in groups)
    later = [change.logger for change in scenario.phone_changes]
    each = [(count, scenario.weeks * max(one.fixes_per_week for one in own + later)) for count, own in groups]
    for amount, limit, what in (
        (people, MAX_PEOPLE, "people"),
        (people * scenario.weeks, MAX_PERSON_WEEKS, "person-weeks"),
        (max(fixes for _, fixes in each), MAX_FIXES_PER_PERSON, "fixes for one person"),
        (sum(count * fixes for count, fixes in each), MAX_FIXES, "fixes"),
    ):
        if amount > limit:
            raise InputError(
                f"about {amount:,.0f} {what} is past the limit of {limit:,}. "
                "Use fewer people or weeks, or a sparser logger."
            )


def _check_names(scenario: Scenario) -> None:
    names = Counter([*scenario.names, *(population.name for population in scenario.populations)])
    name, count = names.most_common(1)[0]
    if count > 1:
        raise InputError(f"the name {name!r} is used twice. Give each person and population its own.")
    for key in EVENTS:
        for number, entry in enumerate(getattr(scenario, key), 1):
            if entry.person is not None and entry.person not in names:
                raise InputError(
                    f"{key}[{number}].person = {entry.person!r}: no such person. {suggest(entry.person, names)}"
                )
    recorded = scenario.recorded_names
    for key in ("known_changes", "quiet_periods"):
        for number, entry in enumerate(getattr(scenario, key), 1):
            if recorded.isdisjoint(scenario.members(entry.person)):
                raise InputError(f"{key}[{number}] is about nobody with a recording. Use [[changes]], or remove it.")
    for checks in scenario.checks:
        if checks.person is not None and checks.person not in names:
            raise InputError(f"expect.person = {checks.person!r}: no such person. {suggest(checks.person, names)}")
    specs: list[tuple[str, tuple[PersonSpec | Population, ...]]] = [
        ("people", scenario.people),
        ("populations", scenario.populations),
    ]
    for key, entries in specs:
        for number, spec in enumerate(entries, 1):
            places = ["home", *(place.name for place in spec.places)]
            for index, routine in enumerate(spec.routines, 1):
                if routine.place is not None and routine.place not in places:
                    raise InputError(
                        f"{key}[{number}].routines[{index}].place = {routine.place!r}: "
                        f"not among [[{key}.places]]. {suggest(routine.place, places)}"
                    )


def _check_weeks(scenario: Scenario) -> None:
    for key in EVENTS:
        for number, entry in enumerate(getattr(scenario, key), 1):
            first, last = bounds(entry.week or 1)
            if last > scenario.weeks:
                raise InputError(
                    f"{key}[{number}].week: week {last} is past the end. The last is week {scenario.weeks}."
                )
            if key == "changes" and first == 1:
                raise InputError(f"changes[{number}].week: week 1 has no life before it to change. The first is 2.")
    for checks in scenario.checks:
        if (week := max(checks.rejected_weeks or [0])) > scenario.weeks:
            raise InputError(f"expect.rejected_weeks: there is no week {week}. Choose from 1 to {scenario.weeks}.")


def _check_settings(scenario: Scenario) -> None:
    for section in scenario.settings:
        if section not in ALLOWED_SECTIONS:
            cause = "can only be set with --config or --set" if section in Settings.model_fields else "is unknown"
            raise InputError(f"the section 'settings.{section}' {cause}. {suggest(section, ALLOWED_SECTIONS)}")
    named = {"detector": scenario.detector, "settings.detector.name": scenario.settings.get("detector", {}).get("name")}
    for key, name in named.items():
        if name is not None and not (isinstance(name, str) and name in installed("detector")):
            raise InputError(
                f"{key} = {name!r}: no such detector is installed, and a file can only be named with --detector. "
                + suggest(str(name), installed("detector"))
            )
    scenario.engine_settings()


def _check_people(scenario: Scenario) -> None:
    for participant in participants_of(scenario):
        if len(participant.offers) + len(participant.gaps) + len(participant.phones) - 1 > MAX_EVENTS_PER_PERSON:
            raise InputError(
                f"{participant.name!r} has over {MAX_EVENTS_PER_PERSON} changes and gaps. Use a gap's weekly_chance."
            )
        if participant.recording:
            if any(change.person == participant.name for change in scenario.phone_changes):
                raise InputError(
                    f"phone_changes: {participant.name!r} is a recording, which keeps its phone. Remove it."
                )
            RecordedPerson(participant)
        elif participant.offers:
            participant.biography()
