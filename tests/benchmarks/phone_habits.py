"""Habits of real phones, beside those of the presets that imitate them. Usage: EMISSION_FOLDER GEOLIFE_FOLDER

Each statistic is computed by the same function from real and from simulated fixes. It also reads $MOBSIM_REAL_DATA.
"""

import json
import os
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from mobsim.simulate import parse_scenario, simulate_person

DATA = Path(os.environ["MOBSIM_REAL_DATA"])
DEGREE_M = 111_200
SILENCE_S = 1200
RIDES = ("car", "bus", "tram", "train", "subway")


class Track:
    """Seconds, and positions as complex metres."""

    def __init__(self, time_s, latitude, longitude, labels=None):
        self.time_s, rows = np.unique(np.asarray(time_s, float), return_index=True)
        latitude, longitude = np.asarray(latitude)[rows], np.asarray(longitude)[rows]
        self.spots = DEGREE_M * (longitude * np.cos(np.radians(np.median(latitude))) + 1j * latitude)
        self.labels = None if labels is None else np.asarray(labels, object)[rows]

    def runs(self, wanted):
        """Row ranges with one of the wanted labels, lasting five minutes or more."""
        is_cut = (self.labels[1:] != self.labels[:-1]) | (np.diff(self.time_s) > 3600)
        for first, end in pairwise([0, *(np.flatnonzero(is_cut) + 1), len(self.labels)]):
            if self.labels[first] in wanted and self.time_s[end - 1] - self.time_s[first] >= 300:
                yield slice(first, end)


def tracks_of(table, label=None):
    return [
        Track(one["tracked_at"].dt.epoch("ms") / 1000, one["latitude"], one["longitude"], label and one[label])
        for one in table.partition_by("user_id")
    ]


def simulated(logger, profiles=("car_commuter", "transit_commuter", "student")):
    """Labelled `stop` during activities, and otherwise with the mode."""
    scenario = parse_scenario({"weeks": 3, "logger": logger, "populations": [{"count": 15, "profiles": profiles}]})
    tracks = []
    for name in scenario.names:
        fixes, truth = simulate_person(scenario, name)
        stops = truth["staypoints"].select("started_at", mode=pl.when("is_activity").then(pl.lit("stop")))
        spans = pl.concat([stops, truth["triplegs"].select("started_at", "mode")]).sort("started_at")
        tracks += tracks_of(fixes.join_asof(spans, left_on="tracked_at", right_on="started_at"), "mode")
    return tracks


def emission(folder):
    tracks = {}
    for path in sorted(path for path in folder.iterdir() if not path.suffix):
        entries = json.loads(path.read_text())
        fixes = [one["data"] for one in entries if one["metadata"]["key"] == "background/filtered_location"]
        if len(fixes) > 20:  # some days are there twice
            tracks[fixes[0]["ts"]] = Track(*([fix[key] for fix in fixes] for key in ("ts", "latitude", "longitude")))
    return list(tracks.values())


def geolife(folder, most_files=150):
    tracks = []
    for person in sorted(folder.iterdir()):
        paths = sorted(person.glob("Trajectory/*.plt"))[:most_files]
        latitude, longitude, days = np.concatenate(
            [np.loadtxt(path, delimiter=",", skiprows=6, usecols=(0, 1, 4), ndmin=2) for path in paths]
        ).T
        tracks.append(Track((days * 86_400).round(), latitude, longitude))
    return tracks


def studentlife():
    tracks = []
    for path in sorted((DATA / "studentlife").glob("*.csv")):
        table = pl.read_csv(path, truncate_ragged_lines=True)
        tracks.append(Track(table["time"], table["latitude"], table["longitude"]))
    return tracks


def ssi():
    table = pl.read_csv(DATA / "ssi" / "diary.csv.gz", try_parse_dates=True).drop_nulls(["latitude", "timestamp"])
    return tracks_of(
        table.with_columns(tracked_at="timestamp", mode=pl.when("stop").then(pl.lit("stop")).otherwise("mode")), "mode"
    )


def interval_s(tracks):
    """Between fixes."""
    return np.concatenate([np.diff(track.time_s) for track in tracks])


