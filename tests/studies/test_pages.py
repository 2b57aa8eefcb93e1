import re
import shutil

import lxml.html
import polars as pl
import pytest

import mobsim
from mobsim.charts.travel import modal_split
from mobsim.model.tables import RESULTS
from mobsim.output import write_tables
from tests.studies.conftest import ODD_NAME
from tests.studies.tables import features_of, label


@pytest.fixture
def page(cli, tmp_path):
    """Runs a command that ends in the option for its page, and gives that page parsed."""

    def write(*words, code=0):
        outcome = cli(*words, tmp_path / "page.html")
        assert outcome.code == code, outcome.err
        document = lxml.html.parse(tmp_path / "page.html").getroot()
        assert not document.xpath("//script | //@src | //@onerror")
        assert all(link.startswith(("#", "data:")) for link in document.xpath("//@*[contains(name(), 'href')]"))
        return document

    return write


def headings(document):
    return [heading.text_content() for heading in document.xpath("//h1 | //h2 | //h3")]


def test_a_studys_page_in_a_browser(page, study, tmp_path, monkeypatch):
    monkeypatch.setattr("mobsim.report.study.MOST_SECTIONS", 0)  # they take most of the time
    document = page("report", "--results", study / "results", "--people", study / "people.csv", "--out")
    assert {"Effects", "[/x] <b>bikes", "Modal split, by distance", "Completeness", "Alarms"} <= set(headings(document))
    names = document.xpath("//div[@class='row']/span[1]/text()")
    assert len(names) == 7 and ODD_NAME in names
    car = mobsim.effect(mobsim.load(study / "results"), study / "people.csv")["effects"].filter(
        feature="distance_m.car"
    )
    shown = document.xpath("//td[starts-with(., 'Car distance')]/following-sibling::td[1]/text()")[0]
    assert float(shown.replace("−", "-").removesuffix(" km")) == pytest.approx(car["estimate"].item() / 1000, rel=0.01)

    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        tab, heard = playwright.chromium.launch(executable_path=chromium).new_page(), []
        tab.set_viewport_size({"width": 360, "height": 700})
        tab.on("request", lambda request: heard.append(request.url))
        tab.on("console", lambda message: heard.append(message.text))
        tab.goto(address := (tmp_path / "page.html").as_uri())
        assert heard == [address]
        assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_a_persons_page_from_a_store_holds_nobody_else(cli, page, study, tmp_path):
    mobsim.read_fixes(study / "study.toml").filter(pl.col("user_id") < "driver-002").write_parquet(
        tmp_path / "f.parquet"
    )
    assert cli("ingest", tmp_path / "f.parquet", "--store", tmp_path / "s.db", "--flush", "--jobs", 1).code == 0
    document = page("report", "--store", tmp_path / "s.db", "--person", "driver-001", "--out")
    assert {"driver-001", "Timeline", "Week by week", "Before and after", "Routines"} <= set(headings(document))
    text = document.text_content()
    assert "expected from the weeks before" in text and "Work" in text and ODD_NAME not in text
    assert (
        "Did you mean 'driver-001'"
        in cli("report", "--store", tmp_path / "s.db", "--person", "driver-1", "--out", "x.html").err
    )


def test_places_are_named_and_located_only_if_asked(page, study, tmp_path):
    tables = {name: table.filter(user_id="driver-001") for name, table in mobsim.load(study / "results").items()}
    tables["places"] = tables["places"].with_columns(name=pl.format("Clinic {}", "id"))
    alarm = {"user_id": "driver-001", "week": "2024-W08"}
    sentence = "Visits Former Name at 47.37691, 8.54169."
    rows = {
        "changes": [alarm | {"onset_week": "2024-W07", "kind": "new_routine", "explanation": sentence}],
        "evidence": [
            alarm | {"test": "places", "subject": subject, "before": 0.0, "after": 2.5, "place_id": place}
            for subject, place in (("visits to Former Name", 1), ("nights near clinic 0, 47.376 8.541", None))
        ],
    }
    write_tables(tables | {name: pl.DataFrame(rows[name], RESULTS[name]) for name in rows}, tmp_path / "own", "parquet")
    secrets = re.compile(r"(?i)clinic|former name|47\.37|\b47\.\d{4}")
    hidden = page("report", "--results", tmp_path / "own", "--out")
    assert not secrets.search(hidden.text_content()) and "2.5" in hidden.text_content()
    assert not re.search(r"(?i)clinic|former|\d\.\d{4}", lxml.html.tostring(hidden, encoding="unicode"))
    shown = page("report", "--results", tmp_path / "own", "--places", "--out").text_content()
    assert sentence in shown and "Clinic 0" in shown and f"{tables['places']['latitude'][0]:.5f}" in shown


def test_a_recording_with_no_accepted_week(page, tmp_path):
    (tmp_path / "f.csv").write_text("user_id,time,lat,lon\na,2024-01-01T10:00Z,47.1,8.5\nb,2024-01-01T10:00Z,0,0\n")
    assert "No accepted week" in page("report", tmp_path / "f.csv", "--out").text_content()


def test_a_suites_page_starts_with_the_failure(page, planned, tmp_path):
    failing = planned("[expect]\nmin_recall = 1.0")  # no detector speaks after two weeks
    (tmp_path / "a-good-one.toml").write_text(failing.read_text().replace("min_recall = 1.0", "max_alarms = 99"))
    document = page("test", tmp_path, "--detector", "zscore", "--jobs", 1, "--html", code=1)
    assert headings(document)[:2] == ["1 of 2 scenarios failed", "planned: failed"]
    assert document.xpath("//b[@class='missed']/@style")[0] == "--x:2"
    assert "--person nudged-001 --week 2024-W03" in document.xpath("//pre/text()")[0]


def test_a_comparisons_page(page, planned):
    document = page("compare", planned(), "--seeds", 1, "--jobs", 1, "--html")
    assert {"Overall", "By kind", "Missed by zscore (4)"} <= set(headings(document))
    assert document.xpath("//svg") and "mobsim replay" in document.text_content()


def test_the_modal_split_keeps_the_distance_whose_mode_is_unknown():
    values = {
        "distance_m": [100, 300],
        "distance_m.car": [60, None],
        "distance_m.walk": [40, 60],
        "distance_m.work": [9, 9],
    }
    features = pl.concat(features_of({"a": [a], "b": [b]}, name) for name, (a, b) in values.items())
    split = {mode: shares[label(0)] for mode, shares in modal_split(features).items()}
    assert split == pytest.approx({"walk": 0.25, "car": 0.15, "unknown": 0.6})
