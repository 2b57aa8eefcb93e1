"""The people of a scenario, each with a life that their changes fit."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from random import Random
from typing import NamedTuple

from mobsim.model.vocabulary import PURPOSES, WEEKDAYS
from mobsim.settings.reading import Reading
from mobsim.simulate.calendar import ScenarioCalendar
from mobsim.simulate.changes import ChangeSpec
from mobsim.simulate.fields import day_numbers
from mobsim.simulate.gaps import GapSpec
from mobsim.simulate.geography import town_of
from mobsim.simulate.known import KnownChange
from mobsim.simulate.life import DoesNotFit, Life, Routine, Site
from mobsim.simulate.loggers import Logger
from mobsim.simulate.people import PersonSpec, Population, Traits
from mobsim.simulate.profiles import PROFILES, draw_life, made_erratic, with_routines
from mobsim.simulate.randomness import KeyPart, bounds, draw, stream
from mobsim.simulate.scenario import Scenario
from mobsim.simulate.season import Season
from mobsim.support.errors import InputError, suggest

_ATTEMPTS = 200
# Multiples of an irrational number spread evenly from 0 to 1, so even a small population gets its mix.
_PROFILE_STEP, _LOGGER_STEP = 0.6180339887498949, 0.41421356237309515


class Onset(NamedTuple):
    """A change of one person, with its week drawn."""

    change: ChangeSpec
    week: int
    key: tuple[KeyPart, ...]  # of its random stream
    entry: int  # counts the scenario's changes from 1
    is_declined: bool  # an intervention that is not taken up

    def apply(self, life: Life) -> tuple[Life, float]:
        return self.change.apply(life, stream(*self.key))

    def days(self, weeks: int) -> list[int]:
        """The days on which the changed life is led. During a ramp, their share rises from week to week."""
        rng, steps = stream(*self.key, "ramp"), self.change.ramp_weeks + 1
        days = self.change.days(self.week, weeks)
        return [day for day in days if rng.random() * steps < (day - days[0]) // 7 + 1] or [days[-1]]

    def refusal(self, name: str, cause: DoesNotFit) -> str:
        text = f"changes[{self.entry}]: {self.change.kind} cannot happen to {name!r}, because {cause}"
        return text if text.endswith((".", "?")) else f"{text}. Choose another person or change."


class CarriedPhone(NamedTuple):
    """A logger, and when it takes over."""

    started_at: float
    logger: Logger


class Biography(NamedTuple):
    profile: str | None
    first_life: Life
    sizes: list[float | None]  # of each onset


@dataclass(frozen=True)
class Participant:
    """One person's part of a scenario: everything that decides their fixes and truth."""

    name: str
    seed: int
    number: int  # within a population
    spec: PersonSpec | Population
    calendar: ScenarioCalendar
    centre: tuple[float, float]
    phones: tuple[CarriedPhone, ...]  # in order of time
    reading: Reading
    reliability: float | None
    erratic: float
    season: Season | None
    offers: tuple[Onset, ...]  # in order of time, with those that are declined
    gaps: tuple[GapSpec, ...]
    known_changes: tuple[KnownChange, ...]  # of a recording
    quiet_weeks: frozenset[int] | None  # of a recording; None if all that happens to the person is known

    @property
    def key(self) -> tuple[int, str]:
        return self.seed, self.name

    @property
    def onsets(self) -> list[Onset]:
        """The changes that happen, in order of time."""
        return [onset for onset in self.offers if not onset.is_declined]

    @property
    def start_week(self) -> int | None:
        """When an intervention is first offered. None for a control."""
        return next((onset.week for onset in self.offers if onset.change.intervention), None)

    @property
    def group(self) -> str:
        unnamed = "intervention" if self.start_week else "control"
        return self.spec.group or (self.spec.name if isinstance(self.spec, Population) else unnamed)

    @property
    def recording(self) -> str | None:
        return self.spec.recording if isinstance(self.spec, PersonSpec) else None

    def biography(self) -> Biography:
        """The first life drawn that each of the person's changes would really change, whether or not it is taken up."""
        refusals = []
        profile = self._profile((stream(self.seed, self.spec.name).random() + self.number * _PROFILE_STEP) % 1)
        for attempt in range(_ATTEMPTS):
            rng = stream(*self.key, "life", attempt)
            life, sizes = self._draw_life(profile, rng), list[float | None]()
            try:
                for index, onset in enumerate(self.offers):
                    earlier = [one for one in self.offers[:index] if _outlasts(one, onset)]
                    if any(one.change.intervention for one in earlier):  # it must fit with them and without
                        onset.apply(_life_after(life, earlier))
                        onset.apply(_life_after(life, [one for one in earlier if not one.change.intervention]))
                    _, size = onset.apply(_life_after(life, [one for one in earlier if not one.is_declined]))
                    sizes += [] if onset.is_declined else [size]
            except DoesNotFit as refusal:
                refusals.append(onset.refusal(self.name, refusal))
                if onset.change.person != self.name:  # a change for a whole population chooses its people
                    profile = self._profile(rng.random())
            else:
                return Biography(profile, life, sizes)
        raise InputError(refusals[0])

    def lives(self, first_life: Life) -> list[Life]:
        """The life that is led on each day."""
        days, onsets = 7 * self.calendar.weeks, self.onsets
        active: list[tuple[int, ...]] = [()] * days
        for index, onset in sorted(enumerate(onsets), key=lambda pair: pair[1].change.is_away):
            for day in onset.days(self.calendar.weeks):
                active[day] += (index,)
        known = {indices: _life_after(first_life, [onsets[i] for i in indices]) for indices in set(active)}
        if not self.season:
            return [known[indices] for indices in active]
        weekly = [(indices, day - day % 7) for day, indices in enumerate(active)]
        seasonal = {(key, day): self.season.apply(known[key], self.calendar.date_of(day)) for key, day in set(weekly)}
        return [seasonal[key] for key in weekly]

    def _profile(self, position: float) -> str | None:
        return (
            self.spec.profile if isinstance(self.spec, PersonSpec) else _weighted_choice(position, self.spec.profiles)
        )

    def _draw_life(self, profile: str | None, rng: Random) -> Life:
        life = draw_life(PROFILES[profile or "car_commuter"], rng, self.spec.mode, self.reliability)
        for spec in self.spec.places:
            if spec.name == "home" and spec.offset_km:
                life = replace(life, home=Site(1000 * spec.offset_km[0], 1000 * spec.offset_km[1], "home", "home"))
        if profile:
            life = with_routines(life, PROFILES[profile], rng)
        else:
            life = replace(life, day_trips_per_week=0, lunch_share=0)
        if self.erratic != 1:
            life = made_erratic(life, self.erratic)
        if self.spec.second_mode_share is not None:
            life = replace(life, second_share=self.spec.second_mode_share)
        if self.reliability is not None:
            kept = (replace(one, probability=self.reliability) if one.weekdays else one for one in life.routines)
            life = replace(life, routines=tuple(kept), reliability=self.reliability)
        return _with_own_routines(life, self.spec, rng)


