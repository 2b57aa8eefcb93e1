"""The truth of a scenario, as tables."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from operator import itemgetter
from typing import Any, Protocol

import numpy as np
import polars as pl

from mobsim.model.countries import country_at
from mobsim.model.geodesy import geodesic_m, to_xyz
from mobsim.model.tables import FLAG, INSTANT, INT, REAL, RESULTS, TEXT, Tables, table_of
from mobsim.model.vocabulary import WEEKDAYS
from mobsim.settings.emissions import Co2
from mobsim.settings.engine import Gaps
from mobsim.simulate.geography import map_scale, on_earth
from mobsim.simulate.life import Site
from mobsim.simulate.motion import EAST, NORTH
from mobsim.simulate.participants import Participant
from mobsim.simulate.person import Outage, SimulatedPerson
from mobsim.support.compiled import Floats


def _table(like: str | None = None, **more: pl.DataType) -> pl.Schema:
    return pl.Schema({**(RESULTS[like] if like else {"user_id": TEXT}), **more})


TRUTH = {
    "people": _table(profile=TEXT, population=TEXT, mode=TEXT, erratic=REAL),
    "staypoints": _table("staypoints"),
    "triplegs": _table("triplegs"),
    "trips": _table("trips"),
    "places": _table("places", visits=INT, is_routine=FLAG),
    "timeslots": _table("timeslots", phase=INT, name=TEXT, purpose=TEXT, arrival=pl.Time(), dwell_s=REAL),
    "routine_visits": _table(week=TEXT, date=pl.Date(), place_id=INT, pattern=TEXT, probability=REAL, visited=FLAG),
    "gaps": _table("gaps", cause=TEXT, is_silent=FLAG),
    "phones": _table(started_at=INSTANT, logger=TEXT),
    "changes": _table(
        week=TEXT, week_number=INT, kind=TEXT, size=REAL, size_key=TEXT, ramp_weeks=INT, duration_weeks=INT
    ),
}

Rows = dict[str, list[dict[str, Any]]]


class PersonWithTruth(Protocol):
    """A simulated or a recorded person."""

    participant: Participant
    sizes: list[float | None]

    @property
    def outages(self) -> list[Outage]: ...

    def position(self, time_s: Floats) -> Floats: ...


def truth_tables(person: PersonWithTruth) -> Tables:
    """One person's tables of `TRUTH`. Of a recording, only the gaps and changes that the scenario states are known."""
    who = person.participant
    rows: Rows = {"gaps": _gaps(person), "changes": _changes(person)}
    traits: dict[str, Any] = {"population": who.spec.name if who.spec.name != who.name else None}
    if isinstance(person, SimulatedPerson):
        traits |= {"profile": person.profile, "mode": person.lives[0].mode, "erratic": who.erratic}
        rows |= _diary(person)
        rows["phones"] = [{"started_at": start, "logger": logger.preset} for start, logger in who.phones]
    rows["people"] = [traits]
    return {name: _frame(who.name, schema, rows.get(name, [])) for name, schema in TRUTH.items()}


def joined(parts: Iterable[Tables]) -> Tables:
    parts = list(parts)
    return {name: pl.concat([schema.to_frame(), *(part[name] for part in parts)]) for name, schema in TRUTH.items()}


def _frame(user_id: str, schema: pl.Schema, rows: Sequence[dict[str, Any]]) -> pl.DataFrame:
    _, *names = schema
    return table_of(schema, [(user_id, *map(row.get, names)) for row in rows])


def _changes(person: PersonWithTruth) -> list[dict[str, Any]]:
    label = person.participant.calendar.label
    known = [
        {"week": label(one.week), "week_number": one.week, "kind": one.kind, "ramp_weeks": 0}
        for one in person.participant.known_changes
    ]
    injected = [
        {
            "week": label(onset.week),
            "week_number": onset.week,
            "kind": onset.change.kind,
            "size": size,
            "size_key": None if size is None else onset.change.size_key,
            "ramp_weeks": onset.change.ramp_weeks,
            "duration_weeks": onset.change.duration_weeks,
        }
        for onset, size in zip(person.participant.onsets, person.sizes, strict=True)
    ]
    return sorted(known + injected, key=itemgetter("week_number"))


def _gaps(person: PersonWithTruth) -> list[dict[str, Any]]:
    if not person.outages:
        return []
    ends = to_xyz(
        *person.position(np.array([(outage.started_at, outage.finished_at) for outage in person.outages]).ravel()).T
    )
    same_spot_m, rows = Gaps().same_spot_m, []
    for (start, end, gap), distance_m in zip(person.outages, geodesic_m(ends[::2], ends[1::2]).tolist(), strict=True):
        kind = "temporal" if distance_m <= same_spot_m else "spatio_temporal"
        rows.append(
            {"started_at": start, "finished_at": end, "kind": kind, "distance_m": distance_m}
            | {"cause": gap.kind, "is_silent": gap.is_silent}
        )
    return rows


