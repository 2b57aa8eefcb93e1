"""A few whole people, which any process can load on its own."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.model.sources import BATCH_FIXES, Loaded
from mobsim.model.tables import FIXES, INSTANT, LABEL_COLUMNS, SPAN_COLUMNS
from mobsim.readers.spool import RowTable, Run
from mobsim.readers.timeline import timeline
from mobsim.settings import Settings

_BATCH_PEOPLE = 80  # small people cost by the week. More would save a tenth of the time, and take over 0.5 GB a process
_ID_PIECE_ROWS = 65_536
_OPTIONAL = (*LABEL_COLUMNS, *SPAN_COLUMNS)


class _Stretch(NamedTuple):
    """Neighbouring runs, taken from their table in one go."""

    table: RowTable
    offset: int
    user_ids: list[str]
    sizes: list[int]
    devices: list[str | None]


@dataclass(frozen=True)
class RecordedBatch:
    """A `sources.Batch` of people from recordings."""

    user_ids: Sequence[str]
    stretches: Sequence[_Stretch]
    settings: Settings
    dropped_on_opening: Mapping[str, int]

    def of(self, user_ids: Collection[str]) -> "RecordedBatch":
        people: dict[str, list[Run]] = {user_id: [] for user_id in self.user_ids if user_id in user_ids}
        for table, offset, owners, sizes, devices in self.stretches:
            for user_id, size, device in zip(owners, sizes, devices, strict=True):
                if user_id in people:
                    people[user_id].append(Run(table, offset, size, device))
                offset += size
        return replace(self, user_ids=list(people), stretches=_stretches(list(people), people))

    def parsed(self, dropped: Counter[str]) -> dict[str, pl.DataFrame]:
        """Each person's rows in the order of their files. Adds to `dropped`."""
        dropped.update(self.dropped_on_opening)
        pieces: dict[str, list[pl.DataFrame]] = {user_id: [] for user_id in self.user_ids}
        for table, offset, user_ids, sizes, devices in self.stretches:
            for user_id, device, rows in zip(user_ids, devices, table.take(offset, sizes, dropped), strict=True):
                if device is not None:
                    rows = rows.with_columns(device=pl.coalesce(pl.selectors.matches("^device$"), pl.lit(device)))
                pieces[user_id].append(rows)
        return {name: own[0] if len(own) == 1 else pl.concat(own, how="diagonal") for name, own in pieces.items()}

    def load(self) -> Loaded:
        dropped = Counter[str]()
        people = [timeline(user_id, rows, self.settings, dropped) for user_id, rows in self.parsed(dropped).items()]
        rows = pl.DataFrame(map(_in_one_piece, pl.concat(people, how="diagonal", rechunk=False)))
        owners = pl.concat(map(_repeated, self.user_ids, map(len, people)), rechunk=False)
        if "accuracy_m" not in rows:
            rows = rows.with_columns(accuracy_m=pl.lit(None, FIXES["accuracy_m"]))
        optional = (name for name in _OPTIONAL if name in rows and rows[name].count())
        values = (rows[name] for name in ("latitude", "longitude", "accuracy_m", *optional))
        fixes = pl.DataFrame([owners, rows["tracked_at"].cast(INSTANT), *values])
        return Loaded(fixes, dict(dropped))


def _in_one_piece(column: pl.Series) -> pl.Series:
    """Or each reader of the column would copy it. Numpy asks for large pages, and so joins three times as fast."""
    if column.n_chunks() == 1 or column.has_nulls() or not column.dtype.is_numeric():
        return column.rechunk()
    return pl.Series(column.name, np.concatenate([piece.to_numpy() for piece in column.get_chunks()]))


def _repeated(user_id: str, count: int) -> pl.Series:
    """The column `user_id` of one person. Its pieces share their memory, which would be a third of the fixes'."""
    piece = pl.Series("user_id", [user_id]).new_from_index(0, min(count, _ID_PIECE_ROWS))
    return pl.concat([piece] * (count // _ID_PIECE_ROWS + 1), rechunk=False).head(count)


def in_batches(people: Mapping[str, list[Run]], settings: Settings, dropped: Mapping[str, int]) -> list[RecordedBatch]:
    """Share out people's rows among batches. The first has one person, to show at once, and reports `dropped`."""
    return [
        RecordedBatch(user_ids, _stretches(user_ids, people), settings, {} if number else dict(dropped))
        for number, user_ids in enumerate(_groups(people))
    ]


def _groups(people: Mapping[str, list[Run]]) -> Iterator[list[str]]:
    group: list[str] = []
    size, most_people = 0, 1
    for user_id, runs in people.items():
        length = sum(run.length for run in runs)
        if group and (len(group) == most_people or size + length > BATCH_FIXES):
            yield group
            group, size, most_people = [], 0, _BATCH_PEOPLE
        group.append(user_id)
        size += length
    yield group


def _stretches(user_ids: list[str], people: Mapping[str, list[Run]]) -> list[_Stretch]:
    by_table = defaultdict(list)
    for user_id in user_ids:
        for table, offset, length, device in people[user_id]:
            by_table[table].append((offset, length, user_id, device))
    stretches: list[_Stretch] = []
    for table, runs in by_table.items():
        end = None
        for offset, length, user_id, device in sorted(runs):
            if offset != end:
                stretches.append(_Stretch(table, offset, [], [], []))
            stretches[-1].user_ids.append(user_id)
            stretches[-1].sizes.append(length)
            stretches[-1].devices.append(device)
            end = offset + length
    return [each._replace(table=each.table.part(each.offset, sum(each.sizes))) for each in stretches]