def _weighted_choice(position: float, weights: Mapping[str, float]) -> str:
    """The name at `position`, from 0 to 1, when each takes room by its weight."""
    edges = zip(weights, accumulate(weights.values()), strict=True)
    return next(name for name, edge in edges if edge >= position * sum(weights.values()))


def _outlasts(earlier: Onset, later: Onset) -> bool:
    duration = earlier.change.duration_weeks
    return not earlier.change.is_away and (duration is None or earlier.week + duration > later.week)


def _life_after(life: Life, onsets: Iterable[Onset]) -> Life:
    for onset in onsets:
        try:
            life, _ = onset.apply(life)
        except DoesNotFit:  # it built on a change that is over, or that skips this day of its ramp
            continue
    return life


def _with_own_routines(life: Life, traits: Traits, rng: Random) -> Life:
    """Add the places and routines that the scenario spells out."""
    places = {"home": life.home}
    for spec in traits.places:
        if spec.name == "home":
            continue
        known = next((one.place for one in life.routines if one.place and one.place.name == spec.name), None)
        purpose = spec.purpose or (known.purpose if known else spec.name if spec.name in PURPOSES else "leisure")
        if spec.offset_km:
            place = Site(1000 * spec.offset_km[0], 1000 * spec.offset_km[1], purpose, spec.name)
        else:
            others = life.adding(*(Routine("", "", other, (), 0, 0) for other in places.values()))
            distance_m = 1000 * spec.distance_km if spec.distance_km else life.range_m * rng.uniform(0.5, 1.5)
            place = others.new_place(rng, life.home, distance_m, purpose, spec.name)
        places[spec.name] = place
        life = life.swapping(known, place) if known else life
    for own in traits.routines:
        where = places[own.place] if own.place else None
        reliability = life.reliability if own.reliability is None else own.reliability
        routine = Routine(
            name=own.name or own.place or "going out",
            purpose=where.purpose if where else "leisure",
            place=where,
            weekdays=day_numbers(own.weekdays or ()),
            probability=own.times_per_week / 7 if own.times_per_week else reliability,
            dwell_h=own.dwell_h,
            arrivals_h=(own.arrival.hour + own.arrival.minute / 60,),
            period_weeks=own.period_weeks if own.weekdays else 1,
            phase=(own.first_week - 1) % own.period_weeks,
            mode=own.mode,
        )
        life = life.adding(routine)
    return life


