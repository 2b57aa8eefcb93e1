import random
from pathlib import Path

import pytest

from mobsim.detectors import Score, Verdict, list_settings, sensitivity_of
from mobsim.evaluation.detector_check import check_detector, run_checks
from mobsim.settings import Settings
from mobsim.support import plugins
from mobsim.support.errors import InputError
from tests.detectors.diaries import changes, commuting, verdicts

SCENARIO = 'weeks = 3\nlogger = "sparse"\n{}\n[[populations]]\ncount = 2\n'


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plugin(result):
    Path("mine.py").write_text(
        "from mobsim.detectors import *\n"
        "class Mine:\n"
        "    def judge(self, history):\n"
        "        now = history.current.label\n"
        f"        return {result}\n"
    )
    return "mine.py:Mine"


def test_a_file_is_read_again_when_it_changes():
    said = [changes([commuting()], plugin(f"Verdict(Change(now, now, 'other', '{word}'))")) for word in "ab"]
    assert [change.explanation for (change,) in said] == ["a", "b"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_crash_shows_its_own_traceback_with_person_and_week(cli, jobs):
    Path("s.toml").write_text(SCENARIO.format(""))
    name = plugin("Verdict() if history.current.number < 2 else 1 / 0")
    code, _, err = cli("run", "s.toml", "--out", "out", "--detector", name, "--jobs", jobs)
    assert code == 2
    assert "Detector Mine failed on person 'person-00" in err
    assert "in week 2024-W02" in err
    assert [line.split("/")[-1] for line in err.splitlines() if "File" in line] == ['mine.py", line 5, in judge']
    assert err.endswith("ZeroDivisionError: division by zero\n")


@pytest.mark.parametrize(
    ("result", "complaint"),
    [
        ("None", "Return Verdict()"),
        ("Verdict(True)", "change is True"),
        ("Verdict(Change(now, 1, 'other', ''))", "change.onset_week is 1"),
        ("Verdict(Change('2023-W01', now, 'other', ''))", "change.week is '2023-W01'"),
        ("Verdict(Change(now, '2024-W09', 'other', ''))", "this or an earlier week"),
        ("Verdict(Change(now, now, 'other', '', [('a', 'b')]))", "Write Evidence"),
        ("Verdict(traces={'a': 1})", "Write Trace"),
        ("Verdict(Change(now, now, 'holidays', ''))", "Did you mean 'holiday'"),
        ("Verdict(anomalies=[('trips', 1, 2, 3)])", "Write Anomaly("),
        ("Verdict(scores={'mine': 3})", "Score(value, threshold)"),
        ("Verdict(scores={'mine': Score(float('nan'), 1)})", "not a number"),
        ("Verdict(bands={'trips': Band('1', 0, 2)})", "not a number"),
    ],
)
def test_a_malformed_verdict_is_refused(result, complaint):
    with pytest.raises(InputError, match="malformed verdict on person 'a' in week 2024-W01") as refusal:
        verdicts([commuting()], plugin(result))
    assert complaint in str(refusal.value)


@pytest.mark.parametrize(
    ("spelling", "complaint"),
    [
        ("adaptiv", "Did you mean 'adaptive'"),
        ("mine.py", "add the name of the class"),
        ("mine.py:Min", "Choose from: Mine"),
        ("yours.py:Mine", "No such file"),
        ("mine.py:Verdict", "must be a class with a method judge"),
        ("mine.py:Mine,x=1", "It has no settings"),
        ("zscore,threshold=4", "Did you mean 'threshold_sd'"),
        ("zscore,threshold_sd=-1", "greater than 0"),
    ],
)
def test_a_wrong_choice_is_explained(spelling, complaint):
    plugin("Verdict()")
    with pytest.raises(InputError, match=complaint):
        verdicts([commuting()], spelling)


@pytest.mark.parametrize(
    ("scenario", "config"),
    [
        ('detector = "mine.py:Mine"', ""),
        ('settings.detector = { name = "Mine", file = "mine.py" }', ""),
        ("", 'detector.name = "mine.py:Mine"'),
        ("", 'detector = { name = "Mine", file = "mine.py" }'),
    ],
)
def test_no_data_file_can_have_code_run(cli, scenario, config):
    Path("mine.py").write_text("open('ran', 'w').close()")
    Path("s.toml").write_text(SCENARIO.format(scenario))
    Path("c.toml").write_text(config)
    code, _, err = cli("run", "s.toml", "--out", "out", "--config", "c.toml")
    assert (code, Path("ran").exists()) == (2, False)
    assert "--detector" in err


def test_settings_are_listed_with_bounds_and_the_first_is_the_sensitivity():
    choice = Settings().with_detector("zscore, window_weeks = 7").detector
    threshold, window = list_settings(choice)
    assert (window.value, window.default, window.low, window.high, window.steps) == (7, 5, 2, 13, (2, 5, 7, 10))
    assert sensitivity_of(choice) == threshold
    assert Settings().with_detector(choice.spelling).detector == choice


def test_a_new_detector_works_as_written_and_is_never_overwritten(cli):
    assert "--detector far-away.py:FarAway" in cli("new", "detector", "far-away").out
    (change,) = changes([commuting()] * 6 + [commuting(km=100)] * 3, "far-away.py:FarAway")
    assert change[:3] == ("2024-W07", "2024-W07", "travel_volume")
    assert cli("check", "detector", "far-away.py:FarAway").code == 0
    Path("far-away.py").write_text("mine")
    assert cli("new", "detector", "far-away.py").code == 2
    assert Path("far-away.py").read_text() == "mine"


@pytest.mark.parametrize("name", plugins.installed("detector"))
def test_built_in_detectors_keep_the_rules(name):
    check_detector(name)


class Fragile:
    def judge(self, history):
        return Verdict(scores={"speed": Score(history.current.features["speed_mps"], 1)})


class Meddling:
    def judge(self, history):
        history.current.features["mine"] = 1
        return Verdict()


class Gambling:
    def judge(self, history):
        return Verdict(scores={"luck": Score(random.random(), 1)})


class Remembering:
    longest = 0

    def judge(self, history):
        self.longest = max(self.longest, history.current.features["distance_m"])
        return Verdict(scores={"longest": Score(self.longest, 1)})


@pytest.mark.parametrize(
    ("detector", "rule"), [(Fragile, "survives"), (Meddling, "leaves"), (Gambling, "is det"), (Remembering, "keeps")]
)
def test_the_check_names_the_rule_that_is_broken(detector, rule):
    (broken,) = (name for name, problem in run_checks(detector).items() if problem)
    assert broken.startswith(rule)


def test_a_failed_check_fails_a_test_and_the_command(cli):
    with pytest.raises(AssertionError, match="KeyError: 'speed_mps'"):
        check_detector(Fragile)
    assert cli("check", "detector", plugin("None")).code == 1
