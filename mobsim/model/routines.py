"""What the routines step makes of some people's visits: the tables that their week frames share."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from mobsim.model.measures import of_weeks
from mobsim.model.tables import INT, REAL, TEXT

# After `week_row`, their columns are the fields of `Timeslot` and `Prediction`. `weekdays` is a mask, Monday lowest.
TIMESLOTS = pl.Schema(
    {"week_row": INT, "place_id": INT, "pattern": TEXT}
    | dict.fromkeys(("weekdays", "period_weeks", "phase"), INT)
    | dict.fromkeys(("probability", "regularity", "arrival_s", "dwell_s", "cv_vpd", "c_dpw"), REAL)
)
PREDICTIONS = pl.Schema({"week_row": INT, "place_id": INT, "date": pl.Date(), "arrival_s": REAL, "probability": REAL})


@dataclass(frozen=True, eq=False, repr=False)
class RoutineTables:
    """Every table is sorted by `week_row`, a row of `weeks`. A null `place_id` stands for all rarely visited places."""

    weeks: pl.DataFrame  # the `observed` days as a mask, and the fields of `RunningScore` and `Blend`
    timeslots: pl.DataFrame
    predictions: pl.DataFrame  # in the week that made them
    outcomes: pl.DataFrame  # the same in the week after, each with its `result`
    visited: pl.DataFrame  # a mask of `days` for each `place_id`

    def rows(self, table: str, week_row: int) -> list[tuple[Any, ...]]:
        return of_weeks(getattr(self, table), week_row, week_row).rows()
