"""CSV and Parquet as people save them."""

import re
from base64 import b64decode, b64encode
from datetime import date, datetime, time, timedelta
from importlib.resources import files
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from mobsim.model.weeks import week_at
from mobsim.support.errors import InputError
from tests.readers import writers
from tests.readers.reading import read, utc

CLEAN = "time,lat,lon\n2024-03-14T08:00:00Z,47.5,-8.25\n2024-03-14T08:01:00Z,47.75,-8.5\n"
FIXES = [(utc("2024-03-14 08:00"), 47.5, -8.25), (utc("2024-03-14 08:01"), 47.75, -8.5)]
ROWS = CLEAN.partition("\n")[2]

SAME = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'time,lat,lon\n2024-03-14T08:00Z,"47,5","-8,25"\n2024-03-14T08:01Z,"47,75","-8,5"',
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "padding": CLEAN.replace(",", " , "),
    "capitals": CLEAN.upper(),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "title": "My walk: time, place and more\nsep=,\n\n" + CLEAN,
    "a row of totals": CLEAN + "Total,95.25,-16.75\n",
    "a title of column names": "Latitude and longitude by time\n" + CLEAN,
    "an offset in the header": "Time (UTC+2),lat,lon\n" + ROWS.replace("T08", " 10").replace("Z", ""),
    "no last line break": CLEAN.rstrip(),
    "trailing commas": "time,lat,lon\n" + ROWS.replace("\n", ",\n"),
    "joined files": CLEAN.replace("\n2024-03-14T08:01", "\ntime,lat,lon\n2024-03-14T08:01"),
    "units in the header": "Date/Time (UTC),Latitude [deg],Longitude_deg\n" + ROWS.replace("Z", ""),
    "longitude first": "longitude;latitude;tracked_at\n-8.25;47.5;1710403200\n-8.5;47.75;1710403260\n",
    "date and time apart": "date,time,lat,lon\n2024-03-14,08:00Z,47.5,-8.25\n2024-03-14,08:01Z,47.75,-8.5\n",
    "a spreadsheet's day and a time": "date,time,lat,lon\n45365,08:00Z,47.5,-8.25\n45365,08:01Z,47.75,-8.5\n",
    "full-width digits": CLEAN.replace("47", "４７").replace("08:", "０８:"),
    "hemispheres": "time,LATITUDE N/S,LONGITUDE E/W\n1710403200,47.5N,8.25W\n1710403260,N 47°45',8°30′0″W\n",
    "E7": f"time,latitudeE7,longitudeE7\n1710403200,475000000,{2**32 - 82500000}\n1710403260,477500000,-85000000\n",
    "WKT": "tracked_at,geom\n1710403200,POINT (-8.25 47.5)\n1710403260,POINT Z (-8.5 47.75 400)\n",
    "Movebank": "timestamp,location.lat,location-long\n" + ROWS.replace("Z", "").replace("T", " "),
    "hemispheres in columns": "time,lat,N/S,lon,E/W\n1710403200,47.5,N,8.25,W\n1710403260,47.75,N,-8.5,W\n",
    "an MTK logger, in UTC": "DATE,TIME,VALID,LATITUDE,N/S,LONGITUDE,E/W,\n"
    "2024/03/14,08:00:00.000,SPS,47.5,N,8.25,W,\n2024/03/14,08:01:00.000,DGPS,47.75,N,8.5,W,\n",
    "a Columbus logger, in UTC": "INDEX,TAG,DATE,TIME,LATITUDE N/S,LONGITUDE E/W\n"
    "1\0\0,T,240314,080000,47.5N,008.25W\n2\0\0,T,240314,80100,47.75N,008.5W\n",
    "BasicAirData, in UTC": "type,date time,latitude,longitude,accuracy(m)\n"
    "T,2024-03-14 08:00:00.000,47.5,-8.25,4\nT,2024-03-14 08:01:00.000,47.75,-8.5,4\n",
    "a line break in a note": 'time,note,lat,lon\n1710403200,"a,\nb",47.5,-8.25\n1710403260,,47.75,-8.5\n',
}


