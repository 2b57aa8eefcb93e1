"""Small made-up maps, in metres east and north of an origin, and fixes along them."""

from itertools import pairwise

import numpy as np

from mobsim.engine.diary.paths import LegSpans, Paths
from mobsim.engine.diary.roads import load_network, match_legs
from mobsim.model.geodesy import to_xyz
from mobsim.model.vocabulary import MODES
from mobsim.settings.travel import Roads
from tests.engine.tracks import Life


class Town:
    def __init__(self, origin=(47.4, 8.5)):
        self.degrees = Life(origin).degrees
        self.ids, self.ways, self.bus_route, self.others = {}, [], [], []

    def way(self, *corners, on_bus_route=False, **tags):
        """A way with a node every 100 m or so. Ways join where they have a node at the same spot."""
        refs = [self.ids.setdefault(spot, 5_000_000_000 + len(self.ids)) for spot in spots(corners)]
        self.ways.append(
            (refs, tags if {"highway", "railway", "route"} & set(tags) else {"highway": "unclassified", **tags})
        )
        self.bus_route += [len(self.ways)] * on_bus_route
        return self

    def restriction(self, from_way, via, to_way, **tags):
        """Ways are numbered from 1, in the order in which they were added."""
        members = (("way", from_way, "from"), ("node", self.ids[via], "via"), ("way", to_way, "to"))
        listed = "".join(f'<member type="{kind}" ref="{ref}" role="{role}"/>' for kind, ref, role in members)
        tags = tags_of({"type": "restriction", **tags})
        self.others.append(f'<relation id="{len(self.others) + 2}">{listed}{tags}</relation>')
        return self

    def stop(self, x, y, **tags):
        lat, lon = self.degrees(np.array([x]), np.array([y]))
        self.others.append(f'<node id="{len(self.others) + 1}" lat="{lat[0]}" lon="{lon[0]}">{tags_of(tags)}</node>')
        return self

    def pairs(self, *corners):
        return [[self.ids[a], self.ids[b]] for a, b in pairwise(spots(corners))]

    def elements(self):
        lat, lon = self.degrees(*np.array(list(self.ids)).T)
        nodes = [
            f'<node id="{i}" lat="{a:.7f}" lon="{o:.7f}"/>' for i, a, o in zip(self.ids.values(), lat, lon, strict=True)
        ]
        ways = [
            f'<way id="{number}">' + "".join(f'<nd ref="{ref}"/>' for ref in refs) + tags_of(tags) + "</way>"
            for number, (refs, tags) in enumerate(self.ways, 1)
        ]
        members = "".join(f'<member type="way" ref="{way}" role=""/>' for way in self.bus_route)
        return [*nodes, *ways, f'<relation id="1">{members}<tag k="route" v="bus"/></relation>', *self.others]

    def save(self, path):
        path.write_text(document(self.elements()))
        return path

    def load(self, folder):
        return load_network(self.save(folder / "town.osm"))

    def path(self, xy, every_s=1):
        return Paths(np.arange(len(xy)) * float(every_s), to_xyz(*self.degrees(*xy.T)), np.array([0, len(xy)]))

    def match(self, folder, xy, mode="car", every_s=1):
        legs = LegSpans(np.array([0]), np.array([len(xy) - 1]), np.array([0]))
        return match_legs(self.load(folder), self.path(xy, every_s), legs, Roads(), [mode])[0]


def tags_of(tags):
    return "".join(f'<tag k="{key.replace("__", ":")}" v="{value}"/>' for key, value in tags.items())


def document(elements):
    return '<?xml version="1.0"?>\n<osm version="0.6">\n' + "\n".join(elements) + "\n</osm>\n"


def spots(corners):
    found = [corners[0]]
    for a, b in pairwise(corners):
        steps = max(1, round(np.hypot(b[0] - a[0], b[1] - a[1]) / 100))
        found += map(tuple, np.linspace(a, b, steps + 1)[1:].round().tolist())
    return found


def along(*corners, step_m=10, noise_m=0, seed=0):
    """Evenly spaced positions from the first corner to the last."""
    corners = np.array(corners, float)
    reached_m = np.append(0, np.cumsum(np.hypot(*np.diff(corners, axis=0).T)))
    at_m = np.append(np.arange(0, reached_m[-1] - 1e-6, step_m), reached_m[-1])
    xy = np.column_stack([np.interp(at_m, reached_m, axis) for axis in corners.T])
    return xy + np.random.default_rng(seed).normal(0, noise_m, xy.shape)


def blocks(size=2000, block=200, **where):
    town = Town(**where)
    for at in range(0, size + 1, block):
        town.way((at, 0), (at, size)).way((0, at), (size, at))
    return town


def spans(*legs):
    """From `(first, last, mode)`."""
    first, last, modes = zip(*legs, strict=True)
    return LegSpans(np.array(first), np.array(last), np.array([MODES.index(mode) for mode in modes]))
