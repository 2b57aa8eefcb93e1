"""One week's diary, as a view of the tables that a batch's frames share."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from mobsim.model.diary import from_wkb
from mobsim.model.frames.spans import Gap, Interval, Leg, Place, Stay, Trip
from mobsim.model.measures import Measures, of_weeks

PLACE_COLUMNS = ("place_id", *Place._fields[1:])


class WeekDiary:
    """What was recorded in one week, and what the engine made of it. Each part is built when it is first read."""

    def __init__(self, measures: Measures, week_row: int) -> None:
        self.measures, self.week_row = measures, week_row

    @property
    def started_at(self) -> float:
        return float(self.measures.weeks["start_s"][self.week_row])

    @property
    def finished_at(self) -> float:
        return float(self.measures.weeks["end_s"][self.week_row])

    @property
    def fixes(self) -> int:
        """How many passed the noise filter."""
        return int(self.measures.weeks["fixes"][self.week_row])

    @property
    def gap_limit_s(self) -> float:
        return float(self.measures.weeks["gap_limit_s"][self.week_row])

    @cached_property
    def dropped(self) -> Mapping[str, int]:
        """The other fixes, by reason."""
        return dict(self._rows(self.measures.dropped, "reason", "fixes"))

    @cached_property
    def stays(self) -> tuple[Stay, ...]:
        return tuple(map(Stay._make, self._rows(self.measures.stays, "id", "arrived_s", "end_s", *Stay._fields[3:])))

    @cached_property
    def legs(self) -> tuple[Leg, ...]:
        rows = self._rows(self.measures.legs, "id", "trip_id", "start_s", "end_s", *Leg._fields[4:])
        return tuple(
            leg._replace(
                geometry=from_wkb(bytes(leg.geometry)),
                route=None if leg.route is None else np.array(leg.route, np.int64).reshape(-1, 2),
            )
            for leg in map(Leg._make, rows)
        )

    @cached_property
    def trips(self) -> tuple[Trip, ...]:
        return tuple(map(Trip._make, self._rows(self.measures.trips, "id", "start_s", "end_s", *Trip._fields[3:])))

    @cached_property
    def gaps(self) -> tuple[Gap, ...]:
        ends = "from_latitude", "from_longitude", "to_latitude", "to_longitude"
        rows = self._rows(self.measures.gaps, "start_s", "end_s", "kind", "distance_m", *ends)
        return tuple(
            Gap._make((*gap, _position(from_latitude, from_longitude), _position(to_latitude, to_longitude)))
            for *gap, from_latitude, from_longitude, to_latitude, to_longitude in rows
        )

    @cached_property
    def inferred(self) -> tuple[Interval, ...]:
        """The parts of stays and legs that were inferred from a silence, and not seen."""
        return tuple(map(Interval._make, self._rows(self.measures.inferred, "start_s", "end_s")))

    @cached_property
    def places(self) -> tuple[Place, ...]:
        """Every place so far. Its id is its index."""
        first_row = self.week_row + 1 - self.measures.weeks["number"][self.week_row]
        so_far = of_weeks(self.measures.places, first_row, self.week_row).select(PLACE_COLUMNS)
        return tuple(map(Place._make, so_far.unique("place_id", keep="last").sort("place_id").iter_rows()))

    def _rows(self, table: pl.DataFrame, *columns: str) -> list[tuple[Any, ...]]:
        return of_weeks(table, self.week_row, self.week_row)[columns].rows()

    def __repr__(self) -> str:
        parts = (f"{len(getattr(self, name))} {name}" for name in ("stays", "legs", "trips", "gaps", "places"))
        return f"<WeekDiary: {self.fixes} fixes, {', '.join(parts)}>"


def _position(latitude: float | None, longitude: float | None) -> tuple[float, float] | None:
    return None if latitude is None or longitude is None else (latitude, longitude)
