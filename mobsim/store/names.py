"""Which of the store's people a file is about, when only its name says so and others have had the same name."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePath

import polars as pl
from sqlalchemy import Connection, select

from mobsim.readers.apart import are_apart
from mobsim.readers.batches import RecordedBatch
from mobsim.readers.recording import Recording
from mobsim.readers.zones import localised
from mobsim.settings import Settings
from mobsim.store import fix_times, packing, rows, schema
from mobsim.store.database import Database
from mobsim.store.people import everyone, read_diary
from mobsim.store.raw_fixes import as_raw
from mobsim.store.stand_ins import stand_ins
from mobsim.support.errors import InputError

_POSITION = ("tracked_at", "latitude", "longitude")
_REMEDY = (
    "Nothing was ingested. Say who it is with --set reading.person=NAME, or name everyone after their file or folder"
    " with --set reading.person_from=file or =folder."
)


def identify(database: Database, recording: Recording, settings: Settings) -> dict[str, str]:
    """The store's id for each person of a recording who is named after a file or folder. It is remembered.

    The first to bring a name, such as `gps`, keeps it. Someone else is `bob/gps`. A file is someone else's if its
    name says nothing and its folder is another, or if the two are in different places at the same times.
    """
    while True:
        with database.reading() as connection:
            known, zones = _known_names(connection), {person.user_id: person.zone for person in everyone(connection)}
        ids = _Namesakes(database, recording, settings, known, zones).ids()
        spellings = (recording.long_names, recording.full_names)
        new = {names[each]: ids[each] for names in spellings for each in names if names[each] not in known}
        if not new:
            return ids
        with database.writing() as connection:
            if _known_names(connection) == known:  # or another ingest came first
                connection.execute(schema.names.insert(), [{"full_name": name, "user_id": new[name]} for name in new])
                return ids


def _known_names(connection: Connection) -> dict[str, str]:
    return dict(connection.execute(select(schema.names)).all())


class _Namesakes:
    """Matches the people of a recording with those of the store.

    `known` holds absolute names such as `/study/ann/gps`, and full names such as `ann/gps`, with the id of each.
    """

    def __init__(
        self,
        database: Database,
        recording: Recording,
        settings: Settings,
        known: Mapping[str, str],
        zones: Mapping[str, str | None],
    ) -> None:
        self._database, self._recording, self._settings = database, recording, settings
        self._known, self._zones = known, zones
        self._paths: dict[str, list[PurePath]] = defaultdict(list)  # by id
        self._by_last_name: dict[str, set[str]] = defaultdict(set)
        for name, user_id in known.items():
            self._paths[user_id].append(PurePath(name))
            self._by_last_name[PurePath(name).name].add(user_id)

    def ids(self) -> dict[str, str]:
        recording, ids = self._recording, dict[str, str]()
        # A place that the store knows has the first claim on its person.
        claimed = {self._known[name] for name in recording.long_names.values() if name in self._known}
        taken = {*self._zones, *self._paths}
        for batch in recording.batches:
            assert isinstance(batch, RecordedBatch)
            candidates = {each: self._candidates(each) for each in batch.user_ids if each in recording.long_names}
            parsed = batch.parsed(Counter()) if any(candidates.values()) else {}
            for user_id, namesakes in candidates.items():
                path = recording.long_names[user_id]
                free = namesakes if path in self._known else namesakes - claimed
                fitting = [each for each in sorted(free) if not self._is_apart(each, path, parsed[user_id])]
                if free and not fitting and (path in self._known or not free & self._paths.keys()):
                    raise InputError(
                        f"{path} would be the store's {min(free)!r}, but the two are in different places at the same"
                        f" times. {_REMEDY}"
                    )
                ids[user_id] = self._nearest(path, fitting) if fitting else self._new_id(user_id, taken)
                claimed.add(ids[user_id])
                taken.add(ids[user_id])
        return ids

    def _candidates(self, user_id: str) -> set[str]:
        path, full_name = self._recording.long_names[user_id], self._recording.full_names.get(user_id)
        if known := self._known.get(path) or self._known.get(full_name or path):
            return {known}
        unnamed = {user_id} & self._zones.keys() - self._paths.keys()  # from a user column, or from format 1
        return unnamed if full_name else unnamed | self._by_last_name[PurePath(path).name]

    def _is_apart(self, user_id: str, path: str, parsed: pl.DataFrame) -> bool:
        is_of_known_source = path in self._known or user_id not in self._paths
        if user_id not in self._zones or (is_of_known_source and "device" in parsed):  # devices are chosen by the week
            return False
        fixes = localised(parsed, self._settings.time.zone, self._zones[user_id]).drop_nulls(_POSITION)
        with self._database.reading() as connection:
            return _is_elsewhere(connection, user_id, fixes.select(_POSITION).sort("tracked_at"))

    def _nearest(self, path: str, user_ids: list[str]) -> str:
        """The one whose files have come from the nearest folder."""
        folders = set(PurePath(path).parents)
        shared = {
            user_id: max((len({*each.parents} & folders) for each in self._paths.get(user_id, ())), default=0)
            for user_id in user_ids
        }
        best = [user_id for user_id in user_ids if shared[user_id] == max(shared.values())]
        if len(best) > 1:
            raise InputError(f"{path} could be the store's {best[0]!r} or {best[1]!r}. {_REMEDY}")
        return best[0]

    def _new_id(self, user_id: str, taken: Collection[str]) -> str:
        for name in self._spellings(user_id):
            is_anothers = name != user_id and any(name in batch.user_ids for batch in self._recording.batches)
            if name not in taken and not is_anothers:
                return name
        raise InputError(f"{self._recording.long_names[user_id]}: the store has someone else of this name. {_REMEDY}")

    def _spellings(self, user_id: str) -> Iterator[str]:
        """Ever longer names."""
        yield user_id
        yield self._recording.full_names.get(user_id, user_id)
        parts = PurePath(self._recording.long_names[user_id]).parts
        yield from ("/".join(parts[-depth:]) for depth in range(2, len(parts)))


def _is_elsewhere(connection: Connection, user_id: str, fixes: pl.DataFrame) -> bool:
    """Whether the store has the person in other places at the times of these fixes. Exact repeats say nothing."""
    blob = connection.scalar(select(schema.waiting.c.fixes).where(schema.waiting.c.user_id == user_id))
    unprocessed = [
        as_raw(rows.read(connection, schema.late_fixes, [user_id])),
        *map(packing.unpack_fixes, filter(None, [blob])),
    ]
    stored = pl.concat(each.select(_POSITION) for each in unprocessed)
    fixes = fix_times.unlike_processed(
        connection, user_id, fixes.join(stored, _POSITION, "anti", maintain_order="left")
    )
    if fixes.is_empty():
        return False
    micros = fixes["tracked_at"].to_numpy()
    times = fix_times.read(connection, user_id, micros).filter(
        "is_used", pl.col("tracked_at").is_between(*micros[[0, -1]])
    )
    if len(times):
        stored = pl.concat([stored, stand_ins(read_diary(connection, [user_id]).diary, times).select(_POSITION)])
    return len(stored) > 0 and are_apart(fixes, stored)
