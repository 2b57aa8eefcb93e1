import sys

import numpy as np
import pytest
from sklearn.ensemble import IsolationForest

from mobsim.detectors.iforest import isolation_score
from mobsim.support.errors import InputError
from tests.detectors.diaries import UNSEEN, changes, commuting, verdicts

DRIVING = [commuting(km=km) for km in (19, 21, 20, 22, 18, 20, 21, 19)]
CYCLING = [commuting(km=km, mode="bike") for km in (19, 21, 20, 22, 18, 20, 21, 19)]


@pytest.mark.parametrize("detector", ["cusum", "iforest", "ruptures"])
def test_a_baseline_announces_a_plain_change_once(detector):
    (change,) = changes(DRIVING + CYCLING, detector)
    assert change.week in ("2024-W09", "2024-W10")
    assert "bike distance moved most, from 0 to " in change.explanation


@pytest.mark.parametrize("detector", ["cusum", "iforest", "ruptures"])
def test_a_baseline_passes_over_rejected_weeks(detector):
    assert changes(DRIVING + [commuting()[:2] + [UNSEEN] * 5] * 3 + DRIVING[:2], detector) == []


def test_cusum_adds_up_deviations_less_the_allowance():
    # Eight weeks with no cycling, then 20 km and 20 km: twice the root of 5 km. The variance has a floor of 0.15.
    ride = commuting()[:6] + commuting(mode="bike")[:1]
    *_, first, second = verdicts([commuting()] * 8 + [ride] * 2, "cusum,threshold_sd=100,allowance_sd=1")
    one, two = 2 / 0.15**0.5 - 1, (2 - 2 / 9) / (4 / 9 + 0.15) ** 0.5 - 1
    assert [verdict.scores["cumulative sum"].value for verdict in (first, second)] == pytest.approx([one, one + two])


@pytest.mark.parametrize("offset", [0, 2, 6])
def test_isolation_scores_agree_with_scikit_learn(offset):
    values = np.random.default_rng(offset).normal(size=(14, 4))
    values[:, 0], values[-1, 1:] = 1, values[-1, 1:] + offset
    forest = IsolationForest(n_estimators=400, random_state=0).fit(values)
    assert isolation_score(values, 4000) == pytest.approx(-forest.score_samples(values[-1:])[0], abs=0.02)


def test_ruptures_names_the_extra_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "ruptures", None)
    with pytest.raises(InputError, match=r"extra \[ruptures\]"):
        changes(DRIVING, "ruptures")
