"""Clustering of one week's activities."""

import numpy as np

from mobsim.settings.engine import Places
from mobsim.support.compiled import Floats, Ints


def distances_m(a: Floats, b: Floats) -> Floats:
    """Straight-line distance from each position of `a` to each of `b`."""
    offsets = a[:, None, :] - b[None, :, :]
    return np.sqrt(np.einsum("ijk,ijk->ij", offsets, offsets))  # type: ignore[no-any-return]


def cluster(xyz: Floats, settings: Places) -> Ints:
    """A label for each position. A position that is in no cluster has a label to itself."""
    if settings.method == "hdbscan" and len(xyz) > 2:
        return _hdbscan(xyz, settings)
    return _connected(distances_m(xyz, xyz) <= settings.eps_m)


def _connected(near: np.ndarray) -> Ints:
    """DBSCAN's clusters at two points or fewer are the connected components, which need no library."""
    labels = np.arange(len(near))
    while not np.array_equal(lowest := np.where(near, labels, len(near)).min(axis=1), labels):
        labels = lowest
    return labels


def _hdbscan(xyz: Floats, settings: Places) -> Ints:
    from sklearn.cluster import HDBSCAN

    apart_m = distances_m(xyz, xyz)
    labels = HDBSCAN(min_cluster_size=2, metric="precomputed", copy=True).fit_predict(apart_m)
    # HDBSCAN has no scale: it pairs lone visits that are kilometres apart, and splits a crowd within a few metres.
    together = (labels[:, None] == labels) & (labels >= 0) & (apart_m <= 2 * settings.eps_m)
    return _connected(together | (apart_m <= settings.buffer_m))
