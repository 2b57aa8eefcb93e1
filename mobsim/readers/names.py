"""Who a file is about, when its rows do not say."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePath

_SUFFIXES = re.compile(
    r"(\.(csv|tsv|txt|tab|dat|parquet|pq|rec|json|jsonl|ndjson|geojson|geojsonl|geojsons|geoparquet|gpx|kml|tcx|fit|nmea|gz|bz2|xz|zip|kmz|tar|tgz|tbz2?|txz))+$",
    re.I,
)
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_DATE = rf"{_YEAR}([-_.]?){_MONTH}\1{_DAY}|{_DAY}[-_.]{_DAY}[-_.]{_YEAR}|{_YEAR}[-_.](?:{_MONTH}|W[0-5]\d)"
_CLOCK = r"[T _-]{0,2}[0-2]\d[-_:.h]?[0-5]\d(?:[-_:.]?[0-5]\d(?:\.\d+)?)?(?:Z|[+-]\d\d[_:]?\d\d)?"
_STAMP = re.compile(rf"(?<!\d)(?:{_DATE})(?:{_CLOCK})?(?!\d)(?:[-_ ]to(?=[-_ ]\d))?")
# `/2024/03/04` and `/2024/2024-03`. A year alone may be a participant's number.
_CALENDAR_FOLDERS = re.compile(rf"/({_YEAR})(?:/{_MONTH}(?:/{_DAY})?(?=/)|(?=/\1[-_.]?{_MONTH}))")
_PARTITION = re.compile(r"(?:user|person|participant|subject)(?:_?id)?=([^.].*)", re.I)
_TAKEOUT_PART = re.compile(r"(?<=takeout)[-_ ]\d{3}$", re.I)
# Names that say what a file holds, not whose it is.
_GENERIC = re.compile(
    r"(?:[-_ ]?(?:gps|gpx|track|trace|trajectory|location|position|fix|fixe|point|data|log|raw|export|history|phone"
    r"|takeout|timeline|owntrack|record|recording|activity|activitie|workout|sensor)s?)+(?P<number>[-_ ]*\(?\d+\)?)?",
    re.I,
)
# Folders that say when their files came. In them, `gps_1` is the same person each time.
_DELIVERY = re.compile(
    r"(wave|week|w|day|month|year|phase|round|batch|upload|inbox|part|run|session|visit)[-_ ]?\d*", re.I
)
_COUNTER = re.compile(rf"[-_ ]+(?:{_DELIVERY.pattern}|\(?\d+\)?)$", re.I)
_TAKEOUT = re.compile(r"Takeout( \d+| ?\(\d+\))?")
DEVICE_WORD = re.compile(r"(i|smart)?(phone|pad|watch)\d*|tablet\d*|android|pixel\d*|galaxy|laptop|logger|garmin", re.I)


@lru_cache(maxsize=65_536)
def undated(name: str) -> str:
    """A file's name less its suffixes and any date and time."""
    stem = _SUFFIXES.sub("", name)
    pieces = _STAMP.sub("/", stem).split("/")
    if len(pieces) == 1:
        return stem
    joined = "_".join(filter(None, (piece.strip("-_. ()") for piece in pieces)))
    return _TAKEOUT_PART.sub("", joined)


def absolute(name: PurePath) -> PurePath:
    """The name from the root, with links left as they are."""
    return name if name.is_absolute() and ".." not in name.parts else PurePath(os.path.abspath(name))  # noqa: PTH100


def decodable(name: str) -> str:
    """A name from the file system, with `?` for any bytes that are not text."""
    return name.encode(errors="replace").decode()


def short_name(place: PurePath) -> str:
    """A person's name from a file's or folder's: without suffixes and dates."""
    return decodable(undated(place.name) or place.name)


def recorder_name(recorder: PurePath) -> str:
    """The name of a file that is a person of its own. A Takeout keeps its date, as nothing else tells two apart."""
    return decodable(recorder.name if recorder.name.lower().startswith("takeout") else undated(recorder.name))


def unnumbered(name: str) -> str:
    """`ann` for `ann_2` and `ann-day2`."""
    return _COUNTER.sub("", name)


def file_person(name: PurePath) -> PurePath:
    """The file, or else the nearest folder, whose name is more than a date. A folder `user_id=7` is person 7."""
    path = absolute(name)
    for folder in path.parents if "=" in str(path) else ():
        if partition := _PARTITION.fullmatch(folder.name):
            return folder.with_name(partition[1])
    if (above := _above_calendar(path)) and re.fullmatch(f"(?:{_DAY})?", undated(path.name)):
        path = above
    return path if undated(path.name) else next((place for place in path.parents if undated(place.name)), path)


def folder_person(name: PurePath) -> PurePath:
    """The nearest folder above a file whose name is more than a date."""
    path = absolute(name)
    return file_person(_above_calendar(path) or path.parent)


def _above_calendar(path: PurePath) -> PurePath | None:
    """The folder above those of a year, month and day, unless a folder below these has a name of its own."""
    text = path.as_posix()
    calendar = _CALENDAR_FOLDERS.search(text)
    if not calendar or any(map(undated, text[calendar.end() :].split("/")[:-1])):
        return None
    return PurePath(text[: calendar.start()] or "/")


def takeout_of(name: PurePath) -> PurePath | None:
    """The `Takeout` folder that a file is in. All in it is one person's, whichever product of Google wrote it."""
    parents = absolute(name).parents if "Takeout" in str(absolute(name)) else ()
    return next((folder for folder in parents if _TAKEOUT.fullmatch(folder.name)), None)


def export_of(takeout: PurePath) -> PurePath:
    """One name for the numbered archives of an export."""
    archive = takeout.parent
    if not archive.name.lower().startswith("takeout"):
        return takeout
    return archive.with_name(re.sub(r"-\d{3}$", "", _SUFFIXES.sub("", archive.name)))


def google_person(name: PurePath) -> PurePath:
    """The folder above a Takeout or a Semantic History, however Google spread it over folders."""
    history = (folder for folder in absolute(name).parents if folder.name == "Semantic Location History")
    return folder_person(takeout_of(name) or next(history, name))


def _owner_of_generic(place: PurePath) -> PurePath | None:
    """The folder that says whose a file is, if its own name only says what it holds."""
    generic = _GENERIC.fullmatch(short_name(place))
    owner = folder_person(place) if generic else place
    if owner == place or not owner.name or (generic and generic["number"] and _DELIVERY.fullmatch(owner.name)):
        return None
    return owner


def full_name(place: PurePath) -> str:
    """A name such as `gps` with the folders that say whose it is. It is the same whatever else is read."""
    owner = _owner_of_generic(place)
    return f"{full_name(owner)}/{short_name(place)}" if owner else short_name(place)


def long_name(place: PurePath) -> str:
    """Any name with all its folders, such as `/study/ann/gps_1`. Dates are left out."""
    return decodable(str(folder_person(place) / short_name(place)))


def user_ids(places: Iterable[PurePath]) -> dict[PurePath, str]:
    """The id for each. Equal names are one person, except that `ann/gps` and `bob/gps` are two."""
    namesakes = defaultdict(list)
    for place in places:
        namesakes[short_name(place)].append(place)
    ids: dict[PurePath, str] = {}
    for name, group in namesakes.items():
        owners = {place: owner for place in group if (owner := _owner_of_generic(place))}
        if len(owners) == len(group) and len(set(owners.values())) > 1:
            owner_ids = user_ids(set(owners.values()))
            ids |= {place: f"{owner_ids[owner]}/{name}" for place, owner in owners.items()}
        else:
            ids |= dict.fromkeys(group, name)
    return ids