def moving_interval_s(tracks):
    """Between fixes, at over 1 m/s."""
    steps = [(np.diff(track.time_s), np.abs(np.diff(track.spots))) for track in tracks]
    return np.concatenate([seconds[(metres > seconds) & (seconds < SILENCE_S)] for seconds, metres in steps])


def waking_m(tracks):
    """How far from its last fix a logger ends a silence of 20 minutes to 16 hours, if it then goes on reporting."""
    found = []
    for track in tracks:
        steps_s = np.diff(track.time_s)
        is_waking = (steps_s[:-1] > SILENCE_S) & (steps_s[:-1] < 16 * 3600) & (steps_s[1:] < 60)
        found.append(np.abs(np.diff(track.spots))[:-1][is_waking])
    return np.concatenate(found)


def running_on_s(tracks):
    """How long a logger reports from within 100 m of where it falls silent."""
    found = []
    for track in tracks:
        for first, end in pairwise([0, *(np.flatnonzero(np.diff(track.time_s) > SILENCE_S) + 1)]):
            if len(far := np.flatnonzero(np.abs(track.spots[first:end] - track.spots[end - 1]) > 100)):
                found.append(track.time_s[end - 1] - track.time_s[first + far[-1] + 1])
    return found


def scatter_m(tracks):
    """For each stop: the distance from its centre that holds nine fixes in ten."""
    stops = [track.spots[rows] for track in tracks for rows in track.runs(["stop"]) if rows.stop - rows.start >= 10]
    return [np.quantile(np.abs(spots - np.median(spots.real) - 1j * np.median(spots.imag)), 0.9) for spots in stops]


def jumps_m(tracks):
    """Lengths of jumps of over 500 m, to a position that is reported exactly thrice or more, and straight back."""
    found = []
    for track in tracks:
        spots, counts = np.unique(track.spots, return_counts=True)
        path = track.spots[np.diff(track.spots, prepend=0) != 0]
        out_m = np.abs(path[1:-1] - path[:-2])
        found += out_m[
            (out_m > 500) & (np.abs(path[2:] - path[:-2]) < 100) & np.isin(path[1:-1], spots[counts > 2])
        ].tolist()
    return found


def jumps_per_day(tracks):
    """Of the people who have any."""
    rates = [len(jumps_m([track])) / (interval_s([track]).clip(0, 3600).sum() / 86_400) for track in tracks]
    return [rate for rate in rates if rate]


def frozen_part(tracks):
    """Of rides in which one position is repeated for a tenth of the time or more and left by a jump: that share."""
    found = []
    for track in tracks:
        for rows in track.runs(RIDES):
            time_s, spots = track.time_s[rows], track.spots[rows]
            moves = np.flatnonzero(np.diff(spots, prepend=0) != 0)
            held_s = time_s[moves[1:] - 1] - time_s[moves[:-1]]
            found.append(held_s[np.abs(np.diff(spots[moves])) > 300].max(initial=0) / (time_s[-1] - time_s[0]))
    return [share for share in found if share >= 0.1]


def show(statistic, source, real, logger):
    def cell(tracks):
        values = statistic(tracks)
        if not len(values):
            return "none"
        low, median, high = (
            f"{value:,.{0 if value >= 10 else 1}f}" for value in np.quantile(values, [0.25, 0.5, 0.75])
        )
        return f"{median} ({low} to {high}), n = {len(values):,}"

    print(f"| `{logger}` | {statistic.__name__} | {source} | {cell(real)} | {cell(simulated(logger))} |", flush=True)


if __name__ == "__main__":
    silent, beijing, students = emission(Path(sys.argv[1])), geolife(Path(sys.argv[2])), studentlife()
    diaries, scripted = ssi(), tracks_of(pl.read_parquet(DATA / "mobilitynet" / "fixes.parquet"), "mode")
    for statistic in (moving_interval_s, waking_m, running_on_s):
        show(statistic, "GeoLife", beijing, "travel_only")
    for statistic in (moving_interval_s, waking_m):
        show(statistic, "e-mission", silent, "dozes")
    show(interval_s, "StudentLife", students, "sparse")
    for statistic in (jumps_m, jumps_per_day):
        show(statistic, "StudentLife", students, "sparse+masts")
    show(scatter_m, "SSI", diaries, "scatters_indoors")
    show(frozen_part, "MobilityNet, SSI", scripted + diaries, "freezes")
