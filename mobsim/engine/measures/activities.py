"""Which stays are activities, and which are halts or waits."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal

from mobsim.engine.diary.legs import FoundLeg
from mobsim.engine.diary.segment import FoundStay
from mobsim.model.frames.spans import Stay
from mobsim.model.vocabulary import PUBLIC_MODES
from mobsim.settings.engine import Stays

_PLATFORM_WALK_M = 200


def find_roles(
    stays: Sequence[FoundStay], legs: Sequence[FoundLeg], last_stay: Stay | None, rules: Stays
) -> list[Literal["activity", "wait", "halt"]]:
    roles: list[Literal["activity", "wait", "halt"]] = []
    for i, stay in enumerate(stays):
        earlier = last_stay if stay.continues else None
        duration_s = stay.finished_at - (earlier or stay).started_at
        if stay.purpose or (earlier and earlier.is_activity):
            roles.append("activity")
        elif duration_s < rules.max_wait_s and 0 < i < len(stays) - 1 and _is_wait(*stays[i - 1 : i + 2], legs=legs):
            roles.append("wait")
        else:
            roles.append("activity" if duration_s >= rules.min_activity_s else "halt")
    return roles


def _is_wait(before: FoundStay, stay: FoundStay, after: FoundStay, *, legs: Sequence[FoundLeg]) -> bool:
    """The person boards public transport on the spot, and it does not take them back the way they came."""
    walked_m = 0.0
    for leg in legs[bisect_left(legs, stay.finished_at, key=lambda leg: leg.started_at) :]:
        if leg.mode != "walk":
            boards = leg.mode in PUBLIC_MODES and walked_m <= _PLATFORM_WALK_M and leg.started_at < after.started_at
            return boards and math.dist(before.xyz, after.xyz) > math.dist(before.xyz, stay.xyz)
        walked_m += leg.distance_m
    return False
