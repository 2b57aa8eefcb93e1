"""Lasting ids for the places of a person's activities."""

import math
from itertools import pairwise

import numpy as np
import polars as pl

from mobsim.engine.measures.clusters import cluster
from mobsim.engine.measures.columns import is_new
from mobsim.model.geodesy import distances_m, to_degrees
from mobsim.settings.engine import Places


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

    duration_s = activities["duration_s"].to_numpy()
    moments = np.column_stack([xyz * duration_s[:, None], duration_s])
    goes_on = activities.select(~is_new("person", "id")).to_series().to_list()
    first_of_person = activities.select(is_new("person")).to_series().to_list()
    # The current person's places, by id.
    known, known_xyz, known_radius_m = 0, np.empty_like(centres), np.empty_like(radii_m)
    known_moments = np.zeros((len(centres), 4))
    ids, place_xyz, place_radius_m = np.zeros(len(xyz), np.int64), np.empty_like(xyz), np.empty(len(xyz))

    for start, stop in pairwise([*np.unique(week_row, return_index=True)[1].tolist(), len(xyz)]):
        if first_of_person[start]:
            known_moments[:known], known = 0, 0
        rows, its_cluster = slice(start, stop), label[start:stop] - label[start]
        clusters = slice(label[start], label[rows].max() + 1)
        overlaps = distances_m(centres[clusters], known_xyz[:known]) <= radii_m[clusters, None] + known_radius_m[:known]
        if len(candidates := np.flatnonzero(overlaps.any(axis=0))):
            # A cluster may overlap several places, as on a campus: each activity takes the nearest.
            apart_m = distances_m(xyz[rows], known_xyz[candidates])
            ids[rows] = candidates[np.where(overlaps[:, candidates][its_cluster], apart_m, math.inf).argmin(axis=1)]
        founds = np.asarray(~overlaps.any(axis=1))
        if goes_on[start]:
            ids[rows][its_cluster == 0 if founds[0] else 0], founds[0] = ids[start - 1], False
        if new := int(np.count_nonzero(founds)):
            ids[rows] = np.where(founds[its_cluster], known + founds.cumsum()[its_cluster] - 1, ids[rows])
            known_xyz[known : known + new] = centres[clusters][founds]
            known_radius_m[known : known + new] = radii_m[clusters][founds]
            known += new
        np.add.at(known_moments, ids[rows], moments[rows])
        weighed = known_moments[:known]
        np.divide(weighed[:, :3], weighed[:, 3:], out=known_xyz[:known], where=weighed[:, 3:] > 0)
        place_xyz[rows], place_radius_m[rows] = known_xyz[ids[rows]], known_radius_m[ids[rows]]

    latitude, longitude = to_degrees(place_xyz).T
    return pl.DataFrame({"place_id": ids, "latitude": latitude, "longitude": longitude, "radius_m": place_radius_m})
