"""A week's spans, summed by local day. A leg or trip belongs to the day it began."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping

from mobsim.engine.measures.features import travel_features
from mobsim.model.frames import Diary
from mobsim.model.frames.spans import Leg, Trip
from mobsim.model.frames.week import Arrival, Day, Journey
from mobsim.model.weeks import LocalWeek

_DAWN_S = 3 * 3600  # an earlier departure ends the evening before


def sum_days(diary: Diary, trips: Mapping[int, Trip], week: LocalWeek) -> tuple[Day, ...]:
    midnights = week.midnights

    def day_of(instant: float) -> int:
        return bisect_right(midnights, instant, 1, 7) - 1

    def overlaps(start: float, end: float) -> Iterator[tuple[int, float]]:
        for day in range(day_of(start), day_of(end) + 1):
            if (seconds := min(end, midnights[day + 1]) - max(start, midnights[day])) > 0:
                yield day, seconds

    observed_s, missed_m = [midnights[day + 1] - midnights[day] for day in range(7)], [0.0] * 7
    for gap in diary.gaps:
        for day, seconds in overlaps(gap.started_at, gap.finished_at):
            observed_s[day] -= seconds
        if gap.kind == "spatio_temporal":
            missed_m[day_of(gap.finished_at)] += gap.distance_m or 0.0

    place_s: list[dict[int, float]] = [{} for _ in range(7)]
    arrivals: list[list[Arrival]] = [[] for _ in range(7)]
    gap_ends = {gap.finished_at for gap in diary.gaps}
    for stay in diary.stays:
        if stay.place_id is None:
            continue
        for day, seconds in overlaps(stay.started_at, stay.finished_at):
            place_s[day][stay.place_id] = place_s[day].get(stay.place_id, 0.0) + seconds
        if stay.started_at >= week.start:
            day, unseen = day_of(stay.started_at), stay.started_at in gap_ends
            clock_s = week.clock_s(day, stay.started_at)
            arrivals[day].append(Arrival(stay.place_id, clock_s, stay.finished_at - stay.started_at, unseen))

    legs: list[list[Leg]] = [[] for _ in range(7)]
    for leg in diary.legs:
        legs[day_of(leg.started_at)].append(leg)
    journeys: list[list[Journey]] = [[] for _ in range(7)]
    for trip in diary.trips:
        if trip.started_at >= week.start:
            day = day_of(trip.started_at)
            clock_s = week.clock_s(day, trip.started_at)
            journeys[day].append(
                Journey(trip.origin_id, trip.destination_id, trip.purpose, trip.mode, trip.distance_m, clock_s)
            )

    days = []
    for day, date in enumerate(week.dates):
        features = travel_features(legs[day], trips, len(journeys[day]))
        if departures := [journey.clock_s for journey in journeys[day] if journey.clock_s >= _DAWN_S]:
            features["first_departure_s"] = departures[0]
        seen_s = max(0.0, observed_s[day])
        days.append(
            Day(date, seen_s, missed_m[day], features, place_s[day], tuple(arrivals[day]), tuple(journeys[day]))
        )
    return tuple(days)
