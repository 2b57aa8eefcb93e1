import math

import numpy as np
import pytest

from mobsim.detectors.adaptive.constants import FITTED, QUESTIONS, SPENT_SHARE
from mobsim.training.changes import calibrate, fit_simulated


def test_a_calibrated_score_is_passed_as_often_as_it_says():
    """Evidence whose tail is known: a week passes e with the chance exp(-(e - 1) / 1.2) / 20."""
    rng = np.random.default_rng(0)
    people = list(1 + 1.2 * (rng.exponential(size=(3000, 40, len(FITTED))) - math.log(20)))
    slope, offset = calibrate(people)["mode"]
    for setting in (0.2, 2):
        evidence = (math.log(52 / setting) - offset) / slope
        alarms_a_year = 52 * math.exp(-(evidence - 1) / 1.2) / 20
        assert alarms_a_year == pytest.approx(SPENT_SHARE * QUESTIONS["mode"].share * setting, rel=0.2)


def test_lives_that_never_raise_a_question_do_not_make_it_trigger_happy():
    slope, offset = calibrate(list(np.random.default_rng(0).normal(-5, 0.1, (50, 40, len(FITTED)))))["mode"]
    assert slope * 3 + offset < math.log(52 / 0.2)  # odds of 20 to 1 are still no alarm


def test_a_small_fit_comes_near_the_shipped_constants():
    fitted, score = fit_simulated(seed=5, people=14, jobs=1), math.log(52 / 2)
    needed = [[(score - offset) / slope for slope, offset in map(lines.get, FITTED)] for lines in (fitted, FITTED)]
    assert needed[0] == pytest.approx(needed[1], abs=2)
