"""The fixed words of the tables and of scenario files."""

MODES = ("walk", "bike", "car", "bus", "tram", "train", "plane", "unknown")
PUBLIC_MODES = frozenset({"bus", "tram", "train", "subway", "plane"})
# Modes that a source may bring, each with the one that moves like it.
TRAVELS_LIKE = {"ebike": "bike", "ecar": "car", "subway": "train"}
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
VIEW_NAMES = ("overview", "features", "changes", "detector", "routines", "places", "week", "cohort")  # of the app
