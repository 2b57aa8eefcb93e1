import bz2
import gzip
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import osmium
import pytest

from mobsim.engine.diary.roads import cache, load_network
from mobsim.support.errors import InputError
from tests.roads.towns import Town, blocks, document

WORLD = (-90, -180, 90, 180)


def segments(path):
    return sorted(load_network(path).segments_in(*WORLD).reshape(-1, 4).tolist())


def in_a_new_process(path):
    cache._load.cache_clear()
    return segments(path)


@pytest.fixture
def plain(tmp_path):
    return blocks(400).save(tmp_path / "plain.osm")


@pytest.mark.parametrize(
    ("name", "pack"),
    [("a.osm.gz", gzip.compress), ("a.osm.bz2", bz2.compress), ("A.OSM.GZ", gzip.compress), ("map", bytes)],
)
def test_names_and_compressions(tmp_path, plain, name, pack):
    (tmp_path / name).write_bytes(pack(plain.read_bytes()))
    assert len(segments(plain)) == 24
    assert segments(tmp_path / name) == segments(plain)


def test_pbf(tmp_path, plain):
    with osmium.SimpleWriter(tmp_path / "a.osm.pbf") as writer:
        for element in osmium.FileProcessor(plain):
            writer.add(element)
    assert segments(tmp_path / "a.osm.pbf") == segments(plain)


def test_ways_before_nodes_and_ids_below_zero(tmp_path, plain):
    (tmp_path / "overpass.osm").write_text(document(blocks(400).elements()[::-1]))
    (tmp_path / "drawn.osm").write_text(plain.read_text().replace('"500000000', '"-500000000'))
    assert segments(tmp_path / "overpass.osm") == segments(tmp_path / "drawn.osm") == segments(plain)


def test_a_way_that_the_extract_cuts_keeps_its_other_segments(tmp_path):
    elements = Town().way((0, 0), (500, 0)).elements()
    del elements[2]
    (tmp_path / "cut.osm").write_text(document(elements))
    assert len(segments(tmp_path / "cut.osm")) == 3


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("empty.osm", lambda data: b"", "not a readable"),
        ("cut.osm", lambda data: data[:-200], "not a readable"),
        ("cut.osm.gz", lambda data: gzip.compress(data)[:-100], "not a readable"),
        ("xml.pbf", bytes, "not a readable"),
        ("track.csv", lambda data: b"time,lat,lon\n", "not a readable"),
        ("comma.osm", lambda data: data.replace(b'lat="47.', b'lat="47,'), "not a readable"),
        ("id.osm", lambda data: data.replace(b'ref="5', b'ref="x'), "not a readable"),
        ("rivers.osm", lambda data: data.replace(b"highway", b"waterway"), "no roads"),
        ("no_nodes.osm", lambda data: data.replace(b'node id="5', b'node id="6'), "no roads"),
    ],
)
def test_bad_files_are_named_with_the_cause(tmp_path, plain, name, spoil, cause):
    (tmp_path / name).write_bytes(spoil(plain.read_bytes()))
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        load_network(tmp_path / name)


def test_a_missing_file_a_folder_and_an_oversized_file(tmp_path, plain):
    os.truncate(plain, 2 << 30)
    for path, cause in ((tmp_path / "gone.osm", "No such file"), (tmp_path, "not a file"), (plain, "larger than 1 GB")):
        with pytest.raises(InputError, match=cause):
            load_network(path)


def test_the_graph_is_built_once_and_kept_private(plain, cache_folder, monkeypatch):
    first = segments(plain)
    assert load_network(plain) is load_network(plain)
    monkeypatch.delattr(cache, "read_ways")
    assert in_a_new_process(plain) == first
    assert [entry.stat().st_mode & 0o077 for entry in cache_folder.iterdir()] == [0]


def test_a_changed_file_is_rebuilt_even_with_the_same_size_and_date(plain, cache_folder):
    before, status = segments(plain), plain.stat()
    plain.write_text(plain.read_text().replace('lat="47.', 'lat="46.'))
    os.utime(plain, ns=(status.st_atime_ns, status.st_mtime_ns))
    np.testing.assert_allclose(in_a_new_process(plain), np.array(before) - (1, 0, 1, 0))
    assert len(list(cache_folder.iterdir())) == 1


@pytest.mark.parametrize(
    "spoil", [lambda data: b"", lambda data: data[:900], lambda data: data[:800] + bytes(99) + data[899:]]
)
def test_a_damaged_cache_is_rebuilt(plain, cache_folder, spoil):
    before = segments(plain)
    (entry,) = cache_folder.iterdir()
    entry.write_bytes(damaged := spoil(entry.read_bytes()))
    assert in_a_new_process(plain) == before
    assert entry.read_bytes() != damaged


def test_a_cache_that_cannot_be_written_does_no_harm(tmp_path, plain):
    (tmp_path / "cache").touch()
    assert len(segments(plain)) == 24


def test_builds_at_the_same_time_leave_one_whole_entry(plain, cache_folder, monkeypatch):
    with ThreadPoolExecutor(4) as workers:
        results = list(workers.map(in_a_new_process, [plain] * 8))
    monkeypatch.delattr(cache, "read_ways")
    assert results == [in_a_new_process(plain)] * 8
    assert len(list(cache_folder.iterdir())) == 1


def test_segments_in_a_box_come_main_roads_first(tmp_path):
    town = Town((0.5, 179.9995)).way((0, 0), (0, 300), highway="footway").way((200, 0), (200, 300), highway="primary")
    network = town.load(tmp_path)
    assert len(network.segments_in(0.4, 179.9, 0.5012, 180)) == 2
    assert len(network.segments_in(0.4, 179.9, 0.6, -179.9)) == len(network.segments_in(0.4, 179.9, 0.6, 180.1)) == 6
    assert network.segments_in(10, 10, 11, 11).shape == (0, 2, 2)
    np.testing.assert_allclose(network.segments_in(*WORLD, limit=3)[..., 1], -179.9987, atol=1e-4)


def test_a_name_like_a_url_is_a_local_file(tmp_path, plain, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")  # osmium would start curl
    local = shutil.copy(plain, type(plain)("file:town.osm"))
    assert segments(local) == segments(plain)