@pytest.mark.parametrize("form", SAME)
def test_the_same_as_the_clean_file(put, form):
    result = read(put(SAME[form]), zone="Asia/Tokyo")
    assert (result.fixes, result.dropped, result.people) == (FIXES, {}, ["ann"])


@pytest.mark.parametrize(
    "spelling",
    [
        *("1710421530", "1710421530000", "1710421530000000", "1710421530000000000", "1710421530.0", "1.71042153e9"),
        *(
            "2024-03-14T13:05:30Z",
            "2024-03-14 06:05:30-0700",
            "2024-03-14T18:35:30.000+05:30",
            "2024-03-14 13:05:30+00",
        ),
        *("2024-03-14 13:05:30 UTC", "20240314T130530Z", "Thu, 14 Mar 2024 13:05:30 GMT"),
        *(
            "2024-03-14 14:05:30 CET",
            "2024-03-14 09:05:30 EDT",
            "2024-03-14 13:05:30 (UTC)",
            "3/14/24 8:05:30 AM (EST)",
        ),
        *("Thu Mar 14 2024 15:05:30 GMT+0200 (Eastern European Standard Time)", "Thu Mar 14 14:05:30 CET 2024"),
        *("2024-03-14T13:05:30Z[UTC]", "2024-03-14T09:05:30-04:00[America/New_York]", "2024-03-14 18:35:30 +0530 IST"),
        # With no zone, these are in Zurich's.
        *("2024-03-14 14:05:30", "2024/3/14 14:05:30", "14.03.2024 14:05:30", "14/03/24 14:05:30", "20240314140530"),
        *("3/14/2024 2:05:30 PM", "March 14th, 2024 at 2:05:30 p.m.", "14-Mar-2024 14:05:30", "45365.587152778"),
    ],
)
def test_spellings_of_one_instant(put, spelling):
    assert read(put(f"time;lat;lon\n{spelling};47.4;8.5\n")).times == [utc("2024-03-14 13:05:30")]


def test_spellings_may_differ_within_a_file(put):
    times = ["2024-03-14T00:00:01Z", "2024-03-14T00:00:02.25Z", "3/14/2024 12:00:03 AM", "1710374404"]
    result = read(put("time,lat,lon\n" + "".join(f"{time},47.4,8.5\n" for time in times)), zone="UTC")
    assert result.times == [utc(f"2024-03-14 00:00:{second}") for second in ("01", "02.25", "03", "04")]


def test_a_time_with_no_zone_follows_tz_or_else_the_coordinates(put):
    path = put("time,lat,lon\n2024-01-10 09:00,0,0\n2024-01-10 12:00,40.7,-74.0\n")
    by_place, by_option = read(path), read(path, zone="Asia/Tokyo")
    assert (by_place.times[1], by_option.times[1]) == (utc("2024-01-10 17:00"), utc("2024-01-10 03:00"))
    assert "coordinates" in by_place.notes
    assert "Asia/Tokyo" in by_option.notes


@pytest.mark.parametrize("order", [1, -1])
def test_times_with_no_zone_follow_the_person_abroad_but_not_in_flight(put, order):
    flight = [(f"2024-01-10 {10 + i // 6}:{i % 6}0", 47.4, round(8.5 - 0.4 * i, 1)) for i in range(40)]
    rows = [*flight, ("2024-01-10 15:00", 40.7, -74.0), ("2024-01-14 09:00", 47.4, 8.5)]
    result = read(put("time,lat,lon\n" + "".join(f"{time},{lat},{lon}\n" for time, lat, lon in rows[::order])))
    assert result.times[:40] == [utc("2024-01-10 09:00") + timedelta(minutes=10 * i) for i in range(40)]
    assert result.times[40:] == [utc("2024-01-10 20:00"), utc("2024-01-14 08:00")]