def participants_of(scenario: Scenario, names: Sequence[str] | None = None) -> list[Participant]:
    """The scenario's people: all of them, or those in `names`, in that order."""
    specs = {name: (spec, number) for name, spec, number in _specs(scenario)}
    calendar, reading, participants = scenario.calendar, scenario.engine_settings().reading, []
    for name in specs if names is None else names:
        if name not in specs:
            raise InputError(f"The scenario has no person {name!r}. {suggest(name, specs)}")
        spec, number = specs[name]
        is_recorded = isinstance(spec, PersonSpec) and bool(spec.recording)
        known = [one for one in scenario.known_changes if is_recorded and one.person in (None, name)]
        erratic = scenario.erratic if spec.erratic is None else spec.erratic
        participants.append(
            Participant(
                name=name,
                seed=scenario.seed,
                number=number,
                spec=spec,
                calendar=calendar,
                centre=spec.location or scenario.location or town_of(scenario.timezone),
                reading=reading,
                phones=_phones(scenario, calendar, name, spec, number),
                reliability=scenario.reliability if spec.reliability is None else spec.reliability,
                erratic=draw(erratic, stream(scenario.seed, name, "erratic")),
                season=scenario.season,
                offers=_offers(scenario, name, spec),
                gaps=tuple(gap for gap in scenario.gaps if gap.person in (None, name, spec.name)),
                known_changes=tuple(known),
                quiet_weeks=_quiet_weeks(scenario, name) if is_recorded else None,
            )
        )
    return participants


def _offers(scenario: Scenario, name: str, spec: PersonSpec | Population) -> tuple[Onset, ...]:
    offers: list[Onset] = []
    for entry, change in enumerate(scenario.changes, 1):
        if change.person in (None, name, spec.name):
            key = (scenario.seed, name, change.kind, sum(one.change.kind == change.kind for one in offers))
            # The changes of an intervention share their draws, so they start together and for the same people.
            rng = stream(scenario.seed, name, "intervention") if change.intervention else stream(*key, "week")
            reluctance = rng.random() if change.intervention else 0
            is_declined = change.intervention and not (scenario.intervene and reluctance < change.uptake)
            offers.append(Onset(change, rng.randint(*map(int, bounds(change.week))), key, entry, is_declined))
    return tuple(sorted(offers, key=lambda onset: onset.week))


def _quiet_weeks(scenario: Scenario, name: str) -> frozenset[int]:
    periods = (bounds(one.week or (1, scenario.weeks)) for one in scenario.quiet_periods if one.person in (None, name))
    return frozenset(week for first, last in periods for week in range(int(first), int(last) + 1))


def _phones(
    scenario: Scenario, calendar: ScenarioCalendar, name: str, spec: PersonSpec | Population, number: int
) -> tuple[CarriedPhone, ...]:
    logger = spec.logger or scenario.logger
    if isinstance(spec, Population) and spec.loggers:
        position = (stream(scenario.seed, spec.name, "logger").random() + number * _LOGGER_STEP) % 1
        logger = Logger(preset=_weighted_choice(position, spec.loggers))
    phones = [CarriedPhone(calendar.instant(0), logger)]
    for change in scenario.phone_changes:
        if change.person in (None, name, spec.name):
            week = stream(scenario.seed, name, "phone", len(phones)).randint(*map(int, bounds(change.week)))
            phones.append(CarriedPhone(calendar.instant(7 * (week - 1) + WEEKDAYS.index(change.day)), change.logger))
    return tuple(sorted(phones, key=lambda phone: phone.started_at))


def _specs(scenario: Scenario) -> Iterator[tuple[str, PersonSpec | Population, int]]:
    for person in scenario.people:
        yield person.name, person, 0
    for population in scenario.populations:
        for number, name in enumerate(population.names):
            yield name, population, number
