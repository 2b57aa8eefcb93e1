"""The store of a continuous study. This module reads one; `ingest` and `forget` change it."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
from sqlalchemy import select

from mobsim.detectors import load_detector
from mobsim.engine import Judged, interpret
from mobsim.model.frames import WeekFrame
from mobsim.model.tables import Tables
from mobsim.output import with_geometry
from mobsim.settings import Settings
from mobsim.store import fix_times, recorded, results, rows, schema
from mobsim.store.address import parse_address
from mobsim.store.database import Database
from mobsim.store.people import read_diary
from mobsim.store.versions import holds_store
from mobsim.support.errors import InputError

__all__ = ["Store", "open_store"]


class Store:
    """Any thread may use it, and it needs no closing. A failure, such as a lost connection, is an `InputError`.

    A call waits while an ingest commits, so an app makes them outside its event loop.
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        self.name = database.address.name  # without a password

    def settings(self) -> Settings:
        """Those that its weeks were processed with. A detector's file is left out: a store runs no code."""
        with self.database.reading() as connection:
            return recorded.load_settings(connection.execute(select(schema.header.c.settings)).scalar_one(), self.name)

    def weeks_by_person(self) -> dict[str, int]:
        """How many weeks of each person are processed, by name."""
        return self._by_person("weeks")

    def revisions(self) -> dict[str, int]:
        """For each person with a week, a number that rises when they change. Cheap enough to poll every second."""
        return self._by_person("revision")

    def frames(self, user_id: str, after: int = 0) -> list[WeekFrame]:
        """A person's frames in time order, computed from their diary, without the first `after`.

        Where the detector cannot be asked again, as it is in a file or of another release, a week's verdict holds
        only its stored alarm and anomalies.
        """
        settings = self.settings()
        with self.database.reading() as connection:
            diary = read_diary(connection, [user_id]).diary
            alarms = results.stored_alarms(connection, [user_id])[user_id]
            anomalies = results.stored_anomalies(connection, user_id)
            last_of_other = results.weeks_of_other_releases(connection, [user_id]).get(user_id, "")
        judged = int((diary.weeks["week"] <= last_of_other).sum())
        try:
            load_detector(settings.detector)
        except InputError:
            settings, judged = _without_detector(settings), len(diary.weeks)
        frames = list(interpret(diary, settings, {user_id: Judged(judged, tuple(alarms))}))
        for row, frame in enumerate(frames[:judged]):
            verdict = replace(frame.verdict, anomalies=tuple(anomalies.get(frame.week.label, ())))
            frames[row] = replace(frame, verdict=verdict)
        return frames[after:]

    def fixes(self, user_id: str, start_s: float, end_s: float) -> pl.DataFrame | None:
        """The fixes that a person's diary was cut from, from one instant up to another, as in `sources.Loaded`.

        Returns:
            None if any were deleted, as they are unless `store.keep_fixes` is set.
        """
        start, end = (datetime.fromtimestamp(instant, UTC) for instant in (start_s, end_s))
        table = schema.kept_fixes
        with self.database.reading() as connection:
            kept = rows.read(connection, table, [user_id], table.c.tracked_at >= start, table.c.tracked_at < end)
            times = fix_times.read(connection, user_id).cast({"tracked_at": kept["tracked_at"].dtype})
        used = times.filter("is_used", pl.col("tracked_at").is_between(start, end, "left"))
        if len(used.join(kept, "tracked_at", "anti")):
            return None
        devices = used["tracked_at", "device"].rename({"device": "used_device"})
        is_used = pl.col("used_device").is_null() | (pl.col("used_device") == pl.col("device"))
        fixes = kept.join(devices, "tracked_at").filter(is_used).sort("tracked_at", "accuracy_m", nulls_last=True)
        return fixes.unique("tracked_at", keep="first", maintain_order=True).drop("device", "used_device")

    def tables(self, fixes: bool = False, geometry: bool = False) -> Tables:
        """The tables of `run`. `fixes` adds the raw ones that were kept or are late; `geometry` the shapes of legs."""
        with self.database.reading() as connection:
            tables = {name: rows.read(connection, table) for name, table in schema.results.items()}
            for table in (schema.kept_fixes, schema.late_fixes) if fixes else ():
                tables[table.name] = rows.read(connection, table).sort("user_id", "tracked_at", maintain_order=True)
            diary = read_diary(connection).diary if geometry else None
        if diary is None:
            return tables
        judged = {user_id: Judged(count) for user_id, count in diary.weeks["user_id"].value_counts().rows()}
        return with_geometry(tables, interpret(diary, _without_detector(self.settings()), judged))

    def _by_person(self, column: str) -> dict[str, int]:
        people = schema.people.c
        with self.database.reading() as connection:
            return dict(
                sorted(connection.execute(select(people.user_id, people[column]).where(people.weeks > 0)).all())
            )


def open_store(store: str | Path) -> Store:
    """An existing store, by file path or database URL. Pass a URL as text: `Path` would spoil it."""
    database = Database(parse_address(store))
    if not holds_store(database):
        raise InputError(f"{database.address.name}: there is no store. Check it, or make one with `mobsim ingest`.")
    return Store(database)


def _without_detector(settings: Settings) -> Settings:
    """For weeks that are all judged already. The default detector can be loaded anywhere."""
    return settings.model_copy(update={"detector": Settings().detector})
