"""Files of one name that come in separate ingests."""

import polars as pl
import pytest

from mobsim.store import open_store
from tests.store.studies import commuting, days, everything_in, query


@pytest.fixture
def upload(cli, sqlite, tmp_path):
    """Ingests days of a commuter, who lives this many tenths of a degree north, from a file with no user column."""

    def ingest(name, north, start, end, *options):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        fixes = days(commuting(2), start, end).drop("user_id")
        fixes.with_columns(pl.col("latitude") + north / 10).write_csv(path)
        return cli("ingest", path, "--store", sqlite, *options)

    return ingest


@pytest.mark.parametrize(("name", "first_days"), [("gps_1", 3), ("p01", 3), ("p01", 9)])
def test_namesakes_in_two_folders_are_two_people(upload, sqlite, name, first_days):
    assert f"Joined    {name}\n" in upload(f"ann/{name}.csv", 0, 0, first_days).out
    bobs = upload(f"bob/{name}.csv", 1, 0, 3).out
    assert f"Joined    bob/{name}\n" in bobs
    assert " 0 repeated, 0 late" in bobs
    assert "Joined" not in upload(f"bob/{name}-2024-01-11.csv", 1, 3, 7).out
    assert "Joined" not in upload(f"ann/{name}.csv", 0, 0, 14, "--flush").out
    assert open_store(sqlite).weeks_by_person() == {name: 2, f"bob/{name}": 1}
    assert query(sqlite, "SELECT count(*) FROM trips") == [(30,)]


def test_a_name_in_each_weeks_folder_is_one_person(upload, sqlite):
    upload("north/week1/ann.csv", 0, 0, 9)
    upload("north/week2/ann.csv", 0, 5, 12)
    upload("south/week1/ann.csv", 1, 0, 3)
    upload("south/week2/ann.csv", 1, 12, 14, "--flush")
    assert query(sqlite, "SELECT user_id, count(*) FROM trips GROUP BY 1") == [("ann", 20), ("week1/ann", 6)]


def test_someone_else_at_the_very_same_path_is_refused(upload, sqlite):
    upload("inbox/upload.csv", 0, 0, 9)
    before = everything_in(sqlite)
    refused = upload("inbox/upload.csv", 1, 0, 7)
    assert refused.code == 2
    assert "different places at the same times" in refused.err
    assert everything_in(sqlite) == before
    assert "Joined    bob" in upload("inbox/upload.csv", 1, 0, 7, "--set", "reading.person=bob").out


def test_a_file_full_of_false_positions_can_be_sent_again(cli, sqlite, tmp_path):
    is_false = pl.int_range(pl.len()) % 3 == 1
    fixes = (
        commuting(2).drop("user_id").with_columns(pl.col("latitude") + is_false * 0.05, accuracy_m=is_false * 5000 + 5)
    )
    fixes.write_csv(path := tmp_path / "ann.csv")
    cli("ingest", path, "--store", sqlite)
    assert f"0 new, {len(fixes):,} repeated" in cli("ingest", path, "--store", sqlite).out
