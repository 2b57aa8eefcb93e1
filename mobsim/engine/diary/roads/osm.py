"""Reads the roads, railways, ferry routes, stops and turn restrictions of an OpenStreetMap file."""

from array import array
from collections.abc import Mapping
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import osmium

from mobsim.engine.diary.roads.access import STOP_TAGS, TRANSIT, WayAccess, access_of, turn_rules
from mobsim.support.compiled import Floats, Ints
from mobsim.support.errors import InputError

MAX_WAY_NODES = 20_000_000
CUT_IT = "Cut out the area of the recordings, for example with `osmium extract`."
_ROUTES = {"bus": "bus", "trolleybus": "bus", "ferry": "ferry"}


class Restriction(NamedTuple):
    """A rule for the turn at a node, from one way onto another. All three are OSM ids."""

    from_way: int
    via_node: int
    to_way: int
    profile: int  # whom it binds, in `access.PROFILES`
    is_only: bool  # every other turn is forbidden, rather than this one


class Ways(NamedTuple):
    """The nodes of all ways, one way after the other."""

    refs: Ints  # OSM id of each
    way: Ints  # the way of each, an index into `way_ids` and `use`
    way_ids: Ints
    use: Ints  # for each way, an index into `uses`
    uses: list[WayAccess]
    node_ids: Ints  # the distinct `refs`, sorted
    degrees: Floats  # their latitude and longitude; NaN where the extract lacks the node
    restrictions: list[Restriction]
    stops: Floats  # rows of latitude, longitude and an index into `access.TRANSIT`


def read_ways(path: Path) -> Ways:
    """Read an OSM file, in a pass for each kind of object, so that their order in it does not matter."""
    suffix = path.suffix.lower()
    file_format = {".pbf": "pbf", ".gz": "osm.gz", ".bz2": "osm.bz2"}.get(suffix, "osm")
    # An absolute path, since osmium would download a name that looks like a URL.
    file = osmium.io.File(str(path.resolve()), file_format)
    try:
        on_route_of, restrictions = _read_relations(file)
        (refs, sizes, way_ids, use), uses = _read_ways(file, path, on_route_of)
        way, node_ids = np.repeat(np.arange(len(sizes)), sizes), np.unique(refs)
        return Ways(refs, way, way_ids, use, uses, node_ids, _locate(file, node_ids), restrictions, _read_stops(file))
    except (RuntimeError, ValueError, IndexError, osmium.InvalidLocationError) as error:
        raise InputError(
            f"{path}: not a readable OpenStreetMap file ({error}). Give a whole .osm, .osm.gz, .osm.bz2 or .pbf file."
        ) from None


def _read_relations(file: osmium.io.File) -> tuple[dict[int, str], list[Restriction]]:
    """The ways of bus and ferry routes, and the turn restrictions at a node."""
    on_route_of: dict[int, str] = {}
    restrictions = []
    wanted = osmium.filter.KeyFilter("route", "type")
    for relation in osmium.FileProcessor(file, osmium.osm.RELATION).with_filter(wanted):
        assert isinstance(relation, osmium.osm.Relation)
        if mode := _ROUTES.get(relation.tags.get("route") or ""):
            ways = (each.ref for each in relation.members if each.type == "w" and not each.role.startswith("platform"))
            on_route_of |= dict.fromkeys(ways, mode)
        elif (relation.tags.get("type") or "").startswith("restriction"):
            members = [(each.role, each.type, each.ref) for each in relation.members]
            roles = (("from", "w"), ("via", "n"), ("to", "w"))
            turns = product(*([ref for *kind, ref in members if tuple(kind) == role] for role in roles))
            rules = list(turn_rules(dict(iter(relation.tags))))
            restrictions += [Restriction(start, via, end, *rule) for start, via, end in turns for rule in rules]
    return on_route_of, restrictions


def _read_ways(file: osmium.io.File, path: Path, on_route_of: Mapping[int, str]) -> tuple[list[Ints], list[WayAccess]]:
    refs, sizes, way_ids, use = (array("q") for _ in range(4))
    uses: dict[WayAccess, int] = {}
    wanted = osmium.filter.KeyFilter("highway", "railway", "route", "ferry")
    for way in osmium.FileProcessor(file, osmium.osm.WAY).with_filter(wanted):
        assert isinstance(way, osmium.osm.Way)
        if way.visible and (found := access_of(dict(iter(way.tags)), on_route_of.get(way.id))):
            refs.extend([node.ref for node in way.nodes])
            sizes.append(len(way.nodes))
            way_ids.append(way.id)
            use.append(uses.setdefault(found, len(uses)))
            if len(refs) > MAX_WAY_NODES:
                raise InputError(f"{path}: its roads have over {MAX_WAY_NODES:,} nodes. {CUT_IT}")
    return [np.array(column, np.int64) for column in (refs, sizes, way_ids, use)], list(uses)


def _read_stops(file: osmium.io.File) -> Floats:
    stops = [
        (node.lat, node.lon, TRANSIT.index(mode))
        for node in osmium.FileProcessor(file, osmium.osm.NODE).with_filter(osmium.filter.TagFilter(*STOP_TAGS))
        if isinstance(node, osmium.osm.Node) and node.location.valid()
        for (key, value), mode in STOP_TAGS.items()
        if node.tags.get(key) == value
    ]
    return np.array(stops, float).reshape(-1, 3)


def _locate(file: osmium.io.File, node_ids: Ints) -> Floats:
    # A sparse map is searchable only after the handler has sorted it, which it does on meeting a way.
    stored = osmium.index.create_map("flex_mem")
    handler = osmium.NodeLocationsForWays(stored)
    handler.ignore_errors()
    for kind in (osmium.osm.NODE, osmium.osm.WAY):
        with osmium.io.Reader(file, kind) as reader:
            osmium.apply(reader, handler)
    drawn = {}
    if len(node_ids) and node_ids[0] < 0:  # editors number new nodes below zero, and osmium stores none of those
        nodes = osmium.FileProcessor(file, osmium.osm.NODE)
        drawn = {node.id: node.location for node in nodes if isinstance(node, osmium.osm.Node) and node.id < 0}
    degrees = np.full((len(node_ids), 2), np.nan)
    for row, node_id in enumerate(node_ids.tolist()):
        with suppress(KeyError, osmium.InvalidLocationError):
            location = drawn[node_id] if node_id < 0 else stored.get(node_id)
            degrees[row] = location.lat, location.lon
    return degrees
