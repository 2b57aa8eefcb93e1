"""Array operations on groups of unequal size that lie end to end."""

import math

import numpy as np

from mobsim.support.compiled import Flags, Floats, Ints


def sum_by(group: Ints, values: Floats | Flags, groups: int) -> Floats:
    """The last axis of `values`, summed by the group of each of its entries."""
    rows = math.prod(values.shape[:-1])
    cells = group if values.ndim == 1 else (group + groups * np.arange(rows)[:, None]).ravel()
    sums = np.bincount(cells, values.ravel(), rows * groups)
    return sums.astype(float, copy=False).reshape(*values.shape[:-1], groups)


def argmax_by(group: Ints, values: Floats | Ints) -> Ints:
    """The index of the first highest value in each group. The groups are numbered from 0, in order."""
    starts = group.searchsorted(np.arange(group[-1] + 1))
    highest = np.flatnonzero(values == np.maximum.reduceat(values, starts)[group])
    return highest[highest.searchsorted(starts)]


def renumber(keys: Ints, limit: int) -> tuple[Ints, Ints]:
    """The distinct keys, which lie below `limit`, and the rank of each key among them. It needs no sorting."""
    is_used = np.zeros(limit, bool)
    is_used[keys] = True
    distinct, rank = np.flatnonzero(is_used), np.empty(limit, np.int32)
    rank[distinct] = np.arange(len(distinct))
    return distinct, rank[keys].astype(int)


def find(keys: Ints, wanted: Ints) -> Ints:
    """The first index of each wanted key, or -1."""
    order = np.append(keys.argsort(kind="stable"), -1)
    ordered = np.append(keys[order[:-1]], -1)
    at = ordered[:-1].searchsorted(wanted)
    return np.where(ordered[at] == wanted, order[at], -1)
