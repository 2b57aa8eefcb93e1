"""Stays, legs and places as GeoJSON (RFC 7946)."""

import json
import math
from itertools import pairwise
from pathlib import Path
from typing import Any

import polars as pl

from mobsim.output.geometry import DECIMALS
from mobsim.output.tabular import INSTANT_FORMAT

LAYERS = ("staypoints", "triplegs", "places")


def write(table: pl.LazyFrame, path: Path) -> None:
    """One feature a row, with the other columns as its properties."""
    with path.open("w", encoding="utf-8") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        rows = table.with_columns(pl.col(pl.Datetime).dt.strftime(INSTANT_FORMAT)).collect().iter_rows(named=True)
        for number, row in enumerate(rows):
            geometry = _line(row.pop("geometry")) if "geometry" in row else _point(row)
            # Ids count per person, and GIS tools would take the property `id` for the feature's own.
            feature = {"type": "Feature", "id": number, "geometry": geometry, "properties": row}
            file.write(f"{',' if number else ''}\n{json.dumps(feature, ensure_ascii=False)}")
        file.write("\n]}\n")


def _point(row: dict[str, Any]) -> dict[str, Any]:
    return {"type": "Point", "coordinates": [round(row[axis], DECIMALS) for axis in ("longitude", "latitude")]}


def _line(positions: list[list[float]]) -> dict[str, Any]:
    """Cut at the antimeridian, or a map would draw it around the world."""
    pieces = [[positions[0]]]
    for (x0, y0), (x1, y1) in pairwise(positions):
        if abs(x1 - x0) > 180:
            edge = math.copysign(180, x0)
            y = round(y0 + (y1 - y0) * (edge - x0) / ((x1 + 2 * edge - x0) or 1), DECIMALS)
            pieces[-1].append([edge, y])
            pieces.append([[-edge, y]])
        pieces[-1].append([x1, y1])
    if len(pieces) > 1:
        return {"type": "MultiLineString", "coordinates": pieces}
    return {"type": "LineString", "coordinates": positions}
