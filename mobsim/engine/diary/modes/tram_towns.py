"""Where trams run. A tram in traffic moves much like a bus, but few towns have one."""

import csv
from functools import cache
from pathlib import Path

import numpy as np

from mobsim.model.geodesy import chords_m, to_xyz
from mobsim.support.compiled import Floats

FARTHEST_KM = 20.0  # beyond this from its centre, a town's trams make no difference
_ADDED_KM = {"large": 0.0, "small": 7.0}
_CELL_M = 1000.0
_CELL_CODES = np.array([1, 2**16, 2**32])


def km_to_trams(xyz: Floats) -> Floats:
    """For each position, roughly how far it is to the centre of a town with trams; at most `FARTHEST_KM`.

    A town in which buses outnumber the trams counts as farther away.
    """
    cells = np.rint(xyz / _CELL_M)
    _, first, which = np.unique(cells @ _CELL_CODES, return_index=True, return_inverse=True)
    spots, (centres, added_km) = cells[first] * _CELL_M, _towns()
    nearest = (spots @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
    km: Floats = chords_m(spots, centres[nearest]) / 1000 + added_km[nearest]
    return np.minimum(km, FARTHEST_KM)[which]


@cache
def _towns() -> tuple[Floats, Floats]:
    towns = list(csv.DictReader(Path(__file__).with_suffix(".csv").read_text(encoding="utf-8").splitlines()))
    latitude, longitude = (np.array([float(town[key]) for town in towns]) for key in ("latitude", "longitude"))
    return to_xyz(latitude, longitude), np.array([_ADDED_KM[town["network"]] for town in towns])
