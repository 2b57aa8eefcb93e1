"""Accepted weeks of the StudentLife people, and the longest silence that is no gap. Needs MOBSIM_REAL_DATA."""

import os
from itertools import groupby
from pathlib import Path

import mobsim

if __name__ == "__main__":
    frames = mobsim.replay(Path(os.environ["MOBSIM_REAL_DATA"], "studentlife"))
    people = [list(own) for _, own in groupby(frames, lambda frame: frame.user_id)]
    full = [frame for own in people for frame in own[1:-1]]
    accepted = sum(frame.week.accepted for frame in full)
    print(f"people with features: {sum(any(frame.week.accepted for frame in own) for own in people)} of {len(people)}")
    print(f"full weeks accepted: {accepted} of {len(full)} ({accepted / len(full):.0%})")
    print(f"longest gap limit: {max(frame.diary.gap_limit_s for frame in full) / 3600:.1f} h")
