"""The names of features."""

from collections.abc import Mapping
from functools import cache

from mobsim.model.vocabulary import MODES, PURPOSES

# These are 0 where there was no such travel. Means and speeds are absent instead.
ZERO_SUMS = dict.fromkeys(
    (
        "trips",
        "distance_m",
        "duration_s",
        "co2_kg",
        *(f"{measure}.{part}" for measure in ("distance_m", "duration_s") for part in (*MODES, *PURPOSES)),
    ),
    0.0,
)


@cache
def in_table_2(feature: str) -> bool:
    """Whether Jonietz and Bucher list this weekly feature. `place_anomalies` stands for their frequent places."""
    return feature != "frequent_places" and not feature.endswith((".weekdays", ".weekend"))


def value_of(features: Mapping[str, float], name: str) -> float | None:
    """A feature's value. A mode that a source brings has distance and duration 0 in weeks without it."""
    return features.get(name, 0.0 if name.startswith(("distance_m.", "duration_s.")) else None)
