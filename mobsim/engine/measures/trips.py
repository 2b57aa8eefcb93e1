"""Joining legs into trips, from one activity or gap to the next."""

from collections.abc import Sequence
from dataclasses import replace

from mobsim.engine.diary.legs import FoundLeg
from mobsim.engine.state import DiaryState
from mobsim.model.frames.spans import Gap, Leg, Stay, Trip
from mobsim.settings.engine import Co2
from mobsim.support.compiled import Ints


def join_trips(
    state: DiaryState,
    week_start: float,
    stays: Sequence[Stay],
    found: Sequence[FoundLeg],
    gaps: Sequence[Gap],
    co2: Co2,
) -> tuple[DiaryState, tuple[Leg, ...], tuple[Trip, ...]]:
    legs: list[Leg] = []
    trips: list[Trip] = []
    trip, by_mode, origin_id, trip_count = state.open_trip, dict(state.open_trip_m), state.origin_id, state.trips
    timeline: list[Stay | FoundLeg | Gap] = [*(stay for stay in stays if stay.is_activity), *found, *gaps]
    for span in sorted(timeline, key=lambda span: (span.finished_at, span.started_at)):
        if isinstance(span, FoundLeg):
            started_at, finished_at = max(span.started_at, week_start), max(span.finished_at, week_start)
            if trip is None:
                trip = Trip(trip_count, started_at, started_at, "other", 0.0, origin_id, None, span.mode)
                trip_count += 1
            by_mode[span.mode] = by_mode.get(span.mode, 0.0) + span.distance_m
            main_mode = span.mode if by_mode[span.mode] > by_mode[trip.mode] else trip.mode
            distance_m = trip.distance_m + span.distance_m
            trip = Trip(trip.id, trip.started_at, finished_at, "other", distance_m, origin_id, None, main_mode)
            g_per_km = getattr(co2, f"{span.mode}_g_per_km", None)
            co2_kg = None if g_per_km is None else g_per_km * span.distance_m / 1e6
            legs.append(
                Leg(
                    state.legs + len(legs),
                    trip.id,
                    started_at,
                    finished_at,
                    span.mode,
                    span.distance_m,
                    co2_kg,
                    span.geometry,
                    _without_repeat(span.route, legs[-1] if legs and legs[-1].trip_id == trip.id else None),
                )
            )
            continue
        origin_id = span.place_id if isinstance(span, Stay) else None
        if trip:
            purpose = span.purpose if isinstance(span, Stay) else None
            trips.append(trip._replace(purpose=purpose or "other", destination_id=origin_id))
            trip, by_mode = None, {}
    if trip:
        trips.append(trip)
    state = replace(
        state, legs=state.legs + len(legs), trips=trip_count, open_trip=trip, open_trip_m=by_mode, origin_id=origin_id
    )
    return state, tuple(legs), tuple(trips)


def _without_repeat(route: Ints | None, before: Leg | None) -> Ints | None:
    """A trip that halts between two nodes travels from one to the other once."""
    if route is None or before is None or before.route is None:
        return route
    return route[1:] if route[:1].tolist() == before.route[-1:].tolist() else route
