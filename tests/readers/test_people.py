"""Files that would share a name: one person, several people, or one person's devices."""

import json
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from mobsim.readers import open_recording
from mobsim.readers.apart import are_apart
from mobsim.settings import Settings
from mobsim.support.errors import InputError
from tests.readers import writers
from tests.readers.reading import read, utc
from tests.readers.test_folders_and_archives import zipped


def day(work_km, every_min=10, first_min=0, days=(0,)):
    """At home, but from 9 to 17 some kilometres north, with half an hour of travel each way."""
    minutes = np.arange(first_min, 1440, every_min)
    north = np.interp(minutes, [510, 540, 1020, 1050], [0, work_km / 111, work_km / 111, 0])
    return [
        (utc("2024-03-04") + timedelta(days=number, minutes=minute), round(47.3 + degrees, 6), 8.5)
        for number in days
        for minute, degrees in zip(minutes.tolist(), north.tolist(), strict=True)
    ]


ANN, BOB, AT_HOME = day(6), day(-4, first_min=3), day(0, every_min=30, first_min=7)


def frame(fixes):
    return pl.DataFrame(fixes, ["tracked_at", "latitude", "longitude"], orient="row")


@pytest.mark.parametrize(
    ("other", "apart"),
    [
        (BOB, True),
        (AT_HOME, True),
        ([(time, 48.8, 2.3) for time, _, _ in ANN[:1]], True),
        (ANN, False),
        (day(6, every_min=1), False),
        (day(6, every_min=45, first_min=4), False),
        (day(-4, days=[1]), False),
        ([(time, lat + (i % 40 == 0), lon) for i, (time, lat, lon) in enumerate(day(6, first_min=1))], False),
        ([(time, 0.0, 0.0) for time, _, _ in BOB], False),
    ],
)
def test_sets_of_fixes_are_apart_only_in_different_places_at_the_same_times(other, apart):
    assert are_apart(frame(ANN), frame(other)) == are_apart(frame(other[::-1]), frame(ANN)) == apart


@pytest.fixture
def files(tmp_path):
    def write(contents):
        return [writers.write(name.rpartition(".")[2], fixes, tmp_path / name) for name, fixes in contents.items()]

    return write


@pytest.mark.parametrize(
    ("names", "people"),
    [
        (["ann.gpx", "bob.gpx"], ["ann", "bob"]),
        (["ann_2024-03-04.gpx", "bob.kml"], ["ann", "bob"]),
        (["ann/final.csv", "bob/final.csv"], ["ann/final", "bob/final"]),
        (["ann/raw/final.csv", "bob/raw/final.csv"], ["ann/raw/final", "bob/raw/final"]),
        (["ann/rides/a.gpx", "bob/rides/a.gpx"], ["ann/rides", "bob/rides"]),
    ],
)
def test_namesakes_that_are_apart_are_different_people(files, names, people):
    result = read(*files(dict(zip(names, (ANN, BOB), strict=True))))
    assert (result.people, result.fixes, result.dropped) == (people, ANN + BOB, {})
    assert "different places at the same times" in result.notes


def test_namesakes_that_agree_are_one_person(files):
    result = read(*files({"ann/all.gpx": ANN, "ann/detail.gpx": day(6, every_min=2, first_min=1)}))
    assert (result.people, len(result.fixes)) == (["ann"], 144 + 720)


@pytest.mark.parametrize(
    ("names", "settings"),
    [
        (["ann/phone.gpx", "ann/ipad.gpx"], {}),
        (["phone/ann.csv", "tablet/ann.csv"], {}),
        (["ann/a.gpx", "ann/b.gpx"], {"namesakes_are_devices": True}),
        (["a.csv", "b.csv"], {"person": "ann"}),
    ],
)
def test_of_two_devices_the_one_that_travels_is_the_person(files, names, settings):
    result = read(*files(dict(zip(names, (ANN, AT_HOME), strict=True))), **settings)
    assert (result.people, result.fixes, result.dropped) == (["ann"], ANN, {"from another device": len(AT_HOME)})


def test_the_folders_of_the_owntracks_recorder_name_devices(tmp_path, monkeypatch):
    for device, fixes in (("a6", ANN), ("kitchen", AT_HOME)):
        writers.write("owntracks", fixes, tmp_path / f"rec/ann/{device}/2024-03.rec")
    monkeypatch.chdir(tmp_path / "rec/ann")
    result = read(".")
    assert (result.people, result.fixes) == (["ann"], ANN)


def test_where_it_is_unclear_who_is_who_an_option_settles_it(files):
    paths = files({"ann_mon.gpx": ANN, "ann_tue.gpx": day(6, days=[1]), "bob_mon.gpx": BOB})
    with pytest.raises(InputError, match=r"ann_mon\.gpx and .*bob_mon\.gpx .*reading\.person_from"):
        read(*paths)
    assert read(*paths, person_from="file").people == ["ann_mon", "ann_tue", "bob_mon"]


