"""Opens files, folders and archives as one source."""

import math
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.model.sources import BATCH_FIXES, Batch, Source
from mobsim.readers import names
from mobsim.readers.base import File, NotARecording, Reader, UnreadPositions
from mobsim.readers.batches import in_batches
from mobsim.readers.damage import DAMAGED, MOST_EXAMPLES, Damage
from mobsim.readers.formats.parquet import Parquet, ParquetRows
from mobsim.readers.identity import Identities, Period
from mobsim.readers.in_memory import InMemory, no_file
from mobsim.readers.spool import HeldRows, Owner, RowOrigin, Run, Scratch, Spool
from mobsim.readers.values import IMPOSSIBLE_DATE, NO_TIME, Parser, as_names
from mobsim.readers.walk import UNKNOWN, Walk, readers, size_of
from mobsim.settings import Settings
from mobsim.support.compiled import Ints
from mobsim.support.errors import InputError
from mobsim.support.phrases import counted, listed

_RESULTS_WITH_POSITIONS = re.compile(r"staypoints|triplegs|places|trackintel_.*")
_NEEDS = "A fix needs a position, and a time from 1985 to 2099."
_MOVE_IT = "If it is no recording, move it away, or name the other files one by one."
_REPORT_EVERY_S = 0.2


@dataclass(frozen=True)
class Recording:
    """A `sources.Source` read from files."""

    batches: Sequence[Batch]
    estimated_fixes: int
    notes: Sequence[str] = ()
    full_names: Mapping[str, str] = field(default_factory=dict)  # `ann/gps` for `gps`, which says nothing of who it is
    long_names: Mapping[str, str] = field(default_factory=dict)  # the whole path, for each id from a file or folder
    files: Sequence[PurePath] = ()  # those that gave fixes


class ReadProgress(NamedTuple):
    """How far the opening of a recording has come."""

    share: float
    first_person: Callable[[], Source | None]  # as far as their rows are read


def open_recording(
    paths: Sequence[Path], settings: Settings, watch: Callable[[ReadProgress], None] | None = None
) -> Source:
    """Finds everyone in a recording. Large Parquet files are read by their batches, and everything else now.

    Args:
        paths: Files, folders and archives.
        settings: Their sections `reading` and `time` apply.
        watch: Is told the progress a few times a second. It may raise to cancel.
    """
    opening = _Opening(settings, watch, sum(size_of(Path(path)) for path in paths) if watch else 0)
    for path in paths:
        opening.add(Path(path))
    return opening.finish(paths)


def open_table(table: pl.DataFrame, settings: Settings) -> Source:
    """As `open_recording`, for a `table` of fixes in memory."""
    opening, file = _Opening(settings), no_file()
    opening.read(file, InMemory(table))
    return opening.finish([file.name])


class _FirstPerson:
    """A copy of the first person's rows, to show while the rest is read."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._owner: Owner | None = None
        self._rows: list[pl.DataFrame] = []

    def offer(self, rows: pl.DataFrame, origins: Sequence[RowOrigin], order: Ints, sizes: Sequence[int]) -> None:
        """Takes the person's rows from a chunk, given as to `Spool.add`."""
        owners = [origin.owner for origin in origins]
        self._owner = self._owner or owners[0]
        if self._owner in owners and sum(map(len, self._rows)) < BATCH_FIXES:
            index = owners.index(self._owner)
            self._rows.append(rows[order[sum(sizes[:index]) :][: sizes[index]]])

    def __call__(self) -> Source | None:
        if self._owner is None:
            return None
        rows = pl.concat(self._rows, how="diagonal")
        user_id = self._owner if isinstance(self._owner, str) else names.short_name(self._owner)
        return Recording(in_batches({user_id: [Run(HeldRows(rows), 0, len(rows))]}, self._settings, {}), len(rows))


