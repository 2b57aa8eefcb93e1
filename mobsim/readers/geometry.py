"""Positions from a table's geometry column."""

import json
from typing import Any

import numpy as np
import polars as pl

from mobsim.readers.base import File

_WKT_POINT = r"(?i)POINT\s*Z?M?\s*\(\s*(?<longitude>[^\s)]+)\s+(?<latitude>[^\s)]+)"


def coordinates(shapes: pl.Series) -> pl.DataFrame:
    """The `longitude` and `latitude` of points in WKT, WKB or GeoArrow. Other shapes give null."""
    if isinstance(shapes.dtype, pl.BaseExtension):
        shapes = shapes.ext.storage()
    if isinstance(shapes.dtype, pl.Struct) and {"x", "y"} <= set(shapes.struct.fields):
        return shapes.struct.unnest().select(longitude="x", latitude="y")
    if shapes.dtype == pl.Binary:
        import shapely

        points = shapely.from_wkb(np.array(shapes.to_list(), object), on_invalid="ignore")
        points[shapely.is_empty(points)] = None
        return pl.DataFrame({"longitude": shapely.get_x(points), "latitude": shapely.get_y(points)})
    text = shapes.clear(len(shapes)).is_null() if shapes.dtype.is_nested() else shapes
    return text.cast(pl.String).str.extract_groups(_WKT_POINT).struct.unnest()


def geoparquet_column(file: File, metadata: str) -> tuple[str, Any]:
    """The name of the main geometry column in GeoParquet's `geo` metadata, and its reference system if it has one."""
    try:
        geo = json.loads(metadata)
        return geo["primary_column"], geo["columns"][geo["primary_column"]].get("crs")
    except (ValueError, LookupError, TypeError, AttributeError):
        raise file.error(None, "its GeoParquet metadata is damaged. Write it again.") from None


def in_wgs84(file: File, rows: pl.DataFrame, crs: Any) -> pl.DataFrame:
    """The rows with their `longitude` and `latitude`, which are x and y in the system `crs`, as degrees."""
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        transformer = Transformer.from_crs(crs, "OGC:CRS84", always_xy=True)
    except ProjError:
        raise file.error(None, "its coordinate reference system is unknown. Write it in WGS 84.") from None
    x, y = (rows[axis].cast(pl.Float64, strict=False).to_numpy() for axis in ("longitude", "latitude"))
    longitude, latitude = transformer.transform(x, y)
    return rows.with_columns(longitude=pl.Series(np.ravel(longitude)), latitude=pl.Series(np.ravel(latitude)))
