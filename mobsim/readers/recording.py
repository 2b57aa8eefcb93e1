"""Opens files, folders and archives as one source."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

import polars as pl

from mobsim.model.sources import Batch, Source
from mobsim.readers import names
from mobsim.readers.base import File, NotARecording, Reader, UnreadPositions
from mobsim.readers.batches import in_batches
from mobsim.readers.formats.parquet import Parquet, ParquetStore
from mobsim.readers.in_memory import NO_FILE, InMemory
from mobsim.readers.shelf import Owner, Run, Scratch, Shelf, cut
from mobsim.readers.values import IMPOSSIBLE_DATE, NO_TIME, Parser, as_names
from mobsim.readers.walk import UNKNOWN, Walk, readers
from mobsim.settings import Settings
from mobsim.support.errors import InputError
from mobsim.support.phrases import counted

_RESULTS_WITH_POSITIONS = re.compile(r"staypoints|triplegs|places|trackintel_.*")
_NEEDS = "A fix needs a position, and a time from 1985 to 2099."
_MOVE_IT = "If it is no recording, move it away, or name the other files one by one."


@dataclass(frozen=True)
class Recording:
    batches: Sequence[Batch]
    estimated_fixes: int
    notes: Sequence[str]
    full_names: Mapping[str, str]  # of the people whose file's name does not say who they are
    files: Sequence[PurePath]  # those that gave fixes


def open_recording(paths: Sequence[Path], settings: Settings) -> Source:
    """Finds everyone in `paths`. Large Parquet files are read by their batches, and everything else now."""
    opening = _Opening(settings)
    for path in paths:
        opening.add(Path(path))
    return opening.finish(paths)


def open_table(table: pl.DataFrame, settings: Settings) -> Source:
    """The same for fixes that are in memory already."""
    opening = _Opening(settings)
    opening.read(NO_FILE, InMemory(table))
    return opening.finish([NO_FILE.name])


class _Opening:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        scratch = Scratch()
        self._walk = Walk(settings.reading, scratch)
        self._shelf = Shelf(scratch)
        self._in_place: dict[Owner, list[Run]] = defaultdict(list)
        self._dropped: Counter[str] = Counter()
        self._files_read: Counter[str] = Counter()
        self._remarks: dict[str, None] = {}
        self._fixes = 0
        self._with_fixes: dict[PurePath, Owner] = {}
        self._named: set[str] = set()  # in any row, usable or not
        self._without_time: dict[PurePath, Owner] = {}

    def add(self, path: Path) -> None:
        if self._walk.has_seen(path):
            return
        files_before, refusal = self._files_read.total(), None
        for file, reader in self._walk.files(path):
            try:
                self.read(file, reader)
                self._files_read[reader.title] += 1
            except NotARecording as error:
                if isinstance(error, UnreadPositions) and file.name != path and not _is_bystander(file.name):
                    raise InputError(f"{error} {_MOVE_IT}") from None
                self._walk.skipped[error.cause].append(file.name)
                refusal = refusal or error
        if self._files_read.total() == files_before:
            raise refusal or self._nothing_in(path)

    def _nothing_in(self, path: Path) -> InputError:
        cause = next((cause for cause, files in self._walk.skipped.items() if path in files), "holds no recording")
        formats = ", ".join(sorted({reader.title for reader in readers()}))
        remedy = " Save a workbook as CSV." if cause == UNKNOWN else ""
        return InputError(f"{path}: {cause}. Formats that mobsim reads: {formats}.{remedy}")

    def read(self, file: File, reader: Reader) -> None:
        reading = self._settings.reading
        parser = Parser(file, reader, reading)
        owner: Owner = reading.person or reader.person(file.name)
        if isinstance(reader, Parquet) and (indexed := ParquetStore.index(file, reading)):
            self._remark(reader, parser, parser.parse(indexed.sample))
            for user_id, run in indexed.runs:
                self._in_place[user_id or owner].append(run)
                self._fixes += run.length
            self._with_fixes[file.name] = owner
            return
        fixes_before, is_empty = self._fixes, True
        for chunk in reader.read(file, reading):
            rows = parser.parse(chunk)
            is_empty &= chunk.is_empty()
            self._remark(reader, parser, rows)
            if "user_id" in chunk and len(rows) < len(chunk) and not reading.person and not _is_bystander(file.name):
                self._named.update(filter(None, as_names(chunk["user_id"]).unique()))
            if "user_id" in rows and not reading.person and rows["user_id"].null_count() < len(rows):
                self._shelve_by_person(file, rows)
            elif len(rows):
                self._shelve(owner, rows.drop("user_id", strict=False))
            self._shelf.make_room()
        if self._fixes > fixes_before:
            self._with_fixes[file.name] = owner
        elif is_empty:
            self._walk.skipped["no fixes"].append(file.name)
        elif parser.dropped:
            self._walk.skipped[f"no usable fix: {', '.join(sorted(parser.dropped))}"].append(file.name)
            if _is_bystander(file.name):
                return
            if parser.dropped.keys() & {NO_TIME, IMPOSSIBLE_DATE}:
                self._without_time[file.name] = owner
        self._dropped += parser.dropped

    def _shelve(self, owner: Owner, rows: pl.DataFrame) -> None:
        self._shelf.add(owner, rows)
        self._fixes += rows["until"].null_count() if "until" in rows else len(rows)

    def _shelve_by_person(self, file: File, rows: pl.DataFrame) -> None:
        people = rows.select("user_id").with_row_index().group_by("user_id").agg("index")
        indices = people["index"]
        grouped = rows.drop("user_id").rechunk()[indices.explode(empty_as_null=False).rechunk()]
        for user_id, own in zip(people["user_id"], cut(grouped, indices.list.len().to_list()), strict=True):
            if not user_id:
                self._dropped["no person"] += len(own)
            elif "\ufffd" in user_id:
                remedy = "Save the file as UTF-8, or name its encoding, as in --set reading.encoding=cp1252."
                raise file.error(None, f"the name {user_id!r} is not in UTF-8. {remedy}")
            else:
                self._shelve(user_id, own)

    def _remark(self, reader: Reader, parser: Parser, rows: pl.DataFrame) -> None:
        if parser.took_utc:
            self._remarks[f"Times with no zone in {reader.title} files were read as UTC, as the format says."] = None
        if "local" in rows:
            zone = self._settings.time.zone
            rule = f"{zone}, as --tz says" if zone else "the zone of each person's first coordinates; --tz sets another"
            self._remarks[f"Times with no zone were read in {rule}."] = None

    def finish(self, paths: Sequence[PurePath]) -> Recording:
        if not self._fixes:
            causes = ", ".join(f"{reason} in {counted(count, 'row')}" for reason, count in self._dropped.items())
            problem = f"no usable fix: {causes}" if causes else "holds no fixes"
            raise InputError(f"{_listed(paths)}: {problem}. {_NEEDS}")
        self._refuse_lost_people()
        self._shelf.close()
        owners = [*self._in_place.items(), *self._shelf.runs.items()]
        ids = names.user_ids({owner for owner, _ in owners if isinstance(owner, PurePath)})
        people: dict[str, list[Run]] = defaultdict(list)
        for owner, runs in owners:
            people[ids[owner] if isinstance(owner, PurePath) else owner] += runs
        # Files that are read in place keep their order, so that each batch reads one stretch of them.
        ordered = people if self._in_place else dict(sorted(people.items()))
        full_names = {user_id: full for place, user_id in ids.items() if "/" in (full := names.full_name(place))}
        if absent := sorted(self._named - people.keys()):
            self._remarks[f"Left out, as none of their rows has a position and a usable time: {_listed(absent)}."] = (
                None
            )
        batches = in_batches(ordered, self._settings, self._dropped)
        return Recording(batches, self._fixes, self._notes(), full_names, list(self._with_fixes))

    def _refuse_lost_people(self) -> None:
        """A planned route among someone's tracks is skipped. All that there is of a person is not."""
        present = set(map(_name_of, self._with_fixes.values())) if self._without_time else set()
        for name, owner in self._without_time.items():
            if _name_of(owner) not in present:
                raise InputError(f"{name}: it has positions, but none with a usable time. {_NEEDS} {_MOVE_IT}")

    def _notes(self) -> list[str]:
        read = ", ".join(counted(count, f"{title} file") for title, count in self._files_read.items())
        skipped = [
            f"Skipped {counted(len(files), 'file')} ({cause}): {_listed(files)}."
            for cause, files in self._walk.skipped.items()
        ]
        return [f"Read {read}.", *skipped, *self._remarks]


def _is_bystander(name: PurePath) -> bool:
    """Whether positions with no time are to be expected: in a Takeout, and in the results of an earlier run."""
    return "Takeout" in name.parts or bool(_RESULTS_WITH_POSITIONS.fullmatch(name.stem))


def _name_of(owner: Owner) -> str:
    return names.full_name(owner) if isinstance(owner, PurePath) else owner


def _listed(paths: Sequence[PurePath | str]) -> str:
    return ", ".join(map(str, paths[:3])) + (f" and {len(paths) - 3:,} more" if len(paths) > 3 else "")
