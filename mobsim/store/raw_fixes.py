"""One person's fixes inside an ingest: no `user_id`, times in microseconds, and only the further columns in use."""

import numpy as np
import polars as pl

from mobsim.model.tables import FIXES, INSTANT
from mobsim.store.schema import RAW_FIXES

NO_FIXES = pl.DataFrame(schema=FIXES).drop("user_id").cast({"tracked_at": pl.Int64})


def as_raw(fixes: pl.DataFrame) -> pl.DataFrame:
    """One person's fixes, from a source or a table, in the form of this module."""
    further = [name for name in RAW_FIXES if name in fixes and fixes[name].null_count() < len(fixes)]
    types = {**RAW_FIXES, **NO_FIXES.schema}
    return fixes.select(
        (pl.col(name) if name in fixes else pl.lit(None)).cast(types[name]).alias(name)
        for name in dict.fromkeys([*NO_FIXES.columns, *further])
        if name != "user_id"
    )


def as_table(user_id: str, fixes: pl.DataFrame) -> pl.DataFrame:
    """Raw fixes as rows of the table `fixes`."""
    return fixes.select(pl.lit(user_id).alias("user_id"), pl.all()).cast({"tracked_at": INSTANT})


def distinct(fixes: pl.DataFrame) -> pl.DataFrame:
    """In rising time, without exact repeats. Rivals for one time all stay, until their week closes."""
    if (np.diff(fixes["tracked_at"].to_numpy()) > 0).all():
        return fixes
    return fixes.unique(maintain_order=True).sort("tracked_at", maintain_order=True)
