"""Who stayed in a study, and who had an alarm: the tables `participants` and `groups`."""

import polars as pl

from mobsim.evaluation.effects.grids import mondays_of
from mobsim.model.studies import EFFECTS, NOT_DISMISSED
from mobsim.model.tables import Tables

_STILL_RECORDING = 0.25  # the study lasts while this share does: one who keeps the app makes nobody else a drop-out


def participants(tables: Tables, people: pl.DataFrame) -> pl.DataFrame:
    """A row for each of `people`. Someone dropped out if they recorded nothing in the study's last two weeks.

    For a control, before and after are split at the median start of the others.
    """
    week, start = mondays_of(pl.col("week")), pl.col("start")
    middle = (
        pl.col("starts_on").drop_nulls().sort().implode().list.get(pl.col("starts_on").count() // 2, null_on_oob=True)
    )
    starts = people.select("user_id", start=pl.col("starts_on").fill_null(middle))
    weeks = (
        tables["weeks"]
        .join(starts, on="user_id")
        .group_by("user_id")
        .agg(
            last_week=pl.col("week").filter(pl.col("fixes") > 0).max(),
            weeks_before=(pl.col("accepted") & (week.dt.offset_by("7d") <= start)).sum(),
            weeks_after=(pl.col("accepted") & (week >= start)).sum(),
            weeks_rejected=(~pl.col("accepted")).sum(),
        )
    )
    alarms = (
        tables["changes"]
        .filter(NOT_DISMISSED)
        .join(starts, on="user_id")
        .group_by("user_id")
        .agg(alarms=pl.len(), alarms_since_start=(week.dt.offset_by("7d") > start).sum())
    )
    last = mondays_of(pl.col("last_week")).to_physical()
    end = last.quantile(1 - _STILL_RECORDING, "higher")
    return (
        people.join(weeks, on="user_id", how="left", maintain_order="left")
        .join(alarms, on="user_id", how="left", maintain_order="left")
        .with_columns(pl.col(pl.UInt32).fill_null(0), dropped_out=(last < end - 7).fill_null(True))
        .select(*EFFECTS["participants"])
        .cast(EFFECTS["participants"])
    )


def groups(everyone: pl.DataFrame) -> pl.DataFrame:
    """From `participants`. A group that holds both people with a start and controls has a row for each."""
    return (
        everyone.group_by("group", is_control=pl.col("starts_on").is_null(), maintain_order=True)
        .agg(
            people=pl.len(),
            compared=((pl.col("weeks_before") > 0) & (pl.col("weeks_after") > 0)).sum(),
            dropped_out=pl.sum("dropped_out"),
            alarm_share=(pl.col("alarms") > 0).mean(),
            alarm_share_since_start=(pl.col("alarms_since_start") > 0).mean(),
        )
        .sort("is_control", maintain_order=True)
        .cast(EFFECTS["groups"])
    )
