"""What routines cost: the size of the classifier against its F1, CPU time by length of history, and share of a run."""

import gc
import time
from unittest.mock import patch

import numpy as np

from mobsim import engine
from mobsim.engine.routines import find_routines, visit_log
from mobsim.model.frames.routines import Routines
from mobsim.settings import Settings
from mobsim.study import study_of
from mobsim.study.run import run_study
from mobsim.support import boosting
from mobsim.training.timeslots import PAPER_SIZE, SIZES, ModelSize, fit, regularity_examples
from mobsim.training.timeslots_lives import simulate_life
from tests.routines.calendars import first_weeks
from tests.routines.scoring import population


def classifier_sizes():
    rules = Settings().routines
    training, testing = (regularity_examples([simulate_life(seed, n) for n in range(400)], rules) for seed in (1, 2))
    for model, (rows, labels) in testing.items():
        for size in (ModelSize(3, {"max_depth": 2}), ModelSize(10, {"max_depth": 3}), SIZES[model], PAPER_SIZE):
            content = fit(model, training[model], size)
            said = boosting.parse(content).probabilities(rows)[:, 1] >= 0.5
            f1 = 2 * np.sum(said & labels) / (said.sum() + labels.sum())
            shape = f"{size.trees:5} trees of depth {size.parameters['max_depth']:3}"
            print(f"{model.file_name:22}{shape}{len(content) // 1000:7} kB   F1 {f1:.3f}")


def cpu_s(work, *arguments):
    gc.collect()  # earlier garbage is not this work's
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def by_history():
    study = study_of(population(3, count=1, logger="sparse", weeks=520), Settings())
    frames = engine.advance(None, study.source.batches[0].load().fixes, study.settings).frames
    log = visit_log(frames[0].diary.measures, study.settings.routines)
    for years in (1, 2, 5, 10):
        _, spent_s = cpu_s(find_routines, first_weeks(log, 52 * years), study.settings.routines)
        print(f"{years:2} years: {1000 * spent_s / 52 / years:.2f} ms per week")


def share_of_a_run():
    """Against a run whose frames have empty routines, so the making of their tables counts too."""

    def skip(log, *_):
        return [Routines()] * len(log.weeks.earlier)

    for logger in ("dense", "standard", "sparse"):
        study = study_of(population(3, count=20, logger=logger, weeks=13), Settings())
        with_s, without_s = [], []
        for _ in range(3):
            with_s.append(cpu_s(run_study, study, 1)[1])
            with patch.object(engine, "find_routines", skip):
                without_s.append(cpu_s(run_study, study, 1)[1])
        added = min(with_s) / min(without_s) - 1
        print(f"{logger:9} {min(without_s):.2f} s without, {min(with_s):.2f} s with: {added:+.0%}")


if __name__ == "__main__":
    by_history()
    share_of_a_run()
    classifier_sizes()
