"""Gives times with no zone their zone."""

from functools import lru_cache

import numpy as np
import polars as pl

from mobsim.model.geodesy import zone_at
from mobsim.model.tables import HAS_POSITION
from mobsim.model.weeks import DAY_US
from mobsim.model.zones import instants_of
from mobsim.support.compiled import Flags, Ints

_BREAK_US = 25 * 60_000_000  # zones differ by half an hour or more
_JUMP_DEG = 0.5

_zone_at = lru_cache(maxsize=65_536)(zone_at)


def zone_at_start(rows: pl.DataFrame) -> str:
    """The zone where one person's recording begins. Three fixes vote, in case the first is a wild one."""
    first = rows.filter(HAS_POSITION).select("tracked_at", "longitude", "latitude").bottom_k(3, by=pl.all())
    zones = [zone_at(latitude, longitude) for _, longitude, latitude in first.sort(pl.all()).iter_rows()]
    return max(zones, key=zones.count, default="UTC")


def localised(rows: pl.DataFrame, zone: str | None, fallback: str | None = None) -> pl.DataFrame:
    """One person's rows with their `local` times moved to UTC.

    Args:
        rows: Parsed rows in the order of their files.
        zone: The zone of all local times. None takes that of the coordinates, wherever the person is.
        fallback: The zone to use if no row has a position.
    """
    if "local" not in rows:
        return rows
    is_local = rows["local"].cast(pl.Int8).to_numpy() == 1  # null where another file's rows have their zone
    rows = pl.DataFrame([column for column in rows if column.name != "local"])
    own = rows if is_local.all() else rows.filter(is_local)
    zones = {zone: np.ones(len(own), bool)} if zone else _zones_of(own, fallback or "UTC")
    for column in {"tracked_at", "until"} & set(rows.columns):
        clock = (own[column].fill_null(own["tracked_at"]) if column == "until" else own[column]).to_numpy()
        shift, local = np.zeros(len(rows), np.int64), np.flatnonzero(is_local)
        for name, is_in in zones.items():
            shift[local[is_in]] = _to_utc(clock[is_in], name) - clock[is_in]
        rows.replace_column(rows.get_column_index(column), rows[column] + pl.Series(shift))
    return rows


def _zones_of(rows: pl.DataFrame, fallback: str) -> dict[str, Flags]:
    """Which rows are in each zone.

    A clock is not reset at the border, nor in flight. So the zone is looked up only where it may have been: after a
    step back, a silence or a jump, and each midnight.
    """
    located = [rows["latitude"], rows["longitude"]]
    if not np.abs(located[0].to_numpy()).min(initial=90) > 0.01:  # some may have no position
        known = pl.when(HAS_POSITION).then(pl.col("latitude", "longitude"))
        located = rows.select(known.forward_fill().backward_fill()).get_columns()
    if located[0].null_count() == len(rows):
        return {fallback: np.ones(len(rows), bool)}
    clock = rows["tracked_at"].to_numpy()
    order = slice(None, None, -1 if np.sign(np.diff(clock)).sum() < 0 else 1)  # some files have the newest first
    clock, latitude, longitude = clock[order], *(axis.to_numpy()[order] for axis in located)
    steps, jumps = np.diff(clock), np.abs(np.diff(latitude)) + np.abs(np.diff(longitude))
    is_break = np.append(True, (steps < 0) | (steps > _BREAK_US) | (jumps > _JUMP_DEG) | (np.diff(clock // DAY_US) > 0))
    cells, cell_of_break = np.unique((latitude[is_break] + 1j * longitude[is_break]).round(2), return_inverse=True)
    names, zone_of_cell = np.unique([_zone_at(cell.real, cell.imag) for cell in cells.tolist()], return_inverse=True)
    zone_of_row = zone_of_cell[cell_of_break][np.cumsum(is_break) - 1][order]
    return {name: zone_of_row == number for number, name in enumerate(names.tolist())}


def _to_utc(clock: Ints, zone: str) -> Ints:
    first, last = instants_of(clock, zone)
    if len(repeated := np.flatnonzero(first != last)):
        second = repeated[_second_pass(clock[repeated])]
        first[second] = last[second]
    return first


def _second_pass(clock: Ints) -> Flags:
    """Which fixes of the hour that autumn repeats come after the change. Only the order of the rows tells."""
    is_second = np.zeros(len(clock), bool)
    nights = clock // DAY_US
    for night in np.unique(nights):
        rows = np.flatnonzero(nights == night)
        steps = np.diff(clock[rows])
        back, forward = np.flatnonzero(steps < 0), np.flatnonzero(steps > 0)
        if len(back) == 1:
            is_second[rows[back[0] + 1 :]] = True
        elif len(forward) == 1 and len(back):  # newest first
            is_second[rows[: forward[0] + 1]] = True
    return is_second
