"""The features of Table 2 in Jonietz and Bucher (2018), for a day or a week."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import median

from mobsim.model.frames.features import ZERO_SUMS
from mobsim.model.frames.spans import Leg, Trip
from mobsim.model.frames.week import Day, PlaceWeek


def travel_features(legs: Sequence[Leg], trips: Mapping[int, Trip], new_trips: int) -> dict[str, float]:
    """Sums that are zero are left out. Means are per trip that has one of these legs."""
    if not legs:
        return {}
    distance_m: dict[str, float] = defaultdict(float)
    duration_s: dict[str, float] = defaultdict(float)
    total_m = total_s = co2_kg = 0.0
    for leg in legs:
        leg_s, purpose = leg.finished_at - leg.started_at, trips[leg.trip_id].purpose
        total_m, total_s, co2_kg = total_m + leg.distance_m, total_s + leg_s, co2_kg + (leg.co2_kg or 0.0)
        for part in (leg.mode, purpose):
            distance_m[part] += leg.distance_m
            duration_s[part] += leg_s
    trip_count = len({leg.trip_id for leg in legs})
    features = {
        "trips": float(new_trips),
        "triplegs_per_trip": len(legs) / trip_count,
        "distance_m": total_m,
        "mean_distance_m": total_m / trip_count,
        "duration_s": total_s,
        "mean_duration_s": total_s / trip_count,
        "co2_kg": co2_kg,
    }
    if total_s:
        features["speed_mps"] = total_m / total_s
    for part, part_m in distance_m.items():
        features[f"distance_m.{part}"], features[f"duration_s.{part}"] = part_m, duration_s[part]
    for mode in dict.fromkeys(leg.mode for leg in legs):
        if duration_s[mode]:
            features[f"speed_mps.{mode}"] = distance_m[mode] / duration_s[mode]
    return features


def week_features(
    legs: Sequence[Leg], trips: Mapping[int, Trip], days: Sequence[Day], visited: Iterable[PlaceWeek]
) -> dict[str, float]:
    features = ZERO_SUMS | travel_features(legs, trips, sum(len(day.journeys) for day in days))
    features["frequent_places"] = float(sum(place.is_frequent for place in visited))
    for part, its_days in (("weekdays", days[:5]), ("weekend", days[5:])):
        for name in ("trips", "distance_m", "duration_s"):
            features[f"{name}.{part}"] = sum(day.features.get(name, 0.0) for day in its_days)
        if departures := [day.features["first_departure_s"] for day in its_days if "first_departure_s" in day.features]:
            features[f"first_departure_s.{part}"] = median(departures)
    return features
