"""The shapes of legs, for the formats that draw them."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from mobsim.model.frames import WeekFrame
from mobsim.model.tables import Tables

DECIMALS = 7  # about a centimetre


def with_geometry(tables: Tables, frames: Iterable[WeekFrame]) -> Tables:
    """The tables of these frames, with each leg's longitudes and latitudes in the column `geometry`."""
    lines = [leg.geometry[:, ::-1].round(DECIMALS) for frame in frames for leg in frame.diary.legs]
    for line in lines:
        if (line == line[0]).all():
            line[-1, 1] -= np.copysign(10.0**-DECIMALS, line[0, 1])  # GIS tools refuse a line of no length
    geometry = pl.Series("geometry", [line.tolist() for line in lines], pl.List(pl.List(pl.Float64)))
    return {**tables, "triplegs": tables["triplegs"].with_columns(geometry)}