class _Opening:
    """Reads files one after another, and then makes a `Recording` of them."""

    def __init__(
        self, settings: Settings, watch: Callable[[ReadProgress], None] | None = None, total_bytes: int = 0
    ) -> None:
        self._settings, self._watch, self._total_bytes = settings, watch, total_bytes
        scratch = Scratch()
        self._walk = Walk(settings.reading, scratch)
        self._spool = Spool(scratch)
        self._first_person = _FirstPerson(settings)
        self._reported_at = -_REPORT_EVERY_S
        self._in_place: dict[RowOrigin, list[Run]] = defaultdict(list)
        self._periods: dict[PurePath, Period] = {}
        self._dropped: Counter[str] = Counter()
        self._damage: dict[PurePath, Damage] = {}
        self._files_read: Counter[str] = Counter()
        self._remarks: dict[str, None] = {}
        self._fixes = 0
        self._with_fixes: dict[PurePath, Owner] = {}
        self._with_devices: dict[RowOrigin, None] = {}
        self._named: set[str] = set()  # in any row, usable or not
        self._unusable: dict[PurePath, Owner] = {}  # files with positions, but no fix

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
        if self._walk.cut_short and (self._settings.reading.strict or self._files_read.total() == files_before):
            raise InputError(f"{self._walk.cut_short[0]}: the file is cut short. Export or copy it again.")
        if self._files_read.total() == files_before:
            raise refusal or self._nothing_in(path)

    def _nothing_in(self, path: Path) -> InputError:
        cause = next((cause for cause, files in self._walk.skipped.items() if path in files), "holds no recording")
        formats = ", ".join(sorted({reader.title for reader in readers()}))
        remedy = " Save a workbook as CSV." if cause == UNKNOWN else ""
        return InputError(f"{path}: {cause}. Formats that mobsim reads: {formats}.{remedy}")

    def read(self, file: File, reader: Reader) -> None:
        reading = self._settings.reading
        parser, origin = Parser(file, reader, reading), self._origin(file.name, reader)
        fixes_before = self._fixes
        if isinstance(reader, Parquet) and (index := ParquetRows.index(file, reading)):
            self._remark(reader, parser, parser.parse(index.sample))
            file.damage.check(file.name, len(index.sample), reading.strict)
            for user_id, run in index.runs:
                self._in_place[RowOrigin(user_id or origin.owner, origin.recorder)].append(run)
                self._fixes += run.length
        else:
            self._read_through(file, reader, parser, origin)
            self._account(file, parser, origin.owner, has_fixes=self._fixes > fixes_before)
        if self._fixes > fixes_before:
            self._with_fixes[file.name] = origin.owner
        if len(parser.devices - {None}) > 1 and not reader.has_one_owner:
            self._with_devices[origin] = None
        before = self._periods.get(origin.recorder, Period(parser.earliest_us, parser.latest_us))
        self._periods[origin.recorder] = Period(
            min(before.first, parser.earliest_us), max(before.last, parser.latest_us)
        )

    def _origin(self, name: PurePath, reader: Reader) -> RowOrigin:
        takeout = names.takeout_of(name)
        if takeout and takeout != names.absolute(name).parent:
            return RowOrigin(self._settings.reading.person or names.folder_person(takeout), names.export_of(takeout))
        return RowOrigin(self._settings.reading.person or reader.person(name), reader.recorder(name))

    def _read_through(self, file: File, reader: Reader, parser: Parser, origin: RowOrigin) -> None:
        reading, total_rows = self._settings.reading, 0
        for chunk in reader.read(file, reading):
            rows = parser.parse(chunk)
            total_rows += len(chunk)
            if file.damage.rows and file.share_read:  # refuse early if even twice the likely rows would be too few
                file.damage.check(file.name, 2 * total_rows / file.share_read, reading.strict)
            self._remark(reader, parser, rows)
            if "user_id" in chunk and len(rows) < len(chunk) and not reading.person and not _is_bystander(file.name):
                self._named.update(filter(None, as_names(chunk["user_id"]).unique()))
            if "user_id" in rows and not reading.person and rows["user_id"].null_count() < len(rows):
                self._keep_by_person(file, origin.recorder, rows)
            elif len(rows):
                self._keep(
                    rows.drop("user_id") if "user_id" in rows else rows, [origin], np.arange(len(rows)), [len(rows)]
                )
            self._spool.make_room()
            if self._watch and time.monotonic() >= self._reported_at + _REPORT_EVERY_S:
                share = self._walk.bytes_read(file) / max(1, self._total_bytes)
                self._watch(ReadProgress(min(1, share), self._first_person))
                self._reported_at = time.monotonic()
        file.damage.check(file.name, total_rows, reading.strict)

    def _account(self, file: File, parser: Parser, owner: Owner, has_fixes: bool) -> None:
        """Notes what a file had that is no fix."""
        dropped = parser.dropped + Counter({DAMAGED: file.damage.rows})
        if not has_fixes and (dropped or parser.earliest_us == math.inf):  # or else it holds labels
            cause = f"no usable fix: {', '.join(sorted(dropped))}" if dropped else "no fixes"
            self._walk.skipped[cause].append(file.name)
            if _is_bystander(file.name) and not file.damage.rows:
                return
            if dropped.keys() & {NO_TIME, IMPOSSIBLE_DATE, DAMAGED}:
                self._unusable[file.name] = owner
        if file.damage.rows:
            self._damage[file.name] = file.damage
        self._dropped += dropped

    def _keep(self, rows: pl.DataFrame, origins: Sequence[RowOrigin], order: Ints, sizes: Sequence[int]) -> None:
        self._spool.add(rows, origins, order, sizes)
        self._fixes += max(0, len(order) - rows["latitude"].null_count())
        if self._watch:
            self._first_person.offer(rows, origins, order, sizes)

    def _keep_by_person(self, file: File, recorder: PurePath, rows: pl.DataFrame) -> None:
        groups = rows.select("user_id").with_row_index().group_by("user_id").agg("index")
        people = groups.filter(pl.col("user_id") != "").sort("user_id")
        order = people["index"].explode(empty_as_null=False).to_numpy().astype(np.int64)
        self._dropped += Counter({"no person": len(rows) - len(order)})
        user_ids = people["user_id"].to_list()
        if garbled := [user_id for user_id in user_ids if "\ufffd" in user_id]:
            remedy = "Save the file as UTF-8, or name its encoding, as in --set reading.encoding=cp1252."
            raise file.error(None, f"the name {garbled[0]!r} is not in UTF-8. {remedy}")
        if user_ids:
            origins = [RowOrigin(user_id, recorder) for user_id in user_ids]
            self._keep(rows.drop("user_id"), origins, order, people["index"].list.len().to_list())

    def _remark(self, reader: Reader, parser: Parser, rows: pl.DataFrame) -> None:
        if parser.took_utc:
            self._remarks[f"Times with no zone in {reader.title} files were read as UTC, as the format says."] = None
        if "is_visit" in rows or "given_mps" in rows:
            self._remarks["Silences within the source's own visits and journeys count as inferred time."] = None
        if "local" in rows:
            zone = self._settings.time.zone
            rule = f"{zone}, as --tz says" if zone else "the zone of their coordinates; --tz sets another"
            self._remarks[f"Times with no zone were read in {rule}."] = None

    def finish(self, paths: Sequence[PurePath]) -> Recording:
        self._refuse_lost_people(paths)
        self._spool.close()
        runs = self._in_place | {key: self._in_place.get(key, []) + own for key, own in self._spool.runs.items()}
        who = Identities(runs, self._periods, self._settings)
        for origin in self._with_devices:
            who.check_devices(origin)
        people: dict[str, list[Run]] = defaultdict(list)
        for origin, own in runs.items():
            device = who.devices.get(origin)
            people[who.ids[origin]] += [run._replace(device=device) for run in own] if device else own
        # Files that are read in place keep their order, so that each batch reads one stretch of them.
        ordered = people if self._in_place else dict(sorted(people.items()))
        places = {who.ids[origin]: place for origin, place in who.places.items()}
        full_names = {user_id: full for user_id, place in places.items() if "/" in (full := names.full_name(place))}
        long_names = {user_id: names.long_name(place) for user_id, place in places.items()}
        absent = sorted(self._named - {origin.owner for origin in runs})
        left_out = [f"Left out, as none of their rows has a position and a usable time: {listed(absent)}."]
        notes = [*self._notes(), *who.notes, *(left_out if absent else [])]
        batches = in_batches(ordered, self._settings, self._dropped)
        return Recording(batches, self._fixes, notes, full_names, long_names, list(self._with_fixes))

    def _refuse_lost_people(self, paths: Sequence[PurePath]) -> None:
        """A planned route among someone's tracks is skipped. All that there is of a person is not."""
        present = set(map(_name_of, self._with_fixes.values())) if self._unusable else set()
        lost = [name for name, owner in self._unusable.items() if _name_of(owner) not in present]
        if damaged := [name for name in lost if name in self._damage]:
            raise self._damage[damaged[0]].refusal(damaged[0])
        if not self._fixes:
            causes = ", ".join(f"{reason} in {counted(count, 'row')}" for reason, count in self._dropped.items())
            problem = f"no usable fix: {causes}" if causes else "holds no fixes"
            raise InputError(f"{listed(paths)}: {problem}. {_NEEDS}")
        if lost:
            raise InputError(f"{lost[0]}: it has positions, but none with a usable time. {_NEEDS} {_MOVE_IT}")

    def _notes(self) -> list[str]:
        read = ", ".join(counted(count, f"{title} file") for title, count in self._files_read.items())
        notes = [f"Read {read}."]
        for cause, files in self._walk.skipped.items():
            notes.append(f"Skipped {counted(len(files), 'file')} ({cause}): {listed(files)}.")
        notes += [damage.note(name) for name, damage in list(self._damage.items())[:MOST_EXAMPLES]]
        if more := list(self._damage)[MOST_EXAMPLES:]:
            notes.append(f"Also skipped damaged rows of {listed(more)}.")
        if self._walk.cut_short:
            notes.append(f"Cut short, and read up to there: {listed(list(dict.fromkeys(self._walk.cut_short)))}.")
        return [*notes, *self._remarks]


def _is_bystander(name: PurePath) -> bool:
    """Whether positions with no time are to be expected: in a Takeout, and in the results of an earlier run."""
    return bool(names.takeout_of(name) or _RESULTS_WITH_POSITIONS.fullmatch(name.stem))


def _name_of(owner: Owner) -> str:
    return names.full_name(owner) if isinstance(owner, PurePath) else owner