def _diary(person: SimulatedPerson) -> Rows:
    calendar, diary = person.participant.calendar, person.diary
    end = float(calendar.week_starts[-1])
    stays = [stay for stay in diary.stays if stay.started_at < end]
    degrees = on_earth(person.participant.centre, *np.array([(stay.east_m, stay.north_m) for stay in stays]).T).tolist()
    midnights = [calendar.instant(day) for day in range(7 * calendar.weeks)]
    days = np.searchsorted(midnights, [stay.started_at for stay in stays], "right") - 1
    routine_places = {one.place for life in set(person.lives) for one in life.routines} | {
        life.home for life in person.lives
    }

    ids: dict[tuple[float, float], int] = {}  # by position: two errands may pick the same spot
    places: list[dict[str, Any]] = []
    staypoints, visited = [], set()
    for number, (stay, (latitude, longitude), day) in enumerate(zip(stays, degrees, days.tolist(), strict=True)):
        where = {"latitude": latitude, "longitude": longitude, "purpose": stay.place.purpose if stay.place else None}
        place_id = ids.setdefault(stay.place.position, len(ids)) if stay.place else None
        if stay.place and place_id is not None:
            if place_id == len(places):
                places.append({"id": place_id, **where, "first_week": calendar.label(day // 7 + 1), "visits": 0})
                places[-1]["is_routine"] = False
            places[place_id]["visits"] += 1
            if stay.place in routine_places:
                places[place_id] |= {"name": stay.place.name, "purpose": stay.place.purpose, "is_routine": True}
            visited.add((day, place_id))
        times = {"started_at": stay.started_at, "finished_at": min(end, stay.finished_at)}
        role = {"is_activity": bool(stay.place), "is_wait": not stay.place}
        staypoints.append({"id": number, **times, **where, **role, "place_id": place_id})
    return {
        "staypoints": staypoints,
        "places": places,
        **_travel(person, end),
        "timeslots": _timeslots(person, ids),
        "routine_visits": _routine_visits(person, ids, visited),
    }


def _travel(person: SimulatedPerson, end: float) -> Rows:
    legs = [leg for leg in person.diary.legs if leg.started_at < end]
    middles = np.array([leg.track[len(leg.track) // 2] for leg in legs]).reshape(-1, 4)
    factors, country, totals, triplegs = Co2(), country_at(*person.participant.centre), Counter[int](), []
    for number, (leg, scale) in enumerate(
        zip(legs, map_scale(middles[:, EAST], middles[:, NORTH]).tolist(), strict=True)
    ):
        finished_at = min(end, leg.finished_at)
        distance_m = scale * leg.length_m * (finished_at - leg.started_at) / (leg.finished_at - leg.started_at)
        totals[leg.trip] += distance_m
        g_per_km = factors.g_per_km(leg.mode, country)
        triplegs.append(
            {"id": number, "trip_id": leg.trip, "started_at": leg.started_at, "finished_at": finished_at}
            | {"mode": leg.mode, "distance_m": distance_m, "co2_kg": g_per_km and distance_m * g_per_km / 1e6}
        )
    trips = [
        {"id": number, "started_at": trip.started_at, "finished_at": min(end, trip.finished_at)}
        | {"purpose": trip.destination.purpose, "distance_m": totals[number]}
        for number, trip in enumerate(person.diary.trips)
        if trip.started_at < end
    ]
    return {"triplegs": triplegs, "trips": trips}


def _id_of(place: Site | None, ids: dict[tuple[float, float], int]) -> int | None:
    return ids.get(place.position) if place else None


def _timeslots(person: SimulatedPerson, ids: dict[tuple[float, float], int]) -> list[dict[str, Any]]:
    """As of the last day. Routines at one place that share a period and phase form one row."""
    life = person.lives[-1]
    groups = defaultdict(list)
    for routine in life.routines:
        if routine.probability and (not routine.place or routine.place.position in ids) and routine.place != life.home:
            groups[_id_of(routine.place, ids), routine.pattern, routine.period_weeks, routine.phase].append(routine)
    rows: list[dict[str, Any]] = [
        {"place_id": _id_of(life.home, ids), "pattern": "RT-RL", "weekdays": " ".join(WEEKDAYS), "period_weeks": 1}
        | {"probability": 1.0, "phase": 0, "name": life.home.name, "purpose": life.home.purpose}
    ]
    for (place_id, pattern, period, phase), routines in groups.items():
        first = routines[0]
        row: dict[str, Any] = {"place_id": place_id, "pattern": pattern, "name": first.name, "purpose": first.purpose}
        row |= {"dwell_s": 3600 * first.dwell_h, "probability": min(1.0, sum(one.probability for one in routines))}
        if first.weekdays:
            weekdays = " ".join(WEEKDAYS[day] for day in sorted({day for one in routines for day in one.weekdays}))
            arrival_s = round(first.arrivals_h[0] % 24 * 60) % 1440 * 60 if len(first.arrivals_h) == 1 else None
            row |= {"weekdays": weekdays, "period_weeks": period, "phase": phase, "arrival": arrival_s}
            row["probability"] = first.probability
            due = (day for day in count(len(person.lives)) if any(one.is_due(day) for one in routines))
            row["next_date"] = person.participant.calendar.date_of(next(due))
        rows.append(row)
    return rows


def _routine_visits(
    person: SimulatedPerson, ids: dict[tuple[float, float], int], visited: set[tuple[int, int]]
) -> list[dict[str, Any]]:
    """Each day on which a visit to a regular place was due, under the life led that day."""
    calendar, rows = person.participant.calendar, []
    for day, life in enumerate(person.lives):
        when = {"week": calendar.label(day // 7 + 1), "date": calendar.date_of(day)}
        for routine in life.routines:
            if routine.is_due(day) and (place_id := _id_of(routine.place, ids)) is not None:
                rows.append(
                    when
                    | {"place_id": place_id, "pattern": routine.pattern, "probability": min(1.0, routine.probability)}
                    | {"visited": (day, place_id) in visited}
                )
    return rows
