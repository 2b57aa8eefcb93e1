"""`mobsim test`, with detectors whose alarms are known beforehand."""

import json
import os
import shlex
from xml.etree import ElementTree

import pytest

DETECTORS = """
from mobsim.detectors import Change, Section, Verdict

class At:
    class Settings(Section):
        week: int = 5
    def __init__(self, settings):
        self.week = settings.week
    def judge(self, history):
        now = history.current
        return Verdict(Change(now.label, now.label, "holiday", "[/x] <b>") if now.number == self.week else None)

class Fragile:
    def judge(self, history):
        return Verdict() if history.current.number < 8 else 1 / 0
"""
SCENARIO = """
tags = ["{tag}"]
seed = {seed}
weeks = {weeks}
logger = "sparse"
[[people]]
name = "a b"
profile = "retiree"
[[changes]]
kind = "relocation"
week = {onset}
[[gaps]]
kind = "phone_off"
week = 2
days = 4
[expect]
{expect}
"""


@pytest.fixture
def suite(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d.py").write_text(DETECTORS)
    (tmp_path / "suite").mkdir()

    def run(expect, *options, name="one", tag="x", seed=3, weeks=7, onset=4, detector="d.py:At"):
        text = SCENARIO.format(expect=expect, tag=tag, seed=seed, weeks=weeks, onset=onset)
        (tmp_path / "suite" / f"{name}.toml").write_text(text)
        return cli("test", "suite", "--detector", detector, *options)

    return run


@pytest.mark.parametrize(
    ("expect", "week", "message"),
    [
        ("min_recall = 1\nmax_delay_weeks = 1\nmax_false_alarms = 0\nrejected_weeks = [2]", 5, None),
        ("min_recall = 1\nwindow_weeks = 3", 7, None),
        ("min_place_recall = 0.5", 5, None),
        ("min_stay_f1 = 0.5\nmax_distance_bias = 0.3\nmin_accepted_share = 1", 5, None),
        ("min_stay_f1 = 1", 5, "week 2 (2024-W02), seed 3: activities missed"),
        ("max_distance_bias = 0", 5, "distance_m is off by"),
        ("min_accepted_share = 0.5\n[settings.filter]\nmax_accuracy_m = 1", 5, "at least 0.5, got 0"),
        ("min_recall = 1", 7, "no alarm in weeks 4 to 6; the next alarm came in week 7"),
        ("max_delay_weeks = 0", 5, "max_delay_weeks: expected at most 0, got 1"),
        ("max_delay_weeks = 2", 7, "got nothing to measure"),
        ("min_right_kind = 1", 5, "relocation was called holiday: [/x] <b>"),
        ("max_false_alarms = 0", 3, "a b, week 3 (2024-W03), seed 3: false alarm"),
        ("min_alarms = 2", 5, "expected at least 2, got 1"),
        ("max_brier = 0", 5, "brier is 0."),
        ("rejected_weeks = []", 5, "week 2 (2024-W02), seed 3: was rejected: gaps cover"),
        ("rejected_weeks = [2, 6]", 5, "week 6 (2024-W06), seed 3: was accepted"),
        ("rejected_weeks = []\n[[expect.people]]\nperson = 'a b'\nrejected_weeks = [2]", 5, None),
        ("min_recall = 1\nexpected_failure = 'too slow'", 7, None),
        ("min_recall = 1\nexpected_failure = 'too slow'", 5, "a failure was expected (too slow)"),
    ],
)
def test_each_expectation_can_pass_and_fail(suite, expect, week, message):
    code, out, _ = suite(expect, "--set", f"detector.week={week}")
    assert code == (message is not None)
    assert (message or "0 failed") in out


def test_a_failure_gives_the_command_that_shows_it(suite):
    out = suite("max_false_alarms = 0", "--set", "detector.week=3", "--seed", 11).out
    (command,) = (line for line in out.splitlines() if "mobsim replay" in line)
    assert shlex.split(command) == [
        *("mobsim", "replay", "suite/one.toml", "--seed", "11", "--person", "a b", "--week", "2024-W03"),
        *("--detector", "d.py:At", "--set", "detector.week=3"),
    ]


def test_seeds_are_judged_one_by_one_by_share_or_pooled(suite, tmp_path):
    def code(expect):
        return suite(expect, "--seeds", 8, "--json", "r.json", onset=[4, 7]).code

    assert code("min_recall = 1") == 1
    recall = json.loads((tmp_path / "r.json").read_text())["cases"][0]["scores"]["recall"]
    assert 0 < recall < 1  # an alarm in week 5 finds only onsets in weeks 4 and 5
    assert [code(f"min_recall = 1\nmin_seed_share = {recall + more}") for more in (0, 0.01)] == [0, 1]
    assert [code(f"min_recall = {recall + more}\npooled = true") for more in (0, 0.01)] == [0, 1]


def test_a_failure_over_seeds_says_what_was_got_and_how_often(suite):
    assert "max_alarms: expected at most 0, got 1 at 2 of 2 seeds\n" in suite("max_alarms = 0\nseeds = 2").out
    out = suite("max_alarms = 0\nseeds = 2\nmin_seed_share = 0.5").out
    assert "got 1 at 2 of 2 seeds, where 50% must meet it\n" in out


@pytest.mark.parametrize(("command", "other"), [("test", "--junit"), ("compare", "--markdown")])
def test_a_report_that_would_destroy_something_is_refused_before_the_run(cli, suite, tmp_path, command, other):
    suite("max_alarms = 1", name="two")
    before = (tmp_path / "suite" / "two.toml").read_text()
    for options in (["suite/two.toml"], ["d.py"], ["suite"], ["-"], ["r", other, tmp_path / "r"]):
        code, out, err = cli(command, "--json", *options, "suite")
        assert (code, out, err.startswith("mobsim: --")) == (2, "", True)
    assert (tmp_path / "suite" / "two.toml").read_text() == before


def test_a_closed_pipe_changes_neither_the_exit_code_nor_the_report(cli, suite, tmp_path, monkeypatch):
    suite("max_alarms = 1")
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", pipe)
        assert cli("test", "suite", "--json", "r.json").code == 0
    assert json.loads((tmp_path / "r.json").read_text())["passed"]


def test_a_log_in_a_narrow_encoding_is_no_crash(cli, suite, tmp_path, monkeypatch):
    suite("max_alarms = 1", name="Łu")
    with (tmp_path / "log").open("w", encoding="cp1252") as log, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", log)
        assert cli("test", "suite").code == 0
    assert "PASS  \\u0141u" in (tmp_path / "log").read_text()


@pytest.mark.parametrize("value", ["true", "[" * 3000, "9" * 5000], ids=["flag", "deep", "long"])
def test_a_setting_that_is_no_number_is_refused(suite, value):
    code, _, err = suite("max_alarms = 1", "--set", f"stays.radius_m={value}")
    assert code == 2 and "radius_m" in err


def test_a_crash_fails_only_its_own_case_and_reports_are_written(suite, tmp_path):
    suite("max_alarms = 0", name="long", weeks=9)
    code, out, _ = suite("max_alarms = 0", "--junit", "r/r.xml", "--json", "r/r.json", detector="d.py:Fragile")
    assert code == 1 and "ZeroDivisionError" in out and "1 passed, 1 failed" in out
    cases = ElementTree.parse(tmp_path / "r/r.xml").findall(".//testcase")
    assert [(case.get("name"), case.find("error") is not None) for case in cases] == [("long", True), ("one", False)]
    report = json.loads((tmp_path / "r/r.json").read_text())
    assert [case["status"] for case in report["cases"]] == ["crashed", "passed"]


def test_the_junit_report_uses_only_what_jenkins_allows(suite, tmp_path):
    suite("max_alarms = 0\nexpected_failure = 'known'", name="skipped")
    suite("max_alarms = 0", "--junit", "r.xml")
    used = {
        one.tag: (set(one.attrib), {child.tag for child in one}) for one in ElementTree.parse(tmp_path / "r.xml").iter()
    }
    assert used == {
        "testsuites": (set(), {"testsuite"}),
        "testsuite": ({"name", "tests", "failures", "errors", "skipped", "time"}, {"properties", "testcase"}),
        "properties": (set(), {"property"}),
        "property": ({"name", "value"}, set()),
        "testcase": ({"name", "classname", "time"}, {"skipped"}),
        "failure": ({"type", "message"}, set()),
        "skipped": ({"type", "message"}, set()),
    }


def test_tags_and_names_choose_scenarios(suite):
    suite("max_alarms = 0", name="other", tag="slow")
    assert suite("min_recall = 1").code == 1
    assert suite("min_recall = 1", "--tag", "x").code == suite("min_recall = 1", "-k", "ON").code == 0
    assert suite("min_recall = 1", "--tag", "absent").code == 2


@pytest.mark.parametrize(
    ("options", "moved"),
    [
        ({}, "Nothing moved"),
        ({"detector": "d.py:At,week=6"}, "the detector moved: lost an alarm (holiday) for a b in week 5; gained"),
        ({"detector": "zscore,window_weeks=3"}, "d.py:At -> zscore,window_weeks=3"),
        ({"onset": 5}, "the data moved: alarms and rejected weeks are as before"),
    ],
)
def test_a_baseline_tells_data_from_detector(suite, options, moved):
    suite("min_recall = 1", "--json", "old.json")
    assert moved in suite("min_recall = 1", "--baseline", "old.json", **options).out


@pytest.mark.parametrize(
    ("expect", "message"),
    [
        ("", "expects nothing"),
        ("seeds = 3", "expects nothing"),
        ("min_alarms = 2\nmax_alarms = 0", "min_alarms is above max_alarms"),
        ("min_recal = 1", "Did you mean 'min_recall'?"),
        ("max_false_alarm_rate = 0", "someone who never changes"),
        ("person = 'ab'\nmin_recall = 1", "Did you mean 'a b'?"),
    ],
)
def test_an_expectation_that_cannot_fail_is_an_error(suite, expect, message):
    code, out, err = suite(expect)
    assert (code, out) == (2, "")
    assert "one.toml" in err and message in err


def test_routines_cannot_be_expected_of_a_recording(cli, tmp_path):
    (tmp_path / "a.csv").write_text("time,lat,lon\n2024-01-02T08:00:00Z,47.1,8.1\n2024-01-02T09:00:00Z,47.2,8.1\n")
    text = 'weeks = 1\npeople = [{name = "a", recording = "a.csv"}]\nexpect.min_place_recall = 1'
    (tmp_path / "a.toml").write_text(text)
    code, _, err = cli("test", tmp_path / "a.toml")
    assert code == 2 and "a recording lacks" in err


def test_no_scenario_is_an_error(cli, tmp_path):
    assert cli("test", tmp_path).code == 2


def test_bundled_scenarios_are_listed_and_copied_without_overwriting(cli, tmp_path):
    assert "lesson-3-three-sigma" in cli("scenarios").out
    assert cli("scenarios", "demo", "--out", tmp_path).code == 0
    assert "Mara" in (tmp_path / "demo.toml").read_text()
    (tmp_path / "demo.toml").write_text("mine")
    assert cli("scenarios", "demo", "--out", tmp_path).code == 2
    assert (tmp_path / "demo.toml").read_text() == "mine"


@pytest.mark.parametrize(
    "text",
    [
        "user_id,week,kind\ndriver,13,mode_shift\ndriver,4,\n",
        "\ufeffMy homework\r\n\r\nPerson; Week ;Kind\r\nDriver;2024-w13;Mode shift\r\n;;\r\ndriver;week 4;\r\n",
        "kind\tweek\nmode_shift\t13\nother\t4\nother\t4\n",
        'Week\n"Why, briefly",week,kind\n"a\nb",13,mode_shift\n"Why, briefly",week,kind\n,4\n',
    ],
)
def test_homework_is_marked_however_it_was_saved(cli, tmp_path, text):
    (tmp_path / "alarms.csv").write_text(text, encoding="utf-8", newline="")
    assert cli("score", tmp_path / "alarms.csv", "driver-starts-cycling").out.splitlines() == [
        "driver: mode_shift in week 12 found in week 13",
        "driver: false alarm in week 4",
        "",
        "Found         1 of 1",
        "Right kind    1 of 1",
        "Mean delay    1.0 weeks",
        "False alarms  1",
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("drivr,3", "'driver'"),
        ("driver,21", "20 weeks"),
        ("driver,x", "no week"),
        ("driver,3,holliday", "kind 'holliday': no such choice. Did you mean 'holiday'"),
        ("driver,4,,13", "more values"),
        ('driver,4,"x\ndriver,13', "quotation mark"),
    ],
)
def test_a_mistake_in_homework_names_its_line(cli, tmp_path, row, message):
    (tmp_path / "alarms.csv").write_text(f"user_id,week,kind\n{row}\n")
    code, _, err = cli("score", tmp_path / "alarms.csv", "driver-starts-cycling")
    assert code == 2 and "line 2" in err and message in err
