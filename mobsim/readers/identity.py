"""Who is who. Files that would share a name, but are in different places at the same times, are never merged."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

import polars as pl

from mobsim.readers import names
from mobsim.readers.apart import are_apart
from mobsim.readers.devices import travel_apart
from mobsim.readers.spool import RowOrigin, Run
from mobsim.readers.zones import localised
from mobsim.settings import Settings
from mobsim.support.errors import InputError
from mobsim.support.phrases import listed

_REMEDY = (
    "If they are different people, add --set reading.person_from=file or =folder;"
    " if they are one person's devices, --set reading.namesakes_are_devices=true."
)


class Period(NamedTuple):
    """The first and the last time in a file, in microseconds."""

    first: float
    last: float


class Identities:
    """Gives each origin of rows its person.

    Attributes:
        ids: The person's id, by origin.
        places: The file or folder after which an origin is named. Those that a column names have none.
        devices: The device, for origins that turned out to be one of several.
        notes: Sentences for the summary.
    """

    def __init__(
        self, runs: Mapping[RowOrigin, list[Run]], periods: Mapping[PurePath, Period], settings: Settings
    ) -> None:
        self._runs, self._periods, self._settings = runs, periods, settings
        self.places = {origin: place for origin in runs if (place := self._place(origin))}
        place_ids = names.user_ids(set(self.places.values()))
        self.ids = {
            origin: place_ids[self.places[origin]] if origin in self.places else self._given_id(origin)
            for origin in runs
        }
        self.devices: dict[RowOrigin, str] = {}
        self.notes: list[str] = []
        unchecked = set(self.ids.values())
        while unchecked:  # a new name may be someone else's too
            groups = _grouped((user_id, origin) for origin, user_id in self.ids.items() if user_id in unchecked)
            unchecked = {new for user_id, origins in groups.items() for new in self._tell_apart(user_id, origins)}

    def check_devices(self, origin: RowOrigin) -> None:
        """Refuses a table that names no person, if its devices lead different lives."""
        reading = self._settings.reading
        is_open = origin in self.places and not (reading.namesakes_are_devices or reading.device)
        if is_open and travel_apart(self._fixes([origin])):
            raise InputError(
                f"{origin.recorder}: its devices travel to different places at the same times. If each is a person,"
                " name their column with --set reading.user_column=NAME; if not, add"
                " --set reading.namesakes_are_devices=true."
            )

    def _place(self, origin: RowOrigin) -> PurePath | None:
        if isinstance(origin.owner, str):
            return None
        return self._chosen_place(origin) or origin.owner

    def _chosen_place(self, origin: RowOrigin) -> PurePath | None:
        level = self._settings.reading.person_from
        return level and (names.file_person if level == "file" else names.folder_person)(origin.recorder)

    def _given_id(self, origin: RowOrigin) -> str:
        place = None if self._settings.reading.person else self._chosen_place(origin)
        return f"{names.short_name(place)}/{origin.owner}" if place else str(origin.owner)

    def _tell_apart(self, user_id: str, origins: list[RowOrigin]) -> set[str]:
        """Splits namesakes that clash into people or devices, and returns the new ids."""
        clash = next(self._clashes(origins), None) if len(origins) > 1 else None
        if clash is None:
            return set()
        reading = self._settings.reading
        if reading.person or reading.namesakes_are_devices or _differ_by_device_words(clash):
            self._make_devices(user_id, origins)
            return set()
        ids = self._by_folder(user_id, origins) or self._by_file(origins)
        if not ids:
            one, other = (origin.recorder for origin in clash)
            raise InputError(
                f"{one} and {other} would both be {user_id!r}, but are in different places at the same times. {_REMEDY}"
            )
        self.ids |= ids
        new = sorted(set(ids.values()))
        self.notes.append(f"{user_id!r} was in different places at the same times, so is read as {listed(new)}.")
        return set(new)

    def _make_devices(self, user_id: str, origins: list[RowOrigin]) -> None:
        clashes = list(self._clashes(origins))
        is_named_alike = any(_device(one) == _device(other) for one, other in clashes)
        devices = {each: str(each.recorder) if is_named_alike else _device(each) for pair in clashes for each in pair}
        known = set(devices.values())
        self.devices |= {origin: _device(origin) for origin in origins if _device(origin) in known} | devices
        self.notes.append(f"Read as devices of {user_id!r}: {listed(sorted(known))}.")

    def _by_folder(self, user_id: str, origins: list[RowOrigin]) -> dict[RowOrigin, str] | None:
        """Ids with as many of their folders in front as it takes to make a difference."""
        if not all(origin in self.places for origin in origins):
            return None
        folders = {origin: names.folder_person(self.places[origin]).parts for origin in origins}
        name = user_id.rpartition("/")[2]
        for depth in range(1, max(map(len, folders.values())) + 1):
            ids = {origin: "/".join([*map(names.decodable, parts[-depth:]), name]) for origin, parts in folders.items()}
            if len(set(ids.values())) > 1:
                return ids
        return None

    def _by_file(self, origins: list[RowOrigin]) -> dict[RowOrigin, str] | None:
        """Ids from the files' own names, if need be less their numbers, unless two could still be one person."""
        if not all(origin in self.places for origin in origins):
            return None
        whole = {origin: names.recorder_name(origin.recorder) for origin in origins}
        for ids in (whole, {origin: names.unnumbered(name) for origin, name in whole.items()}):
            files = _grouped((name, origin) for origin, name in ids.items())
            fixes = (self._fixes(files[name]) for name in sorted(files))
            if len(files) > 1 and "" not in files and all(are_apart(*pair) for pair in pairwise(fixes)):
                for origin, name in ids.items():
                    self.places[origin] = origin.recorder if ids is whole else origin.recorder.with_name(name)
                return ids
        return None

    def _clashes(self, origins: list[RowOrigin]) -> Iterator[tuple[RowOrigin, RowOrigin]]:
        """Pairs that are apart. Each is compared with the one before it, and with the one that lasts longest."""
        ordered = sorted(origins, key=lambda origin: self._periods[origin.recorder])
        longest = ordered[0]
        for previous, origin in pairwise(ordered):
            period = self._periods[origin.recorder]
            for rival in dict.fromkeys((previous, longest)):
                if self._periods[rival.recorder].last >= period.first:
                    theirs, own = self._fixes([rival]), self._fixes([origin])
                    is_named = rival not in self.places and origin not in self.places
                    if not (is_named and "device" in theirs and "device" in own) and are_apart(theirs, own):
                        yield rival, origin
            if period.last > self._periods[longest.recorder].last:
                longest = origin

    def _fixes(self, origins: list[RowOrigin]) -> pl.DataFrame:
        runs = [run for origin in origins for run in self._runs[origin]]
        rows = pl.concat([run.table.take(run.offset, [run.length], Counter())[0] for run in runs], how="diagonal")
        return localised(rows, self._settings.time.zone)


def _grouped(pairs: Iterable[tuple[str, RowOrigin]]) -> dict[str, list[RowOrigin]]:
    groups = defaultdict(list)
    for name, origin in pairs:
        groups[name].append(origin)
    return groups


def _device(origin: RowOrigin) -> str:
    return str(origin.recorder.with_name(names.undated(origin.recorder.name) or "_"))


def _differ_by_device_words(clash: tuple[RowOrigin, RowOrigin]) -> bool:
    """As `ann/phone.gpx` and `ann/ipad.gpx` do."""
    one, other = (set(re.split(r"[\W_]+", _device(origin).lower())) for origin in clash)
    return one != other and all(map(names.DEVICE_WORD.fullmatch, one ^ other))
