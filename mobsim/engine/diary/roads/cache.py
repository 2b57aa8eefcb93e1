"""Builds the network of an OSM file once, and keeps it in memory and in the user's cache folder."""

import hashlib
import os
import tempfile
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from mobsim.engine.diary.roads.grid import Grid
from mobsim.engine.diary.roads.network import Graph, Network, build_network
from mobsim.engine.diary.roads.osm import CUT_IT, read_ways
from mobsim.support.errors import InputError

MAX_FILE_BYTES = 1 << 30


def load_network(path: Path) -> Network:
    """The roads and railways of an OSM XML (plain, .gz or .bz2) or PBF file."""
    try:
        status = path.stat()
        if not path.is_file():
            raise InputError(f"{path}: not a file. Give an OpenStreetMap file as the network.")
        if status.st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than {MAX_FILE_BYTES >> 30} GB. {CUT_IT}")
        return _load(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give an OpenStreetMap file as the network.") from None


@lru_cache(maxsize=1)
def _load(path: Path, _file_state: tuple[int, ...]) -> Network:
    # One entry for each path, so that an updated extract replaces the old one's.
    entry = user_cache_path("mobsim") / "roads" / f"{hashlib.sha256(bytes(path.resolve())).hexdigest()[:32]}.npz"
    fingerprint = _fingerprint(path)
    with suppress(Exception):  # missing or damaged, in any of the ways that a zip file can be
        if network := _read(entry, fingerprint):
            return network
    network = build_network(read_ways(path))
    if network is None:
        raise InputError(f"{path}: it holds no roads or railways. Give an extract with highway ways and their nodes.")
    with suppress(OSError):  # a full or read-only cache only costs time
        _write(entry, fingerprint, network)
    return network


def _fingerprint(path: Path) -> str:
    """Of the file, and of the code that builds a network from it."""
    digest = hashlib.sha256()
    for part in (path, *sorted(Path(__file__).parent.glob("*.py"))):
        with part.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _read(entry: Path, fingerprint: str) -> Network | None:
    with entry.open("rb") as file, np.load(file, allow_pickle=False) as saved:
        if saved["fingerprint"] != fingerprint:
            return None
        graph, grid = Graph(*(saved[name] for name in Graph._fields)), Grid(*(saved[name] for name in Grid._fields))
        return Network(graph, grid, *(saved[name] for name in Network._fields[2:]))


def _write(entry: Path, fingerprint: str, network: Network) -> None:
    arrays: dict[str, Any] = network._asdict()
    arrays |= arrays.pop("graph")._asdict() | arrays.pop("grid")._asdict()
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Renamed into place, so that two workers building at once never see half a file.
    handle, draft = tempfile.mkstemp(dir=entry.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            np.savez(file, fingerprint=fingerprint, **arrays)
        Path(draft).replace(entry)
    finally:
        Path(draft).unlink(missing_ok=True)
