"""The fixed words of the tables and of scenario files."""

# The modes that the engine tells apart, in the order of a leg's `mode_probabilities`.
TOLD_MODES = ("walk", "bike", "car", "bus", "tram", "train", "ferry", "plane")
MODES = (*TOLD_MODES, "motorised", "unknown")
PUBLIC_MODES = frozenset({"bus", "tram", "train", "subway", "ferry", "plane"})
# Modes that a source may bring, each with the one that moves like it.
TRAVELS_LIKE = {"ebike": "bike", "ecar": "car", "motorcycle": "car", "subway": "train"}
# No leg's mean speed exceeds that of its mode, unless its source labels it.
MAX_SPEED_MPS = {
    "walk": 5.0,
    "bike": 14.0,
    "car": 55.0,
    "bus": 36.0,
    "tram": 30.0,
    "train": 100.0,
    "ferry": 30.0,
    "plane": 330.0,
    "motorised": 100.0,
    "unknown": 100.0,
}
PURPOSES = ("home", "work", "errand", "leisure", "other")
CHANGE_KINDS = (
    "mode_shift",
    "relocation",
    "job_change",
    "remote_work",
    "holiday",
    "new_routine",
    "dropped_routine",
    "travel_volume",
    "other",
)
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
# The app's views.
VIEW_NAMES = ("overview", "features", "changes", "detector", "routines", "places", "week", "cohort", "inspector", "why")
