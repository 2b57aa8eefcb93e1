"""Where trams run. A tram in traffic moves much like a bus, but few towns have one."""

import csv
from functools import cache
from pathlib import Path

import numpy as np

from mobsim.model.geodesy import to_xyz
from mobsim.support.compiled import Floats

FARTHEST_KM = 20.0  # beyond this from its centre, a town's trams make no difference
_CELL_M = 1000.0
_CELL_CODES = np.array([1, 2**16, 2**32])


def km_to_trams(xyz: Floats) -> Floats:
    """For each position, roughly how far it is to the centre of a town with trams; at most `FARTHEST_KM`."""
    cells = np.rint(xyz / _CELL_M)
    _, first, which = np.unique(cells @ _CELL_CODES, return_index=True, return_inverse=True)
    spots, centres = cells[first] * _CELL_M, _centres()
    nearest = centres[(spots @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)]
    return np.minimum(np.linalg.norm(spots - nearest, axis=1) / 1000, FARTHEST_KM)[which]


@cache
def _centres() -> Floats:
    towns = list(csv.DictReader(Path(__file__).with_suffix(".csv").read_text(encoding="utf-8").splitlines()))
    latitude, longitude = (np.array([float(town[key]) for town in towns]) for key in ("latitude", "longitude"))
    return to_xyz(latitude, longitude)
