"""Step 2: turn a person's segments into diaries and week summaries. It knows nothing of the gate."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from mobsim.engine.diary.legs import FoundLeg
from mobsim.engine.diary.segment import Segments
from mobsim.engine.measures.activities import find_roles
from mobsim.engine.measures.days import sum_days
from mobsim.engine.measures.features import week_features
from mobsim.engine.measures.places import Registry
from mobsim.engine.measures.trips import join_trips
from mobsim.engine.state import DiaryState
from mobsim.model.frames import Diary
from mobsim.model.frames.spans import Stay
from mobsim.model.frames.week import PlaceWeek, Week
from mobsim.model.weeks import LocalWeek
from mobsim.settings import Settings


def accumulate(
    state: DiaryState, weeks: Iterable[tuple[Segments, Sequence[FoundLeg]]], first_number: int, settings: Settings
) -> tuple[DiaryState, list[Diary], list[Week]]:
    registry = Registry(state, settings)
    diaries, summaries = [], []
    for number, (segments, found_legs) in enumerate(weeks, first_number):
        week = segments.week
        stays, visited = _name_stays(state, segments, found_legs, registry, number, settings)
        if stays:
            state = replace(state, stays=stays[-1].id + 1, last_stay=stays[-1])
        state, legs, trips = join_trips(state, week.start, stays, found_legs, segments.gaps, settings.co2)
        diary = Diary(
            week.start,
            week.end,
            segments.fixes,
            segments.dropped,
            segments.limits.still_s,
            segments.limits.sleeps,
            stays,
            legs,
            trips,
            segments.gaps,
            tuple(registry.places),
        )
        diaries.append(diary)
        summaries.append(_summarise(diary, visited, week, number))
    state = replace(state, places=tuple(registry.known), home_id=registry.home_id, work_id=registry.work_id)
    return state, diaries, summaries


def _name_stays(
    state: DiaryState, segments: Segments, legs: Sequence[FoundLeg], registry: Registry, number: int, settings: Settings
) -> tuple[tuple[Stay, ...], tuple[PlaceWeek, ...]]:
    """Give each stay its id, and each activity its place and purpose."""
    earlier = state.last_stay
    roles = find_roles(segments.stays, legs, earlier, settings.stays)
    activities = [stay for stay, role in zip(segments.stays, roles, strict=True) if role == "activity"]
    ids, visited = registry.visit(activities, earlier.place_id if earlier else None, segments.week, number)
    place_ids, next_id, stays = iter(ids), state.stays, []
    for found, role in zip(segments.stays, roles, strict=True):
        is_activity, is_wait = role == "activity", role == "wait"
        place_id = next(place_ids) if is_activity else None
        purpose = None if place_id is None else found.purpose or registry.places[place_id].purpose
        if found.continues and earlier:
            stay_id, started_at = earlier.id, earlier.started_at
        else:
            stay_id, started_at, next_id = next_id, found.started_at, next_id + 1
        stays.append(
            Stay(
                stay_id,
                started_at,
                found.finished_at,
                found.latitude,
                found.longitude,
                is_activity,
                purpose,
                place_id,
                is_wait,
            )
        )
    return tuple(stays), visited


def _summarise(diary: Diary, visited: tuple[PlaceWeek, ...], week: LocalWeek, number: int) -> Week:
    trips = {trip.id: trip for trip in diary.trips}
    days = sum_days(diary, trips, week)
    features = week_features(diary.legs, trips, days, visited)
    gdur = sum(gap.finished_at - gap.started_at for gap in diary.gaps) / (week.end - week.start)
    missed_m, travelled_m = sum(day.missed_m for day in days), features["distance_m"]
    gdist = missed_m / travelled_m if travelled_m else None if missed_m else 0.0
    return Week(week.label, number, gdur, gdist, features, days, visited)
