"""Columns of lists."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray


def list_column(values: NDArray[Any], lengths: ArrayLike) -> pl.Series:
    """Cut values into consecutive lists of these lengths. Polars takes 20 µs for each list that Python hands it."""
    counts = np.asarray(lengths, np.int64)
    owners = pl.DataFrame({"owner": np.repeat(np.arange(len(counts)), counts), "values": values})
    lists = owners.set_sorted("owner").group_by("owner", maintain_order=True).agg("values")["values"]
    with_empty = pl.concat([pl.Series("values", [[]], lists.dtype), lists])
    return with_empty.gather(np.cumsum(counts > 0) * (counts > 0))
