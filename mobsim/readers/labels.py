"""Labels that a source brings, in our words where we have one."""

import re
from unicodedata import normalize

import polars as pl


def _by_synonym(words: dict[str | None, str]) -> dict[str, str | None]:
    ours = {word: word for word in words if word}
    return ours | {synonym: word for word, synonyms in words.items() for synonym in synonyms.split()}


_NOTHING = "na nan null none unknown"
_MODES = _by_synonym(
    {
        "walk": "walking foot on_foot run running hike hiking jogging pedestrian",
        "bike": "bicycle cycle cycling biking bicycling on_bicycle ride road_biking mountain_biking",
        "ebike": "e_bike pedelec electric_bike",
        "car": "drive driving taxi in_taxi auto automobile automotive in_passenger_vehicle in_car car_passenger",
        "ecar": "e_car electric_car",
        "bus": "in_bus coach trolleybus",
        "tram": "in_tram light_rail lightrail streetcar",
        "train": "in_train rail railway in_rail_vehicle",
        "subway": "in_subway metro underground",
        "plane": "airplane aeroplane flying flight air",
        "ferry": "in_ferry boat boating sailing ship",
        "motorcycle": "motorcycling motorbike",
        # No mode at all, too vague to beat an inferred one, or a receiver's kind of fix.
        None: f"{_NOTHING} unknown_activity_type still stationary stop stay tilting in_vehicle in_road_vehicle"
        " exiting_vehicle gps network wifi fused cell autonomous differential",
    }
)
_PURPOSES = _by_synonym(
    {
        "home": "type_home inferred_home house residence",
        "work": "type_work inferred_work office workplace job school study education university",
        "errand": "errands shop shopping groceries",
        "leisure": "sport sports gym recreation social eat restaurant",
        "other": "",
        None: f"{_NOTHING} type_unknown searched_address type_searched_address aliased_location type_aliased_location",
    }
)


def _key(label: str) -> str:
    return re.sub(r"[\s-]+", "_", normalize("NFKC", label).strip().lower().removeprefix("mode::").rstrip("."))


def known_mode(label: str | None) -> str | None:
    """The mode that a free-text field such as a track's type names, or None."""
    return _MODES.get(_key(label or ""))


def normalised(labels: pl.Series) -> pl.Series:
    """One of `LABEL_COLUMNS` in our vocabulary. Words we have no synonym for are kept."""
    text = labels.cast(pl.String)
    if labels.name == "place_name":
        return text.replace("", None)
    synonyms = _MODES if labels.name == "mode" else _PURPOSES
    meanings = {}
    for label in text.drop_nulls().unique():
        key = _key(label)
        is_code = len(key) < 2 or re.fullmatch(r"-?[\d.]+d?|n/a", key)
        meanings[label] = synonyms.get(key, None if is_code else label.strip().lower())
    return text.replace_strict(meanings, default=None, return_dtype=pl.String) if meanings else text
