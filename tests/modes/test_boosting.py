import json

import numpy as np
import pytest

from mobsim.support import boosting
from mobsim.support.errors import InputError

FEATURES = ("a", "b", "c")


def fitted(classes, **parameters):
    random = np.random.default_rng(1)
    rows = random.normal(size=(700, 3)).round(1)  # many values equal a threshold
    labels = np.digitize(rows[:, 0] * rows[:, 1] + random.normal(0, 0.3, 700), np.linspace(-1, 1, len(classes) - 1))
    rows[random.random(rows.shape) < 0.15] = np.nan
    return rows, boosting.fit(rows, labels, FEATURES, classes, 12, parameters)


@pytest.mark.parametrize("classes", [("no", "yes"), ("w", "x", "y", "z")])
@pytest.mark.parametrize("parameters", [{}, {"max_depth": 100}, {"gamma": 1e9}, {"tree_method": "exact", "gamma": 3}])
def test_probabilities_are_those_of_xgboost(tmp_path, classes, parameters):
    import xgboost

    rows, content = fitted(classes, **parameters)
    path = tmp_path / "model.json"
    path.write_bytes(content)
    expected = xgboost.Booster(model_file=path).predict(xgboost.DMatrix(rows, feature_names=list(FEATURES)))
    if len(classes) == 2:
        expected = np.column_stack([1 - expected, expected])
    model = boosting.load(path, FEATURES, classes)
    np.testing.assert_allclose(model.probabilities(rows), expected, atol=1e-5)
    assert model.probabilities(rows[:0]).shape == (0, len(classes))


@pytest.mark.parametrize("classes", [("no", "yes"), ("x", "y", "z")])
def test_the_first_rounds_of_a_continued_model_are_the_model_it_started_from(classes):
    rows, start = fitted(classes)
    whole = boosting.parse(boosting.fit(rows, (rows[:, 2] > 0).astype(int), FEATURES, classes, 5, {}, start=start))
    expected = boosting.parse(start).probabilities(rows)
    np.testing.assert_allclose(whole.probabilities(rows, 12), expected, atol=1e-6)
    assert np.abs(whole.probabilities(rows) - expected).max() > 0.2


@pytest.mark.parametrize("content", [b"", b"\x80\x04pickle", b"[]", b'{"learner": {}}', b"[" * 100_000])
def test_another_file_is_refused(tmp_path, content):
    path = tmp_path / "model.json"
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"model\.json: not a mobsim model"):
        boosting.load(path, FEATURES, ("no", "yes"))


@pytest.mark.parametrize(("key", "value"), [("left_children", 0), ("right_children", 10**6), ("split_indices", 3)])
def test_a_tree_that_points_astray_is_refused(tmp_path, key, value):
    model = json.loads(fitted(("no", "yes"))[1])
    model["learner"]["gradient_booster"]["model"]["trees"][0][key][0] = value
    path = tmp_path / "model.json"
    path.write_text(json.dumps(model))
    with pytest.raises(InputError, match="not a mobsim model"):
        boosting.load(path, FEATURES, ("no", "yes"))


def test_a_missing_file_and_a_model_for_another_job_are_refused(tmp_path):
    path = tmp_path / "model.json"
    with pytest.raises(InputError, match="No such file"):
        boosting.load(path, FEATURES, ("no", "yes"))
    path.write_bytes(fitted(("no", "yes"))[1])
    with pytest.raises(InputError, match="other features"):
        boosting.load(path, ("a", "b"), ("no", "yes"))
