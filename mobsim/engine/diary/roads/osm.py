"""Reads the roads and railways of an OpenStreetMap file."""

from array import array
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import osmium

from mobsim.engine.diary.roads.access import Use, use_of
from mobsim.support.compiled import Floats, Ints
from mobsim.support.errors import InputError

MAX_WAY_NODES = 20_000_000
CUT_IT = "Cut out the area of the recordings, for example with `osmium extract`."


class Ways(NamedTuple):
    """The nodes of all ways, one way after the other."""

    refs: Ints  # OSM id of each
    way: Ints  # the way of each, an index into `use`
    use: Ints  # for each way, an index into `uses`
    uses: list[Use]
    node_ids: Ints  # the distinct `refs`, sorted
    degrees: Floats  # their latitude and longitude; NaN where the extract lacks the node


def read_ways(path: Path) -> Ways:
    """Each kind of object gets its own pass, so their order in the file does not matter."""
    suffix = path.suffix.lower()
    file_format = {".pbf": "pbf", ".gz": "osm.gz", ".bz2": "osm.bz2"}.get(suffix, "osm")
    # An absolute path, since osmium would download a name that looks like a URL.
    file = osmium.io.File(str(path.resolve()), file_format)
    try:
        refs, sizes, use, uses = _read_ways(file, path)
        node_ids = np.unique(refs)
        return Ways(refs, np.repeat(np.arange(len(sizes)), sizes), use, uses, node_ids, _locate(file, node_ids))
    except (RuntimeError, ValueError, IndexError, osmium.InvalidLocationError) as error:
        raise InputError(
            f"{path}: not a readable OpenStreetMap file ({error}). Give a whole .osm, .osm.gz, .osm.bz2 or .pbf file."
        ) from None


def _read_ways(file: osmium.io.File, path: Path) -> tuple[Ints, Ints, Ints, list[Use]]:
    buses = osmium.filter.TagFilter(("route", "bus"), ("route", "trolleybus"))
    on_bus_route = {
        member.ref
        for route in osmium.FileProcessor(file, osmium.osm.RELATION).with_filter(buses)
        if isinstance(route, osmium.osm.Relation)
        for member in route.members
        if member.type == "w" and not member.role.startswith("platform")
    }
    refs, sizes, use = array("q"), array("q"), array("q")
    uses: dict[Use, int] = {}
    for way in osmium.FileProcessor(file, osmium.osm.WAY).with_filter(osmium.filter.KeyFilter("highway", "railway")):
        assert isinstance(way, osmium.osm.Way)
        if way.visible and (found := use_of(dict(iter(way.tags)), way.id in on_bus_route)):
            refs.extend([node.ref for node in way.nodes])
            sizes.append(len(way.nodes))
            use.append(uses.setdefault(found, len(uses)))
            if len(refs) > MAX_WAY_NODES:
                raise InputError(f"{path}: its roads have over {MAX_WAY_NODES:,} nodes. {CUT_IT}")
    return np.array(refs, np.int64), np.array(sizes, np.int64), np.array(use, np.int64), list(uses)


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