def test_zone_rules_are_those_of_tzdata(put):
    with files("tzdata").joinpath("zoneinfo/America/Vancouver").open("rb") as stream:
        rules = ZoneInfo.from_file(stream)
    clocks = [datetime(2026, month, 15, 12) for month in range(1, 13)]
    result = read(put("time,lat,lon\n" + "".join(f"{clock},49.28,-123.12\n" for clock in clocks)))
    assert result.times == [clock.replace(tzinfo=rules) for clock in clocks]
    assert (
        week_at(result.times[-1].timestamp(), "America/Vancouver").start
        == datetime(2026, 12, 14, tzinfo=rules).timestamp()
    )


def test_rows_that_the_source_marks_as_invalid_are_counted(put):
    logger = "time,valid,lat,lon\n1710403200,SPS,47.5,-8.25\n1710403230,No fix,3,3\n"
    movebank = "timestamp,visible,location-lat,location-long\n1710403200,true,47.5,-8.25\n1710403230,false,3,3\n"
    for text in (logger, movebank):
        result = read(put(text))
        assert (result.fixes, result.dropped) == (FIXES[:1], {"marked as invalid": 1})


@pytest.mark.parametrize(
    "row",
    [
        "1710403999,400.17,116.2",
        "2024-03-14T06:2024-03-14T06:20:00Z,47.5,8.5",
        "2024-03-14T",
        "1710403999,47.5",
        "1710403999,47.5,8.1710404000,47.5,8.5",
        '1710403999,"47.5,8.5',
        "1710403999,47.5,8\0\0x",
    ],
)
def test_a_few_damaged_rows_are_skipped_and_named_and_many_are_refused(put, row):
    def with_damage(*numbers):
        lines = LONG.splitlines()
        for number in numbers:
            lines.insert(number - 1, row)
        return put("\n".join(lines) + "\n")

    clean, result = read(put(LONG)), read(with_damage(7, 20, 33))
    assert (result.fixes, result.dropped) == (clean.fixes, {"damaged": 3})
    assert re.search(r"ann\.csv, line 7: .*line 20: .*line 33: ", result.notes)
    with pytest.raises(InputError, match=r"ann\.csv, line 7: .*4 rows are damaged"):
        read(with_damage(7, 20, 33, 40))


def test_parquet_in_a_zone_that_is_only_an_offset(tmp_path):
    path = tmp_path / "ann.parquet"
    times = pl.Series([FIXES[0][0]]).dt.convert_time_zone("Israel")
    pl.DataFrame({"time": times, "lat": 47.5, "lon": -8.25}).write_parquet(path)
    schema = pl.read_parquet_metadata(path)["ARROW:schema"].encode()
    path.write_bytes(path.read_bytes().replace(schema, b64encode(b64decode(schema).replace(b"Israel", b"+05:30"))))
    assert read(path).fixes == FIXES[:1]


@pytest.mark.parametrize("order", [1, -1])
def test_the_hour_that_autumn_repeats_is_told_by_the_order_of_rows(put, order):
    rows = [f"2024-10-27 {clock},47.{i},8.5\n" for i, clock in enumerate(["01:50", "02:10", "02:50", "02:10", "02:50"])]
    result = read(put("time,lat,lon\n" + "".join(rows[::order])))
    assert [f"{time:%H:%M}" for time in result.times] == ["23:50", "00:10", "00:50", "01:10", "01:50"]
    assert result.table["latitude"].is_sorted()


def test_a_zone_name_that_the_pattern_skips_is_not_taken_for_utc(put):
    path = put("time,lat,lon\n2024-03-14 14:30 IST,47.4,8.5\n")
    assert read(path, zone="Asia/Kolkata", time_format="%Y-%m-%d %H:%M %Z").times == [utc("2024-03-14 09:00")]


def test_a_wrong_encoding_is_refused(put):
    with pytest.raises(InputError, match="not text in utf-16"):
        read(put(CLEAN), encoding="utf-16")
    assert read(put(CLEAN.encode("utf-16"), "ann.txt"), encoding="utf-16").fixes == read(put(CLEAN)).fixes


