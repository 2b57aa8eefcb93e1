"""Calibrating the detector `adaptive` on simulated lives that never change."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby

import numpy as np

from mobsim.detectors import HISTORY_WEEKS, History, Week
from mobsim.detectors.adaptive import Adaptive
from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.streams import can_survey, survey_of
from mobsim.engine import advance
from mobsim.model.sources import Batch
from mobsim.settings import Settings
from mobsim.simulate import Scenario, parse_scenario
from mobsim.study import study_of
from mobsim.study.parallel import Workers, spread
from mobsim.support.compiled import Floats

_WEEKS = 39
_FITTED = [name for name, question in c.QUESTIONS.items() if question.is_fitted]
_DEFAULTS = Adaptive.Settings()
_HIGHEST_SETTING = 3  # false alarms a year: the fit is to the peaks that would be alarms at this setting
_FEWEST_PEAKS = 8
_SLOPES = (0.7, 1.0)  # less is an accident of the sample; more would trust a tail that erratic lives do not keep


def unchanged_lives(seed: int, people: int) -> Scenario:
    """People of every profile, from tidy to twice as erratic as usual, whose phones are off now and then."""
    return parse_scenario(
        {
            "seed": seed,
            "weeks": _WEEKS,
            "erratic": [0.7, 2],
            "logger": {"moving_interval_s": 20, "still_interval_s": 300},
            "populations": [{"count": people}],
            "gaps": [{"kind": "phone_off", "weekly_chance": 0.05, "days": [0.5, 4]}],
        }
    )


def fit_simulated(seed: int, people: int, jobs: Workers) -> dict[str, tuple[float, float]]:
    """The slope and offset of each question that is fitted."""
    study = study_of(unchanged_lives(seed, people), Settings())
    # Any detector will do to make the weeks, and this one costs least.
    of_batch = partial(_evidence_in, settings=study.settings.anchored().with_detector("zscore"))
    return calibrate([person for batch in spread(of_batch, study.source.batches, jobs) for person in batch])


def _evidence_in(batch: Batch, settings: Settings) -> list[Floats]:
    frames = advance(None, batch.load().fixes, settings).frames
    return [evidence_of([frame.week for frame in own]) for _, own in groupby(frames, lambda frame: frame.user_id)]


def evidence_of(weeks: Sequence[Week]) -> Floats:
    """One person's evidence by week and fitted question, had no alarm been raised."""
    ends = range(c.FIRST_WEEK, len(weeks) + 1)
    histories = [History(tuple(weeks[max(0, end - HISTORY_WEEKS) : end]), ()) for end in ends]
    evidence = np.full((len(histories), len(_FITTED)), -math.inf)
    if rows := [row for row, history in enumerate(histories) if can_survey(history)]:
        for indication in survey_of(
            [histories[row] for row in rows], _DEFAULTS.away_km, _DEFAULTS.holiday_days
        ).indications:
            if indication.question in _FITTED:
                evidence[rows, _FITTED.index(indication.question)] = indication.evidence
    return evidence


def calibrate(people: Sequence[Floats]) -> dict[str, tuple[float, float]]:
    """For each question, the line that gives its n-th highest peak the score that should be passed n times."""
    weeks, calibration = sum(map(len, people)), {}
    threshold = math.log(c.WEEKS_A_YEAR / _DEFAULTS.false_alarms_per_year)
    for column, name in enumerate(_FITTED):
        share = c.QUESTIONS[name].share
        allowed = c.SPENT_SHARE * share * weeks  # peaks above a score of 0
        count = max(_FEWEST_PEAKS, round(allowed * _HIGHEST_SETTING / c.WEEKS_A_YEAR))
        peaks = np.sort([peak for person in people for peak in _peaks(person[:, column])])[::-1][:count]
        ranks = np.arange(len(peaks)) + 0.5
        scores = np.log(allowed / ranks)
        # Each doubling of the setting weighs the same, though it holds twice the peaks; the very highest are chance.
        weights = 1 / (ranks + _FEWEST_PEAKS)
        mean_peak, mean_score = (float(np.average(values, weights=weights)) for values in (peaks, scores))
        covariance = np.cov(peaks, scores, aweights=weights)
        slope = float(np.clip(covariance[1, 1] / max(covariance[0, 1], 1e-9), *_SLOPES))
        least_evidence = threshold - math.log(share) - c.MOST_CREDIT
        offset = min(mean_score - slope * mean_peak, threshold - slope * least_evidence)
        calibration[name] = round(slope, 2), round(offset, 2)
    return calibration


def _peaks(evidence: Floats) -> Iterable[float]:
    """The highest value of each run of weeks that would have been one alarm."""
    left = evidence.copy()
    while len(left) and (peak := float(left.max())) > -math.inf:
        week = int(left.argmax())
        left[max(0, week - c.ONSET_WEEKS + 1) : week + c.ONSET_WEEKS] = -math.inf
        yield peak
