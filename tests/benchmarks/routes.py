"""Route error of `mobsim run --network` on real drives, and matching speed beside fastmm.

Needs `$MOBSIM_REAL_DATA/routes`, and for the comparison the `peers` dependency group.
"""

import contextlib
import copy
import io
import os
import sys
import tempfile
import time
from collections import Counter
from importlib.util import find_spec
from itertools import groupby, product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import osmium
import polars as pl
from pyproj import Geod, Proj

from mobsim.cli import main as mobsim
from mobsim.engine.diary.paths import LegSpans, Paths
from mobsim.engine.diary.roads import load_network, match_legs
from mobsim.model.geodesy import to_xyz
from mobsim.model.vocabulary import MODES
from mobsim.settings.travel import Roads

GEOD = Geod(ellps="WGS84")


class Drive:
    def __init__(self, folder):
        self.roads = folder / "roads.osm.gz"
        self.track = pl.read_csv(folder / "track.csv", try_parse_dates=True)
        self.route = pl.read_csv(folder / "route.csv").rows()
        self.nodes = {node.id: (node.lon, node.lat) for node in osmium.FileProcessor(self.roads, osmium.osm.NODE)}

    def metres(self, pairs):
        return sum(GEOD.inv(*self.nodes[a], *self.nodes[b])[2] for a, b in pairs)

    def wrong_m(self, pairs):
        """Added plus left out. Direction counts, and so does each repeat."""
        found, true = Counter(pairs), Counter(self.route)
        return self.metres(((found - true) + (true - found)).elements())

    def with_holes(self, path):
        """The same drive on a map that lacks three of its segments. They leave the true route too."""
        holed = copy.copy(self)
        gone = {frozenset(self.route[len(self.route) * quarter // 4]) for quarter in (1, 2, 3)}
        holed.roads, holed.route = path, [pair for pair in self.route if frozenset(pair) not in gone]
        with osmium.SimpleWriter(path) as writer:
            for element in osmium.FileProcessor(self.roads):
                if not element.is_way() or frozenset(node.ref for node in element.nodes) not in gone:
                    writer.add(element)
        return holed

    def run(self, track):
        with tempfile.TemporaryDirectory() as folder:
            track.write_csv(source := Path(folder, "track.csv"))
            command = ["mobsim", "run", source, "--network", self.roads, "--out", Path(folder, "out")]
            with (
                patch.object(sys, "argv", list(map(str, command))),
                contextlib.redirect_stdout(io.StringIO()),
                contextlib.suppress(SystemExit),
            ):
                mobsim()
            return pl.read_parquet(Path(folder, "out", "routes.parquet")).select("from_node", "to_node").rows()


def thinned(track, phase_s=0, keep_last=True):
    slot = ((pl.col("tracked_at") - pl.first("tracked_at")).dt.total_seconds() + phase_s) // 30
    return track.filter(slot.is_first_distinct() | (keep_last & (pl.int_range(pl.len()) == pl.len() - 1)))


def with_halt(track):
    """Eight minutes at the middle fix, which become a stay."""
    half, at = track.height // 2, pl.col("tracked_at")
    halt = track[[half] * 480].with_columns(at + pl.duration(seconds=pl.int_range(480)))
    return pl.concat([track[:half], halt, track[half:].with_columns(at + pl.duration(seconds=480))])


def with_outage(track, seconds):
    """Silent from a third of the way on."""
    since_s = (pl.col("tracked_at") - track["tracked_at"][track.height // 3]).dt.total_seconds()
    return track.filter(~since_s.is_between(1, seconds) | (pl.int_range(pl.len()) == pl.len() - 1))


def with_wrong_modes(track):
    words = pl.Series(["car", "walk", "bus", "train", "bike", "unknown", "tram"])
    return track.with_columns(mode=words.gather(np.arange(track.height) // 60 % len(words)))


def with_outliers(track):
    rng = np.random.default_rng(0)
    jump_m = rng.uniform(50, 500, track.height) * (rng.random(track.height) < 0.03)
    lon, lat, _ = GEOD.fwd(
        *track.select("longitude", "latitude").to_numpy().T, rng.uniform(0, 360, len(jump_m)), jump_m
    )
    return track.with_columns(latitude=lat, longitude=lon)


VARIANTS = {
    "1 s": lambda track: [track],
    "30 s": lambda track: [thinned(track)],
    "30 s, mean of 6 phases": lambda track: [thinned(track, phase_s) for phase_s in range(0, 30, 5)],
    "30 s, last fix not kept": lambda track: [thinned(track, keep_last=False)],
    "1 s, silent for 2 minutes": lambda track: [with_outage(track, 120)],
    "30 s, silent for 5 minutes": lambda track: [thinned(with_outage(track, 300))],
    "1 s, a stay halfway": lambda track: [with_halt(track)],
    "1 s, another mode each minute": lambda track: [with_wrong_modes(track)],
    "1 s, 3% outliers": lambda track: [with_outliers(track)],
}


def error(drives, match, variant):
    """Pooled over the drives: the tuning half, the other half, and all."""
    wrong = np.array([np.mean([d.wrong_m(match(d, track)) for track in VARIANTS[variant](d.track)]) for d in drives])
    true = np.array([drive.metres(drive.route) for drive in drives])
    return [wrong[part].sum() / true[part].sum() for part in (np.s_[::2], np.s_[1::2], np.s_[:])]


class Fastmm:
    def __init__(self, drive, cache):
        import fastmm

        self.module = fastmm
        self.plane = Proj(proj="aeqd", lat_0=drive.track["latitude"][0], lon_0=drive.track["longitude"][0])
        self.network, self.pairs = fastmm.Network(), []
        for way in osmium.FileProcessor(drive.roads, osmium.osm.WAY):
            a, b = (node.ref for node in way.nodes)
            for pair in [(a, b)] if way.tags.get("oneway") == "yes" else [(a, b), (b, a)]:
                self.network.add_edge(len(self.pairs), *pair, [self.plane(*drive.nodes[node]) for node in pair])
                self.pairs.append(pair)
        self.network.finalize()
        self.matcher = fastmm.FastMapMatch(self.network, fastmm.TransitionMode.SHORTEST, 2000.0, cache_dir=cache)

    def trajectory(self, track):
        x, y = self.plane(track["longitude"].to_numpy(), track["latitude"].to_numpy())
        return self.module.Trajectory.from_xy_tuples(list(zip(x, y, strict=True)))

    def match(self, trajectory, gps_error_m, reverse_m):
        return self.matcher.match(trajectory, 8, 100.0, gps_error_m, reverse_m)

    def route(self, track, *options):
        parts = self.match(self.trajectory(track), *options).subtrajectories
        edges = (edge.edge_id for part in parts for segment in part.segments for edge in segment.edges)
        return [self.pairs[edge] for edge, _ in groupby(edges)]


def our_matching(drive, track):
    network, last = load_network(drive.roads), track.height - 1
    time_s, lat, lon = track["tracked_at"].dt.epoch("s").to_numpy() * 1.0, track["latitude"], track["longitude"]
    legs = LegSpans(np.array([0]), np.array([last]), np.array([MODES.index("car")]))
    offsets, settings = np.array([0, last + 1]), Roads()
    return lambda: match_legs(network, Paths(time_s, to_xyz(lat.to_numpy(), lon.to_numpy()), offsets), legs, settings)


def cpu_s(calls):
    """The best of five rounds."""
    rounds = []
    for _ in range(5):
        started = time.process_time()
        for call in calls:
            call()
        rounds.append(time.process_time() - started)
    return min(rounds)


def show(name, errors):
    print(f"{name:40}", *(f"{share:8.2%}" for share in errors))


def compare(drives, cache):
    peers = {drive: Fastmm(drive, cache) for drive in drives}
    for variant in ("1 s", "30 s", "30 s, mean of 6 phases"):
        # fastmm gets the best of its settings on the tuning half, for each rate.
        errors, options = min(
            (error(drives, lambda drive, track, o=options: peers[drive].route(track, *o), variant), options)
            for options in product((5.0, 10.0, 20.0, 50.0), (0.0, 20.0, 50.0))
        )
        show(f"fastmm, {variant}", errors)
        tracks = [(drive, track) for drive in drives for track in VARIANTS[variant](drive.track)]
        fixes = sum(track.height for _, track in tracks)
        ours = fixes / cpu_s([our_matching(*each) for each in tracks])
        prepared = [(peers[drive], peers[drive].trajectory(track)) for drive, track in tracks]
        theirs = fixes / cpu_s([lambda p=peer, t=fed, o=options: p.match(t, *o) for peer, fed in prepared])
        print(f"  fixes a second: mobsim {ours:,.0f}, fastmm {theirs:,.0f}, ratio {ours / theirs:.1f}")


def main():
    drives = [Drive(folder) for folder in sorted(Path(os.environ["MOBSIM_REAL_DATA"], "routes").iterdir())]
    print(f"{'route error':40}", *(f"{part:>8}" for part in ("tuning", "other", "all")))
    for variant in VARIANTS:
        show(f"mobsim, {variant}", error(drives, Drive.run, variant))
    with tempfile.TemporaryDirectory() as folder:
        with patch("mobsim.engine.diary.roads.cache.user_cache_path", lambda name: Path(folder, name)):
            holed = [drive.with_holes(Path(folder, f"{i}.osm.pbf")) for i, drive in enumerate(drives)]
            for variant in ("1 s", "30 s"):
                show(f"mobsim, {variant}, 3 holes in the map", error(holed, Drive.run, variant))
        if not find_spec("fastmm"):
            sys.exit("fastmm is not installed: pip install --group peers")
        compare(drives, folder)


if __name__ == "__main__":
    main()
