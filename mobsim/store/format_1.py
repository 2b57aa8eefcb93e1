"""The migration from format 1, which kept each week and each person's state as compressed JSON of engine classes.

The JSON is read as plain data. The result tables are not touched.
"""

import json
import zlib
from base64 import b64decode
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from sqlalchemy import Connection, Table, select, text

from mobsim.model.diary import to_wkb
from mobsim.model.geodesy import to_degrees
from mobsim.model.tables import table_of
from mobsim.model.weeks import week_label
from mobsim.store import fix_times, packing, rows, schema, stored_settings
from mobsim.support.compiled import Floats

Record = dict[str, Any]

_ENGINE_VERSION = "0.1.0"  # the only release that wrote this format

# Recorded defaults that would now stop the engine from finding the value for each person or country.
_DEFAULTS_NOW_FOUND_OUT = {("co2", "train_g_per_km"): 7, ("gaps", "wake_radius_m"): 500, ("gaps", "wake_delay_s"): 120}

# The fields of the classes that were saved as lists.
_STAY = ("id", "started_at", "finished_at", "latitude", "longitude", "is_activity", "purpose", "place_id")
_LEG = ("id", "trip_id", "started_at", "finished_at", "mode", "distance_m", "co2_kg", "geometry", "route")
_GAP = ("started_at", "finished_at", "kind", "distance_m", "last_seen", "next_seen")
_PLACE = ("id", "latitude", "longitude", "radius_m", "purpose", "first_week", "name")
_DEVICE = ("first_us", "last_us", "led_us", "left_behind")
_NOWHERE = (None, None)


def migrate(connection: Connection) -> None:
    """Fill the tables of the diary, the habits, the devices and the times of fixes, and drop their forerunners."""
    for user_id in connection.scalars(select(schema.people.c.user_id).order_by(schema.people.c.user_id)).all():
        with packing.undamaged():
            _migrate_person(connection, user_id)
    weeks, people = schema.results["weeks"], schema.people
    zone = select(people.c.zone).where(people.c.user_id == weeks.c.user_id).scalar_subquery()
    values = {"engine_version": _ENGINE_VERSION, "zone": zone}
    connection.execute(weeks.update().values({name: value for name, value in values.items() if name in weeks.c}))
    settings = json.loads(stored_settings.read_text(connection))
    for (section, key), default in _DEFAULTS_NOW_FOUND_OUT.items():
        if settings.get(section, {}).get(key) == default:
            del settings[section][key]
    connection.execute(schema.header.update().values(settings=json.dumps(settings, indent=1)))
    for name in ("mobsim_frames", "mobsim_states", "mobsim_seen"):
        connection.exec_driver_sql(f"DROP TABLE {name}")


def _migrate_person(connection: Connection, user_id: str) -> None:
    def saved(column: str, table: str, order: str = "user_id") -> list[bytes]:
        query = text(f"SELECT {column} FROM {table} WHERE user_id = :user_id ORDER BY {order}")
        return list(connection.scalars(query, {"user_id": user_id}))

    if not (states := saved("state", "mobsim_states")):
        return
    # Late fixes counted as dealt with. They are still to be merged.
    late = rows.read(connection, schema.late_fixes, [user_id])["tracked_at"].dt.epoch("us").to_numpy()
    seen = map(packing.unpack_times, saved("times", "mobsim_seen", "period"))
    times = pl.DataFrame({"tracked_at": np.setdiff1d(np.concatenate([late[:0], *seen]), late)})
    if len(times):
        connection.execute(schema.fix_times.insert(), fix_times.packed(user_id, times, times))

    state = _decoded(states[0])[0]
    frames = [_decoded(blob) for blob in saved("rest", "mobsim_frames", "number")]
    for name, records in _diary(frames, state, times["tracked_at"].to_numpy() / 1e6).items():
        _insert(connection, schema.diary[name], user_id, records)
    # The habits of the phone and the rides were of another kind, and are learnt anew from the next week.
    uses = _decoded(saved("devices", "mobsim_states")[0])[0]
    _insert(connection, schema.devices, user_id, [{"device": name, **_named(_DEVICE, uses[name])} for name in uses])


