import json
import shutil

import pytest

from mobsim.engine.routines.models import SHIPPED
from mobsim.simulate import load_scenario, truth_of
from mobsim.support.errors import InputError
from mobsim.training.timeslots_labels import Label, read_labels
from tests.routines.calendars import THU, TUE, days_of, routines_of, slots_at

GYM = {1: days_of([TUE, THU], range(8))}
FILES = ["paper-regularity.json", "regularity.json", "visits.json"]


def contents(folder):
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


@pytest.fixture
def scenario(tmp_path):
    path = tmp_path / "people.toml"
    path.write_text('seed = 4\nweeks = 10\nlogger = "sparse"\n[[populations]]\ncount = 8\n')
    return path


def write_labels(scenario, path, names):
    truth = truth_of(load_scenario(scenario))
    places = truth["places"].select("user_id", "latitude", "longitude", place_id="id")
    labels = truth["timeslots"].select("user_id", "place_id", "pattern").join(places, ["user_id", "place_id"])
    labels.with_columns(labels["pattern"].replace(names)).write_csv(path)
    return path


def test_a_seed_rebuilds_the_same_working_models(cli, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert cli("train", "timeslots", "--people", 25, "--seed", seed, "--out", tmp_path / name).code == 0
    assert list(contents(tmp_path / "a")) == FILES
    assert contents(tmp_path / "a") == contents(tmp_path / "b") != contents(tmp_path / "c")
    assert slots_at(routines_of(GYM, 8, {"models": tmp_path / "a"})[-1], 1) == [("RT-RL", "Tue Thu", 1)]


def test_the_papers_size(cli, tmp_path):
    assert cli("train", "timeslots", "--people", 10, "--paper-size", "--out", tmp_path).code == 0
    learner = json.loads((tmp_path / "paper-regularity.json").read_text())["learner"]
    assert len(learner["gradient_booster"]["model"]["trees"]) == 1000
    assert slots_at(routines_of(GYM, 8, {"models": tmp_path, "method": "paper"})[-1], 1) == [("RT-RL", "Tue Thu", 1)]


@pytest.mark.parametrize(("names", "pattern"), [({}, "RT-RL"), ({"RT-RL": "irregular", "IT-RL": "regular"}, "IT-RL")])
def test_a_users_labels_decide_what_is_regular(cli, tmp_path, scenario, names, pattern):
    labels = write_labels(scenario, tmp_path / "labels.csv", names)
    assert cli("train", "timeslots", scenario, "--labels", labels, "--out", tmp_path / "models").code == 0
    assert slots_at(routines_of(GYM, 8, {"models": tmp_path / "models", "method": "paper"})[-1], 1)[0][0] == pattern


def test_labels_of_one_class_are_refused(cli, tmp_path, scenario):
    labels = write_labels(scenario, tmp_path / "labels.csv", {"IT-RL": "RT-RL"})
    code, _, err = cli("train", "timeslots", scenario, "--labels", labels, "--out", tmp_path / "models")
    assert (code, "both regular and irregular" in err, (tmp_path / "models").exists()) == (2, True, False)


@pytest.mark.parametrize(
    "text",
    [
        "user_id,latitude,longitude,pattern\n007,47.5,8.25,RT-RL\n007,1,2,\n",
        "\ufeffMy places\r\n\r\nPattern;User ID;Longitude;Latitude\r\n\r\n regular ;007;8,25;47,5\r\n;;;\r\n",
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    (tmp_path / "labels.csv").write_bytes(text.encode())
    assert read_labels(tmp_path / "labels.csv") == {"007": [Label(47.5, 8.25, True)]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user_id,place\na,1", "no header with the columns"),
        ("user_id,latitude,longitude,pattern\na,147,8,RT-RL", "line 2: '147' is not a number of degrees"),
        ("user_id,latitude,longitude,pattern\na,47,8,regullar", "Did you mean 'regular'"),
    ],
)
def test_bad_labels(tmp_path, text, message):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_labels(tmp_path / "labels.csv")


@pytest.mark.parametrize(
    ("stand_in", "message"), [(None, "cannot read the model"), ("visits.json", "fitted for other features")]
)
def test_a_missing_or_mismatched_model_is_a_clear_error(cli, tmp_path, scenario, stand_in, message):
    if stand_in:
        shutil.copy(SHIPPED / stand_in, tmp_path / "regularity.json")
    code, _, err = cli("run", scenario, "--out", tmp_path / "out", "--set", f"routines.models={tmp_path}")
    assert code == 2
    assert "regularity.json" in err
    assert message in err
