"""Lasting ids for the places of a person's activities."""

from itertools import pairwise

import numpy as np
import polars as pl

from mobsim.engine.measures.clusters import cluster
from mobsim.engine.measures.columns import counted_per_person, is_new
from mobsim.model.geodesy import to_degrees
from mobsim.settings.engine import Places
from mobsim.support.compiled import Floats, Ints


def identify_places(activities: pl.DataFrame, settings: Places) -> pl.DataFrame:
    """The `place_id` of each activity, and that place's `latitude`, `longitude` and `radius_m` as of the week's end.

    Each week's activities are clustered. A cluster whose buffered bounding circle overlaps a known place reuses its
    id. A place's centre is the mean of all time spent there, and its radius is that of its first cluster.
    """
    xyz, week_row = activities.select("x", "y", "z").to_numpy(order="c"), activities["week_row"].to_numpy()
    label = cluster(xyz, week_row, settings)
    centres = np.column_stack([np.bincount(label, axis) for axis in xyz.T]) / np.bincount(label)[:, None]
    radii_m = np.zeros(len(centres))
    np.maximum.at(radii_m, label, np.linalg.norm(xyz - centres[label], axis=1) + settings.buffer_m)

    # Every person's first week with an activity comes first, then their second, and so on.
    person, step, goes_on = (
        column.to_numpy()
        for column in activities.select(
            who=is_new("person").cum_sum().cast(pl.Int64) - 1,
            step=counted_per_person(is_new("week_row")),
            goes_on=is_new("week_row") & ~is_new("person", "id"),
        )
    )
    duration_s = activities["duration_s"].to_numpy()
    moments = np.column_stack([xyz * duration_s[:, None], duration_s])
    first_row, by_step = np.unique(label, return_index=True)[1], np.argsort(step, kind="stable")
    known = _KnownPlaces(np.bincount(person[first_row]))
    ids, place_xyz, place_radius_m = np.zeros(len(xyz), np.int64), np.empty_like(xyz), np.empty(len(xyz))

    for start, stop in pairwise([0, *np.bincount(step).cumsum().tolist()]):
        rows = by_step[start:stop]
        clusters = label[rows[first_row[label[rows]] == rows]]
        owner, its_cluster = person[first_row[clusters]], clusters.searchsorted(label[rows])
        overlaps = known.apart_m(owner, centres[clusters]) <= radii_m[clusters, None] + known.radii_m(owner)
        overlapped, place = overlaps.sum(axis=1), overlaps.argmax(axis=1)

        # A stay that goes on from last week keeps its place, and gives it to a cluster that has none.
        held = rows[goes_on[rows]]
        founds, held_cluster = overlapped == 0, its_cluster[goes_on[rows]]
        place[held_cluster] = np.where(founds[held_cluster], ids[held - 1], place[held_cluster])
        founds[held_cluster] = False
        place[founds] = known.add(owner[founds], centres[clusters[founds]], radii_m[clusters[founds]])
        ids[rows] = place[its_cluster]
        # A cluster may overlap several places, as on a campus: each activity takes the nearest.
        if (is_torn := overlapped[its_cluster] > 1).any():
            apart_m = known.apart_m(person[rows[is_torn]], xyz[rows[is_torn]], overlaps.shape[1])
            ids[rows[is_torn]] = np.where(overlaps[its_cluster[is_torn]], apart_m, np.inf).argmin(axis=1)
        ids[held] = ids[held - 1]
        place_xyz[rows], place_radius_m[rows] = known.visit(person[rows], ids[rows], moments[rows])

    latitude, longitude = to_degrees(place_xyz).T
    return pl.DataFrame({"place_id": ids, "latitude": latitude, "longitude": longitude, "radius_m": place_radius_m})


class _KnownPlaces:
    """Each person's places so far, by person and id. Each method takes a person for each row, in rising order."""

    def __init__(self, most: Ints) -> None:
        shape = len(most), most.max(initial=1)
        self._counts, self._width = np.zeros(len(most), np.int64), 1
        self._xyz, self._moments, self._radii_m = np.zeros((3, *shape)), np.zeros((4, *shape)), np.zeros(shape)

    def apart_m(self, person: Ints, xyz: Floats, width: int | None = None) -> Floats:
        """By row and id. An id that is not yet given lies at the centre of the earth."""
        offsets = self._xyz[:, person, : width or self._width] - xyz.T[..., None]
        return np.sqrt(np.einsum("anp,anp->np", offsets, offsets))  # type: ignore[no-any-return]

    def radii_m(self, person: Ints) -> Floats:
        return self._radii_m[person, : self._width]

    def add(self, person: Ints, xyz: Floats, radii_m: Floats) -> Ints:
        """Found new places, and return their ids."""
        ids: Ints = self._counts[person] + np.arange(len(person)) - person.searchsorted(person)
        self._xyz[:, person, ids], self._radii_m[person, ids] = xyz.T, radii_m
        self._counts += np.bincount(person, minlength=len(self._counts))
        self._width = max(self._width, self._counts.max())
        return ids

    def visit(self, person: Ints, ids: Ints, moments: Floats) -> tuple[Floats, Floats]:
        """Add time at positions, as x, y and z times seconds and the seconds. Return the centres and radii after it."""
        at = person * self._radii_m.shape[1] + ids
        for total, amounts in zip(self._moments, moments.T, strict=True):
            np.add.at(total.ravel(), at, amounts)
        weighed, xyz = self._moments[:, person, ids], self._xyz[:, person, ids]
        self._xyz[:, person, ids] = np.divide(weighed[:3], weighed[3], out=xyz, where=weighed[3] > 0)
        return xyz.T, self._radii_m[person, ids]
