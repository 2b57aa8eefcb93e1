import pytest

import mobsim
from mobsim.output import write_tables

SCENARIO = """
title = "<i>Seven</i> drivers"
weeks = 9
logger = { moving_interval_s = 30, still_interval_s = 600 }

[[people]]
name = "=1+1 <script>alert(1)</script> $x$"
profile = "car_commuter"

[[people]]
name = "steady"
profile = "car_commuter"

[[populations]]
name = "driver"
count = 5
profiles = { car_commuter = 1 }

[[changes]]
person = "driver"
kind = "mode_shift"
week = 7
from = "car"
to = "bike"
share = 1.0
"""
ODD_NAME = "=1+1 <script>alert(1)</script> $x$"


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A folder with `study.toml`, `people.csv` and the tables in `results/`."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "study.toml").write_text(SCENARIO)
    tables = mobsim.run(folder / "study.toml", jobs=1)
    write_tables(tables, folder / "results", "parquet")
    drivers = sorted(set(tables["weeks"]["user_id"]) - {ODD_NAME})
    rows = [f"{name},[/x] <b>bikes,2024-02-12" for name in drivers[:4]] + [f"{ODD_NAME},,", "steady,,"]
    (folder / "people.csv").write_text("\n".join(["user_id,group,starts_on", *rows]))
    return folder


PLANNED = """
weeks = 4
logger = { moving_interval_s = 30, still_interval_s = 600 }

[[populations]]
name = "nudged"
count = 4
profiles = ["car_commuter"]

[[populations]]
name = "control"
count = 4
profiles = ["car_commuter"]

[[changes]]
person = "nudged"
kind = "mode_shift"
week = 3
from = "car"
to = "bike"
share = 1.0
intervention = true
"""


@pytest.fixture
def planned(tmp_path):
    """Writes a study in which four drivers take to the bike, with more lines at its end."""

    def write(more=""):
        (path := tmp_path / "planned.toml").write_text(PLANNED + more)
        return path

    return write