def test_one_id_in_the_tables_of_two_sites_is_questioned(put):
    def table(fixes, name):
        return put("user,time,lat,lon\n" + "".join(f"1,{time},{lat},{lon}\n" for time, lat, lon in fixes), name)

    paths = table(ANN, "bern.csv"), table(BOB, "chur.csv")
    with pytest.raises(InputError, match="would both be '1'"):
        read(*paths)
    assert read(*paths, person_from="file").people == ["bern/1", "chur/1"]


def test_devices_in_one_table_that_lead_different_lives_are_questioned(put):
    rows = [f"{device},{time},{lat},{lon}\n" for device, own in (("a", ANN), ("b", BOB)) for time, lat, lon in own]
    path = put("device_id,time,lat,lon\n" + "".join(rows))
    with pytest.raises(InputError, match=r"its devices travel.*reading\.user_column"):
        read(path)
    assert read(path, user_column="device_id").people == ["a", "b"]
    assert read(path, namesakes_are_devices=True).fixes == ANN


def takeout(fixes):
    return zipped(
        {
            "Takeout/Fitbit/Activity/gps_location_2024-03-04.csv": "".join(writers.csv(fixes[:5])),
            "Takeout/Location History/Location History.kml": "".join(writers.kml(fixes[5:9])),
            "Takeout/Location History (Timeline)/Records.json": "".join(writers.google_records(fixes[9:])),
            "Takeout/Settings.json": json.dumps({}),
        }
    )


@pytest.mark.parametrize(
    ("names", "people"),
    [
        (["ann.zip", "bob.zip"], ["ann", "bob"]),
        (
            ["ann/takeout-20240401T101500Z-001.zip", "bob/takeout-20240402T080000Z-001.zip"],
            ["ann/takeout", "bob/takeout"],
        ),
        (
            ["takeout-20240401T101500Z-001.zip", "takeout-20240402T080000Z-001.zip"],
            ["takeout-20240401T101500Z", "takeout-20240402T080000Z"],
        ),
    ],
)
def test_each_takeout_is_one_person(put, names, people):
    result = read(*(put(takeout(fixes), name) for name, fixes in zip(names, (ANN, BOB), strict=True)))
    assert (result.people, result.fixes) == (people, ANN + BOB)


@pytest.mark.parametrize(
    "layout",
    [
        "{who}/2024/03/0{day}.csv",
        "{who}/2024/03/0{day}/track.gpx",
        "{who}/2024/2024-03-0{day}.gpx",
        "2024/03/0{day}/{who}.csv",
        "2024/03/{who}/{day}.gpx",
        "{who}_day{day}.gpx",
        "{who}-{day}.kml",
    ],
)
def test_day_files_belong_to_their_person_however_they_are_filed(files, layout):
    lives = {"ann": 6, "bob": -4}
    paths = files({layout.format(who=who, day=4 + n): day(km, days=[n]) for who, km in lives.items() for n in (0, 1)})
    result = read(*paths)
    assert (result.people, result.fixes) == (["ann", "bob"], day(6, days=[0, 1]) + day(-4, days=[0, 1]))


def test_a_participants_number_is_not_taken_for_a_year(files):
    assert read(*files({"2001/2024-03-04.csv": ANN, "2002/03.gpx": BOB})).people == ["2001", "2002"]


def test_folders_named_for_what_they_hold_are_two_peoples_though_they_never_overlap(files):
    paths = files({"ann/activities/1.gpx": ANN, "bob/activities/2.gpx": day(-4, days=[30])})
    assert read(*paths).people == ["ann/activities", "bob/activities"]


def test_values_of_a_user_column_that_differ_by_a_space_stay_two_people(put):
    rows = [(name, *fix) for name, own in (("ann", ANN), ("ann ", BOB), ("cy ", ANN), (" cy", BOB[:1])) for fix in own]
    result = read(put("user,time,lat,lon\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)))
    assert result.table["user_id"].value_counts().sort("user_id").rows() == [("ann", 144), ("ann ", 144), ("cy", 145)]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_some_people_of_a_batch_load_alone(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("mobsim.readers.formats.parquet._IN_PLACE_ROWS", 1)
    rows = [(name, time, lat + number, lon) for number, name in enumerate("abcde") for time, lat, lon in ANN[number:]]
    table = pl.DataFrame(rows, ["user_id", "tracked_at", "latitude", "longitude"], orient="row")
    getattr(table, f"write_{suffix}")(path := tmp_path / f"all.{suffix}")
    part = open_recording([path], Settings()).batches[1].of({"e", "c", "nobody"})
    assert part.user_ids == ["c", "e"]
    assert part.load().fixes.drop("accuracy_m").rows() == [row for row in rows if row[0] in "ce"]
