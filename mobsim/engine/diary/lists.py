"""Columns of lists."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray


def list_column(values: NDArray[Any], lengths: ArrayLike) -> pl.Series:
    """Cut values into consecutive lists of these lengths. Polars takes 20 µs for each list that Python hands it."""
    counts = np.asarray(lengths, np.int64)
    items, stops = pl.Series(values), counts.cumsum()
    rows = pl.int_ranges(pl.Series(stops - counts), pl.Series(stops))
    return pl.select(
        rows.list.eval(pl.element().map_batches(items.gather, items.dtype, is_elementwise=True))
    ).to_series()
