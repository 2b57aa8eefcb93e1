"""The default detector on `unfamiliar_lives`.

python -m tests.benchmarks.unfamiliar_changes SEED...
"""

import sys
from collections import defaultdict
from itertools import groupby

from mobsim.engine import advance
from mobsim.evaluation.scores import alarms_in, score_person, total, true_changes
from mobsim.settings import Settings
from mobsim.study import study_of
from tests.benchmarks.unfamiliar_lives import unfamiliar_lives


def scores_of(scenario):
    study, truth = study_of(scenario, Settings()), true_changes(scenario)
    for batch in study.source.batches:
        frames = advance({}, batch.load().fixes, study.settings.anchored()).frames
        for name, own in groupby(frames, lambda frame: frame.user_id):
            alarms = alarms_in((frame.verdict.change for frame in own), scenario.calendar.monday)
            yield score_person(name, truth[name], alarms, scenario.weeks)


if __name__ == "__main__":
    groups = defaultdict(list)
    for seed in sys.argv[1:]:
        scenario = unfamiliar_lives(int(seed))
        gap_of = {gap.person: gap.kind for gap in scenario.gaps}
        for score in scores_of(scenario):
            groups[gap_of.get(score.user_id) or score.user_id.split(".")[0]].append(score)
    for group, scores in groups.items():
        totals = total(scores)
        if totals.changes:
            missed = " ".join(score.user_id for score in scores if not score.findings[0].alarm) or "nobody"
            print(f"{group}: found {totals.found} of {totals.changes}, right kind {totals.right_kind}; missed {missed}")
        else:
            print(f"{group}: false-alarm rate {totals.false_alarm_rate:.2%} of {totals.quiet_weeks} weeks")
