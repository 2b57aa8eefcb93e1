"""The store of a continuous study. This module reads one; `ingest` and `forget` change it."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
from sqlalchemy import select

from mobsim.detectors import load_detector
from mobsim.engine import Judged, interpret
from mobsim.engine.diary import Recorded
from mobsim.model.diary import from_wkb
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.tabulate import tabulate
from mobsim.model.tables import Tables
from mobsim.output import with_lines
from mobsim.settings import Settings
from mobsim.settings.corrections import Corrections
from mobsim.store import corrections, fix_times, results, rows, schema, stored_settings
from mobsim.store.address import parse_address
from mobsim.store.database import Database
from mobsim.store.people import everyone, look_up, read_diary
from mobsim.store.versions import holds_store
from mobsim.support.errors import InputError

__all__ = ["Store", "open_store"]

_LEG_KEY = ("user_id", "started_at", "finished_at")


class Store:
    """Any thread may use it, and it needs no closing. A failure, such as a lost connection, is an `InputError`.

    A call waits while an ingest commits, so an app makes them outside its event loop.
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        self.name = database.address.name  # without a password

    def settings(self) -> Settings:
        """Its own, with its corrections. A detector's file is left out: a store runs no code."""
        with self.database.reading() as connection:
            settings = stored_settings.load_settings(stored_settings.read_text(connection), self.name)
            return settings.corrected(corrections.parsed(*corrections.read(connection).values()))

    def settings_with(self, given: Settings) -> Settings:
        """Its settings with the corrections and the detector's file of `given`, which may differ in nothing else."""
        with self.database.reading() as connection:
            settings = stored_settings.combine(stored_settings.read_text(connection), given, self.name)
        return settings if "corrections" in given.model_fields_set else settings.corrected(self.settings().corrections)

    def strangers_in(self, given: Corrections) -> list[str]:
        """The people in these corrections who are not in the store."""
        with self.database.reading() as connection:
            return sorted(given.people - set(connection.scalars(select(schema.people.c.user_id))))

    def weeks_by_person(self) -> dict[str, int]:
        """How many weeks of each person are processed, by name."""
        return self._by_person("weeks")

    def revisions(self) -> dict[str, int]:
        """For each person with a week, a number that rises when they change. Cheap enough to poll every second."""
        return self._by_person("revision")

    def frames(self, user_id: str, after: int = 0, settings: Settings | None = None) -> list[WeekFrame]:
        """A person's frames in time order, computed from their diary.

        Where the detector cannot be asked again, as it is in a file or of another release, a week's verdict holds
        only its stored alarm and anomalies.

        Args:
            user_id: The person.
            after: How many of the first frames to leave out.
            settings: The store's own, perhaps with other corrections.
        """
        settings = settings or self.settings()
        with self.database.reading() as connection:
            diary, person = read_diary(connection, [user_id]).diary, look_up(connection, [user_id])[user_id]
            alarms = results.stored_alarms(connection, [user_id])[user_id]
            anomalies = results.stored_anomalies(connection, user_id)
            last_of_other = results.weeks_of_other_releases(connection, [user_id]).get(user_id, "")
        unaffected = corrections.unaffected_weeks(
            diary.weeks, person.corrections, settings.corrections.of(user_id).to_toml()
        )
        judged = min(unaffected, int((diary.weeks["week"] <= last_of_other).sum()))
        try:
            load_detector(settings.detector)
        except InputError:
            settings, judged = settings.model_copy(update={"detector": Settings().detector}), len(diary.weeks)
        frames = list(interpret(diary, settings, {user_id: Judged(judged, tuple(alarms))}))
        for row, frame in enumerate(frames[:judged]):
            verdict = replace(frame.verdict, anomalies=tuple(anomalies.get(frame.week.label, ())))
            frames[row] = replace(frame, verdict=verdict)
        return frames[after:]

    def recorded(self, user_id: str) -> Recorded:
        """A person's whole diary, and their phone's habits as of its last week."""
        with self.database.reading() as connection:
            return read_diary(connection, [user_id])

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

    def tables(self, fixes: bool = False, geometry: bool = False, settings: Settings | None = None) -> Tables:
        """The tables of `run`.

        Args:
            fixes: Whether to add the raw fixes that were kept, and the late ones that are held back.
            geometry: Whether to add the shapes of legs.
            settings: From `settings_with`. People whose corrections they change are computed again, and not saved.
        """
        with self.database.reading() as connection:
            tables = {name: rows.read(connection, table) for name, table in schema.results.items()}
            if fixes:
                tables["fixes"] = rows.read(connection, schema.kept_fixes).sort(
                    "user_id", "tracked_at", maintain_order=True
                )
                tables["late_fixes"] = rows.read(connection, schema.late_fixes)
            applied = {person.user_id: person.corrections for person in everyone(connection)}
            shapes = rows.read(connection, schema.diary["legs"], columns=(*_LEG_KEY, "geometry")) if geometry else None
        wanted = corrections.as_texts(settings.corrections) if settings else applied
        if changed := [user_id for user_id in applied if applied[user_id] != wanted.get(user_id)]:
            frames = (frame for user_id in changed for frame in self.frames(user_id, settings=settings))
            for name, corrected in tabulate(frames).items():
                others = tables[name].filter(~pl.col("user_id").is_in(changed))
                tables[name] = pl.concat([others, corrected]).sort("user_id", maintain_order=True)
        if shapes is None:
            return tables
        legs = tables["triplegs"].join(shapes.unique(_LEG_KEY), _LEG_KEY, "left", maintain_order="left")
        return with_lines(tables, map(from_wkb, legs["geometry"]))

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
