"""People with a known truth, as the weeks that detectors see. The engine runs once, however many are asked."""

import hashlib
import os
import pickle
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from mobsim.detectors import load_detector
from mobsim.engine import advance
from mobsim.engine.judge import judge
from mobsim.evaluation.scores import Alarm, score_person, true_change, true_changes
from mobsim.model.frames import WeekFrame
from mobsim.settings import Settings
from mobsim.study import study_of


class Case(NamedTuple):
    name: str
    changes: list  # of (onset week, kind)
    frames: list

    def alarms(self, detector):
        """Pairs of a week's number and its alarm."""
        settings = Settings().with_detector(detector)
        frames = judge(self.frames, load_detector(settings.detector), settings)
        return [(frame.week.number, frame.verdict.change) for frame in frames if frame.verdict.change]

    def score(self, detector, window_weeks=2):
        truth = [true_change(week, kind, window_weeks=window_weeks) for week, kind in self.changes]
        alarms = [Alarm(week, change.kind, change.explanation) for week, change in self.alarms(detector)]
        return score_person(self.name, truth, alarms, len(self.frames))


def frames_of(fixes, settings):
    """By person, without their diaries, which no built-in detector reads."""
    frames = advance(None, fixes, settings.with_detector("zscore")).frames
    return {
        name: [WeekFrame(name, frame.zone, None, frame.week) for frame in own]
        for name, own in groupby(frames, lambda frame: frame.user_id)
    }


def cached(key, make):
    """If MOBSIM_BENCHMARK_CACHE names a folder, `make()` is kept there. Empty it when the engine has changed."""
    if not (folder := os.environ.get("MOBSIM_BENCHMARK_CACHE")):
        return make()
    path = Path(folder, hashlib.sha256(key.encode()).hexdigest()[:16])
    if not path.exists():
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def cases_of(scenario):
    def make():
        study, truth = study_of(scenario, Settings()), true_changes(scenario)
        return [
            Case(name, [(change.week, change.kind) for change in truth[name]], frames)
            for batch in study.source.batches
            for name, frames in frames_of(batch.load().fixes, study.settings.anchored()).items()
        ]

    return cached(scenario.model_dump_json(exclude_unset=True, serialize_as_any=True), make)