def test_a_time_that_spring_skips_is_kept(put):
    assert read(put("time,lat,lon\n2024-03-31 02:30,47.4,8.5\n")).times == [utc("2024-03-31 01:30")]


def test_one_date_anywhere_in_the_file_settles_day_and_month(put, monkeypatch):
    monkeypatch.setattr("mobsim.readers.formats.csv._BLOCK_CHARACTERS", 100)
    doubtful = "time,lat,lon\n" + "".join(f"01/02/2024 08:{minute:02},47.4,8.5\n" for minute in range(20))
    assert read(put(doubtful + "13/02/2024 08:00,47.4,8.5\n")).times[0].month == 2
    assert read(put(doubtful + "01/13/2024 08:00,47.4,8.5\n")).times[0].month == 1
    assert read(put(doubtful), day_first=True).times[0].month == 2


LONG = "time,lat,lon\n" + "".join(f"{1710403200 + i},47.500000,8.{500001 + i}\n" for i in range(50))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("time,lat,lon\n01/01/2024 08:00,47,8\n01/02/2024 08:00,47,8\n", ["line 3", "01/02/2024", "reading.day_first"]),
        ("Title\n" + CLEAN.replace("\n2024-03-14T08:01:00Z,47.75", "\n\n1710403260,97.75"), ["line 5", "'97.75'"]),
        (CLEAN.replace("47.75", "north"), ["line 3", "'north'", "reading.latitude_column"]),
        (CLEAN.replace("time", "moment"), ["no time column", "moment, lat, lon", "reading.time_column"]),
        (CLEAN.replace("03-14T08:01", "02-30T08:01"), ["line 3", "2024-02-30", "reading.time_format"]),
        ("date,lat,lon\n2024-03-14,47,8\n2024-03-14,47.1,8\n", ["line 2", "no time of day"]),
        ("time,lat,lon\n2024-03-14 08:00 IST,47,8\n", ["line 2", "IST", "reading.time_format"]),
        ("time,lat,lon\n2024-03-14T08:00[America/New_York],47,8\n", ["line 2", "New_York", "reading.time_format"]),
        ("date,time,lat,lon\n240314,080000,47,8\n", ["line 2", "240314", "reading.time_format"]),
        ("time,lat,lon\n240314 08:00:00,47,8\n", ["line 2", "240314", "reading.time_format"]),
        ("time,lat,lon\nMarch 2024 08:00:00,47,8\n", ["line 2", "March", "reading.time_format"]),
        ("time,lat,lon\n1.7104E+12,47,8\n", ["line 2", "rounded"]),
        (CLEAN.replace(".", ","), ["line 2", "more values"]),
        (CLEAN[:-8], ["line 3", "cut short"]),
        (LONG[:-4], ["line 51", "cut short"]),
        (CLEAN.replace("47.75", '"47.75'), ["line 3", "quotation mark"]),
        (CLEAN.encode("utf-16"), ["reading.encoding=utf-16"]),
        ("user,time,lat,lon\nZoë,1710403200,47,8\n".encode("cp1252"), ["reading.encoding"]),
        ("time,lat,lon,accuracy\n1710403200,47,8,12 ft\n", ["line 2", "'12 ft'"]),
        ("time,lat,lon\n", ["no fixes"]),
        ("", ["empty"]),
    ],
)
def test_refusals_name_the_file_the_place_and_the_remedy(cli, put, tmp_path, text, words):
    code, _, message = cli("convert", put(text), "--strict", "--out", tmp_path / "out.csv")
    assert code == 2
    assert [word for word in ["ann.csv", *words] if word not in message] == []
    assert not (tmp_path / "out.csv").exists()


def test_an_id_column_is_questioned_only_if_it_would_merge_people(put):
    def table(north):
        return put(
            "ID,time,lat,lon\n" + "".join(f"{i % 2},{1710403200 + i},{47 + i % 2 * north},8\n" for i in range(9))
        )

    assert read(table(north=0.0001)).people == ["ann"]
    with pytest.raises(InputError, match=r"reading\.user_column=ID"):
        read(table(north=0.1))
    assert read(table(north=0.1), user_column="ID").people == ["0", "1"]


