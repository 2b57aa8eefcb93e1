import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from scipy.stats import binomtest

from mobsim.evaluation import replays
from mobsim.evaluation.cases import ScenarioCase
from mobsim.evaluation.compare_intervals import mean, share
from mobsim.evaluation.compare_sizes import resized_cases
from mobsim.evaluation.detector_check import check_detector
from mobsim.simulate import CHANGES, load_scenario, parse_scenario, simulate_person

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
MOVED = """
from pyproj import Geod
from mobsim.detectors import *

class Moved:
    def judge(self, history):
        a, b = (max(week.visited, key=lambda one: one.duration_s).place for week in (history.weeks[0], history.current))
        is_far = Geod(ellps="WGS84").inv(a.longitude, a.latitude, b.longitude, b.latitude)[2] > 3500
        label = history.current.label
        return Verdict(Change(label, label, "relocation", "Far.") if is_far and not history.alarms else None)
"""
LEARNER = """
from typing import NamedTuple
from mobsim.detectors import *

class Lesson(NamedTuple):
    onset: str
    seen: set

class Learner:
    def fit(self, people):
        seen = {one.history.weeks[0].features["distance_m"] for one in people if len(one.history.weeks) == 10}
        self.lesson = Lesson(min(week for one in people for week, _ in one.changes), seen)

    def judge(self, history):
        assert history.weeks[0].features.get("distance_m") not in self.lesson.seen
        label = history.current.label
        return Verdict(Change(label, label, "other", "Learnt.") if label == self.lesson.onset else None)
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
    replayed, advance = [], replays.advance

    def counting(states, fixes, settings):
        replayed.extend(fixes["user_id"].unique())
        return advance(states, fixes, settings)

    monkeypatch.setattr(replays, "advance", counting)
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


def test_a_longer_window_finds_a_late_alarm(compared):
    assert values(compared("--detector", LATE, "--window", 3)[1]["detectors"][0]["overall"])[:2] == [1, 3]


def test_a_sweep_over_sizes_shows_the_smallest_that_is_found(compared, cli):
    Path("far.py").write_text(MOVED)
    out, report = compared("--detector", "far.py:Moved", "--detector", LATE, "--sizes", "1,2,5,20")
    (moved,), (late,) = (one["sizes"] for one in report["detectors"])
    found = [(point["size"], point["scores"]["found"]["value"]) for point in moved["points"]]
    assert found == [(1, 0), (2, 0), (5, 1), (20, 1)]
    assert (moved["smallest"], late["smallest"], report["people"]) == (5, None, 4)
    assert re.search(r"relocation +distance_km +5 +none", out)
    for sizes, message in (("1,x", "write numbers"), ("0.1", "with distance_km = 0.1"), ("nan", "finite")):
        code, _, err = cli("compare", "s.toml", "--sizes", sizes)
        assert code == 2 and message in err


def test_every_kind_of_change_has_sizes_that_fit():
    changes = [{"person": kind, "kind": kind, "week": 3} for kind in CHANGES]
    people = [{"name": kind, "profile": "car_commuter"} for kind in CHANGES]
    case = ScenarioCase("s", Path("s.toml"), parse_scenario({"weeks": 6, "people": people, "changes": changes}))
    sizes = [(size.kind, size.value) for _, size in resized_cases([case], 1)]
    assert sizes == [(kind, value) for kind, model in CHANGES.items() for value in model.sweep_sizes]


@pytest.fixture
def recorded(compared):
    """A scenario that plays the recordings of the two people, and not their simulation."""
    scenario = load_scenario("s.toml")
    for name, file in zip(scenario.names, ("mover", "steady"), strict=True):
        simulate_person(scenario, name).fixes.write_parquet(f"{file}.parquet")

    def write(file, truth="", path="s.toml"):
        Path(path).write_text(f'weeks = 10\npeople = [{{ name = "ann", recording = "{file}.parquet" }}]\n{truth}')

    return write


@pytest.mark.parametrize(
    ("truth", "scores", "false_alarms", "unjudged"),
    [
        ("", [None, None, None, None], 0, 1),
        ("known_changes = [{ week = 6, kind = 'relocation' }]", [1, 2, None, 1], 0, 0),
        ("quiet_periods = [{ week = [7, 10] }]", [None, None, 0.25, None], 1, 0),
        ("quiet_periods = [{ week = [1, 7] }]", [None, None, 0, None], 0, 1),
    ],
)
def test_a_recording_is_one_life_and_is_judged_where_its_truth_is_known(
    compared, recorded, truth, scores, false_alarms, unjudged
):
    recorded("mover", truth)
    report = compared("--detector", ON_TIME)[1]
    overall = report["detectors"][0]["overall"]
    assert (values(overall), overall["false_alarms"], overall["unjudged"]) == (scores, false_alarms, unjudged)
    assert report["people"] == 1


@pytest.mark.parametrize(("truth", "code"), [("", 1), ("quiet_periods = [{ week = [1, 7] }]", 0)])
def test_a_limit_on_false_alarms_judges_a_whole_recording_unless_it_has_quiet_periods(cli, recorded, truth, code):
    recorded("mover", f"{truth}\nexpect.max_false_alarms = 0")
    assert cli("test", "s.toml", "--detector", ON_TIME).code == code


def test_a_detector_is_fitted_on_other_lives_and_reaches_workers(compared, cli):
    Path("learner.py").write_text(LEARNER)
    report = compared("--detector", "learner.py:Learner", "--jobs", 2)[1]
    assert (values(report["detectors"][0]["overall"])[:2], report["training_people"]) == ([1, 0], 4)
    Path("s.toml").write_text(SCENARIO + "expect.max_delay_weeks = 0")
    assert cli("test", "s.toml", "--detector", "learner.py:Learner").code == 0
    check_detector("learner.py:Learner")


def test_nobody_is_both_learnt_from_and_scored(cli, compared, recorded):
    Path("learner.py").write_text(LEARNER)
    learner = ("--detector", "learner.py:Learner")
    assert "is also scored" in cli("compare", "s.toml", *learner, "--train", "s.toml").err
    recorded("mover", "known_changes = [{ week = 6 }]")
    assert "--train" in cli("compare", "s.toml", *learner).err
    shutil.copy("mover.parquet", "copy.parquet")
    recorded("copy", path="t.toml")
    assert "is also scored" in cli("compare", "s.toml", *learner, "--train", "t.toml").err
    recorded("steady", "known_changes = [{ week = 7 }]", "t.toml")
    assert values(compared(*learner, "--train", "t.toml")[1]["detectors"][0]["overall"])[:2] == [1, 1]
