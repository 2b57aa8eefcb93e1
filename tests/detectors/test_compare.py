import json
import shlex
from pathlib import Path

import pytest
from scipy.stats import binomtest

from mobsim.evaluation import compare
from mobsim.evaluation.compare_intervals import mean, share

SCENARIO = """
weeks = 10
logger = "sparse"
people = [{ name = "[/x]|<b>", profile = "car_commuter" }, { name = "steady", profile = "retiree" }]
changes = [{ person = "[/x]|<b>", kind = "relocation", week = 6 }]
"""
CLOCK = """
from mobsim.detectors import *

class Clock:
    class Settings(Section):
        week: int = 8
        kind: str = "relocation"

    def __init__(self, settings):
        self.settings = settings

    def judge(self, history):
        now, rules = history.current, self.settings
        return Verdict(Change(now.label, now.label, rules.kind, "Time.") if now.number == rules.week else None)
"""
ON_TIME, LATE = "clock.py:Clock", "clock.py:Clock,week=9"


@pytest.fixture
def compared(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("s.toml").write_text(SCENARIO)
    Path("clock.py").write_text(CLOCK)

    def run(*options):
        code, out, err = cli("compare", "s.toml", "--seeds", 2, "--json", "r.json", "--markdown", "r.md", *options)
        assert code == 0, err
        return out, json.loads(Path("r.json").read_text())

    return run


def values(scores):
    return [
        scores[name] and scores[name]["value"] for name in ("found", "delay_weeks", "false_alarm_rate", "right_kind")
    ]


def test_one_detector_at_two_settings(compared):
    out, report = compared("--detector", ON_TIME, "--detector", LATE)
    on_time, late = report["detectors"]
    # Each raises one alarm in the five scored weeks of the steady person.
    assert values(on_time["overall"]) == [1, 2, 0.2, 1]
    assert values(late["overall"]) == [0, None, 0.2, None]
    assert values(on_time["by_kind"]["relocation"]) == [1, 2, None, 1]
    assert values(on_time["by_population"]["steady"]) == [None, None, 0.2, None]
    assert list(on_time["by_seed"]) == ["0", "1"]
    assert [len(late["misses"]), len(late["false_alarms"]), len(report["disagreements"])] == [2, 4, 2]

    miss = late["misses"][1]
    detector = f"{Path('clock.py').absolute()}:Clock,week=9"
    words = ["mobsim", "replay", "s.toml", "--seed", "1", "--person", "[/x]|<b>", "--week", "2024-W06"]
    assert shlex.split(miss["replay"]) == [*words, "--detector", detector]
    assert miss["replay"] in out
    assert "s, [/x]|<b>, week 6" in out
    assert r"- s, \[/x\]\|\<b\>, week 6" in Path("r.md").read_text()


def test_a_sweep_runs_the_engine_once(compared, monkeypatch):
    replayed, advance = [], compare.advance

    def counting(states, fixes, settings):
        replayed.extend(fixes["user_id"].unique())
        return advance(states, fixes, settings)

    monkeypatch.setattr(compare, "advance", counting)
    out, report = compared("--detector", ON_TIME, "--detector", "zscore", "--sweep")
    assert len(replayed) == 4
    points = {point["value"]: values(point["scores"]) for point in report["detectors"][0]["sweep"]}
    silent = [0, None, 0, None]
    assert points == {2: silent, 4: silent, 8: [1, 2, 0.2, 1], 16: silent, 32: silent}
    # 20% is 3.3 decades above the axis's start, at 16 columns a decade.
    assert next(line for line in out.splitlines() if line.startswith("100% ┤"))[6 + 53] == "A"


def test_a_setting_goes_to_the_detectors_that_have_it(compared, cli):
    _, report = compared("--detector", "adaptive", "--detector", ON_TIME, "--set", "detector.kind=holiday")
    assert [one["overall"]["right_kind"]["value"] for one in report["detectors"]] == [1, 0]
    code, _, err = cli("compare", "s.toml", "--set", "detector.kind=holiday")
    assert code == 2
    assert "detector.kind is a setting of none" in err


@pytest.mark.parametrize(("hits", "trials"), [(0, 200), (30, 30)])
def test_a_share_has_wilsons_interval(hits, trials):
    estimate = share([(1, 1)] * hits + [(0, 1)] * (trials - hits))
    assert (estimate.low, estimate.high) == pytest.approx(
        binomtest(hits, trials).proportion_ci(0.95, "wilson"), abs=1e-4
    )


def test_alarms_that_bunch_in_one_person_widen_the_interval():
    spread, bunched = share([(1, 20)] * 10), share([(10, 20)] + [(0, 20)] * 9)
    assert spread.value == bunched.value == 0.05
    assert bunched.high > 2 * spread.high


def test_a_mean_has_its_standard_error():
    estimate = mean([(1, 1), (2, 1), (3, 1), (0, 0)])
    assert (estimate.value, estimate.high) == pytest.approx((2, 2 + 1.96 / 3**0.5))
