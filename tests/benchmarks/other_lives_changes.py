"""A detector on `other_lives`, and its CPU time. Takes the name of a detector, `adaptive` by default."""

import sys
import time
from datetime import date

from mobsim.engine import advance, rejudge
from mobsim.evaluation.scores import alarms_in, score_person, total, true_change
from mobsim.settings import Settings
from tests.benchmarks.other_lives import GAPS, KINDS, other_life

WEEKS, FIRST_MONDAY = 26, date(2024, 1, 8)

if __name__ == "__main__":
    settings = Settings().updated({"time": {"zone": "UTC"}}).with_detector(sys.argv[-1] if sys.argv[1:] else "adaptive")
    groups = [(None, None, 100), *((None, gap, 50) for gap in GAPS), *((kind, None, 40) for kind in KINDS)]
    cpu_s = weeks = 0
    for number, (kind, gap, count) in enumerate(groups, 20):
        scores = []
        for seed in range(1000 * number, 1000 * number + count):
            onset = 6 + seed % 17
            frames = advance({}, other_life(seed, WEEKS, kind, onset, gap), settings).frames
            alarms = alarms_in((frame.verdict.change for frame in frames), FIRST_MONDAY)
            scores.append(score_person(str(seed), [true_change(onset, kind)] if kind else [], alarms, WEEKS))
            started = time.process_time()
            rejudge(frames, settings)
            cpu_s, weeks = cpu_s + time.process_time() - started, weeks + len(frames)
        totals = total(scores)
        if kind:
            print(f"{kind}: found {totals.found} of {totals.changes}, right kind {totals.right_kind}", flush=True)
        else:
            print(f"never change, {gap or 'no gaps'}: false-alarm rate {totals.false_alarm_rate:.2%}", flush=True)
    print(f"gate and detector: {1000 * cpu_s / weeks:.2f} ms of CPU per person-week")
