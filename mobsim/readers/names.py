"""Who a file is about, when its rows do not say."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePath

_SUFFIXES = re.compile(r"(\.(csv|tsv|txt|tab|dat|parquet|pq|rec|json|geojson|gz|bz2|xz|zip|kmz|tar|tgz))+$", re.I)
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_DATE = rf"{_YEAR}([-_.]?){_MONTH}\1{_DAY}|{_DAY}[-_.]{_DAY}[-_.]{_YEAR}|{_YEAR}[-_.](?:{_MONTH}|W[0-5]\d)"
_CLOCK = r"[T _-]{0,2}[0-2]\d[-_:.h]?[0-5]\d(?:[-_:.]?[0-5]\d(?:\.\d+)?)?(?:Z|[+-]\d\d[_:]?\d\d)?"
_STAMP = re.compile(rf"(?<!\d)(?:{_DATE})(?:{_CLOCK})?(?!\d)(?:[-_ ]to(?=[-_ ]\d))?")
_PARTITION = re.compile(r"(?:user|person|participant|subject)(?:_?id)?=([^.].*)", re.I)
_TAKEOUT_PART = re.compile(r"(?<=takeout)[-_ ]\d{3}$", re.I)
# Names that say what a file holds, not whose it is.
_GENERIC = re.compile(
    r"(?:[-_ ]?(?:gps|gpx|track|trace|trajectory|location|position|fix|fixe|point|data|log|raw|export|history|phone"
    r"|takeout|timeline)s?)+",
    re.I,
)


def undated(name: str) -> str:
    """A file's name less its suffixes and any date and time."""
    stem = _SUFFIXES.sub("", name)
    pieces = _STAMP.sub("/", stem).split("/")
    if len(pieces) == 1:
        return stem
    joined = "_".join(filter(None, (piece.strip("-_. ()") for piece in pieces)))
    return _TAKEOUT_PART.sub("", joined)


def _absolute(name: PurePath) -> PurePath:
    return PurePath(os.path.abspath(name))  # noqa: PTH100 - resolving would swap a link's name for its target's


def file_person(name: PurePath) -> PurePath:
    """The file, or else the nearest folder, whose name is more than a date. A folder `user_id=7` is person 7."""
    path = _absolute(name)
    for folder in path.parents:
        if partition := _PARTITION.fullmatch(folder.name):
            return folder.with_name(partition[1])
    return next((place for place in (path, *path.parents) if undated(place.name)), path)


def folder_person(name: PurePath) -> PurePath:
    return file_person(_absolute(name).parent)


def google_person(name: PurePath) -> PurePath:
    """One export is one person, however Google spread it over folders."""
    for marker in ("Takeout", "Semantic Location History"):
        for folder in _absolute(name).parents:
            if folder.name == marker:
                return folder_person(folder)
    return folder_person(name)


def full_name(place: PurePath) -> str:
    """A name such as `gps` with the folders that say whose it is. It is the same whatever else is read."""
    name, owner = undated(place.name) or place.name, folder_person(place)
    if _GENERIC.fullmatch(name) and owner != place and owner.name:
        name = f"{full_name(owner)}/{name}"
    return name.encode(errors="replace").decode()


def user_ids(places: Iterable[PurePath]) -> dict[PurePath, str]:
    """The id for each. Equal names are one person, except that `ann/gps` and `bob/gps` are two."""
    namesakes = defaultdict(list)
    for place in places:
        namesakes[undated(place.name) or place.name].append(place)
    ids: dict[PurePath, str] = {}
    for name, group in namesakes.items():
        owners = [folder_person(place) for place in group] if _GENERIC.fullmatch(name) else []
        if len(set(owners)) > 1 and all(owner != place for owner, place in zip(owners, group, strict=True)):
            owner_ids = user_ids(set(owners))
            ids |= {place: f"{owner_ids[owner]}/{name}" for place, owner in zip(group, owners, strict=True)}
        else:
            ids |= dict.fromkeys(group, name.encode(errors="replace").decode())
    return ids
