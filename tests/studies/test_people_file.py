from datetime import date, datetime

import polars as pl
import pytest

from mobsim import InputError
from mobsim.evaluation.effects import read_people

KNOWN = ["007", "Änne", "bob"]
CLEAN = [("007", "nudged", date(2024, 3, 18)), ("Änne", "control", None)]


def read(tmp_path, text):
    (path := tmp_path / "people.csv").write_text(text, encoding="utf-8")
    return read_people(path, KNOWN).rows()


@pytest.mark.parametrize(
    "start",
    ["2024-03-18", "18.03.2024", "3/18/2024", "18 Mar 2024", "2024-W12", "20240318", "2024-03-18T00:30:00+01:00"],
)
def test_dates_as_people_write_them(tmp_path, start):
    assert read(tmp_path, f"\ufeffOur study\nStarts on;User ID;Group\n{start};007;nudged\n\nNA;Änne;\n") == CLEAN


def test_names_and_groups_that_look_the_same_are(tmp_path):
    rows = read(tmp_path, "user_id,group,starts_on\nA\u0308nne,App,2024-03-18\nbob,app,2024-03-18")
    assert [row[:2] for row in rows] == [("Änne", "App"), ("bob", "App")]


def test_parquet_and_tables(tmp_path):
    table = pl.DataFrame(
        {"user_id": ["007", "Änne"], "group": ["nudged", None], "starts_on": [datetime(2024, 3, 18), None]}
    )
    table.write_parquet(tmp_path / "people.parquet")
    assert read_people(table, KNOWN).rows() == read_people(tmp_path / "people.parquet", KNOWN).rows() == CLEAN
    with pytest.raises(InputError, match="no column starts_on"):
        read_people(table.drop("starts_on"), KNOWN)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("7,a,2024-03-18", "line 2: nobody .* named '7'. The nearest is '007'"),
        ("007,a,2024-03-18\nAnne,b,", "line 3: .* The nearest is 'Änne'"),
        (",a,2024-03-18", "user_id is empty"),
        ("bob,a,04/03/2024", "line 2: day and month of '04/03/2024'"),
        ("bob,a,2024-02-30", "is not a date"),
        ("bob,a,12", "is not a date"),
        ("bob,a,2024-03-18\nbob,a,", "line 3: 'bob' is listed above"),
        ("bob,a,", "nobody has a starts_on"),
    ],
)
def test_mistakes_are_named(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, f"user_id,group,starts_on\n{rows}\n")
