"""Clustering of each week's activities."""

from itertools import count, pairwise

import numpy as np

from mobsim.model.geodesy import distances_m
from mobsim.settings.engine import Places
from mobsim.support.compiled import Floats, Ints


def cluster(xyz: Floats, week_row: Ints, settings: Places) -> Ints:
    """The cluster of each activity, numbered in order of first appearance. No cluster spans two weeks.

    DBSCAN's clusters at two points or fewer are the connected components of the near pairs, which need no library.
    """
    if settings.method == "hdbscan":
        # HDBSCAN has no scale: it pairs lone visits kilometres apart, and splits a crowd within a few metres.
        one, other, apart_m = _near_pairs(xyz, week_row, max(2 * settings.eps_m, settings.buffer_m))
        labels = _hdbscan_labels(xyz, week_row)
        is_few = np.bincount(week_row)[week_row[one]] <= 2
        linked = (labels[one] == labels[other]) & (labels[one] >= 0) | (apart_m <= settings.buffer_m)
        linked = np.where(is_few, apart_m <= settings.eps_m, linked)
        one, other = one[linked], other[linked]
    else:
        one, other, _ = _near_pairs(xyz, week_row, settings.eps_m)
    first = np.arange(len(xyz))
    while (first[one] != first[other]).any():
        np.minimum.at(first, other, first[one])
        np.minimum.at(first, one, first[other])
    return np.unique(first, return_inverse=True)[1]


def _near_pairs(xyz: Floats, week_row: Ints, radius_m: float) -> tuple[Ints, Ints, Floats]:
    """The rows of each two activities of one week within the radius, and their distance."""
    order = np.argsort(xyz[:, 0])
    order = order[np.argsort(week_row[order], kind="stable")]
    (x, y, z), week_row, rows, pairs = xyz.T.take(order, axis=1), week_row[order], np.arange(len(xyz)), []
    for ahead in count(1):
        rows = rows[: rows.searchsorted(len(xyz) - ahead)]
        rows = rows[(week_row[ahead:][rows] == week_row[rows]) & (x[ahead:][rows] - x[rows] <= radius_m)]
        apart_m = np.sqrt(sum(np.square(axis[ahead:][rows] - axis[rows]) for axis in (x, y, z)))
        near = rows[apart_m <= radius_m]
        pairs.append((order[near], order[near + ahead], apart_m[apart_m <= radius_m]))
        if not len(rows):
            break
    one, other, apart_m = map(np.concatenate, zip(*pairs, strict=True))
    return one, other, apart_m


def _hdbscan_labels(xyz: Floats, week_row: Ints) -> Ints:
    """Each activity's cluster within its week; -1 for noise."""
    from hdbscan import HDBSCAN

    labels = np.full(len(xyz), -1)
    for start, stop in pairwise([*np.unique(week_row, return_index=True)[1], len(xyz)]):
        if stop - start > 2:
            model = HDBSCAN(min_cluster_size=2, min_samples=1, metric="precomputed")
            labels[start:stop] = model.fit_predict(distances_m(xyz[start:stop], xyz[start:stop]))
    return labels
