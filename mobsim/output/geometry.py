"""The shapes of legs, for the formats that draw them."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from mobsim.model.frames import WeekFrame
from mobsim.model.tables import Tables
from mobsim.support.compiled import Floats

DECIMALS = 7  # about a centimetre


def with_geometry(tables: Tables, frames: Iterable[WeekFrame]) -> Tables:
    """The tables of these frames, with each leg's longitudes and latitudes in the column `geometry`."""
    return with_lines(tables, (leg.geometry for frame in frames for leg in frame.diary.legs))


def with_lines(tables: Tables, degrees: Iterable[Floats]) -> Tables:
    """As `with_geometry`, from each leg's rows of latitude and longitude."""
    lines = [line[:, ::-1].round(DECIMALS) for line in degrees]
    for line in lines:
        if (line == line[0]).all():
            line[-1, 1] -= np.copysign(10.0**-DECIMALS, line[0, 1])  # GIS tools refuse a line of no length
    corners = pl.DataFrame(
        {
            "leg": np.repeat(np.arange(len(lines)), list(map(len, lines))),
            "geometry": pl.Series(np.concatenate([np.empty((0, 2)), *lines])).cast(pl.List(pl.Float64)),
        }
    )
    geometry = corners.group_by("leg", maintain_order=True).agg("geometry")["geometry"]
    return {**tables, "triplegs": tables["triplegs"].with_columns(geometry)}