def test_someone_with_no_usable_row_is_named(put):
    result = read(put("user,time,lat,lon\nann,1710403200,47,8\nann,,47,8\nbob,,47,8\ncy,1710403200,NA,NA\n"))
    assert result.people == ["ann"]
    assert result.notes.endswith("usable time: bob, cy.")


def test_a_footer_is_not_a_cut(put):
    assert read(put(LONG + "Total: 50")).table.height == 50
    assert read(put(LONG.rstrip())).table.height == 50


def test_settings_name_other_columns_formats_and_encodings(put):
    path = put("Wer;Wann;Nord;Ost\nZoë;240314 090000;47,5;8,25\n".encode("utf-16"))
    names = {"user_column": "wer", "time_column": "Wann", "latitude_column": "Nord", "longitude_column": "Ost"}
    result = read(path, **names, time_format="%y%m%d %H%M%S", encoding="utf-16")
    assert result.table.rows() == [("Zoë", utc("2024-03-14 08:00"), 47.5, 8.25, None)]
    with pytest.raises(InputError, match=r"no column is named 'whom'.*reading\.user_column"):
        read(put(CLEAN), user_column="whom")


@pytest.mark.parametrize(
    ("latitude", "accuracy", "metres"),
    [
        ("47.5", "1,200", 1200),
        ("47,5", "1.200", 1200),
        ("47,5", "12,5", 12.5),
        ("47.5", "± 1 200 m", 1200),
        ("47.5", "-1", None),
        ("47.5", "NA", None),
    ],
)
def test_accuracy(put, latitude, accuracy, metres):
    assert read(put(f"time;lat;lon;accuracy\n1710403200;{latitude};8;{accuracy}\n")).table["accuracy_m"][0] == metres


def test_rows_that_lack_something_are_counted(put):
    result = read(put("user,time,lat,lon\nNA,1710403200,47,8\nNA,1710403201,NA,NA\nNA,,47,8\n,1710403203,47,8\n"))
    assert (result.people, result.dropped) == (["NA"], {"no position": 1, "no time": 1, "no person": 1})


def test_labels_are_kept_in_our_words(put):
    labels = ["Walking,Office,Lab", "e-scooter,,", "3D,choir,", "still,HOME,[/x]"]
    rows = "".join(f"171040320{i},47,8,{label}\n" for i, label in enumerate(labels))
    assert read(put("time,lat,lon,mode,purpose,place_name\n" + rows)).table[:, 5:].rows() == [
        ("walk", "work", "Lab"),
        ("e-scooter", None, None),
        (None, "choir", None),
        (None, "home", "[/x]"),
    ]


@pytest.mark.parametrize(
    "times",
    [
        {"time": pl.Series([FIXES[0][0]]).dt.convert_time_zone("Asia/Tokyo").dt.cast_time_unit("ns")},
        {"time": pl.Series([FIXES[0][0]]).dt.replace_time_zone(None).dt.cast_time_unit("ms")},
        {"time": pl.Series([1710403200], dtype=pl.UInt32)},
        {"date": [date(2024, 3, 14)], "time": [time(8)]},
    ],
)
def test_parquet_types(tmp_path, times):
    position = {"lat": pl.Series([47.5], dtype=pl.Float32), "lon": pl.Series(["-8.25"]).cast(pl.Decimal(9, 6))}
    pl.DataFrame({"user_id": [7.0], **times, **position}).write_parquet(tmp_path / "a[1].parquet")
    result = read(tmp_path / "a[1].parquet", zone="UTC")
    assert (result.people, result.fixes) == (["7"], FIXES[:1])


def test_rows_may_straddle_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("mobsim.readers.formats.csv._BLOCK_CHARACTERS", 333)
    fixes = list(writers.walk(40))
    path = tmp_path / "ann.csv"
    path.write_text("time,lat,lon,note\n" + "".join(f'{t},{lat},{lon},"a\nb\n""c"""\n' for t, lat, lon in fixes))
    assert read(path).fixes == fixes
