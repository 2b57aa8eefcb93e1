"""The weeks and local days of a batch, and where spans fall in them."""

import numpy as np
import polars as pl

from mobsim.engine.measures.columns import in_seconds, is_new
from mobsim.model.weeks import DAY_S, week_from

SECONDS = {
    "start_s": in_seconds(pl.col("started_at").dt.epoch("us")),
    "end_s": in_seconds(pl.col("finished_at").dt.epoch("us")),
}
DURATION_S = pl.col("end_s") - pl.col("start_s")


class Calendar:
    """Numbers the weeks and days of a diary.

    Attributes:
        weeks: The diary's weeks, person by person, with `week_row` and each person's own `number` from 1.
        days: Seven rows for each week, with `day_row`, `date`, `start_s` and `end_s`.
    """

    def __init__(self, weeks: pl.DataFrame) -> None:
        self.weeks = (
            weeks.with_row_index("person")
            .with_columns(pl.col("person").min().over("user_id"), **SECONDS)
            .sort("person", "started_at")
            .with_columns(week_row=pl.int_range(pl.len()), number=pl.int_range(1, pl.len() + 1).over("person"))
        )
        self._local = [week_from(monday, zone) for monday, zone in self.weeks.select("monday", "zone").iter_rows()]
        # After a change of zone, a week starts at the last one's midnight and not at its own.
        bounds = self.weeks.select("start_s", "end_s").to_numpy()
        self._local_midnights = np.array([week.midnights for week in self._local]).reshape(-1, 8)
        self._midnights = self._local_midnights.clip(bounds[:, :1], bounds[:, 1:])
        self._midnights[:, [0, 7]] = bounds
        day_row = pl.int_range(pl.len())
        self.days = self.weeks.select("user_id", "week_row", "monday")[np.arange(7 * len(bounds)) // 7].select(
            "user_id",
            "week_row",
            day_row=day_row,
            date=pl.col("monday") + pl.duration(days=day_row % 7),
            start_s=self._midnights[:, :7].ravel(),
            end_s=self._midnights[:, 1:].ravel(),
        )

    def placed(self, table: pl.DataFrame) -> pl.DataFrame:
        """A table of the diary in the order of `weeks`, with `person` and `week_row`, and seconds if it has spans."""
        keys = self.weeks.select("user_id", "week", "person", "week_row")
        begins = table.select(is_new("user_id", "week")).to_series()
        found = table["user_id", "week"].filter(begins).join(keys, ["user_id", "week"], "left", maintain_order="left")
        table = table.hstack(found["person", "week_row"][begins.cum_sum() - 1])
        if table["week_row"].has_nulls() or not table["week_row"].is_sorted():
            table = table.drop_nulls("week_row").sort("week_row", maintain_order=True)
        return table.with_columns(**SECONDS) if "started_at" in table else table

    def day_row(self, table: pl.DataFrame, instant: str) -> pl.Series:
        """The day of each row's week on which an instant falls."""
        week_row, at_s = table["week_row"].to_numpy(), table[instant].to_numpy()
        day_row = 7 * week_row
        for midnights in self._midnights.T[1:7]:
            day_row += at_s >= midnights.take(week_row)
        return pl.Series("day_row", day_row, pl.Int64)

    def dated(self, spans: pl.DataFrame) -> pl.DataFrame:
        """Spans with the `day_row`, the `part_of_week` and the local `clock_s` at which each starts."""
        day_row, start_s = self.day_row(spans, "start_s"), spans["start_s"].to_numpy()
        week, weekday = np.divmod(day_row.to_numpy(), 7)
        midnight_s = self._local_midnights[week, weekday]
        clock_s = (start_s - midnight_s) % DAY_S
        for row in np.flatnonzero(self._local_midnights[week, weekday + 1] - midnight_s != DAY_S).tolist():
            clock_s[row] = self._local[week[row]].clock_s(weekday[row], start_s[row])
        part_of_week = pl.when(pl.col("day_row") % 7 < 5).then(pl.lit("weekdays")).otherwise(pl.lit("weekend"))
        return spans.with_columns(day_row, clock_s=clock_s).with_columns(part_of_week=part_of_week)

    def split_by_day(self, spans: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """A row for each day that a span touches: `week_row`, `day_row`, these columns, and its part of the span."""
        days = pl.int_ranges(self.day_row(spans, "start_s"), self.day_row(spans, "end_s") + 1)
        parts = spans.select("week_row", "start_s", "end_s", *columns, day_row=days).explode("day_row")
        day = self.days.select("start_s", "end_s")[parts["day_row"]]
        return (
            parts.with_columns(
                pl.col("start_s").clip(lower_bound=day["start_s"]), pl.col("end_s").clip(upper_bound=day["end_s"])
            )
            .with_columns(duration_s=DURATION_S)
            .filter(pl.col("duration_s") > 0)
        )