def _diary(frames: list[Record], state: Record, fix_times_s: Floats) -> dict[str, list[Record]]:
    records: dict[str, list[Record]] = defaultdict(list)
    given_purposes = [place["given_purpose"] for place in state["diary"]["places"]]
    ending: Record = {"ends_in_gap": True}
    for frame in frames:
        diary = frame["diary"]
        monday: date = datetime.fromtimestamp(diary["started_at"], ZoneInfo(frame["zone"])).date()
        tables = {
            "stays": list(_stays(diary, given_purposes, records["stays"][-1]["id"] if records["stays"] else None)),
            "legs": list(_legs(diary)),
            "gaps": list(_gaps(diary)),
            "dropped": [{"reason": reason, "fixes": count} for reason, count in diary["dropped"].items()],
        }
        ending = _ending(tables, ending, diary["finished_at"], fix_times_s)
        if frame is frames[-1] and (last := state["track"]["last_seen"]):
            ending = _last_seen(last["time_s"], to_degrees(np.array([last["xyz"]]))[0], last["stay_weight"])
            ending["ends_in_gap"] = last["in_gap"]
        tables["weeks"] = [{**diary, "monday": monday, "zone": frame["zone"], **ending}]
        for name, its_records in tables.items():
            records[name] += [{**record, "week": week_label(monday)} for record in its_records]
    return records


def _stays(diary: Record, given_purposes: list[str | None], earlier_id: int | None) -> Iterator[Record]:
    for stay in (_named(_STAY, values) for values in diary["stays"]):
        if stay["place_id"] is not None:
            place = _named(_PLACE, diary["places"][stay["place_id"]])
            # A purpose came from the source if it is not the place's, or if the place's came from there.
            is_given = stay["purpose"] != place["purpose"] or stay["purpose"] == given_purposes[place["id"]]
            stay |= {"given_purpose": stay["purpose"] if is_given else None, "given_name": place["name"]}
        yield stay | {"started_at": max(stay["started_at"], diary["started_at"]), "continues": stay["id"] == earlier_id}


def _legs(diary: Record) -> Iterator[Record]:
    for leg in (_named(_LEG, values) for values in diary["legs"]):
        line, route = _array(*leg["geometry"]), leg["route"] and _array(*leg["route"]).ravel().tolist()
        yield leg | {"geometry": to_wkb(line), "route": route, "end": line[-1]}


def _gaps(diary: Record) -> Iterator[Record]:
    for gap in (_named(_GAP, values) for values in diary["gaps"]):
        ends = (*(gap["last_seen"] or _NOWHERE), *(gap["next_seen"] or _NOWHERE))
        yield gap | _named(("from_latitude", "from_longitude", "to_latitude", "to_longitude"), ends)


def _ending(tables: dict[str, list[Record]], earlier: Record, week_end_s: float, fix_times_s: Floats) -> Record:
    """Where a week left off, from its last span. Only the latest week's own record of that was kept."""
    spans = [span for name in ("stays", "legs", "gaps") for span in tables[name]]
    if not spans or not (count := np.searchsorted(fix_times_s, week_end_s)):
        return earlier
    last, time_s = max(spans, key=lambda span: (span["finished_at"], span["started_at"])), fix_times_s[count - 1]
    if "kind" in last:
        ending = _last_seen(time_s, position, 0.0) if (position := last["next_seen"] or last["last_seen"]) else earlier
        return ending | {"ends_in_gap": not last["next_seen"]}
    if "mode" in last:
        return _last_seen(time_s, last["end"], 0.0)
    return _last_seen(time_s, (last["latitude"], last["longitude"]), 1 + last["finished_at"] - last["started_at"])


def _last_seen(time_s: float, position: Any, stay_weight: float) -> Record:
    place = _named(("last_latitude", "last_longitude"), position)
    return {"last_seen_at": time_s, **place, "open_stay_weight": stay_weight, "ends_in_gap": False}


def _insert(connection: Connection, table: Table, user_id: str, records: list[Record]) -> None:
    """A column that format 1 lacks is false if it is a flag, 0 if it measures what was inferred, and else null."""
    columns: pl.Schema = table.info["schema"]
    neutral = {
        name: False if dtype == pl.Boolean else 0 if name in ("inferred_m", "inferred_s", "open_stay_weight") else None
        for name, dtype in columns.items()
    } | {"user_id": user_id}
    filled = table_of(columns, [[record.get(name, value) for name, value in neutral.items()] for record in records])
    if "engine_version" in table.c:
        filled = filled.with_columns(engine_version=pl.lit(_ENGINE_VERSION))
    rows.insert(connection, table, filled)


def _decoded(blob: bytes) -> Any:
    return json.loads(zlib.decompress(blob))[0]


def _named(fields: tuple[str, ...], values: Any) -> Record:
    return dict(zip(fields, values, strict=False))


def _array(dtype: str, shape: list[int], content: str) -> Any:
    return np.frombuffer(b64decode(content), dtype).reshape(shape)
